"""The state of a shell on one execution path, and operations on sets of such states."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from callfence.analysis.shell.parsing.syntax import Node
from callfence.model.symbols import GENERATED, UNKNOWN, UNKNOWN_WORDS

# Branches multiply states. Beyond this many, they are widened, which trades precision for time.
MAX_STATES = 8
# A script that tests or requires an unset variable expects it to be set. It gets this value, a
# path at which no effect is dangerous.
PLACEHOLDER_VALUE = f"/tmp/{GENERATED}"

type VariableValue = str | tuple[str, ...] | None  # a scalar, an array, or unset


class ExitStatus(Enum):
    SUCCESS = auto()
    LIKELY_SUCCESS = auto()  # can fail, but is not expected to: `mkdir`, an assignment
    UNKNOWN = auto()
    FAILURE = auto()


class JumpKind(Enum):
    EXIT = auto()
    RETURN = auto()
    BREAK = auto()
    CONTINUE = auto()


class Jump(NamedTuple):
    """A transfer of control that has not reached its target. Commands on the path are skipped."""

    kind: JumpKind
    loop_count: int = 0  # for `break` and `continue`: the enclosing loops left, with the target


class OutputStream(Enum):
    """An output descriptor that the shell inherited."""

    STDOUT = auto()
    STDERR = auto()
    # What stdout was when `3>&1` saved it. A pipe or a substitution may have replaced it since.
    SAVED_STDOUT = auto()


class InputDescriptor(NamedTuple):
    """The target of `<&3`: another descriptor, whose unread content is tracked."""

    number: str


type DescriptorTarget = str | OutputStream | InputDescriptor  # a string is a path


class LocalScope(NamedTuple):
    """The entries that the local variables of a running function shadow."""

    variables: Mapping[str, VariableValue] = frozendict()
    assignment_targets: Mapping[str, str | None] = frozendict()


@dataclass
class ShellState:
    cwd: str
    args: tuple[str, ...]  # the positional parameters, from `$0`
    stdin: str  # the unread input
    variables: dict[str, VariableValue]
    exported_names: frozenset[str]
    # Variables with an attribute that transforms assignments. Each maps to the variable that an
    # assignment makes unknown: the referent for `declare -n`, itself for `-i`, `-l` and `-u`.
    assignment_targets: dict[str, str | None] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)
    descriptor_targets: dict[str, DescriptorTarget] = field(default_factory=dict)  # from `exec`
    descriptor_contents: dict[str, str] = field(default_factory=dict)  # unread input, except stdin
    options: frozenset[str] = frozenset()  # those enabled by `set` and `shopt`
    has_run_unknown_code: bool = False  # if so, any variable may have been set
    functions: Mapping[str, Node] = frozendict()  # shared between copies: replace, never mutate
    local_scopes: tuple[LocalScope, ...] = ()  # one for each running function, innermost last
    traps: tuple[str, ...] = ()  # the code of each, whatever its signal
    pending_jump: Jump | None = None
    exit_status: ExitStatus = field(default=ExitStatus.SUCCESS, compare=False)

    @property
    def entry_count(self) -> int:
        """The size of the state, which determines the cost of copying or comparing it."""
        return (
            len(self.args)
            + len(self.variables)
            + len(self.assignment_targets)
            + len(self.aliases)
            + len(self.descriptor_targets)
            + len(self.descriptor_contents)
            + len(self.options)
            + len(self.functions)
        )

    def create_copy(self, exit_status: ExitStatus | None = None) -> ShellState:
        """Return an independent copy, with `exit_status` if one is given."""
        return ShellState(
            self.cwd,
            self.args,
            self.stdin,
            self.variables.copy(),
            self.exported_names,
            self.assignment_targets.copy(),
            self.aliases.copy(),
            self.descriptor_targets.copy(),
            self.descriptor_contents.copy(),
            self.options,
            self.has_run_unknown_code,
            self.functions,
            self.local_scopes,
            self.traps,
            self.pending_jump,
            exit_status or self.exit_status,
        )

    def build_environment(self) -> dict[str, str | None]:
        """Return the exported variables. None means unset; arrays cannot be exported."""
        environment: dict[str, str | None] = {}
        for name in self.exported_names:
            if name in self.variables and not isinstance(value := self.variables[name], tuple):
                environment[name] = value
        return environment

    def widen(self, other: ShellState) -> None:
        """Make this state cover `other` too: each value that differs becomes unknown."""
        self.variables = _widen_mapping(self.variables, other.variables)
        self.assignment_targets = _widen_mapping(self.assignment_targets, other.assignment_targets)
        self.aliases = _widen_mapping(self.aliases, other.aliases)
        self.descriptor_targets = _widen_mapping(self.descriptor_targets, other.descriptor_targets)
        self.descriptor_contents = _widen_mapping(
            self.descriptor_contents, other.descriptor_contents
        )
        self.local_scopes = tuple(
            map(_widen_scope, self.local_scopes, other.local_scopes, strict=False)
        )
        if self.cwd != other.cwd:
            self.cwd = UNKNOWN
        if self.args != other.args:
            self.args = (self.args[0], UNKNOWN_WORDS)
        if self.stdin != other.stdin:
            self.stdin = UNKNOWN_WORDS
        self.exported_names |= other.exported_names
        self.options &= other.options
        self.has_run_unknown_code |= other.has_run_unknown_code
        self.functions = {**other.functions, **self.functions}
        self.traps = tuple(dict.fromkeys(self.traps + other.traps))
        self.exit_status = ExitStatus.UNKNOWN


def _widen_mapping[Value](
    first: Mapping[str, Value], second: Mapping[str, Value]
) -> dict[str, Value | str]:
    widened: dict[str, Value | str] = dict(first)
    for name, _ in first.items() ^ second.items():
        widened[name] = UNKNOWN_WORDS
    return widened


def _widen_scope(first: LocalScope, second: LocalScope) -> LocalScope:
    return LocalScope(
        _widen_mapping(first.variables, second.variables),
        _widen_mapping(first.assignment_targets, second.assignment_targets),
    )


def get_elements(value: VariableValue) -> tuple[str, ...]:
    """Return `value` as an array: a scalar has one element, and an unset variable none."""
    if isinstance(value, str):
        return (value,)
    return value or ()


def merge_states(states: list[ShellState], max_states: int = MAX_STATES) -> list[ShellState]:
    """Deduplicate `states`, and widen those beyond `max_states` into the last one kept.

    States with different pending jumps are never merged, and each jump has its own `max_states`.
    """
    if len(states) < 2:
        return states
    merged: list[ShellState] = []
    for state in states:
        candidates = [other for other in merged if other.pending_jump == state.pending_jump]
        if state in candidates:
            duplicate = candidates[candidates.index(state)]
            if duplicate.exit_status is not state.exit_status:
                duplicate.exit_status = ExitStatus.UNKNOWN
        elif len(candidates) < max_states:
            merged.append(state)
        else:
            candidates[-1].widen(state)
    return merged


class StatusPartition(NamedTuple):
    succeeded: list[ShellState]  # also those with a pending jump, which skip either branch
    failed: list[ShellState]
    unlikely_failed: list[ShellState]


def partition_by_status(states: Iterable[ShellState]) -> StatusPartition:
    """Group `states` by exit status. One that may have succeeded or failed is in two groups."""
    partition = StatusPartition([], [], [])
    for state in states:
        if state.pending_jump:
            partition.succeeded.append(state)
        elif state.exit_status is ExitStatus.FAILURE:
            partition.failed.append(state)
        else:
            if state.exit_status is ExitStatus.UNKNOWN:
                partition.failed.append(state.create_copy(ExitStatus.FAILURE))
                state.exit_status = ExitStatus.SUCCESS
            elif state.exit_status is ExitStatus.LIKELY_SUCCESS:
                partition.unlikely_failed.append(state.create_copy(ExitStatus.FAILURE))
            partition.succeeded.append(state)
    return partition


def is_every_state_jumping(states: Iterable[ShellState]) -> bool:
    """Return whether none of `states` reaches the next command."""
    return all(state.pending_jump for state in states)
