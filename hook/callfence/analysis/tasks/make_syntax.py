"""Lexical operations on Makefile text."""

import re

PARENTHESIS = re.compile("[()]")
BRACE = re.compile("[{}]")


def split_outside_brackets(text: str, separator: str, max_splits: int = -1) -> list[str]:
    """Split `text` at each `separator` character that no parentheses or braces enclose."""
    parts: list[str] = []
    depth = 0
    start = 0
    for match in re.finditer(rf"[(){{}}{separator}]", text):
        if match[0] in "({":
            depth += 1
        elif match[0] in ")}":
            depth -= 1
        elif depth == 0 and len(parts) != max_splits:
            parts.append(text[start : match.start()])
            start = match.end()
    return [*parts, text[start:]]


def find_closing_bracket(text: str, opening_index: int) -> int:
    """Return the index of the bracket that closes the one at `opening_index`, or `len(text)`."""
    opener = text[opening_index]
    bracket_pattern = PARENTHESIS if opener == "(" else BRACE
    depth = 0
    for match in bracket_pattern.finditer(text, opening_index):
        depth += 1 if match[0] == opener else -1
        if depth == 0:
            return match.start()
    return len(text)


def match_stem(pattern: str, word: str) -> str | None:
    """Return the part of `word` that the `%` of `pattern` matches; None if it does not match."""
    prefix, percent_sign, suffix = pattern.strip().partition("%")
    if not percent_sign:
        return "" if word == prefix else None
    if word.startswith(prefix) and word.endswith(suffix):
        return word[len(prefix) : len(word) - len(suffix)]
    return None


def substitute_pattern(pattern: str, replacement: str, word: str) -> str:
    """Apply `$(patsubst pattern,replacement,word)` to one word."""
    stem = match_stem(pattern, word)
    return word if stem is None else replacement.replace("%", stem, 1)
