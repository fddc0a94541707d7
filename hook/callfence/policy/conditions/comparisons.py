"""Comparisons of named values, such as `amount>500 && currency=usd`."""

import operator
import re
from collections.abc import Callable, Sequence
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from callfence.model.globs import PATTERN_CACHE_SIZE, matches_wildcard
from callfence.model.symbols import is_concrete
from callfence.policy.conditions.regex import compile_regex
from callfence.policy.conditions.result import (
    UNKNOWN_RESULT,
    ConditionResult,
    combine_all,
    combine_any,
    create_result,
    negate_result,
)


class Operator(StrEnum):
    PRESENT = ""
    MATCHES_WILDCARD = "="
    DIFFERS = "!="
    MATCHES_REGEX = "=~"
    GREATER = ">"
    GREATER_OR_EQUAL = ">="
    LESS = "<"
    LESS_OR_EQUAL = "<="


NUMERIC_OPERATORS: frozendict[Operator, Callable[[float, float], bool]] = frozendict(
    {
        Operator.GREATER: operator.gt,
        Operator.GREATER_OR_EQUAL: operator.ge,
        Operator.LESS: operator.lt,
        Operator.LESS_OR_EQUAL: operator.le,
    }
)
CONJUNCTION = " && "
COMPARISON = re.compile(
    r"(?P<name>[^\s=!<>]*)\s*(?:(?P<operator>=~|[!<>]?=|[<>])\s*(?P<value>.*))?"
)
# An amount may have a currency before or after it, and commas between groups of three digits.
NUMBER = re.compile(
    r"[$€£¥₴]?(-?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?(?:[eE][+-]?\d+)?) ?(?:[A-Z]{3}|[$€£¥₴%])?"
)

# Returns the values with a given name: None if the name is absent, and none for a bare flag.
type ValueLookup = Callable[[str], Sequence[str] | None]


class Comparison(NamedTuple):
    name: str
    operator: Operator
    expected: str


@lru_cache(maxsize=PATTERN_CACHE_SIZE)
def parse_comparisons(text: str) -> tuple[Comparison, ...]:
    """Return the comparisons in `text`, which must all hold. Raises `ValueError`."""
    return tuple(_parse_comparison(part.strip()) for part in text.split(CONJUNCTION))


def _parse_comparison(text: str) -> Comparison:
    parts = COMPARISON.fullmatch(text)
    if not parts:
        raise ValueError("must be NAME, or NAME with one of = != =~ > >= < <= and a value")
    comparison = Comparison(parts["name"], Operator(parts["operator"] or ""), parts["value"] or "")
    if comparison.operator is Operator.MATCHES_REGEX:
        compile_regex(comparison.expected)
    if comparison.operator in NUMERIC_OPERATORS and _parse_number(comparison.expected) is None:
        raise ValueError(f"needs a number after {comparison.operator}")
    return comparison


def parse_named_comparisons(text: str) -> tuple[Comparison, ...]:
    comparisons = parse_comparisons(text)
    if not all(comparison.name for comparison in comparisons):
        raise ValueError("must start with a name, as in amount>500")
    return comparisons


def evaluate_comparisons(
    texts: Sequence[str], look_up_values: ValueLookup, is_denial: bool
) -> ConditionResult:
    """Return whether all the comparisons in one of the alternative `texts` hold."""
    return combine_any(
        combine_all(
            _evaluate_comparison(comparison, look_up_values(comparison.name), is_denial)
            for comparison in parse_comparisons(text)
        )
        for text in texts
    )


def _evaluate_comparison(
    comparison: Comparison, values: Sequence[str] | None, is_denial: bool
) -> ConditionResult:
    """Of several `values`, a denial needs one to match, and a permission needs all."""
    if comparison.operator is Operator.PRESENT or not values:
        return create_result(comparison.operator is Operator.PRESENT and values is not None)
    combine_results = combine_any if is_denial else combine_all
    return combine_results(compare_value(comparison, value) for value in values)


def compare_value(comparison: Comparison, value: str) -> ConditionResult:
    """Compare `value`, which may be symbolic. Wildcards ignore case."""
    if compare_numbers := NUMERIC_OPERATORS.get(comparison.operator):
        actual, limit = _parse_number(value), _parse_number(comparison.expected)
        if actual is None or limit is None:
            return UNKNOWN_RESULT
        return create_result(compare_numbers(actual, limit))
    if comparison.operator is Operator.MATCHES_REGEX:
        is_match = compile_regex(comparison.expected)(value)
    else:
        is_match = matches_wildcard(value.casefold(), comparison.expected.casefold())
    result = create_result(is_match) if is_match or is_concrete(value) else UNKNOWN_RESULT
    return negate_result(result) if comparison.operator is Operator.DIFFERS else result


def is_number(text: str) -> bool:
    return _parse_number(text) is not None


def _parse_number(text: str) -> float | None:
    number = NUMBER.fullmatch(text.strip())
    return float(number[1].replace(",", "")) if number else None
