"""Describe a sentence's rule in English.

The text is generated from the rule's matches, so it cannot differ from what is enforced.
"""

from collections.abc import Sequence

from callfence.model.effect_kinds import KINDS_BY_FAMILY, EffectKind
from callfence.model.rules import Match, MatchKey, Tier, get_match_values
from callfence.policy.sentences.vocabulary import load_vocabulary

TIER_VERBS = frozendict(
    {
        Tier.ALLOW: "Permits",
        Tier.ASK: "Asks before",
        Tier.SOFT_DENY: "Stops",
        Tier.HARD_DENY: "Stops",
    }
)


def describe_rule(
    tier: Tier, matches: Sequence[Match], exceptions: Sequence[Match], judge_question: str
) -> str:
    """Return the text for `Rule.interpretation`."""
    calls = "; or ".join(_describe_match(match, "a call") for match in matches)
    if exceptions:
        calls += "; but not " + "; or ".join(_describe_match(match, "one") for match in exceptions)
    if judge_question:
        return f"A model judges {calls}. {judge_question}"
    return f"{TIER_VERBS[tier]} {calls}."


def _describe_match(match: Match, subject: str) -> str:
    phrases = [subject]
    if effect_names := get_match_values(match, MatchKey.EFFECT):
        phrases.append(f"that {_describe_effects(effect_names)}")
    for key in sorted(match.keys() - {MatchKey.EFFECT}):
        phrases.append(_describe_condition(key, match[key]))
    return " ".join(phrases)


def _describe_effects(effect_names: Sequence[str]) -> str:
    """Describe `effect_names`, omitting each one whose parent family is among them."""
    return _join_alternatives(
        [
            _describe_effect_family(name)
            for name in effect_names
            if name.rpartition(".")[0] not in effect_names
        ]
    )


def _describe_effect_family(name: str) -> str:
    """A family that has no description of its own is described by its members."""
    if description := load_vocabulary()["effect_descriptions"].get(name):
        return str(description)
    kinds = [EffectKind(name)] if name in EffectKind else KINDS_BY_FAMILY[name]
    return _join_alternatives([_strip_target_note(kind.description) for kind in kinds])


def _strip_target_note(description: str) -> str:
    return description.partition(" (")[0]


def _describe_condition(key: MatchKey, value: tuple[str, ...] | bool) -> str:
    template = load_vocabulary()["condition_descriptions"][key]
    if isinstance(value, bool):
        when_true, when_false = template
        return str(when_true if value else when_false)
    return str(template.format(_join_alternatives(value)))


def _join_alternatives(items: Sequence[str]) -> str:
    """Return "a", "a or b", "a, b or c" and so on."""
    *leading_items, last_item = items
    return f"{', '.join(leading_items)} or {last_item}" if leading_items else last_item
