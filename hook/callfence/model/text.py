"""String conversions that several stages need."""

import re
import sys

from callfence.model.symbols import escape_reserved

ESCAPE_SEQUENCE = re.compile(
    r"\\([0-7]{1,3}|x[\da-fA-F]{1,2}|u[\da-fA-F]{1,4}|U[\da-fA-F]{1,8}|.)", re.ASCII
)
SINGLE_CHARACTER_ESCAPES = frozendict(
    zip("abeEfnrtv\\'\"", "\a\b\x1b\x1b\f\n\r\t\v\\'\"", strict=True)
)
IDENTIFIER_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def decode_backslash_escapes(text: str) -> str:
    """Decode C-style escape sequences, as `$'..'`, `printf` and `echo -e` do."""
    return ESCAPE_SEQUENCE.sub(_decode_escape_sequence, text)


def _decode_escape_sequence(match: re.Match[str]) -> str:
    code = match[1]
    if code[0] in "01234567":
        return chr(int(code, 8) & 0xFF)
    if len(code) > 1:
        return escape_reserved(chr(min(int(code[1:], 16), sys.maxunicode)))
    return SINGLE_CHARACTER_ESCAPES.get(code, match[0])


def normalize_newlines(text: str) -> str:
    return text.replace("\r\n", "\n")


def split_identifier(identifier: str) -> list[str]:
    """Return the lowercase words of a snake_case, kebab-case or camelCase `identifier`."""
    return [word.lower() for word in IDENTIFIER_WORD.findall(identifier)]
