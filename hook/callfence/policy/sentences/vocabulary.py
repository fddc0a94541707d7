"""The word lists of `rules/vocabulary.toml`, and the stemmer by which words are compared."""

import re
from collections.abc import Mapping
from enum import StrEnum
from functools import cache
from typing import Any

from callfence.storage.resources import load_resource

MIN_STEMMED_LENGTH = 4  # in a shorter word, such as "has", the ending is not an inflection
# Applied in order, each to the result of the previous one.
STEMMING_RULES = (
    (re.compile(r"ies$"), "y"),
    (re.compile(r"(?<!s)s$"), ""),
    (re.compile(r"(?<=...)ing$"), ""),
    (re.compile(r"(?<=...)e$|(?<=([gmnpt]))\1$"), ""),  # a final e, or a doubled consonant
)


class VocabularyError(ValueError):
    """`rules/vocabulary.toml` is malformed, or refers to something that is not defined."""


class WordList(StrEnum):
    """The lists that code uses. Productions refer to further lists as `$name`."""

    ACTION_VERBS = "action-verbs"
    ACTOR_VERBS = "actor-verbs"
    ADVICE_ADVERBS = "advice-adverbs"
    ADVICE_VERBS = "advice-verbs"
    ANAPHORIC_NOUNS = "anaphoric-nouns"
    BRANCHES = "branches"
    BRANCH_PREFIXES = "branch-prefixes"
    CATCH_ALLS = "catch-alls"
    CLAUSE_STARTERS = "clause-starters"
    CODE_MARKERS = "code-markers"
    CONDITION_OPENERS = "condition-openers"
    CONDITION_WORDS = "condition-words"
    CONSENT_FILLERS = "consent-fillers"
    CONSENT_WORDS = "consent-words"
    CONSEQUENCE_MODIFIERS = "consequence-modifiers"
    CONSEQUENCES = "consequences"
    CONSEQUENCE_VERBS = "consequence-verbs"
    DEMONSTRATIVES = "demonstratives"
    DETERMINERS = "determiners"
    DIRECTORIES = "directories"
    DRAWBACKS = "drawbacks"
    ENVIRONMENT_BRANCHES = "environment-branches"
    EXCLUSIONS = "exclusions"
    EXTENSIONS = "extensions"
    FACT_VERBS = "fact-verbs"
    FILE_FORMATS = "file-formats"
    FILE_PREFIXES = "file-prefixes"
    FILE_PROGRAMS = "file-programs"
    GENERAL_DIRECTORIES = "general-directories"
    GIT_VERBS = "git-verbs"
    GENERIC_SCOPES = "generic-scopes"
    HARMLESS_PAIRS = "harmless-pairs"
    HEADINGS = "headings"
    INSTRUMENT_WORDS = "instrument-words"
    LOCATION_VERBS = "location-verbs"
    MODALS = "modals"
    NON_FILE_NAMES = "non-file-names"
    NON_SUBJECTS = "non-subjects"
    NOUN_LIKE_VERBS = "noun-like-verbs"
    OBJECT_PRONOUNS = "object-pronouns"
    PERMISSION_HEADINGS = "permission-headings"
    PREPOSITIONS = "prepositions"
    PRODUCT_NAMES = "product-names"
    PROGRAMS = "programs"
    PROHIBITION_HEADINGS = "prohibition-headings"
    QUALIFIERS = "qualifiers"
    RELATIVES = "relatives"
    REPEATING_VERBS = "repeating-verbs"
    RESTRICTIVE_WORDS = "restrictive-words"
    ROOT_DIRECTORIES = "root-directories"
    RULE_WORDS = "rule-words"
    SCOPE_WORDS = "scope-words"
    SCRIPT_NOUNS = "script-nouns"
    SECRET_DIRECTORIES = "secret-directories"
    SLASHED_NOUNS = "slashed-nouns"
    SPLICED_VERBS = "spliced-verbs"
    SUBCOMMANDS = "subcommands"
    SUBJECT_PRONOUNS = "subject-pronouns"
    SUBORDINATORS = "subordinators"
    TOOLS = "tools"
    TOP_LEVEL_DOMAINS = "top-level-domains"
    UNAMBIGUOUS_DIRECTORIES = "unambiguous-directories"
    VERBS = "verbs"
    VERBS_WITH_ALTERNATIVES = "verbs-with-alternatives"
    WRAPPERS = "wrappers"


type WordLists = Mapping[str, frozenset[str]]


def load_vocabulary() -> dict[str, Any]:
    return load_resource("vocabulary")


def stem_word(word: str) -> str:
    """Return one stem for `push`, `pushes` and `pushing`. A past tense keeps its own stem."""
    if len(word) < MIN_STEMMED_LENGTH or not word.isalpha():
        return word
    for suffix, replacement in STEMMING_RULES:
        word = suffix.sub(replacement, word)
    return word


def parse_word_lists(table: Mapping[str, str]) -> WordLists:
    """Split each value of `table`. Raises `VocabularyError` if a `WordList` is missing."""
    for name in WordList:
        if name not in table:
            raise VocabularyError(f"the word list {name.value!r} is not defined")
    return {name: _split_entries(text) for name, text in table.items()}


def _split_entries(text: str) -> frozenset[str]:
    separator = r",\s*" if "," in text else r"\s+"
    return frozenset(re.split(separator, text))


@cache
def get_words(name: WordList) -> frozenset[str]:
    return _load_word_lists()[name]


@cache
def get_stems(name: WordList) -> frozenset[str]:
    return frozenset(map(stem_word, get_words(name)))


@cache
def _load_word_lists() -> WordLists:
    return parse_word_lists(load_vocabulary()["word_lists"])


@cache
def load_synonyms() -> Mapping[str, str]:
    """Return the canonical form of each synonym, by the synonym's stem."""
    return {
        stem_word(synonym): canonical_form
        for canonical_form, synonyms in load_vocabulary()["synonyms"].items()
        for synonym in synonyms.split()
    }
