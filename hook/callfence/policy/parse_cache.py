"""Keep parsed policy files in the state directory, for processes that decide only one call.

Importing the validator and the sentence grammar takes several times as long as the decision.
"""

import hashlib
import io
import os
import pickle
from contextlib import suppress
from dataclasses import replace
from typing import Any

from callfence.model.rules import Layer, MatchKey, Mode, Rule, RuleEnvironment, RuleForm, Tier
from callfence.policy.diagnostics import Diagnostic
from callfence.policy.entry_cache import EntryCache
from callfence.policy.file_parser import parse_source
from callfence.policy.sources import ParsedPolicyFile, PolicySource, Terms
from callfence.storage.config_files import write_atomically
from callfence.storage.installation import list_installed_versions

CACHE_DIR_NAME = "policies"
MAX_CACHED_FILES = 256  # one per policy or settings file of each project; more empties the cache
CACHED_TYPES = (
    Diagnostic,
    EntryCache,
    Layer,
    MatchKey,
    Mode,
    ParsedPolicyFile,
    PolicySource,
    Rule,
    RuleEnvironment,
    RuleForm,
    Tier,
    frozendict,
)


class _RestrictedUnpickler(pickle.Unpickler):
    """Creates only `CACHED_TYPES`, so that a cache file cannot run code."""

    def find_class(self, module_name: str, name: str) -> Any:
        for cached_type in CACHED_TYPES:
            if (cached_type.__module__, cached_type.__name__) == (module_name, name):
                return cached_type
        raise pickle.UnpicklingError(f"{module_name}.{name} is not one of CACHED_TYPES")


class ParseCache:
    """An entry is valid for one content of its file and lock, and one version of callfence."""

    def __init__(self, state_dir: str) -> None:
        self._directory = f"{state_dir}/{CACHE_DIR_NAME}"
        self._installed_versions = list_installed_versions()

    def parse_source(self, source: PolicySource, inherited_terms: Terms) -> ParsedPolicyFile:
        if source.layer is Layer.MANAGED:  # a file that the user can write must not replace it
            return parse_source(source, inherited_terms)
        identity = (
            source._replace(agent=None, pinned_digests=frozenset()),  # neither has a stable `repr`
            type(source.agent).__name__,
            sorted(source.pinned_digests),
        )
        key = _compute_digest((identity, inherited_terms, self._installed_versions))
        path = f"{self._directory}/{_compute_digest((source.layer, source.path)).hex()}"
        if cached_file := _read_entry(path, key):
            return replace(cached_file, source=source)
        file = parse_source(source, inherited_terms)
        is_broken = any(diagnostic.weakens_policy for diagnostic in file.diagnostics)
        if not is_broken and not file.spec_tables:  # a compiled spec is not among `CACHED_TYPES`
            with suppress(OSError):  # the next call parses it again
                self._write_entry(path, key, file)
        return file

    def _write_entry(self, path: str, key: bytes, file: ParsedPolicyFile) -> None:
        """The source's text is left out, since an agent's settings may hold secrets."""
        with suppress(FileNotFoundError):
            if len(names := os.listdir(self._directory)) >= MAX_CACHED_FILES:
                for name in names:
                    os.unlink(f"{self._directory}/{name}")
        source = PolicySource(file.source.layer, file.source.path)
        content = pickle.dumps(replace(file, source=source, entry_cache=EntryCache()))
        write_atomically(path, hashlib.sha256(key + content).digest() + content)


def _compute_digest(value: object) -> bytes:
    return hashlib.sha256(ascii(value).encode()).digest()


def _read_entry(path: str, key: bytes) -> ParsedPolicyFile | None:
    """Return None unless the entry's checksum, which covers `key` and its content, matches."""
    with suppress(OSError, pickle.UnpicklingError):
        if not os.path.isfile(path):  # opening a FIFO would block
            return None
        with open(path, "rb") as stream:
            checksum, content = stream.read(len(key)), stream.read()
        if hashlib.sha256(key + content).digest() == checksum:
            file: ParsedPolicyFile = _RestrictedUnpickler(io.BytesIO(content)).load()
            return file
    return None
