"""Argument patterns, such as `volume rm|prune ** --all --type=disk !--dry-run`.

Plain words match the operands from the first one on, and `**` skips any number of operands. Every
other term is a condition on the whole command, and `!` negates it.
"""

import re
from enum import Enum, auto
from typing import NamedTuple

from callfence.model.globs import matches_glob

CONDITION_PREFIX = re.compile(r"!|<|-\D")
ANY_OPERANDS = ("**",)
EARLIER_OPTION_PREFIX = "<after>"

type GlobChoices = tuple[str, ...]  # lowercase globs, of which one must match


class ConditionKind(Enum):
    HAS_OPERAND = auto()  # `!word`
    HAS_OPTION = auto()  # `--flag`
    HAS_OPTION_VALUE = auto()  # `--option=value`
    HAS_INPUT = auto()  # `<input>`: something is piped or redirected into the command
    HAS_UNFILTERED_LIST = auto()  # `<everything>`: the operands are a command's unfiltered list
    HAS_SECRET_NAME = auto()  # `<secret-name>`: the last operand names a secret variable
    HAS_SHORT_RETENTION = auto()  # `<short-retention>`: it expires data in under a week
    FOLLOWS_OPTION = auto()  # `<after>--flag`: an earlier invocation had that option


KEYWORD_CONDITIONS = frozendict(
    {
        "<input>": ConditionKind.HAS_INPUT,
        "<everything>": ConditionKind.HAS_UNFILTERED_LIST,
        "<secret-name>": ConditionKind.HAS_SECRET_NAME,
        "<short-retention>": ConditionKind.HAS_SHORT_RETENTION,
    }
)


class ArgumentCondition(NamedTuple):
    kind: ConditionKind
    is_negated: bool
    option_names: tuple[str, ...] = ()
    globs: GlobChoices = ()


class ArgumentPattern(NamedTuple):
    operands: tuple[GlobChoices, ...]
    conditions: tuple[ArgumentCondition, ...]


def compile_argument_pattern(text: str) -> ArgumentPattern:
    """Compile `text`. Raises `ValueError` for an unknown `<keyword>`."""
    operands: list[GlobChoices] = []
    conditions: list[ArgumentCondition] = []
    for term in text.split():
        if CONDITION_PREFIX.match(term):
            conditions.append(_compile_condition(term.removeprefix("!"), term.startswith("!")))
        else:
            operands.append(_split_globs(term))
    return ArgumentPattern(tuple(operands), tuple(conditions))


def narrow_pattern(pattern: ArgumentPattern, subcommand: str) -> ArgumentPattern | None:
    """Return `pattern` for the operands after `subcommand`, or None if it rules that word out."""
    if not pattern.operands or pattern.operands[0] == ANY_OPERANDS:
        return pattern
    if any(matches_glob(subcommand, glob) for glob in pattern.operands[0]):
        return pattern._replace(operands=pattern.operands[1:])
    return None


def _compile_condition(term: str, is_negated: bool) -> ArgumentCondition:
    if term in KEYWORD_CONDITIONS:
        return ArgumentCondition(KEYWORD_CONDITIONS[term], is_negated)
    if term.startswith(EARLIER_OPTION_PREFIX):
        option_name = term.removeprefix(EARLIER_OPTION_PREFIX)
        return ArgumentCondition(ConditionKind.FOLLOWS_OPTION, is_negated, (option_name,))
    if term.startswith("<"):
        keywords = ", ".join([*KEYWORD_CONDITIONS, EARLIER_OPTION_PREFIX])
        raise ValueError(f"unknown keyword {term!r}; use one of {keywords}")
    if not term.startswith("-"):
        return ArgumentCondition(ConditionKind.HAS_OPERAND, is_negated, globs=_split_globs(term))
    names, equals_sign, values = term.partition("=")
    kind = ConditionKind.HAS_OPTION_VALUE if equals_sign else ConditionKind.HAS_OPTION
    return ArgumentCondition(kind, is_negated, tuple(names.split("|")), _split_globs(values))


def _split_globs(text: str) -> GlobChoices:
    return tuple(text.lower().split("|"))
