"""Finds the named values in an env or configuration file, whatever its syntax."""

from collections.abc import Iterator
from typing import NamedTuple

from callfence.secrets.definitions import compile_regex
from callfence.secrets.formats import Span

# `NAME=`, `name: `, `"name": ` and `name => `. Group 1 is the name.
NAME_AND_SEPARATOR = r"""(?<![\w.-])([\w.-]{1,200}+)["']?[ \t]*+(?:=>|=|:(?!//))[ \t]*+"""
# What may precede the name of an entry that has its line to itself.
LINE_PREFIX = r"[ \t#;+-]*+(?:export[ \t]++)?"
MAX_LINE_PREFIX_LENGTH = 80
# In each of these, the one group that takes part in a match is the value.
QUOTED_VALUE = r'''(?s)"""(.*?)"""|"((?:[^"\\]|\\.)*+)"|'([^']*+)'|`([^`]*+)`'''
INLINE_VALUE = r""""((?:[^"\\\n]|\\.)*+)"|'([^'\n]*+)'|((?![{\[(])[^\s"',;]*+)|()"""
REST_OF_LINE = r"((?:\S|[ \t]++(?![#\r\n]|\Z))*+)"
BLOCK_SCALAR_HEADER = r"[|>][+-]?[ \t]*+\r?\n"
# Syntaxes without a separator, each with the text that a file must contain. Group 1 is the value.
PASSWORD_FIELDS = (
    ("login", r"(?m)(?:^|(?<=\s))login\s++\S++\s++password[ \t]++(\S++)"),  # .netrc
    ("machine", r"(?m)^[ \t]*+(?:machine[ \t]++\S++[ \t]++)?password[ \t]++([^\s=:]\S*+)"),
    (":", r"(?m)^[\w.*/-]++:(?:\d{2,5}|\*):[\w*.-]++:[\w*.@-]++:(\S++)"),  # .pgpass
)
XML_ELEMENT = r"<([\w.-]{1,200}+)>([^<]++)</"
# PHP's `define('NAME', 'value')` and XML's `key="name" value="value"`.
QUOTED_PAIR = r"""(?:define\(\s*+|\b(?:key|name)=)["']([\w.-]++)["'](?:\s*+,\s*+|\s++value=)"""


class Assignment(NamedTuple):
    name: str
    value: str  # without its quotes
    span: Span  # of `value`


def find_assignments(text: str) -> Iterator[Assignment]:
    """Yield each assignment with a value. One value may contain further assignments."""
    for name, (start, end) in _find_value_spans(text):
        if start < end:
            yield Assignment(name, text[start:end], (start, end))


def _find_value_spans(text: str) -> Iterator[tuple[str, Span]]:
    yield from _find_separated_values(text)
    for required_text, regex in PASSWORD_FIELDS:
        if required_text in text:
            for match in compile_regex(regex).finditer(text):
                yield "password", match.span(1)
    if "</" in text:
        for match in compile_regex(XML_ELEMENT).finditer(text):
            yield match[1], match.span(2)
    if "define(" in text or " value=" in text:
        for match in compile_regex(QUOTED_PAIR).finditer(text):
            yield match[1], _match_value(INLINE_VALUE, text, match.end()) or (0, 0)


def _find_separated_values(text: str) -> Iterator[tuple[str, Span]]:
    offset = 0
    while match := compile_regex(NAME_AND_SEPARATOR).search(text, offset):
        offset = match.end()
        starts_line = _starts_line(text, match.start())
        if starts_line and (block := _match_block_scalar(text, match.start(), offset)):
            yield match[1], block
            continue
        regexes = (QUOTED_VALUE, REST_OF_LINE) if starts_line else (INLINE_VALUE,)
        spans = (_match_value(regex, text, offset) for regex in regexes)
        start, end = next(filter(None, spans))
        yield match[1].lstrip("-"), (start, end)
        is_single_word = not starts_line and start == offset
        is_url = text.find("://", start, end) >= 0 and text.find(" ", start, end) < 0
        if is_single_word or is_url:
            offset = end


def _starts_line(text: str, name_start: int) -> bool:
    window_start = max(0, name_start - MAX_LINE_PREFIX_LENGTH)
    line_start = text.rfind("\n", window_start, name_start) + 1
    if not line_start and window_start:
        return False
    return compile_regex(LINE_PREFIX).fullmatch(text, line_start, name_start) is not None


def _match_block_scalar(text: str, name_start: int, offset: int) -> Span | None:
    """Return the lines of a YAML value such as `name: |`, which are indented beyond its name."""
    header = compile_regex(BLOCK_SCALAR_HEADER).match(text, offset)
    if not header:
        return None
    indentation = " " * (name_start - text.rfind("\n", 0, name_start))
    end = header.end()
    while text.startswith(indentation, end):
        end = text.find("\n", end) + 1 or len(text)
    block = text[header.end() : end]
    return end - len(block.lstrip()), header.end() + len(block.rstrip())


def _match_value(regex: str, text: str, offset: int) -> Span | None:
    match = compile_regex(regex).match(text, offset)
    return match.span(match.lastindex or 0) if match else None
