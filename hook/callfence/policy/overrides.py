"""Apply a pause, timed exceptions, the user's direct request and audit mode to findings."""

from dataclasses import replace
from functools import cached_property

from callfence.analysis.result import Analysis
from callfence.model.command import Command
from callfence.model.decision import Finding, Override, OverrideKind
from callfence.model.paths import is_within
from callfence.model.rules import Layer, Tier
from callfence.model.symbols import is_concrete
from callfence.policy.advice import apply_specific_advice
from callfence.policy.consent.evaluation import ConsentEvaluator
from callfence.policy.pause import is_paused
from callfence.policy.project_identity import identify_project
from callfence.policy.timed_exceptions import TimedException, list_exceptions

UNATTENDED_ADVICE = "Rewrite the call with literal programs and paths, so that it can be checked."


class OverrideResolver:
    """Resolves the findings of one analysis."""

    def __init__(self, analysis: Analysis) -> None:
        self._call = analysis.call
        self._consent = ConsentEvaluator(analysis)

    def apply_overrides(self, finding: Finding) -> Finding:
        """Audit mode comes last, so that the log shows exactly what enforcement would stop."""
        if not finding.override:
            finding = self._apply_user_overrides(finding)
        if finding.rule.is_audited and not finding.override:
            return replace(finding, override=Override(OverrideKind.AUDIT))
        return finding

    def _apply_user_overrides(self, finding: Finding) -> Finding:
        """Apply what the user has granted, then deny what nobody could be asked about."""
        rule = finding.rule
        if rule.is_overridable_from(Layer.USER):
            if self._is_paused:
                return replace(finding, override=Override(OverrideKind.PAUSE))
            if any(self._covers_finding(exception, finding) for exception in self._exceptions):
                return replace(finding, override=Override(OverrideKind.EXCEPTION))
        # Where the agent cannot ask, the user's message is the only way to answer an ask rule.
        needs_answer = rule.tier is Tier.ASK and not (self._call.can_ask or rule.is_self_protection)
        if rule.tier is Tier.SOFT_DENY or needs_answer:
            finding = self._consent.apply_user_request(finding)
        if finding.is_possible_match and self._call.is_unattended:
            tier = max(rule.tier, Tier.SOFT_DENY)
            denying_rule = replace(rule, tier=tier, advice=UNATTENDED_ADVICE)
            return replace(finding, rule=denying_rule, uncertainty="")
        return apply_specific_advice(finding)

    @cached_property
    def _is_paused(self) -> bool:
        return is_paused(self._call.app_paths)

    @cached_property
    def _exceptions(self) -> list[TimedException]:
        return list_exceptions(self._call.app_paths, self._call.project_dir)

    def _covers_finding(self, exception: TimedException, finding: Finding) -> bool:
        if exception.rule_id != finding.rule.id:
            return False
        return not _runs_in_other_repository(finding.effect.command, exception)


def _runs_in_other_repository(command: Command, exception: TimedException) -> bool:
    """`git -C ../other reset --hard` is not what an exception for this project is about."""
    if command.remote_host:
        return False
    if not is_concrete(command.cwd):
        return True
    location = identify_project(command.cwd)
    if location.repository in ("", exception.project.repository):
        return False
    return not is_within(location.directory, exception.project.directory)  # a submodule is
