"""Run the examples of one compiled sentence through the engine."""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from callfence.critique.example_workspace import create_example_workspace, detach_from_project
from callfence.critique.simulation import simulate_example
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import Effect
from callfence.model.rules import Rule, Tier
from callfence.model.symbols import format_symbolic
from callfence.model.tool_call import ToolCall
from callfence.policy.examples import parse_example

MAX_DESCRIBED_EFFECTS = 12  # enough for a model to correct its rule


class Outcome(Enum):
    STOPS = auto()
    PASSES = auto()
    JUDGED = auto()  # only the remainder matches, so either expectation may be right
    INVALID = auto()


class CompiledExample(NamedTuple):
    text: str
    expected: Outcome
    actual: Outcome
    details: str  # its predicted effects, or why it is invalid

    @property
    def is_correct(self) -> bool:
        return self.actual in (self.expected, Outcome.JUDGED)


def evaluate_compiled_examples(rules: Sequence[Rule]) -> Iterator[CompiledExample]:
    """`rules` are those of one sentence. For a permission, a call that it omits is a stop."""
    rules = [detach_from_project(rule) for rule in rules]
    for rule in rules:
        for text in rule.stop_examples:
            yield CompiledExample(text, Outcome.STOPS, *_evaluate_example(text, rules))
        for text in rule.pass_examples:
            yield CompiledExample(text, Outcome.PASSES, *_evaluate_example(text, rules))


def _evaluate_example(text: str, rules: Sequence[Rule]) -> tuple[Outcome, str]:
    try:
        with create_example_workspace(parse_example(text)) as base_call:
            simulation = simulate_example(base_call, text)
            matching_rules = [rule for rule in rules if simulation.matches_rule(rule)]
    except (OSError, ValueError) as error:
        return Outcome.INVALID, str(error)
    effects = simulation.effects[:MAX_DESCRIBED_EFFECTS]
    details = "; ".join(_describe_effect(effect, base_call) for effect in effects)
    if matching_rules and all(rule.judge_question for rule in matching_rules):
        return Outcome.JUDGED, details
    is_permission = rules[0].tier is Tier.ALLOW
    is_stopped = not matching_rules if is_permission else bool(matching_rules)
    return (Outcome.STOPS if is_stopped else Outcome.PASSES), details


def _describe_effect(effect: Effect, base_call: ToolCall) -> str:
    subject = effect.command.normal_form if effect.kind is EffectKind.RUN else effect.target
    subject = subject.replace(f"{base_call.project_dir}/", "").replace(
        base_call.app_paths.home, "~"
    )
    return f"{effect.kind} {format_symbolic(subject)}".strip()
