"""Replaces the secrets in a tool's output with placeholders that name them."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from callfence.secrets.definitions import compile_regex
from callfence.secrets.detection import find_secret_assignments
from callfence.secrets.formats import FormatKind, FormatMatch, Span, find_format_matches
from callfence.secrets.known_values import KnownSecret, create_known_secrets, find_occurrences
from callfence.secrets.names import is_secret_name
from callfence.secrets.placeholders import format_placeholder
from callfence.secrets.values import (
    has_fake_word,
    is_generated_key,
    is_plainly_fake,
    is_real_url_password,
)

# Group 1 is the value of an uppercase variable. Starting with a literal keeps the search fast.
VARIABLE_VALUE = (
    r"=(?:(?<=[A-Z0-9]=)|(?<=[A-Z0-9] =) )"
    r"""["']?+([\w+/~.-]{16,}+={0,2}+)(?![(\[])"""
)
# Group 1 is its name, which starts a line of a file, of a patch or of search results, or a quoted
# string. An indented one is more often a manual's example.
VARIABLE_NAME = (
    r"""(?:(?:\A|\n|\d[\t:]|\.env[\w.]*+:)[+-]?(?:export |ENV )?(?:const )?|")"""
    r"([A-Z][A-Z0-9_]*+) ?\Z"
)
MAX_VARIABLE_NAME_LENGTH = 100
# Group 1 is the part of a patch that changes an env file.
ENV_FILE_PATCH = r"diff --git [^\n]{1,1000}?[/.]env\b[\w.-]*+\n((?:(?!diff --git )[^\n]*+\n?)*+)"
# A match that directly follows this much base64 is a part of encoded data, such as an image.
BASE64_CONTEXT_LENGTH = 60
BASE64_CONTEXT = rf"[A-Za-z0-9+/]{{{BASE64_CONTEXT_LENGTH - 1}}}[+/]"


class Mask(NamedTuple):
    span: Span
    name: str
    origin: str = ""  # the file that holds the secret, if that is known


def find_masks(text: str, known_secrets: Iterable[KnownSecret] = ()) -> list[Mask]:
    """Return the secrets in `text`, in order and without overlaps."""
    masks = [
        Mask(span, secret.name, secret.origin)
        for secret in (*known_secrets, *_find_patched_secrets(text))
        for span in find_occurrences(text, secret)
    ]
    return merge_masks([*masks, *_find_secret_variables(text), *find_format_masks(text)])


def find_format_masks(text: str) -> Iterator[Mask]:
    """Yield the tokens, private keys and URL passwords in `text` that are not plainly fake."""
    for match in find_format_matches(text):
        if is_real_match(text, match):
            yield Mask(match.span, match.description)


def merge_masks(masks: Iterable[Mask]) -> list[Mask]:
    """Sort `masks` and join those that overlap. Of two that start together, the first names it."""
    merged_masks: list[Mask] = []
    for mask in sorted(masks, key=lambda mask: mask.span[0]):
        if merged_masks and mask.span[0] < merged_masks[-1].span[1]:
            start, end = merged_masks[-1].span
            merged_masks[-1] = merged_masks[-1]._replace(span=(start, max(end, mask.span[1])))
        else:
            merged_masks.append(mask)
    return merged_masks


def apply_masks(text: str, merged_masks: Iterable[Mask]) -> str:
    """Replace each mask with its placeholder. Every other line keeps its number."""
    parts = []
    offset = 0
    for (start, end), name, _ in merged_masks:
        line_breaks = "\n" * text.count("\n", start, end)
        parts += [text[offset:start], format_placeholder(name), line_breaks]
        offset = end
    return "".join([*parts, text[offset:]])


def is_real_match(text: str, match: FormatMatch) -> bool:
    """Return whether `match` is a secret, rather than an example or a part of encoded data."""
    start, end = match.span
    value = text[start:end]
    match match.kind:
        case FormatKind.PRIVATE_KEY:
            return match.has_key_material(text)
        case FormatKind.URL_PASSWORD:
            return is_real_url_password(value, match.host)
        case FormatKind.URL_TOKEN:
            return is_generated_key(value)
        case FormatKind.TOKEN:
            context_start = max(0, start - BASE64_CONTEXT_LENGTH)
            if compile_regex(BASE64_CONTEXT).fullmatch(text, context_start, start):
                return False
            return not is_plainly_fake(value, match.prefix_length)


def _find_secret_variables(text: str) -> Iterator[Mask]:
    """Yield each generated key that is assigned to a variable such as `API_TOKEN`."""
    for match in compile_regex(VARIABLE_VALUE, re.ASCII).finditer(text):
        preceding_text = text[max(0, match.start() - MAX_VARIABLE_NAME_LENGTH) : match.start()]
        variable = compile_regex(VARIABLE_NAME).search(preceding_text)
        if not variable or not is_secret_name(variable[1]) or has_fake_word(variable[1]):
            continue
        if is_generated_key(match[1]):
            yield Mask(match.span(1), variable[1])


def _find_patched_secrets(text: str) -> tuple[KnownSecret, ...]:
    """Return the secrets that a patch adds to or removes from an env file, as in `git show`."""
    if "diff --git " not in text:
        return ()
    patches = dict.fromkeys(compile_regex(ENV_FILE_PATCH).findall(text))
    named_values = find_secret_assignments("".join(patches), include_generated_keys=True)
    return create_known_secrets(named_values)
