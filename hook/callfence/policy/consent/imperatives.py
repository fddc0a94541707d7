"""Separate the request in an imperative clause from the words that introduce or explain it."""

import re
from collections.abc import Sequence

from callfence.policy.consent.clauses import (
    CODE_SPAN,
    Clause,
    list_sentence_clauses,
    strip_politeness,
)
from callfence.policy.consent.phrases import (
    PhraseList,
    contains_phrase,
    get_list_regex,
    is_phrase,
    remove_phrases,
    starts_with_phrase,
)

# A goal or a purpose with a phrase of one of these lists may restrict or quote the request.
QUALIFIER_LISTS = (
    PhraseList.CONDITIONS,
    PhraseList.COPULAS,  # the imperative is a subject: "run `x` to clean up is bad advice"
    PhraseList.DEFERRALS,
    PhraseList.DISCLAIMERS,
    PhraseList.NEGATORS,
    PhraseList.PROHIBITIONS,
    PhraseList.QUOTATION_MARKERS,
    PhraseList.TEXT_NOUNS,
    PhraseList.TIMES,
    PhraseList.WARNINGS,
    PhraseList.WITHDRAWALS,
)
# A quotation, a path, or a word that "with" may modify: "kill the server started with `x`".
GOAL_HAZARD = re.compile(r'["`]|\w[./]\w|\w\w(?<!e)(?:ed|ing)$| file$')


def is_task(text: str) -> bool:
    return starts_with_phrase(strip_politeness(text), PhraseList.TASK_VERBS)


def is_step(text: str) -> bool:
    """Return whether `text` is a task for the agent, or one that the user announces."""
    return is_task(text) or starts_with_phrase(strip_politeness(text), PhraseList.ANNOUNCEMENTS)


def is_polite_question(clause: Clause, clauses: Sequence[Clause]) -> bool:
    """Return whether `clause` is, or continues, a request such as "Could you run it?"."""
    return any(
        contains_phrase(other.text, PhraseList.POLITE_QUESTIONS)
        for other in list_sentence_clauses(clause, clauses)
        if other.offset <= clause.offset
    )


def is_directive_label(label: str) -> bool:
    """Return whether what follows `label` and a colon is the user's own instruction."""
    text = strip_politeness(label)
    return not text or is_phrase(text, PhraseList.DIRECTIVE_LABELS) or _is_goal(text)


def strip_run_prefix(text: str) -> str:
    """Remove "run" or its equivalent from the start of `text`."""
    return re.sub(rf"^{get_list_regex(PhraseList.RUN_PREFIXES)}\s+", "", text)


def strip_adjuncts(text: str) -> str:
    """Remove the politeness and a trailing purpose, such as "to free up space", from `text`."""
    text = strip_politeness(text)
    purpose = re.search(rf"\s{get_list_regex(PhraseList.PURPOSES)}[^`./]*$", text)
    if purpose and _is_unqualified(remove_phrases(purpose[0], PhraseList.SEQUELS)):
        return strip_politeness(text[: purpose.start()])
    return text


def extract_quoted_command(text: str) -> str | None:
    """Return the command in `text`, which is "`x`", "run `x`" or "clean up with `x`"."""
    span = CODE_SPAN.search(text)
    if span is None or text[span.end() :].strip(" ."):
        return None
    prefix = text[: span.start()].strip()
    means = re.search(rf"\s{get_list_regex(PhraseList.MEANS_MARKERS)}$", prefix)
    is_imperative = (
        not prefix
        or is_phrase(prefix, PhraseList.RUN_PREFIXES)
        or (means is not None and _is_goal(prefix[: means.start()]))
    )
    return span[0].strip("`").strip().removeprefix("$ ") if is_imperative else None


def _is_goal(text: str) -> bool:
    """Return whether `text` orders something that a command achieves, unlike an edit of a text."""
    return (
        starts_with_phrase(text, PhraseList.GOAL_VERBS)
        and _is_unqualified(text)
        and not GOAL_HAZARD.search(text)
        and not contains_phrase(text, PhraseList.EMBEDDING_MARKERS)
    )


def _is_unqualified(text: str) -> bool:
    return not contains_phrase(text, *QUALIFIER_LISTS)
