"""Errors in a policy or settings file: their position, and suggestions for misspelled words."""

import re
from collections.abc import Collection
from typing import NamedTuple
lazy import difflib

# difflib takes quadratic time, and no valid key, value or rule id is this long.
MAX_COMPARED_CHARACTERS = 80
# Beyond this count, a list of the valid choices would bury the message.
MAX_LISTED_CHOICES = 19
DEFAULT_SIMILARITY_CUTOFF = 0.6

COMMENT_LINE = re.compile(r"(?m)^[ \t]*#.*")
RULE_HEADING = re.compile(r"\[\[\s*rule\s*\]\]")
ESCAPED_CHARACTER = re.compile(r'["\\\n]')

# Keys and list indices, from the top of a document.
type KeyPath = tuple[str | int, ...]


class DocumentError(NamedTuple):
    """An invalid part of a parsed document, located by key rather than by line."""

    key_path: KeyPath
    message: str
    weakens_policy: bool
    value: str = ""  # the invalid value, if it is a string


class Diagnostic(NamedTuple):
    """An error in a policy or settings file, as reported to the user."""

    source_path: str
    line_number: int
    message: str
    weakens_policy: bool  # a deny entry, or the whole file, could not be read

    def __str__(self) -> str:
        return f"{self.source_path}, line {self.line_number}: {self.message}"


def find_closest(
    word: str, choices: Collection[str], cutoff: float = DEFAULT_SIMILARITY_CUTOFF
) -> str:
    """Return the choice most similar to `word`, or an empty string if none reaches `cutoff`."""
    closest = difflib.get_close_matches(word[:MAX_COMPARED_CHARACTERS].lower(), choices, 1, cutoff)
    return closest[0] if closest else ""


def format_suggestion(word: str, choices: Collection[str]) -> str:
    """Return the suffix for a message about the unknown `word`. It may be empty."""
    if closest := find_closest(word, choices):
        return f'; did you mean "{closest}"?'
    if len(choices) <= MAX_LISTED_CHOICES:
        return f"; use one of {', '.join(choices)}"
    return ""


def find_line_number(text: str, key_path: KeyPath, value: str = "") -> int:
    """Return the line of the TOML or JSON `text` that holds `value` at `key_path`.

    Neither parser reports positions, so this searches for each key in turn, then for the value.
    """
    text = COMMENT_LINE.sub("", text)
    offset = 0
    match key_path:
        case ("rule", int(rule_index), *keys_in_rule):
            heading_offsets = [heading.start() for heading in RULE_HEADING.finditer(text)]
            if rule_index < len(heading_offsets):
                offset = heading_offsets[rule_index]
                key_path = tuple(keys_in_rule)
    patterns = [
        rf"""(?<![\w-]){re.escape(key)}["']?[ \t]*[=:.\]]"""
        for key in key_path
        if isinstance(key, str)
    ]
    # Only the start of the value, up to its first escape sequence, appears literally in `text`.
    if literal_prefix := ESCAPED_CHARACTER.split(value)[0]:
        patterns.append(rf"""["']\s*{re.escape(literal_prefix)}""")
    for pattern in patterns:
        if occurrence := re.compile(pattern).search(text, offset):
            offset = occurrence.start()
    return text.count("\n", 0, offset) + 1
