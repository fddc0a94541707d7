"""Convert a `[[rule]]` table, from a built-in pack or a policy file, into a `Rule`."""

from collections.abc import Mapping
from typing import Any

from callfence.model.effect_kinds import EffectKind
from callfence.model.rules import Layer, Match, MatchKey, Mode, Rule, Tier
from callfence.policy.diagnostics import format_suggestion
from callfence.policy.match_tables import parse_match_table

RULE_KEYS = (
    "id",
    "tier",
    "mode",
    "match",
    "unless",
    "reason",
    "instead",
    "phrases",
    "stops",
    "passes",
)
DEFAULT_REASON = "breaks this rule"


def parse_rule_table(table: Mapping[str, Any], layer: Layer, source_path: str = "") -> Rule:
    """Raises `ValueError` for an unknown key, tier, match key or match value."""
    for key in table:
        if key not in RULE_KEYS:
            raise ValueError(f'unknown rule key "{key}"{format_suggestion(key, RULE_KEYS)}')
    stop_examples = tuple(table.get("stops", ()))
    if "match" in table:
        match = _parse_match_tables(table["match"])
    else:
        match = (_create_example_match(stop_examples),)
    return Rule(
        id=table["id"],
        tier=Tier(table["tier"]),
        mode=Mode(table["mode"]) if "mode" in table else None,
        match=match,
        unless=_parse_match_tables(table.get("unless", [])),
        reason=table.get("reason", DEFAULT_REASON),
        advice=table.get("instead", ""),
        request_phrases=tuple(table.get("phrases", ())),
        stop_examples=stop_examples,
        pass_examples=tuple(table.get("passes", ())),
        layer=layer,
        source_path=source_path,
    )


def _parse_match_tables(value: Mapping[str, Any] | list[Mapping[str, Any]]) -> tuple[Match, ...]:
    """Parse one table, or a list of alternative tables."""
    tables = value if isinstance(value, list) else [value]
    return tuple(parse_match_table(table) for table in tables)


def _create_example_match(commands: tuple[str, ...]) -> Match:
    """Return a match for each of `commands`, with any further arguments."""
    patterns = [f"{command} *" for command in commands]
    return parse_match_table({MatchKey.EFFECT: EffectKind.RUN.value, MatchKey.COMMAND: patterns})
