"""Selectors: how a spec refers to some of a command's arguments."""

import re
from enum import Enum
from typing import NamedTuple

OPERAND_INDEX = re.compile(r"\[(-?\d+)\]")
OPERAND_RANGE = re.compile(r"\[(-?\d+)?:(-?\d+)?\]")


class OperandRange(NamedTuple):
    """`[0]`, `[1:]` or `[:]`."""

    start: int | None
    stop: int | None


class OptionValues(NamedTuple):
    """`--file`: every value given to that option."""

    option_name: str


class SpecialSelector(Enum):
    AFTER_SEPARATOR = "[--:]"  # the operands after `--`
    STANDARD_INPUT = "<stdin>"


type Selector = OperandRange | OptionValues | SpecialSelector


def compile_selectors(text: str) -> tuple[Selector, ...]:
    """Compile space-separated selectors. Raises `ValueError` for an invalid one."""
    return tuple(map(_compile_selector, text.split()))


def _compile_selector(text: str) -> Selector:
    if text in SpecialSelector:
        return SpecialSelector(text)
    if text.startswith("-"):
        return OptionValues(text)
    if match := OPERAND_INDEX.fullmatch(text):
        index = int(match[1])
        return OperandRange(index, None if index == -1 else index + 1)
    if match := OPERAND_RANGE.fullmatch(text):
        start, stop = (int(bound) if bound else None for bound in match.groups())
        return OperandRange(start, stop)
    raise ValueError(f"{text!r} is not a selector such as --file, [0], [1:], [--:] or <stdin>")
