"""Copying, merging and partitioning shell states."""

from dataclasses import fields

import pytest

from callfence.analysis.shell.parsing.syntax import EMPTY_BLOCK
from callfence.analysis.shell.state import (
    ExitStatus,
    Jump,
    JumpKind,
    LocalScope,
    ShellState,
    merge_states,
    partition_by_status,
)
from callfence.model.symbols import UNKNOWN_WORDS

NAMESPACES = [
    "variables",
    "assignment_targets",
    "aliases",
    "descriptor_targets",
    "descriptor_contents",
]


def create_state(**overrides):
    required = {"cwd": "/", "args": ("sh",), "stdin": "", "variables": {}}
    return ShellState(**required | overrides, exported_names=frozenset({"x"}))


def test_a_copy_has_every_field_and_shares_no_namespace():
    state = create_state(
        **{namespace: {"x": namespace} for namespace in NAMESPACES},
        options=frozenset({"errexit"}),
        has_run_unknown_code=True,
        functions={"f": EMPTY_BLOCK},
        local_scopes=(LocalScope(),),
        traps=("cleanup",),
        pending_jump=Jump(JumpKind.EXIT),
        exit_status=ExitStatus.FAILURE,
    )
    copy = state.create_copy()
    for field in fields(ShellState):
        assert getattr(copy, field.name) == getattr(state, field.name)
    for namespace in NAMESPACES:
        assert getattr(copy, namespace) is not getattr(state, namespace)


@pytest.mark.parametrize("namespace", NAMESPACES)
def test_widening_makes_only_differing_entries_unknown(namespace):
    state = create_state(**{namespace: {"same": "1", "changed": "1"}})
    state.widen(create_state(**{namespace: {"same": "1", "changed": "2", "added": "2"}}))
    expected = {"same": "1", "changed": UNKNOWN_WORDS, "added": UNKNOWN_WORDS}
    assert getattr(state, namespace) == expected


def test_widening_keeps_common_options_and_any_unknown_code():
    state = create_state(options=frozenset({"errexit", "noglob"}))
    state.widen(create_state(options=frozenset({"errexit"}), has_run_unknown_code=True))
    assert state.options == {"errexit"}
    assert state.has_run_unknown_code


def test_duplicates_with_different_statuses_merge_to_an_unknown_status():
    [merged] = merge_states([create_state(), create_state(exit_status=ExitStatus.FAILURE)])
    assert merged.exit_status is ExitStatus.UNKNOWN


def test_states_with_different_jumps_never_merge():
    jumps = [None, Jump(JumpKind.BREAK, 1), Jump(JumpKind.BREAK, 2), Jump(JumpKind.EXIT)]
    states = [create_state(pending_jump=jump) for jump in jumps]
    assert [state.pending_jump for state in merge_states(states, max_states=1)] == jumps


@pytest.mark.parametrize(
    ("exit_status", "expected_counts"),
    [
        (ExitStatus.SUCCESS, [1, 0, 0]),
        (ExitStatus.FAILURE, [0, 1, 0]),
        (ExitStatus.UNKNOWN, [1, 1, 0]),
        (ExitStatus.LIKELY_SUCCESS, [1, 0, 1]),
    ],
)
def test_a_state_is_in_each_group_that_its_status_allows(exit_status, expected_counts):
    partition = partition_by_status([create_state(exit_status=exit_status)])
    assert [len(group) for group in partition] == expected_counts
