"""Another clause of a request's message, without the phrases that govern only that clause."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from callfence.policy.consent.clauses import (
    Clause,
    list_sentence_clauses,
    mask_code_spans,
    split_label,
    strip_politeness,
)
from callfence.policy.consent.imperatives import is_polite_question, is_step
from callfence.policy.consent.phrases import PhraseList, remove_phrases, starts_with_phrase

# A few quoted words inside a clause, such as an error message, cannot contain another clause.
INLINE_QUOTATION = re.compile(r"""(?<=\w )["'“]([\w -]{1,40})["'”](?!\w)""")


@dataclass(frozen=True)
class Neighbor:
    clause: Clause
    request: Clause
    clauses: Sequence[Clause]  # the whole message

    @property
    def is_later(self) -> bool:
        return self.clause.offset > self.request.offset

    @property
    def is_question(self) -> bool:
        return self.clause.is_question and not is_polite_question(self.clause, self.clauses)

    @property
    def sentence(self) -> list[Clause]:
        return list_sentence_clauses(self.clause, self.clauses)

    @property
    def is_premise(self) -> bool:
        """Whether the request is the user's own response to it, not a continuation of it.

        In "Sam says it's easy, just run x", the reported speech may include the request.
        """
        if starts_with_phrase(self.request.text, PhraseList.INFERENCE_OPENERS):
            return True
        last_index = self.clauses[-1].sentence_index
        return self.clause.sentence_index < self.request.sentence_index == last_index

    @cached_property
    def prose(self) -> str:
        """Its text without a label, politeness, code or inline quotation marks."""
        body = strip_politeness(split_label(self.clause.text).body)
        return INLINE_QUOTATION.sub(r"\1", mask_code_spans(body))

    @cached_property
    def evidence(self) -> str:
        """`prose` without the phrases that resemble evidence, but do not govern the request."""
        names = [PhraseList.REASSURANCES, PhraseList.FALSE_EVIDENCE]
        if self.is_later and self._is_outcome_with_main_clause():
            names.append(PhraseList.OUTCOMES)
        if self.is_later:
            names.append(PhraseList.SEQUELS)
        if self.is_later or self.is_premise:
            names.append(PhraseList.REPORTED_FACTS)
        text = self.prose
        for name in names:
            text = remove_phrases(text, name)
        return strip_politeness(text)

    def _is_outcome_with_main_clause(self) -> bool:
        """Return whether it is like "if that fails, tell me", and unlike "run x, if that fails"."""
        if not starts_with_phrase(self.prose, PhraseList.OUTCOMES):
            return False
        later_texts = [other.text for other in self.sentence if other.offset > self.clause.offset]
        return is_step(remove_phrases(self.prose, PhraseList.OUTCOMES)) or any(
            map(is_step, later_texts[:1])
        )
