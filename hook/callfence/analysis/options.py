"""The one option parser, for programs and for shell builtins."""

import re
from collections import deque
from collections.abc import Mapping, Sequence
from enum import Enum
from typing import NamedTuple

# A longer word is data rather than a cluster of short options.
MAX_CLUSTER_LENGTH = 4096
MIN_ABBREVIATION_LENGTH = len("--a")
DECLARATION = re.compile(r"(?P<spellings>-[^=]+)(?P<suffix>=[=?!]?|)")
# These suppress effects, so they don't count after an undeclared letter, as in `-Dhost=db`.
SUPPRESSING_OPTIONS = ("--help", "--dry-run")
# By convention these take no value, or at least no free text such as the word `--dry-run`.
COMMON_FLAG = re.compile(
    r"-[vqyrRfaA]+|--(?:no-[\w-]+|all(?:-\w+)?|force|recursive|yes|verbose|quiet|debug|list|stats"
    r"|progress|json|prune|purge|delete|versions|wait|non-interactive|auto-approve)"
)
BUILTIN_OPTION = re.compile(r"-[A-Za-z-]")


class Arity(Enum):
    """How an option takes values. The value is its suffix in a declaration."""

    FLAG = ""
    ONE_VALUE = "="
    TWO_VALUES = "=="
    ATTACHED_VALUE = "=?"  # optional, and only as in `--color=auto` or `-i.bak`
    FINAL_VALUE = "=!"  # one value, after which every word is an operand


REQUIRED_VALUE_COUNTS = frozendict({Arity.ONE_VALUE: 1, Arity.FINAL_VALUE: 1, Arity.TWO_VALUES: 2})


class Option(NamedTuple):
    name: str  # the canonical spelling
    arity: Arity
    is_generated: bool = False  # it comes from a generated table, and no spec names it


type OptionTable = Mapping[str, Option]  # by every spelling


class ParsedOption(NamedTuple):
    option: Option
    values: list[str]
    is_declared: bool


class BuiltinArguments(NamedTuple):
    flags: dict[str, str]  # the last value of each option, by its letter; empty for a flag
    operands: list[str]


def compile_options(declarations: str) -> OptionTable:
    """Compile declarations such as `-f|--force -m|--message=`. The last spelling is canonical."""
    table: dict[str, Option] = {}
    for declaration in declarations.split():
        match = DECLARATION.fullmatch(declaration)
        if not match:
            raise ValueError(f"{declaration!r} is not an option declaration such as -m|--message=")
        spellings = match["spellings"].split("|")
        table |= dict.fromkeys(spellings, Option(spellings[-1], Arity(match["suffix"])))
    return frozendict(table)


def parse_option_word(
    word: str, remaining: deque[str], table: OptionTable, single_dash_long_options: bool = False
) -> list[ParsedOption]:
    """Parse `--name=value` or a cluster such as `-xzf`, taking values from `remaining`."""
    name, equals_sign, value = word.partition("=")
    if single_dash_long_options and name not in table:
        name = "-" + name.lstrip("-")
    is_long = word.startswith("--")
    is_single_option = (
        is_long
        or single_dash_long_options
        or name in table
        or word[1:].isdigit()
        or len(word) > MAX_CLUSTER_LENGTH
    )
    if not is_single_option:
        return _parse_cluster(word, remaining, table)
    option = table.get(name)
    if not option and is_long:
        option = _expand_abbreviation(name, table)
    if equals_sign and not value and len(name) == len("-d"):
        value = equals_sign  # in `cut -d=`, the sign is the value
    return [_take_values(option, name, [value] if equals_sign else [], remaining)]


def parse_builtin_arguments(arguments: Sequence[str], table: OptionTable) -> BuiltinArguments:
    """Parse a shell builtin's `arguments`, whose options end at the first operand or at `--`."""
    flags: dict[str, str] = {}
    remaining = deque(arguments)
    while remaining and BUILTIN_OPTION.match(remaining[0]):
        word = remaining.popleft()
        if word == "--":
            break
        for parsed in _parse_cluster(word[:MAX_CLUSTER_LENGTH], remaining, table):
            flags[parsed.option.name.removeprefix("-")] = "".join(parsed.values)
    return BuiltinArguments(flags, list(remaining))


def _expand_abbreviation(prefix: str, table: OptionTable) -> Option | None:
    """Return the shortest long option that starts with `prefix`: `--har` is `--hard`."""
    if len(prefix) < MIN_ABBREVIATION_LENGTH:
        return None
    candidates = (
        option
        for spelling, option in table.items()
        if spelling.startswith(prefix) and not option.is_generated and option.name != "--help"
    )
    return min(candidates, key=lambda option: (len(option.name), option.name), default=None)


def _parse_cluster(word: str, remaining: deque[str], table: OptionTable) -> list[ParsedOption]:
    parsed_options = []
    may_be_value = False  # the rest of `word` may be the value of an undeclared option
    for index in range(1, len(word)):
        name = f"-{word[index]}"
        option = table.get(name)
        if option and may_be_value and option.name in SUPPRESSING_OPTIONS:
            option = None
        may_be_value = may_be_value or not option
        if option and option.arity is not Arity.FLAG:
            attached = word[index + 1 :]
            values = [attached] if attached else []
            parsed_options.append(_take_values(option, name, values, remaining))
            break
        parsed_options.append(_take_values(option, name, [], remaining))
    return parsed_options


def _take_values(
    option: Option | None, spelling: str, attached_values: list[str], remaining: deque[str]
) -> ParsedOption:
    if not option:
        return ParsedOption(Option(spelling, Arity.FLAG), attached_values, is_declared=False)
    values = attached_values
    while remaining and len(values) < REQUIRED_VALUE_COUNTS.get(option.arity, 0):
        values.append(remaining.popleft())
    return ParsedOption(option, values, is_declared=True)


def is_common_flag(word: str) -> bool:
    """Return whether a `--dry-run` or `--help` after the undeclared option `word` is an option."""
    return COMMON_FLAG.fullmatch(word) is not None
