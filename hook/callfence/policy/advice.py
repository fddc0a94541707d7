"""Select the advice of a built-in rule that fits the stopped command, from rules/advice.toml."""

from dataclasses import replace

from callfence.model.decision import Finding
from callfence.model.effects import Effect
from callfence.model.globs import matches_wildcard
from callfence.storage.resources import load_resource


def apply_specific_advice(finding: Finding) -> Finding:
    """Return `finding` with the first advice for its rule whose selector matches its effect."""
    advice_by_selector: dict[str, str] = load_resource("advice").get(finding.rule.id, {})
    for selectors, advice in advice_by_selector.items():
        if any(_matches_selector(finding.effect, selector) for selector in selectors.split("|")):
            return replace(finding, rule=replace(finding.rule, advice=advice))
    return finding


def _matches_selector(effect: Effect, selector: str) -> bool:
    property_name, _, glob = selector.rpartition(":")
    properties = {
        "": effect.command.name,
        "effect": effect.kind.value,
        "target": effect.target,
        "statement": effect.summary,
    }
    return matches_wildcard(properties[property_name].lower(), glob)
