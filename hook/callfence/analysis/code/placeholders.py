"""Carry symbols through a parser, as identifiers.

An identifier is valid both inside and outside a string literal. Lone surrogates, which
`escape_reserved` produces and parsers reject, are carried in the same form.
"""

import os
import re

from callfence.model.symbols import RESERVED_PATTERN, escape_reserved

# Random, so that a program cannot forge a symbol: not literally, and not with escape sequences.
PLACEHOLDER_PREFIX = f"_symbol{os.urandom(8).hex()}_"
PLACEHOLDER = re.compile(PLACEHOLDER_PREFIX + "([0-9a-f]{5})_")
UNPARSABLE_CHARACTER = re.compile(RESERVED_PATTERN.pattern + r"|[\ud800-\udfff]")


def encode_placeholders(source: str) -> str:
    """Replace each reserved code point and lone surrogate in `source` with a placeholder."""
    if source.isascii():
        return source
    return UNPARSABLE_CHARACTER.sub(
        lambda match: f"{PLACEHOLDER_PREFIX}{ord(match[0]):05x}_", source
    )


def decode_placeholders(text: str) -> str:
    """Return the symbolic string for `text`, a literal or an identifier from a parser.

    A reserved code point in `text` came from an escape sequence, and so is not a symbol.
    """
    text = escape_reserved(text)
    if PLACEHOLDER_PREFIX not in text:
        return text
    return PLACEHOLDER.sub(lambda match: chr(int(match[1], 16)), text)
