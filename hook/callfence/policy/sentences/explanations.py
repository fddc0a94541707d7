"""Recognize a clause that only gives a reason: "it is overwritten by the build".

Such a clause is a statement of fact, with no word that could add to or limit a rule.
"""

from collections.abc import Iterator
from itertools import dropwhile, pairwise

from callfence.model.rules import MatchKey
from callfence.policy.sentences import names
from callfence.policy.sentences.semantics import Case, Semantics
from callfence.policy.sentences.tokenizer import Token, Tokens
from callfence.policy.sentences.vocabulary import WordList, get_stems, get_words

# With one of these, a statement says by itself what it applies to.
SUBJECT_KEYS = (MatchKey.COMMAND, MatchKey.PATH, MatchKey.TARGET, MatchKey.HOST, MatchKey.TOOL)
PARTICIPLE_ENDS = ("ed", "built")
FIRST_PERSON_PRONOUNS = ("i", "we")


def is_explanation(clause: Tokens) -> bool:
    words = [token.text.lower() for token in clause]
    if clause[0].stem in get_stems(WordList.NON_SUBJECTS) or has_qualifier(clause):
        return False
    if words[0] in get_words(WordList.DETERMINERS) and _is_noun_phrase(words[1:]):
        return False
    if words[0] in get_words(WordList.ADVICE_VERBS) and words[1:2] not in (["is"], ["are"]):
        return False
    has_pronoun_subject = words[0] in get_words(WordList.SUBJECT_PRONOUNS) and len(words) > 1
    has_known_verb = not get_words(WordList.FACT_VERBS).isdisjoint(words)
    has_verb = has_known_verb or _has_inflected_verb(clause)
    return has_pronoun_subject or has_verb or _is_drawback(words)


def _is_drawback(words: list[str]) -> bool:
    """Accept "very flaky", but not "anything destructive", which selects some of the commands."""
    *modifiers, head = words
    selectors = get_words(WordList.DETERMINERS) | get_words(WordList.CATCH_ALLS) | {"nothing"}
    is_unselective = len(modifiers) <= 1 and selectors.isdisjoint(modifiers)
    return is_unselective and head in get_words(WordList.DRAWBACKS)


def _is_noun_phrase(words: list[str]) -> bool:
    """After "the", "generated client" names something and "client is generated" is a fact."""
    verbs = get_words(WordList.FACT_VERBS)
    return bool(words) and words[0].endswith(PARTICIPLE_ENDS) and verbs.isdisjoint(words[1:])


def _has_inflected_verb(clause: Tokens) -> bool:
    """Find a verb by its -s and its object: "Renovate bumps the pins", "a bot rebases them"."""
    # In "tests run by CI", the second word is a participle.
    has_plural_subject = clause[0].is_plural and len(clause) > 2 and clause[2].stem != "by"
    if has_plural_subject and f"{clause[1].text}s" in get_words(WordList.FACT_VERBS):
        return True  # "benchmarks need a quiet machine"
    for index, (token, next_token) in enumerate(pairwise(clause[1:]), 1):
        if not token.is_plural:
            continue
        # In "settings the servers load", the word before the determiner is a noun.
        has_named_subject = index == 1 and clause[0].text.istitle()
        has_determiner = next_token.text in get_words(WordList.DETERMINERS)
        if next_token.text in ("it", "them", "this") or (has_named_subject and has_determiner):
            return True
    return False


def has_qualifier(clause: Tokens) -> bool:
    """Return whether a word of `clause` may make an exception, a condition or another rule."""
    has_consequence = False
    words = ["", *(token.text.lower() for token in clause), ""]
    has_actor = get_words(WordList.DEMONSTRATIVES).isdisjoint(words[:3])
    harmless_pairs = get_words(WordList.HARMLESS_PAIRS)
    is_in_harmless_pair = [
        f"{first} {second}" in harmless_pairs for first, second in pairwise(words)
    ]
    for index, token in enumerate(clause):
        word = token.text.lower()
        has_consequence |= word in get_words(WordList.CONSEQUENCES)
        # "CI deploys after a merge" is about CI, whereas "this applies after a merge" is not.
        if has_actor and _is_actor_verb(word, next_word=words[index + 2]):
            has_consequence = True
            continue
        if is_in_harmless_pair[index] or is_in_harmless_pair[index + 1]:
            continue
        if has_consequence and word in get_words(WordList.CONSEQUENCE_MODIFIERS):
            continue  # "it breaks other builds too"
        if word == "can" and "so" in words[: index + 1]:
            continue  # "so that files can be restored"
        if not get_words(WordList.RULE_WORDS).isdisjoint([word, word.removesuffix("s")]):
            return True
        # "It is overwritten when you build" explains; "it matters when you deploy" limits.
        if token.stem in get_stems(WordList.CONDITION_WORDS) and not has_consequence:
            return True
    return False


def _is_actor_verb(word: str, next_word: str) -> bool:
    if word == "applies":  # a rule applies, whereas a tool applies something
        return next_word in ("it", "them", "the", "migrations", "changes", "manifests")
    return word in get_words(WordList.ACTOR_VERBS)


def may_narrow_statement(explanation: Tokens, statement: Semantics) -> bool:
    """In "`main` is protected: never push", the leading `explanation` says where not to push."""
    scopes = _list_scopes(explanation)
    if any(_names_missing_scope(token, case) for token in scopes for case in statement):
        return True
    if explanation[0].text.lower() in FIRST_PERSON_PRONOUNS:
        return False
    return not all(any(map(case.get_values, SUBJECT_KEYS)) for case in statement)


def _list_scopes(explanation: Tokens) -> list[Token]:
    """Return the tokens of `explanation` that may say where a rule applies."""
    verb_index = find_finite_verb(explanation)
    tokens = []
    for index, token in enumerate(explanation):
        # "The cluster" is the only one, unlike "the shared cluster".
        is_determined = index and explanation[index - 1].stem in get_stems(WordList.DETERMINERS)
        is_generic = is_determined and token.stem in get_stems(WordList.GENERIC_SCOPES)
        # In "Node is pinned by `.nvmrc`", the file is neither the subject nor a location.
        is_cited_file = 0 < verb_index < index and _is_path(token) and "/" not in token.text
        if not (is_generic or is_cited_file):
            tokens.append(token)
    return tokens


def _names_missing_scope(token: Token, case: Case) -> bool:
    text = token.literals[0] if token.literals else token.text
    is_branch = names.parse_branch(text) and text != "dev"  # "the dev server" is no branch
    if is_branch or token.stem == "branch":
        return not case.get_values(MatchKey.TARGET)
    if token.stem in get_stems(WordList.SCOPE_WORDS):
        return True
    return _is_path(token) and not case.get_values(MatchKey.PATH)


def _is_path(token: Token) -> bool:
    return bool(names.parse_path(token.literals[0] if token.literals else token.text))


def _iterate_verb_indices(clause: Tokens) -> Iterator[int]:
    for index, token in enumerate(clause[1:], 1):
        if token.text.lower() in get_words(WordList.FACT_VERBS):
            yield index


def find_finite_verb(clause: Tokens) -> int:
    """Return the index of the verb after the subject, or 0. In "the built site is", it is 3."""
    indices = _iterate_verb_indices(clause)
    return next((index for index in indices if not clause[index].text.endswith(PARTICIPLE_ENDS)), 0)


def _find_topic(explanation: Tokens) -> Tokens:
    """Return the subject. That of "fixtures are kept in `data/`" is "fixtures in `data/`"."""
    words = [token.text.lower() for token in explanation]
    if words[0] == "you" and "read" in words:  # "you may read `a.yml`"
        return explanation[words.index("read") + 1 :]
    verb_index = find_finite_verb(explanation) or next(_iterate_verb_indices(explanation), 0)
    subject, predicate = explanation[:verb_index], explanation[verb_index:]
    complement = tuple(
        dropwhile(lambda token: token.text.lower() in get_words(WordList.LOCATION_VERBS), predicate)
    )
    is_location = len(complement) == 2 and complement[0].stem in ("in", "under")
    return subject + complement if subject and is_location else subject


def list_resolved_clauses(explanation: Tokens, clause: Tokens) -> list[Tokens]:
    """Return `clause` with the subject of `explanation` as its object, in each possible position.

    After "`dist/` is generated", both "never edit it" and "never edit by hand" are about `dist/`.
    """
    subject = _find_topic(explanation)
    if not subject:
        return []
    if clause[0].text.lower() in get_words(WordList.MODALS):  # "and must not be edited"
        return [(*subject, *clause)]
    for index, token in enumerate(clause):
        if token.text.lower() in get_words(WordList.OBJECT_PRONOUNS):
            end = index + 1
            if end < len(clause) and clause[end].stem in get_stems(WordList.ANAPHORIC_NOUNS):
                end += 1  # "these files"
            return [(*clause[:index], *subject, *clause[end:])]
    return [
        (*clause[: index + 1], *subject, *clause[index + 1 :])
        for index, token in enumerate(clause)
        if token.stem in get_stems(WordList.VERBS)
    ]
