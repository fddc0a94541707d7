"""Verify the `stops` and `passes` examples of full rules, compiled sentences and program specs."""

from collections.abc import Iterator
from dataclasses import replace
from enum import StrEnum
from typing import NamedTuple

from callfence.critique.compiled_examples import Outcome, evaluate_compiled_examples
from callfence.critique.example_workspace import create_example_workspace, detach_from_project
from callfence.critique.simulation import simulate_example, use_rule_project
from callfence.model.rules import Layer, Rule, Tier
from callfence.model.tool_call import ToolCall
from callfence.policy.builtin_rules import get_builtin_rules
from callfence.policy.examples import parse_example
from callfence.policy.policy import Policy


class Expectation(StrEnum):
    """The value is the key of the list that holds the example."""

    STOPS = "stops"
    PASSES = "passes"


class ExampleResult(NamedTuple):
    rule: Rule
    example: str
    expected: Expectation
    actual: Expectation

    @property
    def is_correct(self) -> bool:
        return self.actual is self.expected


def serialize_example_result(result: ExampleResult) -> dict[str, object]:
    return {
        "rule": result.rule.id,
        "source": result.rule.source_path,
        "example": result.example,
        "expected": result.expected.value,
        "ok": result.is_correct,
    }


def evaluate_examples(policy: Policy, base_call: ToolCall) -> Iterator[ExampleResult]:
    yield from _evaluate_full_rules(policy, base_call)
    yield from _evaluate_compiled_sentences(policy)
    yield from _evaluate_program_specs(policy, base_call)


def _evaluate_compiled_sentences(policy: Policy) -> Iterator[ExampleResult]:
    rules_by_sentence: dict[tuple[str, Tier, str], list[Rule]] = {}
    for rule in policy.rules + policy.allow_rules:
        if rule.lock_path:
            rules_by_sentence.setdefault((rule.source_path, rule.tier, rule.text), []).append(rule)
    for rules in rules_by_sentence.values():
        for example in evaluate_compiled_examples(rules):
            expected, opposite = Expectation.STOPS, Expectation.PASSES
            if example.expected is Outcome.PASSES:
                expected, opposite = opposite, expected
            actual = expected if example.is_correct else opposite
            yield ExampleResult(rules[0], example.text, expected, actual)


def _evaluate_full_rules(policy: Policy, base_call: ToolCall) -> Iterator[ExampleResult]:
    for rule in policy.rules + policy.allow_rules:
        is_list_entry = bool(rule.text)
        if rule.layer is Layer.BUILT_IN or is_list_entry:
            continue
        isolated_policy = _isolate_file(rule.source_path, policy)
        # An allow rule's examples show where the rules that it overrides still apply.
        if rule.tier is not Tier.ALLOW:
            isolated_policy = replace(isolated_policy, rules=(rule,))
        yield from _evaluate_rule(rule, isolated_policy, use_rule_project(base_call, rule))


def _evaluate_program_specs(policy: Policy, base_call: ToolCall) -> Iterator[ExampleResult]:
    for examples in policy.spec_examples:
        stand_in = Rule(
            id=f"programs.{examples.key}",
            tier=Tier.SOFT_DENY,
            source_path=examples.source_path,
            stop_examples=examples.stops,
            pass_examples=examples.passes,
        )
        yield from _evaluate_rule(stand_in, _isolate_file(examples.source_path, policy), base_call)


def _evaluate_rule(rule: Rule, policy: Policy, base_call: ToolCall) -> Iterator[ExampleResult]:
    examples_by_expectation = {
        Expectation.STOPS: rule.stop_examples,
        Expectation.PASSES: rule.pass_examples,
    }
    for expected, examples in examples_by_expectation.items():
        for example in examples:
            is_stopped = _is_example_stopped(example, base_call, policy)
            actual = Expectation.STOPS if is_stopped else Expectation.PASSES
            yield ExampleResult(rule, example, expected, actual)


def _is_example_stopped(text: str, base_call: ToolCall, policy: Policy) -> bool:
    example = parse_example(text)
    if not (example.branch or example.files):
        return bool(simulate_example(base_call, text).find_blocking_findings(policy))
    scratch_policy = replace(
        policy,
        rules=tuple(map(detach_from_project, policy.rules)),
        allow_rules=tuple(map(detach_from_project, policy.allow_rules)),
    )
    with create_example_workspace(example) as scratch_call:
        return bool(simulate_example(scratch_call, text).find_blocking_findings(scratch_policy))


def _isolate_file(path: str, policy: Policy) -> Policy:
    """Return the file at `path` with the built-in rules only, so that every machine agrees."""
    own_rules = tuple(rule for rule in policy.rules if rule.source_path == path)
    return Policy(
        rules=(*own_rules, *get_builtin_rules()),
        allow_rules=tuple(rule for rule in policy.allow_rules if rule.source_path == path),
        spec_groups=tuple(group for group in policy.spec_groups if group.source_path == path),
        agents=policy.agents,
    )
