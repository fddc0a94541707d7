"""Send one call's open questions to the model, and apply its judgments to the findings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from callfence.analysis.result import Analysis
from callfence.model.decision import Finding, Override, OverrideKind, Verdict
from callfence.model.limits import Deadline
from callfence.model.operations import SearchWeb
from callfence.model.rules import Layer, Rule, RuleForm, Tier
from callfence.policy.judge.categories import categorize_effect
from callfence.policy.judge.client import JudgeError, ModelClient
from callfence.policy.judge.payloads import number_items, serialize_call
from callfence.policy.judge.queries import Judgment, query_judgments, query_scopes
from callfence.policy.matcher import apply_allow_rules
from callfence.policy.policy import Policy
from callfence.secrets.redaction import redact_text
from callfence.storage.json_documents import JsonObject

RESPONSE_RESERVE_SECONDS = 2  # the time left to answer the agent after the model times out
SCOPE_TIME_FRACTION = 0.5  # of the remaining time; the judgment query gets the rest
MAX_RATIONALE_LENGTH = 300  # the model's text is untrusted, and becomes part of a reason
PERMISSION_QUESTION = "Does a permission except the call?"
MODEL_UNCERTAINTY = "The model can't tell for sure."


class OpenQuestion(NamedTuple):
    """The findings of one rule that depend on a judgment."""

    rule: Rule
    findings: list[Finding]
    permission_numbers: list[int]  # of the permissions in the query that may override `rule`


class CallEvaluator:
    def __init__(self, analysis: Analysis, policy: Policy, client: ModelClient) -> None:
        self._analysis = analysis
        self._policy = policy
        self._client = client
        self._deadline = Deadline(analysis.call.deadline.expires_at - RESPONSE_RESERVE_SECONDS)

    def evaluate_findings(self, findings: Sequence[Finding]) -> list[Finding]:
        """Return the findings that remain or arise once the model has answered."""
        definite_findings = [finding for finding in findings if not finding.rule.judge_question]
        denials = [
            finding
            for finding in definite_findings
            if finding.verdict is Verdict.DENY and not finding.rule.is_audited
        ]
        if any(finding.rule.tier is Tier.HARD_DENY for finding in denials):
            return definite_findings

        # The rules of one sentence share an id. Once one denies an effect, the others are moot.
        denied_effects = {(finding.rule.id, finding.effect) for finding in denials}
        conditional_findings = [
            finding
            for finding in findings
            if finding.rule.judge_question and self._is_judged_by_callfence(finding.rule)
        ]
        open_findings: dict[Rule, list[Finding]] = {}
        for finding in (*definite_findings, *conditional_findings, *self._match_unparsed_rules()):
            rule = finding.rule
            if finding.override:
                continue
            has_question = rule.judge_question and (rule.id, finding.effect) not in denied_effects
            if has_question or self._list_permissions(rule):
                open_findings.setdefault(rule, []).append(finding)
        if not open_findings:
            return definite_findings
        final_findings = [
            finding
            for finding in definite_findings
            if finding.override or finding.rule not in open_findings
        ]
        return [*final_findings, *self._judge_findings(open_findings)]

    def _is_judged_by_callfence(self, rule: Rule) -> bool:
        """Return False for a sentence from the agent's settings that the agent itself applies."""
        return not (rule.is_native and self._analysis.call.agent_judges_native_sentences)

    def _match_unparsed_rules(self) -> Iterator[Finding]:
        """Yield a finding for each unparsed sentence and each effect in that sentence's scope."""
        effects = self._analysis.effects
        # A web search is a use of a tool, although analysis also reports its request.
        operations = self._analysis.call.operations
        is_plain_tool = len(effects) == 1 or any(isinstance(item, SearchWeb) for item in operations)
        categories = {
            effect: category
            for effect in effects
            if (category := categorize_effect(effect, is_plain_tool))
        }
        if not categories:
            return
        sentences = {
            rule: redact_text(rule.text)
            for rule in self._policy.rules
            if rule.is_unparsed and self._is_judged_by_callfence(rule)
        }
        deadline = Deadline.from_now(self._deadline.remaining_seconds * SCOPE_TIME_FRACTION)
        scopes = query_scopes(self._client, list(sentences.values()), deadline)
        for rule, sentence in sentences.items():
            for effect, category in categories.items():
                if category in scopes[sentence]:
                    finding = Finding(rule, effect)
                    yield apply_allow_rules(finding, self._policy, self._analysis.facts)

    def _list_permissions(self, rule: Rule) -> list[Rule]:
        """Return the `allow` sentences with which the model may override `rule`."""
        if rule.form is not RuleForm.SENTENCE:
            return []
        permissions = [
            permission
            for permission in self._policy.allow_rules
            if permission.judge_question
            and permission.layer is not Layer.PROJECT
            and self._is_judged_by_callfence(permission)
            and rule.is_overridable_from(permission.layer)
        ]
        return permissions if rule.is_trusted else []

    def _judge_findings(self, findings_by_rule: dict[Rule, list[Finding]]) -> Iterator[Finding]:
        permission_numbers: dict[Rule, int] = {}
        questions = []
        for rule, findings in findings_by_rule.items():
            permissions = self._list_permissions(rule)
            for permission in permissions:
                permission_numbers.setdefault(permission, len(permission_numbers) + 1)
            numbers = [permission_numbers[permission] for permission in permissions]
            questions.append(OpenQuestion(rule, findings, numbers))

        payload = self._create_payload(questions, list(permission_numbers))
        try:
            judgments = query_judgments(self._client, payload, self._deadline)
        except JudgeError as error:
            for question in questions:
                yield from _apply_failure(question, error)
            return
        for question, judgment in zip(questions, judgments, strict=True):
            yield from self._apply_judgment(question, judgment)

    def _create_payload(self, questions: list[OpenQuestion], permissions: list[Rule]) -> JsonObject:
        user_texts = self._analysis.call.conversation.list_recent_user_texts()
        return {
            "sentences": number_items(map(_serialize_question, questions)),
            "permissions": number_items({"text": redact_text(rule.text)} for rule in permissions),
            "environment": [redact_text(text) for text in self._policy.judge_context],
            "user_said": [redact_text(text) for text in user_texts],
            "call": serialize_call(self._analysis),
        }

    def _apply_judgment(self, question: OpenQuestion, judgment: Judgment) -> list[Finding]:
        if judgment.excepted_by in question.permission_numbers:
            override = Override(OverrideKind.JUDGE)
            return [replace(finding, override=override) for finding in question.findings]
        if not question.rule.judge_question:  # the model was asked only about permissions
            return question.findings
        if judgment.answer == "no":
            return []
        rule = _append_rationale(question.rule, judgment.why)
        findings = self._select_violations(question.findings, judgment)
        if judgment.answer == "unsure":
            findings = [replace(finding, uncertainty=MODEL_UNCERTAINTY) for finding in findings]
        return [replace(finding, rule=rule) for finding in findings]

    def _select_violations(self, findings: list[Finding], judgment: Judgment) -> list[Finding]:
        """Return the `findings` of the commands that `judgment` cites; all, if there are none."""
        cited_commands = {
            effect.command
            for number, effect in enumerate(self._analysis.effects, 1)
            if number in judgment.effects
        }
        violations = [finding for finding in findings if finding.effect.command in cited_commands]
        return violations or findings


def _serialize_question(question: OpenQuestion) -> JsonObject:
    return {
        "text": redact_text(question.rule.text),
        "question": question.rule.judge_question or PERMISSION_QUESTION,
        "may_be_excepted_by": question.permission_numbers,
    }


def _apply_failure(question: OpenQuestion, error: JudgeError) -> list[Finding]:
    """Without a judgment, a conditional finding asks, and a definite one is unchanged."""
    if not question.rule.judge_question:
        return question.findings
    uncertainty = f"A model has to judge that, but {error}."
    return [replace(finding, uncertainty=uncertainty) for finding in question.findings]


def _append_rationale(rule: Rule, rationale: str) -> Rule:
    printable_text = "".join(filter(str.isprintable, rationale[:MAX_RATIONALE_LENGTH]))
    text = " ".join(printable_text.split()).rstrip(".")
    return replace(rule, reason=f"{rule.reason} (a model's view: {text})") if text else rule
