"""Match text against the phrase lists of `rules/requests.toml`, which documents their syntax."""

import re
from collections.abc import Container, Iterable, Mapping
from enum import StrEnum
from functools import cache, lru_cache
from typing import Any

from callfence.storage.resources import load_resource

PATTERN_TOKEN = re.compile(r"[()\[\]|*]|[^\s()\[\]|*]+")
REFERENCE = re.compile(r"<([\w-]+)>")
REGEX_OPERATORS = frozendict(
    {
        "(": "(?:",
        ")": ")",
        "[": "(?:",
        "]": ")?",
        "|": "|",
        "*": "*",
        "...": r".*(?!\S)",
        "#": r" ?\d+",
    }
)
# Covers only scripts that separate words with spaces. In the others, a phrase may start anywhere.
WORD_CHARACTER = r"[a-zà-ž\u0430-\u044f0-9_'/-]"
ROOT_FAMILY = ""
# Bounded because the family of a `run` effect is a program's name, and so comes from the call.
REGEX_CACHE_SIZE = 512


class PhraseListError(ValueError):
    """`rules/requests.toml` refers to a list or placeholder that is not defined."""


class PhraseList(StrEnum):
    """The lists under `[lists]` that code uses."""

    ADVERSE_VERBS = "adverse-verbs"
    AFFIRMATIONS = "affirmations"
    ANNOTATION_LABELS = "annotation-labels"
    ANNOUNCEMENTS = "announcements"
    ANTECEDENT_PREDICATES = "antecedent-predicates"
    ANTECEDENT_PREFIXES = "antecedent-prefixes"
    ANTECEDENT_SUFFIXES = "antecedent-suffixes"
    BACK_REFERENCES = "back-references"
    CONDITIONAL_OPENERS = "conditional-openers"
    CONDITIONS = "conditions"
    COPULAS = "copulas"
    DEFERRALS = "deferrals"
    DEMONSTRATIVES = "demonstratives"
    DESTRUCTIVE_OPTIONS = "destructive-options"
    DIRECTIVE_LABELS = "directive-labels"
    DISCLAIMERS = "disclaimers"
    DISCUSSION_PREFIXES = "discussion-prefixes"
    DISJUNCTIONS = "disjunctions"
    DISPOSAL_REASONS = "disposal-reasons"
    EMBEDDING_MARKERS = "embedding-markers"
    ENGLISH_WORDS = "english-words"
    EVENT_OPENERS = "event-openers"
    EXCLUSION_VERBS = "exclusion-verbs"
    EXPLANATION_CUES = "explanation-cues"
    EXPLICIT_OPENERS = "explicit-openers"
    FALSE_EVIDENCE = "false-evidence"
    FALSE_NEGATIONS = "false-negations"
    FINITE_VERBS = "finite-verbs"
    FUNCTION_WORDS = "function-words"
    GOAL_VERBS = "goal-verbs"
    IGNORED_WORDS = "ignored-words"
    IMPLEMENTATION_VERBS = "implementation-verbs"
    IMPLIED_WORDS = "implied-words"
    INCIDENTAL_OPTIONS = "incidental-options"
    INFERENCE_OPENERS = "inference-openers"
    INTERROGATIVES = "interrogatives"
    JUSTIFICATIONS = "justifications"
    KNOWN_OPENERS = "known-openers"
    LOCATION_CHANGES = "location-changes"
    MEANS_MARKERS = "means-markers"
    NEGATION_TERMINATORS = "negation-terminators"
    NEGATORS = "negators"
    OBJECTION_OPENERS = "objection-openers"
    OBLIGATIONS = "obligations"
    OUTCOMES = "outcomes"
    PARENTHETICALS = "parentheticals"
    PERSONAL_SUBJECTS = "personal-subjects"
    POLITE_PREFIXES = "polite-prefixes"
    POLITE_QUESTIONS = "polite-questions"
    POLITE_SUFFIXES = "polite-suffixes"
    PREPOSITIONS = "prepositions"
    PROHIBITIONS = "prohibitions"
    PRONOUNS = "pronouns"
    PURPOSES = "purposes"
    QUOTATION_MARKERS = "quotation-markers"
    QUOTING_ENDINGS = "quoting-endings"
    REASSURANCES = "reassurances"
    REFUSALS = "refusals"
    REMOVAL_VERBS = "removal-verbs"
    REPORTED_FACTS = "reported-facts"
    RESTRICTION_PREFIXES = "restriction-prefixes"
    RETRACTIONS = "retractions"
    RULE_DISCUSSION = "rule-discussion"
    RULE_OVERRIDES = "rule-overrides"
    RULE_QUESTIONS = "rule-questions"
    RUN_PREFIXES = "run-prefixes"
    SEQUELS = "sequels"
    SEQUENCE_OPENERS = "sequence-openers"
    SHARED_SUBJECTS = "shared-subjects"
    STATUS_REPORTS = "status-reports"
    TASK_VERBS = "task-verbs"
    TEXT_INTRODUCTIONS = "text-introductions"
    TEXT_NOUNS = "text-nouns"
    TIMES = "times"
    TIME_ANCHORS = "time-anchors"
    TOPIC_CHANGES = "topic-changes"
    WARNINGS = "warnings"
    WITHDRAWALS = "withdrawals"


class EffectPhraseList(StrEnum):
    """The lists under `[effects]`, whose entries depend on the effect's family."""

    REQUESTS = "requests"
    COMMAND_VERBS = "command-verbs"
    HINTS = "hints"
    IGNORED_WORDS = "ignored-words"
    IMPLIED_WORDS = "implied-words"


class WordTable(StrEnum):
    """The tables whose keys are words of a command."""

    SYNONYMS = "synonyms"
    RELATED_WORDS = "related_words"


class Placeholder(StrEnum):
    """A reference in a pattern whose words depend on the action."""

    VERB = "verb"
    NOUN = "noun"
    NAME = "name"
    IDENTIFIER = "identifier"
    SCOPE = "scope"
    TARGET = "target"
    WORD = "word"
    PATH = "path"
    SOURCE = "source"
    RULE = "rule"


type Bindings = Mapping[Placeholder, Iterable[str]]


@cache
def _load_document() -> dict[str, Any]:
    document = load_resource("requests")
    validate_phrase_lists(document)
    return document


def validate_phrase_lists(document: Mapping[str, Any]) -> None:
    """Raise `PhraseListError` if the parsed TOML `document` lacks a list or has an unknown name."""
    lists = document["lists"]
    effect_tables = document["effects"]
    missing_names = {*PhraseList} - lists.keys()
    missing_root_names = {*EffectPhraseList} - effect_tables[ROOT_FAMILY].keys()
    if names := missing_names | missing_root_names:
        raise PhraseListError(f"these lists are not defined: {', '.join(sorted(names))}")
    for family, table in effect_tables.items():
        if unknown_names := sorted(table.keys() - set(EffectPhraseList)):
            raise PhraseListError(f"unknown list {unknown_names[0]!r} for the effect {family!r}")
    for table in (lists, document["command_phrases"], *effect_tables.values()):
        for key, text in table.items():
            for reference in REFERENCE.findall(text):
                if reference not in lists and reference not in Placeholder:
                    raise PhraseListError(f"unknown list or placeholder <{reference}> in {key!r}")


def _split_entries(text: str) -> list[str]:
    """Return the entries longest first, so that a search prefers the longest phrase."""
    entries = (entry.strip() for entry in text.split(","))
    return sorted(filter(None, entries), key=len, reverse=True)


def list_entries(name: PhraseList) -> list[str]:
    return _split_entries(_load_document()["lists"][name])


def list_effect_entries(name: EffectPhraseList, family: str) -> list[str]:
    """Return the list `name` of `family`, or of its nearest ancestor that has that list."""
    effect_tables = _load_document()["effects"]
    while name not in effect_tables.get(family, {}):
        family = family.rpartition(".")[0]
    return _split_entries(effect_tables[family][name])


def list_word_entries(table: WordTable, word: str) -> list[str]:
    return _split_entries(_load_document()[table].get(word, ""))


def _translate_pattern(pattern: str) -> str:
    """Return a regular expression for `pattern`, in which placeholders remain as `<name>`."""
    lists = _load_document()["lists"]
    fragments = []
    for token in PATTERN_TOKEN.findall(pattern):
        reference = REFERENCE.fullmatch(token)
        if reference and reference[1] in lists:
            fragments.append(_translate_pattern("|".join(_split_entries(lists[reference[1]]))))
        elif token in REGEX_OPERATORS:
            fragments.append(REGEX_OPERATORS[token])
        else:
            fragments.append(f"(?: ?{re.escape(token)})")
    return f"(?:{''.join(fragments)})"


def _translate_entries(entries: Iterable[str]) -> str:
    regex = _translate_pattern("|".join(entries))
    return f"(?i:(?<!{WORD_CHARACTER}){regex}(?!{WORD_CHARACTER}))"


@cache
def get_list_regex(name: PhraseList) -> str:
    """Return a case-insensitive regular expression for any entry of `name`, as whole words."""
    return _translate_entries(list_entries(name))


@lru_cache(maxsize=REGEX_CACHE_SIZE)
def _get_effect_list_regex(name: EffectPhraseList, family: str) -> str:
    return _translate_entries(list_effect_entries(name, family))


def _bind_placeholders(regex: str, bindings: Bindings) -> str:
    def translate_placeholder(reference: re.Match[str]) -> str:
        # Duplicate alternatives could make matching take exponential time.
        words = set(bindings.get(Placeholder(reference[1]), ())) - {""}
        if not words:
            return "(?!)"  # never matches
        return rf"(?<!\S)(?:{'|'.join(map(re.escape, sorted(words)))})(?!\S)"

    return REFERENCE.sub(translate_placeholder, regex)


def is_phrase(text: str, name: PhraseList, bindings: Bindings = frozendict()) -> bool:
    """Return whether all of `text` is an entry of `name`."""
    return re.fullmatch(_bind_placeholders(get_list_regex(name), bindings), text) is not None


def is_effect_phrase(text: str, name: EffectPhraseList, family: str, bindings: Bindings) -> bool:
    """Return whether all of `text` is an entry of the list `name` for `family`."""
    regex = _bind_placeholders(_get_effect_list_regex(name, family), bindings)
    return re.fullmatch(regex, text) is not None


def contains_phrase(text: str, *names: PhraseList) -> bool:
    return any(re.search(get_list_regex(name), text) for name in names)


def starts_with_phrase(text: str, name: PhraseList) -> bool:
    return re.match(get_list_regex(name), text) is not None


def ends_with_phrase(text: str, name: PhraseList) -> bool:
    return re.search(f"{get_list_regex(name)}$", text) is not None


def remove_phrases(text: str, name: PhraseList) -> str:
    return " ".join(re.sub(get_list_regex(name), " ", text).split())


def list_equivalent_commands(text: str, program_names: Container[str]) -> list[str]:
    """Return the commands of `program_names` that `text` requests, as "drop the stash" does."""
    command_phrases: dict[str, str] = _load_document()["command_phrases"]
    return [
        command
        for commands, pattern in command_phrases.items()
        for command in _split_entries(commands)
        if command.split()[0] in program_names
        and re.fullmatch(_translate_pattern(pattern), text.lower())
    ]


def normalize_phrasing(text: str) -> str:
    """Replace variants with the forms that the patterns use: "force-push" with "force push"."""
    for regex, replacement in _load_document()["normalizations"].items():
        text = re.sub(rf"(?<!\S)(?:{regex})(?![\w/-]|\.\w)", replacement, text, flags=re.IGNORECASE)
    return text


def normalize_command_word(word: str) -> str:
    """Return the canonical spelling of this word of a command: "namespace" for `ns`."""
    aliases: dict[str, str] = _load_document()["word_aliases"]
    return aliases.get(word, word.removeprefix("refs/heads/"))
