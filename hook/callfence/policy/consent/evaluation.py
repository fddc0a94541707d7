"""Decide whether the user's last message overrides a finding.

A wrong override is the worst outcome. So a request counts only if a pattern accounts for every
word of its clause, and no other clause cancels it. Anything else that may be a request makes the
call ask.
"""

from dataclasses import replace

from callfence.analysis.result import Analysis
from callfence.model.conversation import UserMessage
from callfence.model.decision import Finding, Override, OverrideKind
from callfence.model.unknown import UnknownFactError
from callfence.policy.consent.action import Action
from callfence.policy.consent.clauses import Clause, split_clauses, strip_politeness
from callfence.policy.consent.command_requests import EffectCache
from callfence.policy.consent.direct_requests import is_direct_request
from callfence.policy.consent.mentions import mentions_action, mentions_target, names_action
from callfence.policy.consent.negation import is_refusal, split_at_negations
from callfence.policy.consent.phrases import PhraseList, starts_with_phrase
from callfence.policy.consent.rule_requests import is_rule_request

MAX_SCANNED_LENGTH = 4000  # of a message's end; it bounds the time spent on pasted text
# Comparing an action with the message is slow. Only `allow RULE-ID` overrides later findings.
MAX_COMPARED_FINDINGS = 50
POSSIBLE_REQUEST = "Your last message may ask for this, but callfence can't be sure."
POSSIBLE_CONFIRMATION = "You have just replied about this, so it is yours to confirm."


class ConsentEvaluator:
    """Applies the user's last message to the findings of one call."""

    def __init__(self, analysis: Analysis) -> None:
        self._facts = analysis.facts
        self._catalog = analysis.catalog
        self._effect_cache: EffectCache = {}
        self._is_allowed_by_rule_id: dict[str, bool] = {}
        self._finding_count = 0

    def apply_user_request(self, finding: Finding) -> Finding:
        """Return `finding` overridden, made uncertain so that it asks, or unchanged."""
        message = self._facts.call.conversation.latest_user_message
        is_rule_allowed = self._is_rule_allowed(finding.rule.id, message)
        if is_rule_allowed and not message.answers:
            return _apply_request(finding, message)
        self._finding_count += 1
        if self._finding_count > MAX_COMPARED_FINDINGS:
            return finding
        try:
            return self._compare_with_message(finding, message, is_rule_allowed)
        except UnknownFactError:  # without the fact, the message is not known to name this action
            return finding

    def _compare_with_message(
        self, finding: Finding, message: UserMessage, is_rule_allowed: bool
    ) -> Finding:
        action = Action(finding, self._facts, self._catalog)
        for question, answer in message.answers:
            if mentions_action(f"{question} {answer}", action):
                return _apply_reply(finding, answer, action)
        if is_rule_allowed or is_direct_request(message, action, self._effect_cache):
            return _apply_request(finding, message)
        if any(mentions_action(text, action) for text in message.preceding_texts):
            return _apply_reply(finding, message.text, action)
        if _is_possible_request(split_clauses(message.text[-MAX_SCANNED_LENGTH:]), action):
            return replace(finding, uncertainty=POSSIBLE_REQUEST)
        return finding

    def _is_rule_allowed(self, rule_id: str, message: UserMessage) -> bool:
        if rule_id not in self._is_allowed_by_rule_id:
            is_readable = len(message.text) <= MAX_SCANNED_LENGTH
            is_allowed = is_readable and is_rule_request(message.text, rule_id)
            self._is_allowed_by_rule_id[rule_id] = is_allowed
        return self._is_allowed_by_rule_id[rule_id]


def _apply_request(finding: Finding, message: UserMessage) -> Finding:
    """A later message or answer may have withdrawn the request, so then the call asks."""
    if message.is_superseded or message.answers:
        return replace(finding, uncertainty=POSSIBLE_REQUEST)
    return replace(finding, override=Override(OverrideKind.USER_REQUEST), uncertainty="")


def _apply_reply(finding: Finding, reply: str, action: Action) -> Finding:
    """After a denial or a proposal, any `reply` but a refusal asks. That works in any language."""
    clauses = split_clauses(reply[-MAX_SCANNED_LENGTH:])
    is_declined = _forbids_action(clauses, action) or is_refusal(clauses)
    if is_declined and not _is_possible_request(clauses, action):
        return finding
    return replace(finding, uncertainty=POSSIBLE_CONFIRMATION)


def _is_possible_request(clauses: list[Clause], action: Action) -> bool:
    """Return whether `clauses` affirm `action`, with no refusal after the last time they do."""
    # After "don't force push", a mere hint such as "push normally" is not a request.
    refers_to_action = names_action if _forbids_action(clauses, action) else mentions_action
    for clause, affirmed_text, _ in reversed(list(split_at_negations(clauses))):
        if not refers_to_action(affirmed_text, action):
            continue
        if starts_with_phrase(strip_politeness(affirmed_text), PhraseList.DISCUSSION_PREFIXES):
            continue
        return not is_refusal(
            later_clause
            for later_clause in clauses
            if later_clause.offset > clause.offset
            and not mentions_action(later_clause.text, action)
        )
    return False


def _forbids_action(clauses: list[Clause], action: Action) -> bool:
    """Return whether `clauses` negate `action` or, as in "delete all except x", its target."""
    return any(
        mentions_action(negated_text, action)
        or (mentions_action(clause.text, action) and mentions_target(negated_text, action))
        for clause, _, negated_text in split_at_negations(clauses)
    )
