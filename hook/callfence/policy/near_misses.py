"""Recognize comments, and text that was evidently meant as policy syntax but is not."""

import re
from collections.abc import Collection, Iterator, Mapping

from callfence.policy.diagnostics import DocumentError, KeyPath, find_closest
from callfence.policy.sources import DEFAULTS_ENTRY

# JSON has no comments, so people write them as entries. `//etc/hosts` is a path instead.
COMMENT_ENTRY = re.compile(r"\s*//+(?![^\s/]+/)")
MISSPELLED_DEFAULTS = re.compile(r"\W{0,9}defaults?\W{0,9}|\$[{( ]*\w+[}) ]*", re.IGNORECASE)
LIST_NAME = re.compile(r"(?:hard|soft)[-_ ]?deny:?", re.IGNORECASE)
# In a gitignore pattern, a backslash may escape these. Before `*`, it is a Windows separator.
WINDOWS_SEPARATOR = re.compile(r"\\(?![\[\]()#!? ])")
# An agent's settings have many keys that callfence does not know, so only a close one is a typo.
KEY_TYPO_SIMILARITY_CUTOFF = 0.85


def is_comment(entry: str) -> bool:
    return COMMENT_ENTRY.match(entry) is not None


def find_entry_near_miss(entry: str) -> str:
    """Return a suggestion if `entry` would otherwise be mistaken for a sentence."""
    if MISSPELLED_DEFAULTS.fullmatch(entry):
        return f'did you mean "{DEFAULTS_ENTRY}"?'
    if LIST_NAME.fullmatch(entry):
        list_name = f"{entry[: len('soft')].lower()}_deny"
        return f"this is the name of a list; did you mean {list_name} = [...]?"
    return ""


def validate_path_pattern(pattern: str) -> None:
    """Raises `ValueError` if `pattern` separates directories with backslashes."""
    if WINDOWS_SEPARATOR.search(pattern):
        suggestion = re.sub(r"\\+(?![\[\]()#!? ])", "/", pattern)
        raise ValueError(f'has a backslash, so it matches nothing; did you mean "{suggestion}"?')


def iterate_misspelled_keys(
    table: Mapping[str, object], table_path: KeyPath, expected_keys: Collection[str]
) -> Iterator[DocumentError]:
    """Yield an error for each key of `table` that is nearly one of `expected_keys`."""
    keys_by_lowercase = {key.lower(): key for key in expected_keys}
    for key in table:
        if key in expected_keys:
            continue
        if closest := find_closest(key, keys_by_lowercase, KEY_TYPO_SIMILARITY_CUTOFF):
            message = f'unknown key "{key}"; did you mean "{keys_by_lowercase[closest]}"?'
            # The agent ignores the key too, so no protection that was in force is lost.
            yield DocumentError((*table_path, key), message, weakens_policy=False)
