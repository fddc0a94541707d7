"""Secret values that callfence has read from a file or the environment, and where they occur."""

import base64
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
lazy from urllib.parse import quote, unquote

from callfence.secrets.definitions import compile_regex
from callfence.secrets.formats import Span
from callfence.secrets.names import is_secret_name
from callfence.secrets.randomness import looks_random
from callfence.secrets.values import is_distinctive, is_plainly_fake

# A truncated secret counts once this much of it remains. Less may be a prefix that keys share.
MIN_FRAGMENT_LENGTH = 24
MIN_FRAGMENT_FRACTION = 2 / 3
BASE64_GROUP_BYTES = 3
# What precedes a password in a URL, or the value in an assignment, whose name is then group 1.
SECRET_POSITION = r"""://[^\s:/@]*+:\Z|(?<![\w.-])([\w.-]++)["']?[ \t]*+[=:][ \t]*+["']?\Z"""
MAX_POSITION_LENGTH = 100
WORD_CHARACTER = r"[A-Za-z0-9]"
# These surround a value pasted from a document.
TYPOGRAPHIC_QUOTES = "\u201c\u201d\u2018\u2019"


@dataclass(frozen=True, slots=True)
class KnownSecret:
    """Its `repr` omits the value, so that an error message cannot disclose it."""

    name: str
    origin: str  # a file's path, or empty for the environment
    value: str = field(repr=False)
    # The encodings that identify it in any text. There are none if it may be an ordinary word.
    encodings: tuple[str, ...] = field(repr=False)


def create_known_secrets(
    named_values: Iterable[tuple[str, str]], origin: str = ""
) -> tuple[KnownSecret, ...]:
    """Return a secret for each distinct value that is not plainly fake, under its first name."""
    secrets: dict[str, KnownSecret] = {}
    for name, quoted_value in named_values:
        value = quoted_value.strip(TYPOGRAPHIC_QUOTES)
        if value and value not in secrets and not is_plainly_fake(value):
            encodings = _list_encodings(value) if is_distinctive(value) else ()
            secrets[value] = KnownSecret(name, origin, value, encodings)
    return tuple(secrets.values())


def find_occurrences(text: str, secret: KnownSecret) -> Iterator[Span]:
    """Yield the spans of `text` that disclose `secret`."""
    if not secret.encodings:
        for start, end in find_prefixes(text, secret.value, len(secret.value)):
            if _is_in_secret_position(text, start) and not _is_word_character(text, end):
                yield start, end
    for encoding in secret.encodings:
        min_length = max(MIN_FRAGMENT_LENGTH, int(len(encoding) * MIN_FRAGMENT_FRACTION))
        for start, end in find_prefixes(text, encoding, min_length):
            # A short number or word with digits may be a part of a hash by chance.
            is_embedded = _is_word_character(text, start - 1) and _is_word_character(text, end)
            if not is_embedded or looks_random(encoding):
                yield start, end


def find_prefixes(text: str, value: str, min_length: int) -> Iterator[Span]:
    """Yield each span of `text` that equals `value`, or at least its first `min_length`."""
    prefix = value[:min_length]
    end = 0
    while (start := text.find(prefix, end)) >= 0:
        end = start + len(prefix)
        while end - start < len(value) and text.startswith(value[end - start], end):
            end += 1
        yield start, end


def _list_encodings(value: str) -> tuple[str, ...]:
    """Return `value` as it appears in plain text, in JSON, in UTF-16, in a URL and in base64."""
    encodings = [value, json.dumps(value)[1:-1], "\0".join(value)]
    if not compile_regex(r"[\w.~-]*").fullmatch(value):
        encodings += [quote(value, safe="", errors="replace"), unquote(value)]
    content = value.encode(errors="replace")
    # The encoding depends on the value's offset in the encoded data, modulo the size of a group.
    for offset in range(BASE64_GROUP_BYTES):
        end = len(content) - (len(content) - offset) % BASE64_GROUP_BYTES
        encodings.append(base64.b64encode(content[offset:end]).decode())
    return tuple(dict.fromkeys(encodings))


def _is_in_secret_position(text: str, start: int) -> bool:
    preceding_text = text[max(0, start - MAX_POSITION_LENGTH) : start]
    if not preceding_text.rstrip("\"' \t").endswith(("=", ":")):
        return False
    match = compile_regex(SECRET_POSITION).search(preceding_text)
    return match is not None and (match[1] is None or is_secret_name(match[1]))


def _is_word_character(text: str, index: int) -> bool:
    return index >= 0 and compile_regex(WORD_CHARACTER).match(text, index) is not None
