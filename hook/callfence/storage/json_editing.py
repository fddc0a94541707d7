"""Read JSON with comments, and rewrite a settings file with as few changes as possible."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from callfence.storage.json_documents import JsonObject, parse_json_object

STRING = r'"(?:[^"\\]|\\.)*+"'
STRING_OR_COMMENT = re.compile(rf"(?P<string>{STRING})|//[^\r\n]*|/\*.*?\*/", re.DOTALL)
STRING_OR_TRAILING_COMMA = re.compile(rf"(?P<string>{STRING})|,(?=\s*[]}}])")
MEMBER_START = re.compile(rf"\s*[{{,]\s*(?P<key>{STRING})\s*:\s*")
FIRST_INDENTATION = re.compile(r"\n([ \t]+)")
DEFAULT_INDENTATION = "  "


class MemberSpan(NamedTuple):
    key: str
    value_start: int
    value_end: int


def parse_commented_json(text: str) -> JsonObject:
    """Parse an object that may have comments and trailing commas. Raises `ConfigFileError`."""
    return parse_json_object(_blank_extensions(text))


def format_json_like(document: JsonObject, old_text: str) -> str:
    """Serialize `document` with the indentation and line endings of `old_text`."""
    text = json.dumps(document, indent=_get_indentation(old_text), ensure_ascii=False) + "\n"
    return text.replace("\n", _get_newline(old_text))


def replace_member(text: str, key: str, value: Any) -> str:
    """Return the valid object `text` with its top-level `key` set to `value`.

    A `value` of None removes the member, or empties it if `text` has comments to preserve.
    """
    plain_text = _blank_extensions(text)
    if plain_text == text or not plain_text.strip():
        document = parse_json_object(plain_text) | {key: value}
        if value is None:
            del document[key]
        only_comments = text if text.strip() and not plain_text.strip() else ""
        separator = _get_newline(text) if only_comments else ""
        return only_comments + separator + format_json_like(document, text)
    line_start = _get_newline(text) + _get_indentation(text)
    value_text = (
        format_json_like(value or {}, text).rstrip().replace(_get_newline(text), line_start)
    )
    spans = list(_iterate_members(plain_text))
    for span in reversed(spans):  # the last of several equal keys counts
        if span.key == key:
            return text[: span.value_start] + value_text + text[span.value_end :]
    index = plain_text.index("{") + 1
    member = f"{line_start}{json.dumps(key)}: {value_text}{',' if spans else ''}"
    return text[:index] + member + text[index:]


def _blank_extensions(text: str) -> str:
    """Replace comments and trailing commas with spaces, preserving offsets and line numbers."""

    def blank_match(match: re.Match[str]) -> str:
        return match["string"] or re.sub(r"[^\r\n]", " ", match[0])

    return STRING_OR_TRAILING_COMMA.sub(blank_match, STRING_OR_COMMENT.sub(blank_match, text))


def _iterate_members(plain_text: str) -> Iterator[MemberSpan]:
    index = 0
    while match := MEMBER_START.match(plain_text, index):
        _, index = json.JSONDecoder().raw_decode(plain_text, match.end())
        yield MemberSpan(json.loads(match["key"]), match.end(), index)


def _get_indentation(text: str) -> str:
    match = FIRST_INDENTATION.search(text)
    return match[1] if match else DEFAULT_INDENTATION


def _get_newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
