"""The operators that transform a parameter's value: `${x#p}`, `${x/p/r}`, `${x:1:2}`, `${x^^}`."""

import posixpath
import re

from callfence.analysis.shell.expansion.patterns import compile_pattern
from callfence.analysis.shell.expansion.protocol import WordExpander
from callfence.analysis.shell.parsing.syntax import Parameter
from callfence.model.limits import MAX_DISCLOSED_SECRET_LENGTH
from callfence.model.symbols import UNKNOWN, UNKNOWN_WORDS, is_concrete

ALL_ELEMENTS = ("@", "*")  # as a parameter name or as a subscript
UNLIMITED_LENGTH = 1 << 30
ZSH_PATH_MODIFIERS = frozendict({"h": posixpath.dirname, "t": posixpath.basename})


def apply_operator(
    expander: WordExpander, parameter: Parameter, values: list[str], is_array: bool
) -> list[str]:
    """Transform `values`. A result that cannot be computed is a symbol with their taint."""
    if parameter.operator == ":":
        return _apply_slice(expander, parameter, values, is_array)
    pattern = expander.expand_pattern(parameter.operand)
    replacement = expander.expand_text(parameter.replacement)
    results = []
    for value in values:
        expander.budget.charge_size(1, len(value) * (1 + len(replacement)))
        result = _transform_value(expander, value, parameter.operator, pattern, replacement)
        if result is None:
            result = expander.session.symbols.derive_symbol(value, replacement)
        results.append(result)
    return results


def _transform_value(
    expander: WordExpander, value: str, operator: str, pattern: str, replacement: str
) -> str | None:
    """Return None if the result cannot be computed."""
    expression = operator + pattern
    if expression == "@P":  # The value is expanded again, as a prompt.
        expander.run_embedded_substitutions(value)
        return None
    if expression == "%%=*" and not is_concrete(value):
        return UNKNOWN  # Only the name of a `NAME=value` line remains, so it has no taint.
    if not operator.startswith(("#", "%", "/")):
        return _convert_text(value, expression) if is_concrete(value) else None
    if "&" in replacement:  # It may stand for the matched text, depending on the bash version.
        return None
    regex = compile_pattern(pattern, value, expander.budget)
    return _replace_matches(value, operator, regex, replacement) if regex else None


def _replace_matches(value: str, operator: str, regex: re.Pattern[str], replacement: str) -> str:
    boundaries = range(len(value) + 1)
    if operator in ("#", "##", "/#"):
        prefix_ends = [end for end in boundaries if regex.fullmatch(value, 0, end)]
        if not prefix_ends:
            return value
        end = min(prefix_ends) if operator == "#" else max(prefix_ends)
        return replacement + value[end:]
    if operator in ("%", "%%", "/%"):
        suffix_starts = [start for start in boundaries if regex.fullmatch(value, start)]
        if not suffix_starts:
            return value
        start = max(suffix_starts) if operator == "%" else min(suffix_starts)
        return value[:start] + replacement
    if not value:  # `*` matches an empty value, but an empty pattern matches nothing.
        return replacement if regex.fullmatch("") and regex.fullmatch("x") else ""
    max_count = 1 if operator == "/" else 0  # 0 means every match
    return regex.sub(lambda match: replacement if match[0] else "", value, count=max_count)


def _convert_text(value: str, expression: str) -> str | None:
    match expression:
        case "^":
            return value[:1].upper() + value[1:]
        case ",":
            return value[:1].lower() + value[1:]
        case "^^" | "@U":
            return value.upper()
        case ",," | "@L":
            return value.lower()
        case "@Q":
            return "'" + value.replace("'", "'\\''") + "'"
    return None


def _apply_slice(
    expander: WordExpander, parameter: Parameter, values: list[str], is_array: bool
) -> list[str]:
    """Apply `${x:offset:length}`, or zsh's `${x:h}` or `${x:t}`."""
    offset_text, has_length, length_text = expander.expand_text(parameter.operand).partition(":")
    if offset_text in ZSH_PATH_MODIFIERS and is_concrete("".join(values)):
        expander.interpreter.is_dialect_dependent = True
        if expander.interpreter.is_zsh:
            return list(map(ZSH_PATH_MODIFIERS[offset_text], values))
        return values
    offset = expander.expand_integer(offset_text or "0")
    length = expander.expand_integer(length_text) if has_length else UNLIMITED_LENGTH
    unknown_result = [expander.session.symbols.derive_symbol(*values)]
    if is_array:
        unknown_result.append(UNKNOWN_WORDS)
    if offset is None or length is None:
        return unknown_result

    if is_array:
        if parameter.name in ALL_ELEMENTS:  # `${@:1}` counts from `$0`.
            values = [expander.state.args[0], *values]
        counted_values = values if offset < 0 or has_length else values[:offset]
        if expander.session.has_unknown_count(counted_values):
            return unknown_result
        return values[offset:][:length] if offset >= -len(values) else []
    text = values[0]
    if is_concrete(text):
        return [text[offset:][:length] if offset >= -len(text) else ""]
    is_short_slice = 0 <= length <= MAX_DISCLOSED_SECRET_LENGTH
    is_short_suffix = -MAX_DISCLOSED_SECRET_LENGTH <= offset < 0
    return [UNKNOWN] if is_short_slice or is_short_suffix else unknown_result
