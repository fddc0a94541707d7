"""Show a compiled sentence, so that the user can accept or decline it."""

from collections.abc import Sequence

from callfence.cli.output import print_text
from callfence.compilation.answers import RejectedSentence, VerifiedSentence
from callfence.compilation.pending import PendingSentence
from callfence.critique.compiled_examples import CompiledExample, Outcome
from callfence.model.rules import Tier
from callfence.policy.examples import parse_example

EXAMPLE_LABELS = frozendict({Outcome.STOPS: "stops", Outcome.PASSES: "passes"})
PERMISSION_EXAMPLE_LABELS = frozendict({Outcome.STOPS: "omits", Outcome.PASSES: "permits"})


def print_rejection(rejection: RejectedSentence) -> None:
    _print_heading(rejection.sentence, "red")
    for error in rejection.errors:
        _print_field("error", error)


def print_translation(
    result: VerifiedSentence, history_messages: Sequence[str], replayed_count: int
) -> None:
    _print_heading(result.sentence, "cyan")
    for rule in result.rules:
        _print_field("reading", rule.interpretation)
    translation = result.entry.translation
    _print_field("instead", translation.instead)
    _print_field("phrases", ", ".join(translation.phrases))
    labels = PERMISSION_EXAMPLE_LABELS if result.sentence.tier is Tier.ALLOW else EXAMPLE_LABELS
    for example in result.examples:
        _print_field(labels[example.expected], _describe_example(example))
    for message in history_messages:
        _print_field("history", message)
    has_exact_denial = translation.rules and result.sentence.tier is not Tier.ALLOW
    if has_exact_denial and not replayed_count:
        _print_field("history", "No past calls were replayed.")
    elif has_exact_denial and not history_messages:
        _print_field(
            "history", f"It would have stopped none of your last {replayed_count:,} calls."
        )


def _print_heading(sentence: PendingSentence, color: str) -> None:
    print_text(f"\n{sentence.tier}: {sentence.text}", color)


def _print_field(label: str, text: str) -> None:
    """Keep the model's `text` on one line, so that it can't imitate another field."""
    if text:
        print_text(f"  {label:8} {' ⏎ '.join(text.splitlines())}")


def _describe_example(result: CompiledExample) -> str:
    example = parse_example(result.text)
    context = example.model_dump(exclude={"call"}, exclude_defaults=True)
    notes = [f"{name}: {value}" for name, value in context.items()]
    if result.actual is Outcome.JUDGED:
        notes.append("if the judge agrees")
    return f"{example.call}  ({'; '.join(notes)})" if notes else example.call
