"""Convert between a `Match` and its form in TOML and JSON."""

from collections.abc import Mapping
from typing import Any

from callfence.model.rules import Match, MatchKey
from callfence.policy.conditions.registry import CONDITIONS
from callfence.policy.diagnostics import format_suggestion


def parse_match_table(table: Mapping[str, Any]) -> Match:
    """Validate a `match` or `unless` table. Raises `ValueError` for an invalid key or value."""
    match: dict[MatchKey, tuple[str, ...] | bool] = {}
    for name, value in table.items():
        if name not in MatchKey:
            raise ValueError(f'unknown match key "{name}"{format_suggestion(name, list(MatchKey))}')
        key = MatchKey(name)
        match[key] = _parse_flag(key, value) if CONDITIONS[key].is_flag else _parse_list(key, value)
    return frozendict(match)


def _parse_flag(key: MatchKey, value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError(f'match key "{key}" must be true or false, not {value!r}')
    return value


def _parse_list(key: MatchKey, value: object) -> tuple[str, ...]:
    items = tuple(value) if isinstance(value, list | tuple) else (value,)
    if not items:
        raise ValueError(f'match key "{key}" has an empty list')
    choices = CONDITIONS[key].choices
    for item in items:
        if not isinstance(item, str):
            raise ValueError(f'match key "{key}" must be one or more strings, not {value!r}')
        if choices and item not in choices:
            raise ValueError(f'unknown {key} "{item}"{format_suggestion(item, choices)}')
        try:
            validate_match_value(key, item)
        except ValueError as error:
            raise ValueError(f"{key} {error}") from None
    return items


def validate_match_value(key: MatchKey, value: str) -> str:
    """Return `value`. Raises `ValueError` if it is not in the syntax that `key` takes."""
    if validate_value := CONDITIONS[key].validate_value:
        try:
            validate_value(value)
        except ValueError as error:
            raise ValueError(f'"{value}" {error}') from None
    return value


def serialize_match(match: Match) -> dict[str, list[str] | bool]:
    """Return the table that `parse_match_table` converts back into `match`."""
    return {
        key.value: value if isinstance(value, bool) else list(value) for key, value in match.items()
    }
