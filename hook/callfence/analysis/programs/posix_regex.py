"""Translate the regular expressions of grep, sed and find into Python's syntax."""

import re

from callfence.model.symbols import is_concrete

# Python's engine backtracks, so these limits bound the time that one match can take.
MAX_PATTERN_LENGTH = 2000
MAX_WILDCARDS_PER_ALTERNATIVE = 3
MAX_LINE_LENGTH = 200  # callers truncate each line that they match

CHARACTER_CLASSES = frozendict(
    alpha="a-zA-Z",
    alnum="a-zA-Z0-9",
    digit="0-9",
    upper="A-Z",
    lower="a-z",
    space=r"\s",
    blank=r" \t",
    xdigit="0-9a-fA-F",
    punct=r"!-/:-@\[-`{-~",
)
ANY_CHARACTER = r"\s\S"
NAMED_CLASS = re.compile(r"\[:(\w+):\]")
WORD_BOUNDARY = re.compile(r"\\[<>]")
EXTENDED_OPERATOR = re.compile(r"(\\?)([|(){}+?])")
REPEATED_WILDCARD = re.compile(r"\.[*+]")
NESTED_QUANTIFIER = re.compile(r"[*+}][^()]*\)[*+{]")


def compile_posix_regex(
    pattern: str, *, is_basic: bool, ignore_case: bool = False
) -> re.Pattern[str] | None:
    """Compile a basic or extended `pattern`. Return None if it is symbolic or may be too slow.

    A pattern that Python rejects is matched literally.
    """
    pattern = NAMED_CLASS.sub(lambda match: CHARACTER_CLASSES.get(match[1], ANY_CHARACTER), pattern)
    pattern = WORD_BOUNDARY.sub(r"\\b", pattern).replace("[[", r"[\[").replace(r"\K", "")
    if is_basic:
        pattern = EXTENDED_OPERATOR.sub(_toggle_escape, pattern)
    if not is_concrete(pattern) or _may_be_slow(pattern):
        return None
    try:
        return re.compile(pattern, re.IGNORECASE if ignore_case else re.NOFLAG)
    except re.PatternError, OverflowError, RecursionError:
        return re.compile(re.escape(pattern))


def split_truncated_lines(text: str) -> list[str]:
    return [line[:MAX_LINE_LENGTH] for line in text.splitlines()]


def _toggle_escape(match: re.Match[str]) -> str:
    r"""In a basic expression, `\|` is an operator and `|` is a literal."""
    backslash, operator = match.groups()
    return operator if backslash else f"\\{operator}"


def _may_be_slow(pattern: str) -> bool:
    if len(pattern) > MAX_PATTERN_LENGTH or NESTED_QUANTIFIER.search(pattern):
        return True
    return any(
        len(REPEATED_WILDCARD.findall(alternative)) > MAX_WILDCARDS_PER_ALTERNATIVE
        for alternative in pattern.split("|")
    )
