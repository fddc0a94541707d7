"""How Claude Code itself applies the lists in its settings. The policy linter depends on this."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from callfence.agents.claude.settings import DEFAULTS_ENTRY
from callfence.model.globs import matches_wildcard
from callfence.model.rules import Layer
from callfence.policy.near_misses import is_comment
from callfence.policy.patterns import LEGACY_WILDCARD_SUFFIX
from callfence.policy.sources import PolicySource
from callfence.storage.config_files import ConfigFileError
from callfence.storage.json_documents import JsonObject, get_strings, parse_json_object

RESTRICTING_AUTO_MODE_KEYS = ("hard_deny", "soft_deny")
AUTO_MODE_KEYS = (*RESTRICTING_AUTO_MODE_KEYS, "allow", "environment")
SHELL_PATTERN = re.compile(r"Bash\((?P<command>.*)\)", re.DOTALL)


class ListDefectKind(Enum):
    IGNORED = auto()  # the agent does not read the list from this file
    REPLACES_DEFAULTS = auto()  # it replaces the agent's own default entries


class ListDefect(NamedTuple):
    kind: ListDefectKind
    source_path: str
    list_name: str
    is_restriction: bool
    message: str


def list_allow_entries(source: PolicySource) -> list[str]:
    """Return `permissions.allow`. Its entries override no rule, but skip the agent's prompts."""
    entries = get_strings(_parse_document(source), "permissions", "allow")
    return [entry.strip() for entry in entries if not is_comment(entry)]


def covers_entry(broad_entry: str, narrow_entry: str) -> bool:
    """Return whether Claude Code matches `broad_entry` wherever it matches `narrow_entry`.

    It compares a command's text, so `git push -f` and `git push --force` each need an entry.
    """
    broad, narrow = SHELL_PATTERN.fullmatch(broad_entry), SHELL_PATTERN.fullmatch(narrow_entry)
    if not broad or not narrow:
        return broad_entry == narrow_entry
    broad_pattern = LEGACY_WILDCARD_SUFFIX.sub(" *", broad["command"])
    narrow_pattern = LEGACY_WILDCARD_SUFFIX.sub(" *", narrow["command"])
    narrow_forms = (narrow_pattern, narrow_pattern.removesuffix(" *"))
    return all(matches_wildcard(form, broad_pattern) for form in narrow_forms)


def find_list_defects(sources: Sequence[PolicySource]) -> Iterator[ListDefect]:
    """Yield the `autoMode` lists that are ignored, or that replace Claude Code's defaults."""
    documents = [(source, _parse_document(source)) for source in sources]
    for key in AUTO_MODE_KEYS:
        lists = [(source, get_strings(document, "autoMode", key)) for source, document in documents]
        keeps_defaults = any(
            DEFAULTS_ENTRY in entries
            for source, entries in lists
            if source.layer is not Layer.PROJECT
        )
        for source, entries in lists:
            if source.layer is Layer.PROJECT:
                if any(entry != DEFAULTS_ENTRY and not is_comment(entry) for entry in entries):
                    yield _create_defect(ListDefectKind.IGNORED, source, key)
            elif entries and not keeps_defaults:
                yield _create_defect(ListDefectKind.REPLACES_DEFAULTS, source, key)


def _create_defect(kind: ListDefectKind, source: PolicySource, key: str) -> ListDefect:
    if kind is ListDefectKind.IGNORED:
        message = (
            "Claude Code and callfence both ignore autoMode in a project's settings. "
            "Move these sentences to .claude/callfence.toml, or to your own settings."
        )
    else:
        message = (
            f'This list has no "{DEFAULTS_ENTRY}", so it replaces the one that Claude Code\'s '
            f'auto mode comes with. Write "{key}": ["{DEFAULTS_ENTRY}", ...] to keep both.'
        )
    is_restriction = key in RESTRICTING_AUTO_MODE_KEYS
    return ListDefect(kind, source.path, f"autoMode.{key}", is_restriction, message)


def _parse_document(source: PolicySource) -> JsonObject:
    try:
        return parse_json_object(source.text)
    except ConfigFileError:  # the loader reports it as a diagnostic
        return {}
