"""The format of callfence.lock. Importing pydantic is slow, so import this module lazily."""

import json
from collections.abc import Iterable
from typing import Annotated, Any, NamedTuple, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    ValidationError,
    model_validator,
)

from callfence.model.rules import Tier
from callfence.policy.examples import Example
from callfence.policy.match_tables import parse_match_table
from callfence.policy.schema import MODEL_CONFIG, ExampleText, Text
from callfence.policy.sources import TIERS_STRICTEST_FIRST, Terms, normalize_sentence
from callfence.storage.config_files import ConfigFileError
from callfence.storage.json_documents import get_list, get_string, parse_json_object

LOCK_FORMAT_VERSION = 1

type SentenceKey = tuple[Tier, str]  # with the normalized text


def _validate_table(table: dict[str, Any]) -> dict[str, Any]:
    if not parse_match_table(table):
        raise ValueError("has no conditions")
    return dict(sorted(table.items(), key=lambda item: (item[0] != "effect", item[0])))


type MatchTables = Annotated[
    list[Annotated[dict[str, Any], AfterValidator(_validate_table)]],
    BeforeValidator(lambda value: [value] if isinstance(value, dict) else value),
]


class CompiledRule(BaseModel):
    model_config = MODEL_CONFIG

    match: MatchTables = Field(min_length=1)
    unless: MatchTables = []


class Remainder(CompiledRule):
    """The calls that a rule cannot decide, and what the judge must answer about them."""

    question: Text


class Translation(BaseModel):
    """What a model returns for one sentence."""

    model_config = MODEL_CONFIG

    rules: list[CompiledRule] = []
    remainder: list[Remainder] = []
    unenforceable: str = ""  # why no tool call can violate the sentence
    instead: str = ""
    phrases: list[Text] = []
    stops: list[ExampleText | Example] = []
    passes: list[ExampleText | Example] = []

    @model_validator(mode="after")
    def _require_rules_and_examples(self) -> Self:
        has_conditions = bool(self.rules or self.remainder)
        if has_conditions == bool(self.unenforceable.strip()):
            raise ValueError("needs either `rules` or a `remainder`, or else only `unenforceable`")
        if has_conditions and not (self.stops and self.passes):
            raise ValueError("needs at least one example in each of `stops` and `passes`")
        return self


class LockEntry(BaseModel):
    model_config = MODEL_CONFIG

    tier: Tier = Field(strict=False)
    text: Annotated[Text, AfterValidator(normalize_sentence)]
    terms: Terms = {}  # the definitions that `translation` depends on
    translation: Translation

    @property
    def key(self) -> SentenceKey:
        return self.tier, self.text

    def is_current(self, terms: Terms) -> bool:
        """Return whether `terms` define the sentence's words as they did at compile time."""
        recorded_terms = select_terms(self.text, terms) | self.terms
        return all(terms.get(name) == self.terms.get(name) for name in recorded_terms)


class ParsedLock(NamedTuple):
    entries: dict[SentenceKey, LockEntry]  # the valid ones
    errors: list[str]


class NewerLockError(ConfigFileError):
    """A later release of callfence wrote the lock."""


def select_terms(text: str, terms: Terms) -> Terms:
    """Return the `terms` whose names occur in `text`."""
    return {name: terms[name] for name in sorted(terms) if name.casefold() in text.casefold()}


def parse_lock(text: str) -> ParsedLock:
    """Raises `ConfigFileError` if the document as a whole is unusable."""
    document = parse_json_object(text)
    version = document.get("version")
    if isinstance(version, int) and version > LOCK_FORMAT_VERSION:
        raise NewerLockError(
            f"its format is version {version}, and this callfence reads version "
            f"{LOCK_FORMAT_VERSION}; upgrade callfence"
        )
    if version != LOCK_FORMAT_VERSION or not isinstance(document.get("sentences"), list):
        raise ConfigFileError('a lock needs "version": 1 and a list of "sentences"')
    lock = ParsedLock({}, [])
    for number, item in enumerate(get_list(document, "sentences"), 1):
        name = f'sentence {number}, "{get_string(item, "text")}"'
        try:
            json.dumps(item, ensure_ascii=False).encode()
            entry = LockEntry.model_validate(item)
        except ValidationError as error:
            lock.errors.append(f"{name}: {describe_validation_errors(error)[0]}")
            continue
        except UnicodeEncodeError:  # a lone surrogate, which pydantic can't quote or serialize
            lock.errors.append(f"sentence {number}: it has a \\u escape that is not a character")
            continue
        if lock.entries.setdefault(entry.key, entry) is not entry:
            lock.errors.append(f"{name}: it is listed twice")
    return lock


def describe_validation_errors(error: ValidationError) -> list[str]:
    messages = []
    for details in error.errors():
        key_path = ".".join(map(str, details["loc"]))
        message = details["msg"].removeprefix("Value error, ")
        messages.append(f"{key_path}: {message}" if key_path else message)
    return messages


def serialize_lock(entries: Iterable[LockEntry]) -> str:
    """The order depends only on the entries, so reordering a policy changes nothing."""
    ordered_entries = sorted(
        entries, key=lambda entry: (TIERS_STRICTEST_FIRST.index(entry.tier), entry.text)
    )
    document = {
        "version": LOCK_FORMAT_VERSION,
        "sentences": [
            entry.model_dump(mode="json", exclude_defaults=True) for entry in ordered_entries
        ],
    }
    return json.dumps(document, ensure_ascii=False, indent=2) + "\n"
