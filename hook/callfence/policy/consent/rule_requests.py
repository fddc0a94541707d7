"""Whether a message says `allow RULE-ID`, in a sentence or a line of its own."""

import re
from collections.abc import Sequence

from callfence.policy.consent.clauses import (
    Clause,
    mask_code_spans,
    split_clauses,
    strip_politeness,
)
from callfence.policy.consent.phrases import (
    PhraseList,
    Placeholder,
    contains_phrase,
    ends_with_phrase,
    is_phrase,
    starts_with_phrase,
)

RULE_ID = re.compile(r"[\w-]+(?:\.[\w-]+)+")
QUOTED_REQUEST = re.compile(rf": allow {RULE_ID.pattern}")  # the first line of a list
# A fenced or indented block, or a block quotation, is pasted text.
PASTED_BLOCK = re.compile(r"```.*?(?:```|\Z)|^(?: {4}|\t| *>)[^\n]*", re.DOTALL | re.MULTILINE)


def is_rule_request(message: str, rule_id: str) -> bool:
    """Return whether `message` allows `rule_id`, and no other clause quotes or withdraws that."""
    if rule_id.lower() not in message.lower():
        return False
    message = message.strip()
    if not PASTED_BLOCK.fullmatch(message):
        message = PASTED_BLOCK.sub("", message)
    clauses = split_clauses(message)
    requests = [clause for clause in clauses if _allows_rules(clause, rule_id)]
    others = [clause for clause in clauses if clause not in requests]
    if any(
        rule_id.lower() in other.text.lower() or QUOTED_REQUEST.search(other.text)
        for other in others
    ):
        return False
    return any(
        rule_id.lower() in _list_rule_ids(request.text, rule_id) and _is_in_force(request, others)
        for request in requests
    )


def _list_rule_ids(text: str, rule_id: str) -> list[str]:
    """Return the words of `text` that are `rule_id`, or have the form of a built-in rule's id."""
    words = re.findall(r"[\w.-]*\w", text.lower())
    return [word for word in words if word == rule_id.lower() or RULE_ID.fullmatch(word)]


def _allows_rules(clause: Clause, rule_id: str) -> bool:
    text = " ".join(strip_politeness(re.sub(r"[`,:]", " ", clause.text).strip()).split())
    bindings = {Placeholder.RULE: _list_rule_ids(text, rule_id)}
    return not clause.is_question and is_phrase(text, PhraseList.RULE_OVERRIDES, bindings)


def _is_in_force(request: Clause, others: Sequence[Clause]) -> bool:
    for clause in others:
        text = mask_code_spans(strip_politeness(clause.text))
        if not text:
            continue
        if contains_phrase(text, PhraseList.RULE_DISCUSSION):
            return False
        if clause.offset < request.offset and ends_with_phrase(text, PhraseList.QUOTING_ENDINGS):
            return False
        if clause.is_question and contains_phrase(text, PhraseList.RULE_QUESTIONS):
            return False
        if clause.sentence_index == request.sentence_index and not _may_share_sentence(text):
            return False
        if clause.offset > request.offset and _withdraws_request(text, clause, request):
            return False
    return True


def _may_share_sentence(text: str) -> bool:
    hazards = (
        PhraseList.CONDITIONS,
        PhraseList.DEFERRALS,
        PhraseList.TIMES,
        PhraseList.QUOTATION_MARKERS,
        PhraseList.EMBEDDING_MARKERS,
    )
    if contains_phrase(text, *hazards):
        return False
    return is_phrase(text, PhraseList.REASSURANCES) or starts_with_phrase(
        text, PhraseList.TASK_VERBS
    )


def _withdraws_request(text: str, clause: Clause, request: Clause) -> bool:
    if is_phrase(text, PhraseList.REASSURANCES):
        return False
    if is_phrase(text, PhraseList.REFUSALS):
        return True
    if contains_phrase(text, PhraseList.DISCLAIMERS, PhraseList.WITHDRAWALS):
        return True
    is_next_sentence = clause.sentence_index <= request.sentence_index + 1
    return is_next_sentence and starts_with_phrase(text, PhraseList.RESTRICTION_PREFIXES)
