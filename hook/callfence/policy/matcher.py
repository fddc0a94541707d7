"""Find the rules that match a call's effects, and the allow entries that override them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from itertools import chain

from callfence.analysis.result import Analysis
from callfence.analysis.specs.catalog import Catalog, load_catalog
from callfence.facts.workspace import Facts
from callfence.model.decision import (
    Evidence,
    Finding,
    Override,
    OverrideKind,
    PathEvidence,
    TextEvidence,
)
from callfence.model.effect_kinds import UNKNOWN_KINDS, EffectKind
from callfence.model.effects import Effect, PathEffect, UnknownEffect
from callfence.model.globs import matches_glob
from callfence.model.limits import AnalysisLimitError
from callfence.model.rules import Layer, Match, MatchKey, Rule, RuleForm, Tier
from callfence.model.symbols import is_definite
from callfence.model.unknown import Unknown, UnknownCause, UnknownFactError
from callfence.policy.agent_settings import AgentSettings
from callfence.policy.conditions.context import ConditionContext
from callfence.policy.conditions.registry import evaluate_match
from callfence.policy.conditions.result import ConditionResult, combine_any, create_unknown_result
from callfence.policy.policy import POLICY_CACHE_SIZE, Policy
from callfence.policy.program_specs import SpecGroup
from callfence.policy.rule_index import RuleIndex
from callfence.policy.tampering import Tampering
lazy from callfence.policy.informational_commands import is_exempt_from_sentence
lazy from callfence.policy.self_protection.detection import TamperingDetector

# More findings than this change no verdict, and each one costs time to override and to log.
MAX_FINDINGS = 2_000
# Matching stops this long before the deadline, which leaves time to respond.
RESPONSE_RESERVE_SECONDS = 1
# If the target of one of these is unknown, a rule that matches it is only a possible match.
DESTRUCTIVE_KINDS = (EffectKind.DELETE, EffectKind.GIT_DISCARD, EffectKind.GIT_DROP_BRANCH)
# For `unknown.tool`, the tool's name is known, and that is all that its rules are about.
UNINTERPRETED_KINDS = UNKNOWN_KINDS - {EffectKind.UNKNOWN_TOOL}


class RuleMatcher:
    """Matches rules against the effects of one call. Discard it with the call's `facts`."""

    def __init__(
        self,
        facts: Facts,
        agents: Sequence[AgentSettings],
        catalog: Catalog | None = None,
        spec_groups: Sequence[SpecGroup] = (),
    ) -> None:
        self._catalog = load_catalog() if catalog is None else catalog
        self._spec_groups = spec_groups
        self._facts = facts
        self._agents = agents
        self._lossless_effects: dict[Effect, None] = {}

    @property
    def lossless_effects(self) -> tuple[Effect, ...]:
        """The destructive effects that a `loses` condition has so far proven to lose nothing."""
        return tuple(self._lossless_effects)

    def match_rule(self, rule: Rule, effect: Effect) -> Finding | None:
        is_denial = rule.tier is not Tier.ALLOW
        result = self._evaluate_matches(rule.match, rule, effect, is_denial)
        if result.is_false or (is_denial and self._is_exempt(rule, effect)):
            return None
        exemption = self._evaluate_matches(rule.unless, rule, effect, not is_denial)
        if exemption.is_true:
            return None
        evidence = result.evidence or (_describe_effect(effect),)
        if result.is_true and exemption.is_false and not _is_uncertain(effect):
            return Finding(rule, effect, evidence)
        if not is_denial:  # a permission needs certainty
            return None
        for failed_query in (result.failed_query, exemption.failed_query):
            if failed_query is not None:
                uncertainty = f"callfence can't rule this out, because {failed_query.description}."
                return Finding(
                    rule, effect, evidence, uncertainty=uncertainty, is_possible_match=True
                )
        # Existing build scripts are full of unknown values, so a possible match in one is ignored.
        is_failed_query = effect.kind is EffectKind.UNKNOWN_FACT
        script_path = effect.command.script_path
        if not is_failed_query and self._facts.provenance.predates_conversation(script_path):
            return None
        uncertainty = _describe_uncertainty(effect)
        return Finding(rule, effect, evidence, uncertainty=uncertainty, is_possible_match=True)

    def find_findings(self, policy: Policy, effects: Sequence[Effect]) -> list[Finding]:
        """Return a finding for each rule and effect that match, with allow entries applied."""
        index = _index_denying_rules(policy)
        deadline = self._facts.call.deadline
        findings: list[Finding] = []
        for effect in effects:
            is_late = deadline.remaining_seconds < RESPONSE_RESERVE_SECONDS
            if is_late or len(findings) > MAX_FINDINGS:
                # The findings so far still apply, and this effect stands for the unchecked rest.
                limit_effect = UnknownEffect(
                    EffectKind.UNKNOWN_LIMIT,
                    effects[0].command,
                    cause="it has too many effects to check them all",
                )
                findings += self._match_candidates(index, limit_effect)
                break
            findings += self._match_candidates(index, effect)
        return [self.apply_allow_rules(finding, policy) for finding in findings]

    def apply_allow_rules(self, finding: Finding, policy: Policy) -> Finding:
        """Return `finding`, overridden by the first allow entry that covers it and may do so."""
        rule = finding.rule
        if not rule.is_overridable_from(Layer.MANAGED):
            return finding
        id_entries = [
            allow_rule
            for allow_rule in policy.allow_rules
            if allow_rule.form is RuleForm.RULE_ID and matches_glob(rule.id, allow_rule.text)
        ]
        for allow_rule in [*id_entries, *self._iterate_covering_rules(policy, finding.effect)]:
            if rule.is_overridable_from(allow_rule.layer):
                override = Override(OverrideKind.ALLOW_ENTRY, allow_rule.text or allow_rule.id)
                return replace(finding, override=override)
        return finding

    def is_call_preapproved(self, policy: Policy, effects: Sequence[Effect]) -> bool:
        """Return whether allow entries that may skip the agent's prompt cover all of `effects`."""
        actions = [effect for effect in effects if effect.kind is not EffectKind.TOOL]
        if not policy.allow_rules or not actions:
            return False
        return all(
            any(map(_may_skip_prompt, self._iterate_covering_rules(policy, effect)))
            for effect in actions
        )

    def _is_exempt(self, rule: Rule, effect: Effect) -> bool:
        catalogs = (group.catalog for group in self._spec_groups if group.may_exempt_from(rule))
        return is_exempt_from_sentence(rule, effect, self._facts, chain([self._catalog], catalogs))

    def _match_candidates(self, index: RuleIndex, effect: Effect) -> Iterator[Finding]:
        for rule in index.find_candidates(effect.kind, [effect.command]):
            if finding := self.match_rule(rule, effect):
                yield finding

    def _iterate_covering_rules(self, policy: Policy, effect: Effect) -> Iterator[Rule]:
        """Yield the allow entries that match `effect` without needing the judge."""
        index = _index_allow_rules(policy)
        for rule in index.find_candidates(effect.kind, effect.command.iterate_ancestry()):
            if not rule.judge_question and self.match_rule(rule, effect):
                yield rule

    def _evaluate_matches(
        self, matches: Sequence[Match], rule: Rule, effect: Effect, is_denial: bool
    ) -> ConditionResult:
        context = ConditionContext(
            effect,
            self._facts,
            self._catalog,
            rule.environment,
            is_denial,
            self._classify_tampering,
            self._record_lossless_effect,
        )
        return combine_any(_evaluate_match_or_unknown(match, context) for match in matches)

    @cached_property
    def _tampering_detector(self) -> TamperingDetector:
        return TamperingDetector(self._facts, self._agents)

    def _classify_tampering(self, effect: Effect) -> Tampering:
        return self._tampering_detector.classify_effect(effect)

    def _record_lossless_effect(self, effect: Effect) -> None:
        self._lossless_effects[effect] = None


def create_matcher(analysis: Analysis, policy: Policy) -> RuleMatcher:
    return RuleMatcher(analysis.facts, policy.agents, analysis.catalog, policy.spec_groups)


def match_rule(
    rule: Rule, effect: Effect, facts: Facts, agents: Sequence[AgentSettings] = ()
) -> Finding | None:
    """Match one rule. Its `guard` condition covers only the files of callfence and `agents`."""
    return RuleMatcher(facts, agents).match_rule(rule, effect)


def find_findings(policy: Policy, effects: Sequence[Effect], facts: Facts) -> list[Finding]:
    return RuleMatcher(facts, policy.agents).find_findings(policy, effects)


def apply_allow_rules(finding: Finding, policy: Policy, facts: Facts) -> Finding:
    return RuleMatcher(facts, policy.agents).apply_allow_rules(finding, policy)


@lru_cache(maxsize=POLICY_CACHE_SIZE)
def _index_denying_rules(policy: Policy) -> RuleIndex:
    return RuleIndex(policy.rules)


@lru_cache(maxsize=POLICY_CACHE_SIZE)
def _index_allow_rules(policy: Policy) -> RuleIndex:
    return RuleIndex(policy.allow_rules)


def _evaluate_match_or_unknown(match: Match, context: ConditionContext) -> ConditionResult:
    try:
        return evaluate_match(match, context)
    except UnknownFactError as error:
        return create_unknown_result(error.unknown)
    except AnalysisLimitError as error:
        return create_unknown_result(Unknown(UnknownCause.LIMIT, str(error)))


def _may_skip_prompt(allow_rule: Rule) -> bool:
    """Only the user's or the administrator's command and path patterns are precise enough."""
    return (
        allow_rule.form is RuleForm.PATTERN
        and allow_rule.layer is not Layer.PROJECT
        and all(MatchKey.COMMAND in match or MatchKey.PATH in match for match in allow_rule.match)
    )


def _is_uncertain(effect: Effect) -> bool:
    """Return whether analysis could not establish that `effect` happens, or to what."""
    if effect.command.is_speculative or effect.kind in UNINTERPRETED_KINDS:
        return True
    if effect.kind not in DESTRUCTIVE_KINDS:
        return False
    if isinstance(effect, PathEffect) and effect.glob_root:
        return not is_definite(effect.glob_root)
    return not is_definite(effect.target)


def _describe_uncertainty(effect: Effect) -> str:
    if effect.command.is_speculative:
        return "callfence doesn't know the program that would run this."
    if effect.kind in UNKNOWN_KINDS:
        return ""  # the rule's reason already says what is unknown
    return "callfence can't determine the target."


def _describe_effect(effect: Effect) -> Evidence:
    """Return the evidence for a match whose conditions name none."""
    if effect.summary:
        return TextEvidence(effect.summary)
    if effect.target.startswith("/"):
        return PathEvidence(effect.target)
    return TextEvidence(effect.target or f"it {effect.kind.description}")
