"""Compare a layer's sentences with its lock: what is compiled, pending and no longer used."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from callfence.model.rules import Layer, Rule, Tier
from callfence.policy.diagnostics import Diagnostic
from callfence.policy.loader import parse_sources
from callfence.policy.lock.compiled_rules import get_sentence_key
from callfence.policy.lock.schema import (
    LockEntry,
    NewerLockError,
    ParsedLock,
    SentenceKey,
    parse_lock,
)
from callfence.policy.sources import LockSource, PolicySource, Terms, get_lock_path
from callfence.storage.config_files import ConfigFileError

SENTENCE_ID_DIGITS = 8


class PendingSentence(NamedTuple):
    tier: Tier
    text: str
    source: PolicySource
    terms: Terms

    @property
    def id(self) -> str:
        """Unlike a position, it can't pair a saved answer with a sentence edited since."""
        digest = hashlib.sha256(f"{self.tier} {self.text}".encode(errors="replace")).hexdigest()
        return f"s{digest[:SENTENCE_ID_DIGITS]}"


class LockStatus(NamedTuple):
    lock_path: str
    pending_sentences: list[PendingSentence]
    retained_entries: list[LockEntry]
    unused_entries: list[LockEntry]  # their sentence, or a term in it, was edited or removed
    lock_errors: list[str]
    policy_diagnostics: list[Diagnostic]

    @property
    def is_stale(self) -> bool:
        return bool(self.pending_sentences or self.unused_entries or self.lock_errors)


def get_lock_status(sources: Sequence[PolicySource], layer: Layer, policy_path: str) -> LockStatus:
    """Return the status of the lock beside `policy_path`. Raises `NewerLockError`."""
    lock_path = get_lock_path(policy_path)
    if layer is Layer.PROJECT:  # its lock must not depend on one teammate's own terms
        sources = [source for source in sources if source.path == policy_path]
    lock_source = next((item.lock for item in sources if item.layer is layer and item.lock), None)
    lock = _parse_lock_source(lock_source)
    files = parse_sources(source._replace(lock=None) for source in sources)
    files = [file for file in files if file.source.layer is layer]

    pending_sentences: dict[SentenceKey, PendingSentence] = {}
    retained_entries: dict[SentenceKey, LockEntry] = {}
    for file in files:
        for rule in file.rules:
            key = get_sentence_key(rule)
            entry = lock.entries.get(key)
            # An entry stays once the grammar reads its sentence: an older release may not.
            if entry and entry.is_current(file.lock_terms):
                retained_entries[key] = entry
            elif rule.is_compilable:
                pending_sentences[key] = _create_pending_sentence(
                    rule, file.source, file.lock_terms
                )
    return LockStatus(
        lock_path,
        list(pending_sentences.values()),
        list(retained_entries.values()),
        [entry for key, entry in lock.entries.items() if key not in retained_entries],
        lock.errors,
        [item for file in files for item in file.diagnostics if item.weakens_policy],
    )


def _create_pending_sentence(rule: Rule, source: PolicySource, terms: Terms) -> PendingSentence:
    tier, text = get_sentence_key(rule)
    return PendingSentence(tier, text, source, terms)


def _parse_lock_source(lock: LockSource | None) -> ParsedLock:
    if lock is None:
        return ParsedLock({}, [])
    if lock.read_error:
        return ParsedLock({}, [lock.read_error])
    try:
        return parse_lock(lock.text)
    except NewerLockError:
        raise
    except ConfigFileError as error:
        return ParsedLock({}, [str(error)])
