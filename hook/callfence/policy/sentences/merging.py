"""Convert the conditions of many cases into a few equivalent matches."""

from collections.abc import Iterable

from callfence.model.rules import Match, MatchKey, get_match_values
from callfence.policy.sentences.semantics import Conditions, ExtensionKey, get_condition_values

# Two matches that differ only under one of these keys become one, with both sets of values.
MERGEABLE_KEYS = (
    MatchKey.COMMAND,
    MatchKey.WITHIN,
    MatchKey.WRAPPER,
    MatchKey.WEEKDAY,
    MatchKey.PATH,
    MatchKey.TARGET,
    MatchKey.HOST,
    MatchKey.EFFECT,
)


def merge_conditions(alternatives: Iterable[Conditions], is_denied: bool) -> list[Match]:
    """Return matches for `alternatives`, in an order that does not depend on the input's.

    `is_denied` says that what matches is denied, so that the extra denied effects are included.
    """
    matches = [_convert_to_match(conditions, is_denied) for conditions in alternatives]
    for key in MERGEABLE_KEYS:
        matches = _merge_on_key(matches, key)
    return [frozendict(sorted(match.items())) for match in matches]


def _convert_to_match(conditions: Conditions, is_denied: bool) -> Match:
    match = {key: value for key, value in conditions if isinstance(key, MatchKey)}
    extra_effects = get_condition_values(conditions, ExtensionKey.EXTRA_DENIED_EFFECTS)
    if extra_effects and is_denied:
        match[MatchKey.EFFECT] = get_match_values(match, MatchKey.EFFECT) + extra_effects
    if parents := get_condition_values(conditions, ExtensionKey.PARENT_DIRECTORY):
        names = get_match_values(match, MatchKey.PATH)
        match[MatchKey.PATH] = tuple(f"{parent}/**/{name}" for parent in parents for name in names)
    return match


def _merge_on_key(matches: list[Match], merge_key: MatchKey) -> list[Match]:
    merged: dict[str, Match] = {}
    for match in matches:
        signature = _create_signature(match, merge_key)
        group = merged.setdefault(signature, match)
        if merge_key in match:
            values = {*get_match_values(group, merge_key), *get_match_values(match, merge_key)}
            merged[signature] = {**group, merge_key: tuple(sorted(values))}
    return [merged[signature] for signature in sorted(merged)]


def _create_signature(match: Match, merge_key: MatchKey) -> str:
    """Return sortable text that is equal for matches that differ only in `merge_key`'s values."""
    items = [(key.value, True if key is merge_key else value) for key, value in match.items()]
    return repr(sorted(items))
