"""Brace expansion: `a{b,c}` and `{1..3}`."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple, TypeGuard

from callfence.analysis.budget import Budget
from callfence.analysis.shell.parsing.syntax import Text, WordPart
from callfence.model.limits import AnalysisLimitError
from callfence.model.symbols import ANY_NUMBER

MAX_BRACE_WORDS = 10_000  # from one word; adjacent braces multiply
MAX_SEQUENCE_LENGTH = 256  # a longer sequence becomes one symbol for "some number"
COPIED_PARTS_PER_WORD = 4  # what is charged to the budget as one word

SEQUENCE = re.compile(
    r"(?:(?P<first_number>-?\d{1,18})\.\.(?P<last_number>-?\d{1,18})"
    r"|(?P<first_letter>[a-zA-Z])\.\.(?P<last_letter>[a-zA-Z]))"
    r"(?:\.\.-?(?P<increment>\d{1,9}))?"
)
ZERO_PADDED_NUMBER = re.compile(r"-?0\d")
BRACE_TOKEN = re.compile("([{,}])")
OPEN_BRACE = Text("{", is_quoted=False)
COMMA = Text(",", is_quoted=False)
CLOSE_BRACE = Text("}", is_quoted=False)


class BraceExpression(NamedTuple):
    open_index: int
    close_index: int
    alternatives: list[list[WordPart]]


def expand_braces(word: tuple[WordPart, ...], budget: Budget) -> Iterator[tuple[WordPart, ...]]:
    """Yield the words that `word` expands to, in order."""
    if not _has_open_brace(word):
        yield word
        return
    # Each entry has an estimate of the total word count: the product of the choices made so far.
    stack = [(_split_brace_tokens(word, budget), 1)]
    while stack:
        parts, word_count = stack.pop()
        expression = _find_first_expression(parts)
        if not expression:
            yield tuple(parts)
            continue
        open_index, close_index, alternatives = expression
        word_count *= len(alternatives)
        if word_count > MAX_BRACE_WORDS:
            raise AnalysisLimitError(f"its braces expand to more than {MAX_BRACE_WORDS:,} words")
        inner_part_count = close_index - open_index
        copied_part_count = len(alternatives) * (len(parts) - inner_part_count)
        budget.charge_words(
            copied_part_count // COPIED_PARTS_PER_WORD + inner_part_count // COPIED_PARTS_PER_WORD
        )
        prefix = parts[:open_index]
        suffix = parts[close_index + 1 :]
        stack += [(prefix + choice + suffix, word_count) for choice in reversed(alternatives)]


def _has_open_brace(word: tuple[WordPart, ...]) -> bool:
    for part in word:  # noqa: SIM110 (this runs for every word, and `any` is slower)
        if type(part) is Text and not part.is_quoted and "{" in part.text:
            return True
    return False


def _is_unquoted_text(part: WordPart) -> TypeGuard[Text]:
    return type(part) is Text and not part.is_quoted


def _split_brace_tokens(word: tuple[WordPart, ...], budget: Budget) -> list[WordPart]:
    """Return the parts of `word`, with each unquoted brace and comma as a part of its own."""
    parts: list[WordPart] = []
    for part in word:
        if _is_unquoted_text(part):
            budget.charge_words(sum(map(part.text.count, "{,}")))
            parts += [Text(text, is_quoted=False) for text in BRACE_TOKEN.split(part.text) if text]
        else:
            parts.append(part)
    return parts


def _find_first_expression(parts: list[WordPart]) -> BraceExpression | None:
    """Return the leftmost pair of braces that holds a comma or a sequence."""
    # For each pair: the indices of its opening brace, its commas and its closing brace.
    open_pairs: list[list[int]] = []
    closed_pairs: list[list[int]] = []
    for index, part in enumerate(parts):
        if part == OPEN_BRACE:
            open_pairs.append([index])
        elif part == COMMA and open_pairs:
            open_pairs[-1].append(index)
        elif part == CLOSE_BRACE and open_pairs:
            closed_pairs.append([*open_pairs.pop(), index])
    for indices in sorted(closed_pairs):
        open_index, *comma_indices, close_index = indices
        if comma_indices:
            alternatives = [parts[start + 1 : end] for start, end in pairwise(indices)]
            return BraceExpression(open_index, close_index, alternatives)
        has_one_part = close_index == open_index + 2
        if has_one_part and (terms := _expand_sequence(parts[open_index + 1])):
            alternatives = [[Text(term, is_quoted=False)] for term in terms]
            return BraceExpression(open_index, close_index, alternatives)
    return None


def _expand_sequence(part: WordPart) -> list[str]:
    """Return the terms of a sequence such as `1..9..2`; none if `part` is not one."""
    match = SEQUENCE.fullmatch(part.text) if _is_unquoted_text(part) else None
    if not match:
        return []
    increment = max(1, int(match["increment"] or 1))
    if match["first_letter"]:
        first_letter, last_letter = match.group("first_letter", "last_letter")
        return list(map(chr, _create_range(ord(first_letter), ord(last_letter), increment)))
    first, last = match.group("first_number", "last_number")
    numbers = _create_range(int(first), int(last), increment)
    if len(numbers) > MAX_SEQUENCE_LENGTH:
        return [ANY_NUMBER]
    is_padded = ZERO_PADDED_NUMBER.match(first) or ZERO_PADDED_NUMBER.match(last)
    width = max(len(first), len(last)) if is_padded else 0
    return [f"{number:0{width}}" for number in numbers]


def _create_range(first: int, last: int, increment: int) -> range:
    """Return the inclusive range from `first` to `last`, which may descend."""
    if last >= first:
        return range(first, last + 1, increment)
    return range(first, last - 1, -increment)
