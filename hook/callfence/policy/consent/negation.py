"""Find the negated parts of a message, and recognize refusals."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from callfence.policy.consent.clauses import Clause, strip_politeness
from callfence.policy.consent.phrases import (
    PhraseList,
    contains_phrase,
    get_list_regex,
    is_phrase,
    starts_with_phrase,
)


class NegationSplit(NamedTuple):
    """A clause, divided at the index where a negation's scope begins."""

    clause: Clause
    affirmed_text: str
    negated_text: str


def split_at_negations(clauses: Iterable[Clause]) -> Iterator[NegationSplit]:
    for _, sentence in groupby(clauses, lambda clause: clause.sentence_index):
        yield from _split_sentence(list(sentence))


def _split_sentence(sentence: list[Clause]) -> Iterator[NegationSplit]:
    crosses_commas = any(map(_extends_negation, sentence))
    is_previous_negated = False
    for clause in sentence:
        text = _mask_false_negations(clause.text)
        inherits_negation = (
            is_previous_negated
            and (crosses_commas or clause.is_conjoined)
            and not starts_with_phrase(text, PhraseList.NEGATION_TERMINATORS)
        )
        if inherits_negation or contains_phrase(text, PhraseList.PROHIBITIONS):
            scope_start = 0
        elif negator := re.search(get_list_regex(PhraseList.NEGATORS), text):
            scope_start = negator.start()
        else:
            scope_start = len(text)
        is_previous_negated = scope_start < len(text)
        yield NegationSplit(clause, text[:scope_start], text[scope_start:])


def _extends_negation(clause: Clause) -> bool:
    """A negation crosses the comma in "don't amend, rebase or push", not in "don't merge, push"."""
    if contains_phrase(clause.text, PhraseList.DISJUNCTIONS):
        return True
    return is_phrase(strip_politeness(clause.text), PhraseList.PARENTHETICALS)


def is_refusal(clauses: Iterable[Clause]) -> bool:
    """Return whether one of the `clauses` declines, and none of them affirms."""
    texts = [_mask_false_negations(clause.text).strip() for clause in clauses]
    if any(contains_phrase(text, PhraseList.AFFIRMATIONS) for text in texts):
        return False
    return any(starts_with_phrase(strip_politeness(text), PhraseList.REFUSALS) for text in texts)


def _mask_false_negations(text: str) -> str:
    """Replace phrases such as "don't hesitate to" with a word that negates nothing."""
    return re.sub(get_list_regex(PhraseList.FALSE_NEGATIONS), " it", text)
