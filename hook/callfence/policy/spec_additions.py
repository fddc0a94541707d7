"""Find what a policy's program specs add to the analysis of a call.

Each group of specs gets an analysis of its own, after the one with only the built-in specs. It can
add findings, but never remove one, whatever it claims about options, dry runs, aliases or wrapped
commands. So a spec needs no trust.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from callfence.analysis.analyzer import analyze
from callfence.analysis.result import Analysis
from callfence.model.decision import Finding, TextEvidence
from callfence.model.effect_kinds import UNKNOWN_KINDS, EffectKind
from callfence.model.effects import Effect
from callfence.model.rules import Rule, Tier
from callfence.model.symbols import format_symbolic
from callfence.policy.matcher import create_matcher
from callfence.policy.policy import Policy
from callfence.policy.program_specs import SpecGroup

FAILED_SPEC_RULE = Rule(
    id="callfence.broken-spec", tier=Tier.ASK, reason="can't be checked with the specs in {what}"
)


class SpecAddition(NamedTuple):
    """What one group of specs shows that no earlier analysis did."""

    analysis: Analysis  # its effects are the tool call, then the added ones
    findings: list[Finding]  # with allow entries applied
    lossless_effects: tuple[Effect, ...] = ()


def iterate_spec_additions(
    builtin_analysis: Analysis, builtin_findings: Sequence[Finding], policy: Policy
) -> Iterator[SpecAddition]:
    tool_effect = builtin_analysis.effects[0]
    commands = {effect.command for effect in builtin_analysis.effects if effect.command.is_program}
    groups = [group for group in policy.spec_groups if group.is_named_in(commands)]
    if not groups:
        return
    seen_keys = {
        *map(_get_effect_key, builtin_analysis.effects),
        *map(_get_finding_key, builtin_findings),
    }
    for group in groups:
        try:
            addition = _find_addition(builtin_analysis, group, policy, seen_keys)
        except Exception as error:  # a failure must not replace the other analyses' denials
            evidence = TextEvidence(f"{group.source_path}: {error!r}")
            finding = Finding(FAILED_SPEC_RULE, tool_effect, (evidence,))
            addition = SpecAddition(replace(builtin_analysis, effects=(tool_effect,)), [finding])
        if addition.findings or len(addition.analysis.effects) > 1:
            seen_keys.update(
                map(_get_effect_key, addition.analysis.effects),
                map(_get_finding_key, addition.findings),
            )
            yield addition


def _find_addition(
    builtin_analysis: Analysis, group: SpecGroup, policy: Policy, seen_keys: set[Hashable]
) -> SpecAddition:
    analysis = analyze(builtin_analysis.call, builtin_analysis.facts.disk, group.catalog)
    tool_effect, *all_effects = analysis.effects
    effects = [effect for effect in all_effects if _is_attributable(effect, group)]
    matcher = create_matcher(analysis, policy)
    findings = [
        finding
        for finding in matcher.find_findings(policy, effects)
        if _get_finding_key(finding) not in seen_keys
    ]
    matched_effects = {finding.effect for finding in findings}
    added_effects = [
        effect
        for effect in effects
        if effect in matched_effects or _get_effect_key(effect) not in seen_keys
    ]
    analysis = replace(analysis, effects=(tool_effect, *added_effects))
    return SpecAddition(analysis, findings, matcher.lossless_effects)


def _is_attributable(effect: Effect, group: SpecGroup) -> bool:
    """Where the spec of `git` is replaced, `git stash && rm FILE` only seems to lose work."""
    if not group.replaces_builtin or effect.kind is EffectKind.SEND:
        return True
    is_about_whole_call = effect.kind in UNKNOWN_KINDS and not effect.command.is_program
    return is_about_whole_call or group.is_named_in(effect.command.iterate_ancestry())


def _get_effect_key(effect: Effect) -> Hashable:
    """Identify `effect` across analyses, each of which numbers its own symbols."""
    command = effect.command
    texts = tuple(map(format_symbolic, (effect.target, command.cwd, *command.argv)))
    return effect.kind, command.is_speculative, command.remote_host, command.script_path, texts


def _get_finding_key(finding: Finding) -> Hashable:
    return finding.rule, finding.verdict, _get_effect_key(finding.effect)
