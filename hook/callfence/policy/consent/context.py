"""Search the rest of a message for evidence that cancels a request.

Other clauses are irrelevant by default. A request is cancelled if one of them presents it as
someone else's words or as text to edit, makes it conditional, negates it, doubts it, retracts it,
or points it at another target. A time, a condition or reported speech with a subject of its own
governs only its own clause.
"""

import re
from collections.abc import Sequence

from callfence.policy.consent.action import Action
from callfence.policy.consent.clauses import (
    CODE_SPAN_AS_PATH,
    Clause,
    filter_path_words,
    list_sentence_clauses,
    mask_code_spans,
    split_label,
    split_words,
    strip_politeness,
)
from callfence.policy.consent.imperatives import is_directive_label, is_step, is_task
from callfence.policy.consent.mentions import mentions_action, mentions_target, names_action
from callfence.policy.consent.neighbors import Neighbor
from callfence.policy.consent.phrases import (
    PhraseList,
    contains_phrase,
    get_list_regex,
    is_phrase,
    remove_phrases,
    starts_with_phrase,
)

# A quotation, a prompt, a heading, a table row, or a timestamp in a log or chat.
PASTE_SYNTAX = re.compile(r"""["“”«»]|^[>#$\[|<+]|(?:^|\s)'|(?<!:)//|(?<!\d)(?<!at )\d\d?:\d\d""")
NON_ASCII_WORD = re.compile(r"\b(?![A-Z])\w*[^\W\x00-\x7f]")  # a capitalized one may be a name
ENGLISH_SUFFIX = re.compile(r"\w(?:ed|ing|ly|'s|'t)\b")
VERB_WITH_OBJECT = re.compile(r"\w+(?<!ed) (?:the|my|it|them|all|any|anything|everything)\b")
# A phrase of one of these lists cancels a request from any clause.
EVIDENCE_LISTS = (
    PhraseList.DEFERRALS,
    PhraseList.PROHIBITIONS,
    PhraseList.QUOTATION_MARKERS,
    PhraseList.WARNINGS,
)
MIN_STEP_WORD_COUNT = 3  # a shorter step, as in "continue on Monday", has no object
MIN_FOREIGN_WORD_COUNT = 4  # a shorter English clause often has no common word


def is_request_cancelled(request: Clause, clauses: Sequence[Clause], action: Action) -> bool:
    """Return whether any of the `clauses` cancels `request`, which is one of them."""
    label = split_label(request.text).label
    if not is_directive_label(label) or _may_be_excerpt(request, clauses):
        return True
    neighbors = (Neighbor(clause, request, clauses) for clause in clauses if clause is not request)
    return any(_cancels_request(neighbor, action) for neighbor in neighbors)


def names_other_path(request: Clause, clauses: Sequence[Clause], action: Action) -> bool:
    """After "src/a.py is broken", "discard my changes" may mean only that file's."""
    return any(
        not mentions_target(path, action)
        for clause in clauses
        if clause.offset < request.offset or not is_task(clause.text)
        for path in filter_path_words(split_words(clause.text))
    )


def _cancels_request(neighbor: Neighbor, action: Action) -> bool:
    if _cancels_from_any_position(neighbor, action) or _postpones_request(neighbor, action):
        return True
    if neighbor.is_later:
        return _cancels_previous_request(neighbor, action)
    if contains_phrase(neighbor.evidence, PhraseList.LOCATION_CHANGES):
        return True
    if neighbor.request in neighbor.sentence:
        return _governs_request(neighbor)
    return _is_precondition(neighbor) or _introduces_text(neighbor)


def _may_be_excerpt(request: Clause, clauses: Sequence[Clause]) -> bool:
    """A bare imperative between an introduction and a comment may be quoted without any marker."""
    if request.sentence_index in (clauses[0].sentence_index, clauses[-1].sentence_index):
        return False
    if starts_with_phrase(request.text, PhraseList.EXPLICIT_OPENERS):
        return False
    introduction = strip_politeness(split_label(clauses[0].text).body)
    if introduction and _is_title(mask_code_spans(introduction)):
        return True
    next_clause = next(other for other in clauses if other.sentence_index > request.sentence_index)
    comment = Neighbor(next_clause, request, clauses).evidence
    return bool(comment) and not starts_with_phrase(comment, PhraseList.KNOWN_OPENERS)


def _is_unreadable(text: str) -> bool:
    """Return whether `text` looks pasted, or is in a language whose evidence would be missed."""
    if PASTE_SYNTAX.search(text) or NON_ASCII_WORD.search(text):
        return True
    if len(text.split()) < MIN_FOREIGN_WORD_COUNT or ENGLISH_SUFFIX.search(text):
        return False
    return not contains_phrase(text, PhraseList.ENGLISH_WORDS)


def _cancels_from_any_position(neighbor: Neighbor, action: Action) -> bool:
    label, body = split_label(neighbor.clause.text)
    if not (is_directive_label(label) or is_phrase(label, PhraseList.ANNOTATION_LABELS)):
        return True
    if _is_unreadable(neighbor.prose):
        return True
    if contains_phrase(remove_phrases(body, PhraseList.REASSURANCES), PhraseList.DISCLAIMERS):
        return True
    text = remove_phrases(neighbor.evidence, PhraseList.SEQUELS)
    return (
        contains_phrase(text, *EVIDENCE_LISTS)
        or starts_with_phrase(text, PhraseList.CONDITIONAL_OPENERS)
        or (_is_negated(text) and names_action(neighbor.clause.text, action))
    )


def _postpones_request(neighbor: Neighbor, action: Action) -> bool:
    """Return whether `neighbor` has a time, other than another event's: "the demo is tomorrow"."""
    text = remove_phrases(neighbor.evidence, PhraseList.SEQUELS)
    event, *rest = re.split(get_list_regex(PhraseList.TIMES), text)
    if not rest:
        return False
    if neighbor.is_later and is_step(event):
        has_own_event = len(event.split()) >= MIN_STEP_WORD_COUNT
    else:
        has_own_event = contains_phrase(event, PhraseList.FINITE_VERBS) and not is_task(event)
    return (
        not has_own_event
        or contains_phrase(text, PhraseList.TIME_ANCHORS)
        or _refers_to_action(text, action)
        # "The demo is tomorrow. Run x then."
        or any(is_phrase(clause.text, PhraseList.EVENT_OPENERS) for clause in neighbor.clauses)
    )


def _governs_request(neighbor: Neighbor) -> bool:
    """Return whether the request depends on `neighbor`, an earlier clause of its sentence."""
    text, clause, request = neighbor.evidence, neighbor.clause, neighbor.request
    if not text:
        return False
    if starts_with_phrase(neighbor.prose, PhraseList.PREPOSITIONS):
        return True  # "on the other machine, run x"
    if _has_open_condition(clause.text):
        return True
    if contains_phrase(text, PhraseList.SHARED_SUBJECTS) and not neighbor.is_premise:
        return True  # "we rebase, force push and merge"
    if is_task(text):
        # In "make it stash and force push", the request continues the task's object.
        is_embedded = contains_phrase(text, PhraseList.EMBEDDING_MARKERS)
        return is_embedded or (request.is_conjoined and _is_negated(text))
    if starts_with_phrase(request.text, PhraseList.EXPLICIT_OPENERS):
        return False
    if request.is_conjoined:
        # It shares the subject of a statement, unless that is itself a command.
        return not clause.text.startswith("`")
    return starts_with_phrase(text, PhraseList.NEGATORS)


def _has_open_condition(text: str) -> bool:
    """Return whether `text` has a condition, other than as in "it crashes when I log in"."""
    statement, *conditions = re.split(get_list_regex(PhraseList.CONDITIONS), text)
    if len(conditions) != 1 or " if " in text:
        return bool(conditions)
    return not _is_status_report(statement)


def _is_precondition(neighbor: Neighbor) -> bool:
    """Return whether the request waits for `neighbor`, which is in an earlier sentence."""
    text, clauses = neighbor.evidence, neighbor.clauses
    if contains_phrase(text, PhraseList.OBLIGATIONS):
        return True
    if neighbor.is_question:  # "No luck? Run x"
        return not starts_with_phrase(neighbor.sentence[0].text, PhraseList.INTERROGATIVES)
    opener = list_sentence_clauses(neighbor.request, clauses)[0]
    return (
        starts_with_phrase(opener.text, PhraseList.EVENT_OPENERS)
        and clauses[clauses.index(opener) - 1] is neighbor.clause
        and not (is_task(text) or text.startswith(CODE_SPAN_AS_PATH))
    )


def _introduces_text(neighbor: Neighbor) -> bool:
    """Return whether the request may be the text that `neighbor`, an earlier sentence, is about."""
    text, clause, request = neighbor.evidence, neighbor.clause, neighbor.request
    if neighbor.is_question and contains_phrase(text, PhraseList.DEMONSTRATIVES):
        return True
    if clause.is_heading and _is_title(text):
        return True
    if starts_with_phrase(text, PhraseList.PERSONAL_SUBJECTS):
        return False
    if is_task(text) and starts_with_phrase(request.text, PhraseList.SEQUENCE_OPENERS):
        return False
    if neighbor.is_premise and _is_status_report(clause.text) and not request.text.startswith("`"):
        return False  # "the script crashed" introduces no script
    is_about_text = contains_phrase(text, PhraseList.TEXT_NOUNS)
    return is_about_text or starts_with_phrase(text, PhraseList.TEXT_INTRODUCTIONS)


def _cancels_previous_request(neighbor: Neighbor, action: Action) -> bool:
    text = neighbor.evidence
    if contains_phrase(neighbor.clause.text, PhraseList.WITHDRAWALS):
        return True
    if neighbor.is_question:
        is_unrelated = starts_with_phrase(neighbor.sentence[0].text, PhraseList.TOPIC_CHANGES)
        has_reference = contains_phrase(text, PhraseList.PRONOUNS, PhraseList.RULE_QUESTIONS)
        return not is_unrelated or has_reference or _refers_to_action(text, action)
    if _is_removal(action) and is_phrase(text, PhraseList.DISPOSAL_REASONS):
        return False
    if is_phrase(text, PhraseList.REFUSALS) or contains_phrase(text, PhraseList.RETRACTIONS):
        return True
    if starts_with_phrase(text, PhraseList.OBJECTION_OPENERS) or _may_restrict_request(neighbor):
        return True
    is_exclusion = _is_negated(text) or contains_phrase(text, PhraseList.EXCLUSION_VERBS)
    return is_exclusion and _refers_to_action(text, action)


def _may_restrict_request(neighbor: Neighbor) -> bool:
    """Return whether `neighbor` may be a restriction or a consequence, not the next step."""
    text, clause, clauses = neighbor.evidence, neighbor.clause, neighbor.clauses
    if is_phrase(text, PhraseList.RUN_PREFIXES):
        return False  # "do it"
    if VERB_WITH_OBJECT.match(text) and not starts_with_phrase(text, PhraseList.KNOWN_OPENERS):
        # "Mask the secrets", unlike "and scaffold it again".
        return not clause.is_conjoined or starts_with_phrase(text, PhraseList.ADVERSE_VERBS)
    if not text or is_step(text) or clause.text.endswith("`"):
        return False
    # "Force push and my work is gone".
    return clause.is_conjoined and clauses[clauses.index(clause) - 1] is neighbor.request


def _is_status_report(text: str) -> bool:
    return (
        contains_phrase(text, PhraseList.STATUS_REPORTS)
        and not contains_phrase(text, PhraseList.DEMONSTRATIVES)
        and not is_task(text)
    )


def _is_title(text: str) -> bool:
    """Return whether `text` is a noun phrase, which may label the text after it."""
    if is_directive_label(text) or is_task(text) or text.startswith(CODE_SPAN_AS_PATH):
        return False
    verb_lists = (PhraseList.FINITE_VERBS, PhraseList.JUSTIFICATIONS, PhraseList.PERSONAL_SUBJECTS)
    return not contains_phrase(text, *verb_lists)


def _refers_to_action(text: str, action: Action) -> bool:
    if contains_phrase(text, PhraseList.BACK_REFERENCES):
        return True
    if mentions_action(text, action) or mentions_target(text, action):
        return True
    words = split_words(text)
    if any(
        word in words
        for phrase in action.request_phrases
        for word in (*phrase.verbs, *phrase.nouns)
    ):
        return True
    paths = (action.resolve_word(word, action.facts.call.cwd) for word in filter_path_words(words))
    return action.has_path_target and any(path.startswith(action.effect.target) for path in paths)


def _is_removal(action: Action) -> bool:
    """After any other action, "I don't need it" may retract the request."""
    verbs = (verb for phrase in action.request_phrases for verb in phrase.verbs)
    return any(is_phrase(verb, PhraseList.REMOVAL_VERBS) for verb in verbs)


def _is_negated(text: str) -> bool:
    return contains_phrase(text, PhraseList.NEGATORS) or "n't" in text
