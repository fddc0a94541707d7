"""Conditions on a command's arguments, options and variables, and on a tool's input fields."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
lazy from urllib.parse import parse_qsl

from callfence.analysis.specs.command_line import parse_command_line
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import RequestEffect
from callfence.model.globs import matches_wildcard
from callfence.model.symbols import UNKNOWN, escape_reserved, is_concrete
from callfence.policy.conditions.comparisons import (
    NUMERIC_OPERATORS,
    Comparison,
    Operator,
    compare_value,
    evaluate_comparisons,
    is_number,
    parse_comparisons,
    parse_named_comparisons,
)
from callfence.policy.conditions.context import ConditionContext
from callfence.policy.conditions.result import FALSE_RESULT, ConditionResult, combine_any

ARGUMENT_OPERATOR_PREFIXES = ("=~", ">", "<")


def parse_argument_pattern(text: str) -> Comparison:
    """Parse a wildcard, or a comparison with no name such as `>500`. Raises `ValueError`."""
    if not text.startswith(ARGUMENT_OPERATOR_PREFIXES):
        return Comparison("", Operator.MATCHES_WILDCARD, text)
    comparison, *others = parse_comparisons(text)
    if others:
        raise ValueError("can have only one comparison")
    return comparison


def match_argument(context: ConditionContext, patterns: Sequence[str]) -> ConditionResult:
    command = context.effect.command
    if not command.is_program:
        return FALSE_RESULT
    words = list(command.argv[1:])
    words += [word.partition("=")[2] for word in words if "=" in word]
    words += [value for values in command.options.values() for value in values]
    return combine_any(
        compare_value(comparison, word)
        for comparison in map(parse_argument_pattern, patterns)
        for word in words
        if comparison.operator not in NUMERIC_OPERATORS or is_number(word) or not is_concrete(word)
    )


def validate_option_pattern(text: str) -> None:
    if not all(comparison.name.startswith("-") for comparison in parse_named_comparisons(text)):
        raise ValueError("must start with an option, as in --namespace=prod*")


def match_option(context: ConditionContext, patterns: Sequence[str]) -> ConditionResult:
    command = context.effect.command
    if not command.is_program:
        return FALSE_RESULT
    line = parse_command_line(command.argv, context.catalog)

    def look_up_values(spelling: str) -> Sequence[str] | None:
        declared_option = line.spec.options.get(spelling)
        name = declared_option.name if declared_option else spelling
        values = line.get_values(name)
        if not declared_option:  # the next word may be its value
            pairs = zip(command.argv, command.argv[1:], strict=False)
            values += [value for word, value in pairs if word == spelling]
        is_present = name in line.options or name in line.global_options or spelling in command.argv
        return values if is_present else None

    return evaluate_comparisons(patterns, look_up_values, context.is_denial)


def match_variable(context: ConditionContext, patterns: Sequence[str]) -> ConditionResult:
    command = context.effect.command
    inherited_env = {} if command.remote_host else context.facts.call.env

    def look_up_values(name: str) -> Sequence[str] | None:
        if name in command.env:
            value = command.env[name]
            return None if value is None else [value]
        return [escape_reserved(inherited_env[name])] if name in inherited_env else None

    return evaluate_comparisons(patterns, look_up_values, context.is_denial)


def match_input_field(context: ConditionContext, patterns: Sequence[str]) -> ConditionResult:
    effect = context.effect
    if isinstance(effect, RequestEffect) and effect.kind is EffectKind.SEND:
        document = _parse_request_body(context.facts.symbols.concretize(effect.content or ""))
    else:
        document = context.facts.call.label.arguments

    def look_up_values(name: str) -> Sequence[str] | None:
        if document is None:
            return [UNKNOWN]
        suffix_pattern = f"*.{name.casefold()}"
        values = [
            value
            for path, value in _iterate_fields(document)
            if matches_wildcard(path, suffix_pattern)
            or matches_wildcard(path, f"{suffix_pattern}.*")
        ]
        return values or None

    return evaluate_comparisons(patterns, look_up_values, context.is_denial)


def _parse_request_body(body: str) -> object | None:
    """Return the fields of a JSON or form-encoded `body`, or None if their names are unknown."""
    with suppress(ValueError, RecursionError):
        document: object = json.loads(body)
        return document
    fields = parse_qsl(body, keep_blank_values=True)
    if not all(is_concrete(name) for name, _ in fields):
        return None
    return [{name.replace("[", ".").replace("]", ""): value} for name, value in fields]


def _iterate_fields(document: object) -> Iterator[tuple[str, str]]:
    """Yield the path and the text of each scalar. A path is `.a.b`, and omits list indices."""
    pending = [("", document)]
    while pending:
        path, value = pending.pop()
        if isinstance(value, dict | frozendict):
            pending += [(f"{path}.{name.casefold()}", item) for name, item in value.items()]
        elif isinstance(value, list):
            pending += [(path, item) for item in value]
        elif value is not None:
            yield path, value if isinstance(value, str) else json.dumps(value)
