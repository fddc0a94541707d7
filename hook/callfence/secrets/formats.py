"""Finds secrets by their own format: providers' tokens, private keys and passwords in URLs."""

import re
import string
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from callfence.secrets.definitions import TokenFormat, compile_regex, load_definitions

PRIVATE_KEY = (
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:"
    # Source code that joins one string literal for each line.
    r"""(?=(?:\\[nr])*+["'`])(?:(?:\\[nr]|[\s"'`+,.]|(?<=\s)b){1,200}+[A-Za-z0-9+/=]++)++"""
    r"""(?:(?:\\[nr]|[\s"'`+,.]){1,200}+(?=-----END))?"""
    r"|(?=\s*+[\w\\+-])(?:[\w\s+/=\\:,.]|-(?!----END|----BEGIN))*+"
    r")(?:-----END [A-Z0-9 ]{0,50}-----)?"
)
# Distinguishes a real private key from documentation that elides the body.
KEY_MATERIAL = r"[A-Za-z0-9+/]{40}"
# Group 1 is the password, and group 2 the host. Digits followed by a path are a port instead.
URL_PASSWORD = (
    r"""://[^\s:/?#"']{0,200}+:(?!\d+[/?#])((?:[^\s/"]|/(?!/)){1,300}?)@(?![^\s/@"]*+@)"""
    r"(?=([\w.-]{0,253}))"
)
# Group 1 takes the place of a user's name. In Sentry's URLs, that is a public key.
URL_TOKEN = r"://([\w-]{20,}+)(?::|:x-oauth-basic)?@(?![\w.]{0,60}sentry\.io)"
# Every token format is at least this long, and consists of these characters.
MIN_TOKEN_LENGTH = 20
TOKEN_CHARACTERS = f"{string.ascii_letters}{string.digits}_-.+/=:~@".encode()
# Translates a token character to `x`, and any other byte to a space.
TOKEN_MASK_TABLE = bytes(ord("x" if byte in TOKEN_CHARACTERS else " ") for byte in range(256))
LONG_WORD_MASK = b"x" * MIN_TOKEN_LENGTH

type Span = tuple[int, int]  # start and end offsets


class FormatKind(StrEnum):
    """The value names the secret in its placeholder."""

    TOKEN = "token"
    PRIVATE_KEY = "private key"
    URL_PASSWORD = "URL password"
    URL_TOKEN = "URL token"


class FormatMatch(NamedTuple):
    span: Span
    kind: FormatKind
    provider: str = ""
    prefix_length: int = 0  # of the part of a token that all tokens of its format share
    host: str = ""  # of a URL

    @property
    def description(self) -> str:
        return f"{self.provider} {self.kind}".strip()

    def has_key_material(self, text: str) -> bool:
        return compile_regex(KEY_MATERIAL).search(text, *self.span) is not None


def find_format_matches(text: str) -> Iterator[FormatMatch]:
    """Yield each span of `text` that has the format of a secret, placeholders included."""
    if long_words := _join_long_words(text):
        for token_format in load_definitions().token_formats:
            prefix, _, provider = token_format
            if prefix in long_words:
                for match in _compile_token_format(token_format).finditer(text):
                    yield FormatMatch(match.span(), FormatKind.TOKEN, provider, len(prefix))
    if "PRIVATE KEY" in text:
        for match in compile_regex(PRIVATE_KEY).finditer(text):
            yield FormatMatch(match.span(), FormatKind.PRIVATE_KEY)
    if "://" in text and "@" in text:
        for match in compile_regex(URL_PASSWORD).finditer(text):
            yield FormatMatch(match.span(1), FormatKind.URL_PASSWORD, host=match[2])
        for match in compile_regex(URL_TOKEN).finditer(text):
            yield FormatMatch(match.span(1), FormatKind.URL_TOKEN)


def _join_long_words(text: str) -> str:
    """Return the words of `text` that could hold a token. They are a small part of most text."""
    if len(text) < MIN_TOKEN_LENGTH:
        return ""
    content = text.encode(errors="replace")
    mask = content.translate(TOKEN_MASK_TABLE)
    long_words = set()
    end = 0
    while (start := mask.find(LONG_WORD_MASK, end)) >= 0:
        if (end := mask.find(b" ", start)) < 0:
            end = len(mask)
        long_words.add(content[start:end])
    return b" ".join(long_words).decode()


def _compile_token_format(token_format: TokenFormat) -> re.Pattern[str]:
    prefix = re.escape(token_format.prefix)
    # A token starts a word, or follows an escape: `\n`, `%3D` or a terminal color. The check is a
    # lookbehind placed after the prefix, so that the regex engine can skip ahead to the literal.
    predecessors = (r"\\[nrt]", r"%\w\w", r"\[m", r"[\[;]\dm", r"[\[;]\d\dm")
    escapes = "|".join(f"(?<={predecessor}{prefix})" for predecessor in predecessors)
    boundary = f"(?:(?<![A-Za-z0-9]{prefix})|{escapes})"
    return compile_regex(prefix + boundary + token_format.body_regex, re.ASCII)
