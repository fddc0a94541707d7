"""The whole decision: tool call → effects → findings → overrides → verdict."""

from collections.abc import Sequence

from callfence.analysis.analyzer import analyze
from callfence.analysis.result import Analysis
from callfence.model.decision import (
    Decision,
    Finding,
    TextEvidence,
    Verdict,
)
from callfence.model.effects import Effect
from callfence.model.rules import Rule, Tier
from callfence.model.tool_call import ToolCall
from callfence.policy.matcher import create_matcher
from callfence.policy.policy import Policy
from callfence.policy.reasons import format_exception_notice, format_reason
lazy from callfence.policy.judge.review import review_findings
lazy from callfence.policy.overrides import OverrideResolver
lazy from callfence.policy.redacted_views import format_redacted_views
lazy from callfence.policy.spec_additions import iterate_spec_additions

BROKEN_POLICY_RULE = Rule(
    id="callfence.broken-policy", tier=Tier.ASK, reason="runs while the policy is broken: {what}"
)


def decide(call: ToolCall, policy: Policy, use_judge: bool = True) -> Decision:
    """Without `use_judge`, no model is called, and the rules that need one do not apply."""
    analysis = analyze(call)
    effects = analysis.effects
    facts = analysis.facts
    matcher = create_matcher(analysis, policy)

    findings = matcher.find_findings(policy, effects)
    lossless_effects = matcher.lossless_effects
    additions = (
        list(iterate_spec_additions(analysis, findings, policy)) if policy.spec_groups else []
    )
    findings = _resolve_findings(findings, analysis, policy, use_judge)
    for addition in additions:
        findings += _resolve_findings(addition.findings, addition.analysis, policy, use_judge)
        effects += addition.analysis.effects[1:]
        lossless_effects += addition.lossless_effects
    if broken_policy_finding := _check_policy_diagnostics(policy, effects):
        findings.append(broken_policy_finding)
    findings.sort(key=_get_strictness, reverse=True)

    verdict = findings[0].verdict if findings else Verdict.PASS
    if (
        verdict is Verdict.PASS
        and not any(finding.is_audited for finding in findings)
        and not _has_unjudged_denials(call, policy, use_judge)
        and matcher.is_call_preapproved(policy, analysis.effects)
    ):
        verdict = Verdict.ALLOW
    reason = format_reason(verdict, findings, facts.locations.project_dir, facts.locations.home)
    is_denied = verdict is Verdict.DENY
    if is_denied or (verdict is Verdict.ASK and (call.is_unattended or not call.can_ask)):
        reason += format_exception_notice(findings)
    # A view is made from `facts`, which do not describe the findings that specs add.
    shows_view = is_denied and not any(addition.findings for addition in additions)
    return Decision(
        verdict=verdict,
        reason=reason,
        redacted_view=format_redacted_views(findings, facts, reason) if shows_view else "",
        findings=tuple(findings),
        effects=effects,
        lossless_effects=lossless_effects,
    )


def _resolve_findings(
    findings: list[Finding], analysis: Analysis, policy: Policy, use_judge: bool
) -> list[Finding]:
    """Settle the questions for the judge, then apply the overrides."""
    needs_judge = any(rule.judge_question for rule in (*policy.rules, *policy.allow_rules))
    if needs_judge and use_judge:
        findings = review_findings(findings, analysis, policy)
    elif needs_judge:
        findings = [finding for finding in findings if not finding.rule.judge_question]
    return list(map(OverrideResolver(analysis).apply_overrides, findings)) if findings else []


def _check_policy_diagnostics(policy: Policy, effects: Sequence[Effect]) -> Finding | None:
    """An unreadable entry might have stopped any call that changes or sends something."""
    diagnostic = next((item for item in policy.diagnostics if item.weakens_policy), None)
    if diagnostic is None:
        return None
    for effect in effects:
        if effect.may_change_state:
            return Finding(BROKEN_POLICY_RULE, effect, (TextEvidence(str(diagnostic)),))
    return None


def _get_strictness(finding: Finding) -> tuple[Verdict, bool]:
    return finding.verdict, finding.rule.tier is Tier.HARD_DENY


def _has_unjudged_denials(call: ToolCall, policy: Policy, use_judge: bool) -> bool:
    """Return whether a denying sentence may not have been applied to `call`.

    In that case the verdict must not be `ALLOW`, which would skip the agent's own checks.
    """
    if use_judge and not call.agent_judges_native_sentences:
        return False
    return any(rule.judge_question for rule in policy.rules)
