"""`callfence check`: show a call's predicted effects and its verdict, without running it."""

import shlex
import sys
from collections.abc import Sequence

import click

from callfence.agents.registry import load_policy
from callfence.cli.context import create_base_call, enable_policy_cache
from callfence.cli.output import exit_with_error, json_option, print_json, print_text
from callfence.critique.example_calls import create_example_call
from callfence.engine import decide
from callfence.facts.workspace import create_facts
from callfence.model.decision import Decision, Verdict
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import Effect
from callfence.model.paths import abbreviate_path
from callfence.model.symbols import format_symbolic
from callfence.model.tool_call import ToolCall
from callfence.secrets.redaction import redact_texts
lazy from callfence.policy.examples import validate_example_text

EXIT_CODES = frozendict({Verdict.PASS: 0, Verdict.ALLOW: 0, Verdict.DENY: 2, Verdict.ASK: 3})
VERDICT_COLORS = frozendict(
    {Verdict.PASS: "green", Verdict.ALLOW: "green", Verdict.DENY: "red", Verdict.ASK: "yellow"}
)

type EffectsByCommand = dict[str, list[str]]  # as displayed


# The checked command's options are arguments here: `check rm -rf dist`, `check df -h`.
@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument(
    "words",
    metavar="COMMAND...",
    nargs=-1,
    required=True,
    help="A shell command, best in quotes; a tool call such as 'Read(.env)' or 'Edit(PATH)'; "
    "or - to read it from standard input.",
)
@json_option
def check_call(words: tuple[str, ...], as_json: bool) -> None:
    """Show a command's predicted effects and its verdict. Nothing is run or logged.

    Exits 0 to pass, 2 to deny, 3 to ask.
    """
    enable_policy_cache()
    call = create_example_call(create_base_call(), _read_example(words))
    decision = decide(call, load_policy(call.app_paths, call.project_dir))
    effects_by_command = _group_effects(decision.effects)
    notes = [*_describe_lossless_effects(decision, call), *_describe_overrides(decision)]
    if as_json:
        print_json(_serialize_result(decision, effects_by_command, notes))
    else:
        _print_explanation(decision, effects_by_command, notes)
    sys.exit(EXIT_CODES[decision.verdict])


def _read_example(words: Sequence[str]) -> str:
    """Return the call that the arguments describe. A single argument is already shell text."""
    example = words[0] if len(words) == 1 else shlex.join(words)
    if example == "-":
        example = sys.stdin.buffer.read().decode("utf-8-sig", "replace")
    elif example.startswith("-"):  # analyzed as a program, a mistyped option would pass
        exit_with_error(f"there is no option {words[0]}. See `callfence check --help`.")
    if example.startswith('{"'):
        try:
            validate_example_text(example)
        except ValueError as error:
            exit_with_error(f"the call {error}.")
    return example


def _group_effects(effects: Sequence[Effect]) -> EffectsByCommand:
    """Return the distinct effects of each command, in order, with secrets redacted."""
    rows = [
        (str(effect.command), _describe_effect(effect))
        for effect in effects
        if effect.kind is not EffectKind.TOOL
    ]
    redacted_texts = redact_texts(text for row in rows for text in row)
    descriptions_by_command: EffectsByCommand = {}
    for command, description in rows:
        descriptions = descriptions_by_command.setdefault(redacted_texts[command], [])
        if description != EffectKind.RUN:  # listing the command already says that it runs
            descriptions.append(redacted_texts[description])
    return {
        command: list(dict.fromkeys(descriptions))
        for command, descriptions in descriptions_by_command.items()
    }


def _describe_effect(effect: Effect) -> str:
    return format_symbolic(f"{effect.kind} {effect.target or effect.summary}").strip()


def _describe_lossless_effects(decision: Decision, call: ToolCall) -> list[str]:
    locations = create_facts(call).locations
    notes = []
    for effect in decision.lossless_effects:
        # Only an effect that drops every stash has no target.
        name = abbreviate_path(effect.target, locations.project_dir, locations.home) or "the stash"
        notes.append(
            f"Nothing would be lost: {format_symbolic(name)} holds none of the user's unsaved work."
        )
    return list(dict.fromkeys(notes))


def _describe_overrides(decision: Decision) -> list[str]:
    notes = (
        f"{finding.rule.id} would {finding.enforced_verdict}, but is in audit mode."
        if finding.is_audited
        else f"{finding.rule.id} is overridden by {finding.override.label}."
        for finding in decision.findings
        if finding.override
    )
    return list(dict.fromkeys(notes))


def _serialize_result(
    decision: Decision, effects_by_command: EffectsByCommand, notes: list[str]
) -> dict[str, object]:
    rule_ids = (finding.rule.id for finding in decision.findings if not finding.override)
    return {
        "verdict": decision.verdict.value,
        "reason": decision.reason,
        "rules": list(dict.fromkeys(rule_ids)),
        "commands": [
            {"command": command, "effects": descriptions}
            for command, descriptions in effects_by_command.items()
        ],
        "facts": notes,
    }


def _print_explanation(
    decision: Decision, effects_by_command: EffectsByCommand, notes: list[str]
) -> None:
    for command, descriptions in effects_by_command.items():
        print_text(command)
        for description in descriptions:
            print_text(f"    {description}")
    print_text()
    for note in notes:
        print_text(note)
    reason = decision.reason or "no rule objects."
    print_text(f"{decision.verdict}: {reason}", VERDICT_COLORS[decision.verdict])
