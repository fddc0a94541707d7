"""Parse a command's words into subcommand, options and operands, according to its spec."""

import os
import re
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import assert_never

from callfence.analysis.options import Arity, ParsedOption, is_common_flag, parse_option_word
from callfence.analysis.specs.catalog import MAX_PROGRAM_NAME_LENGTH, Catalog, load_catalog
from callfence.analysis.specs.program import UNKNOWN_PROGRAM, Program, Selectors
from callfence.analysis.specs.selectors import OperandRange, OptionValues, SpecialSelector

HELP_OPTIONS = ("--help", "-help")
DRY_RUN_OPTIONS = ("--dry-run", "-dry-run", "--dryrun", "--what-if")
# These suppress a command's effects, unless they are the value of the option before them.
INERT_OPTIONS = frozenset([*HELP_OPTIONS, "-h", *DRY_RUN_OPTIONS])
# A small number with an optional unit, a wildcard, or a path. A long number is an IPv4 address.
IMPLAUSIBLE_HOST = re.compile(r"\d{1,6}(?:\.\d+)?[a-zA-Z]{0,2}|\*|\.{0,2}/(?!/).*")


@dataclass
class CommandLine:
    """Options are keyed by canonical name. Only `parse_command_line` modifies an instance."""

    spec: Program
    name: str  # the program with its subcommands
    options: dict[str, list[str]] = field(default_factory=dict)
    global_options: dict[str, list[str]] = field(default_factory=dict)
    operands: list[str] = field(default_factory=list)
    ambiguous_operand_indices: set[int] = field(default_factory=set)
    # The indices in argv of the undeclared options that may take the next word as a value.
    undeclared_option_indices: list[int] = field(default_factory=list)
    canonical_words: list[str] = field(default_factory=list)  # options and operands, in order
    separator_index: int | None = None  # the number of operands before `--`, if there is one

    def has_option(self, *names: str) -> bool:
        return any(name in self.options for name in names)

    def get_values(self, *names: str) -> list[str]:
        """Return every value given to the options `names`, global ones included."""
        values: list[str] = []
        for name in names:
            values += self.options.get(name, ())
            values += self.global_options.get(name, ())
        return values

    def get_value(self, *names: str) -> str:
        """Return the last of `get_values`, or an empty string."""
        values = self.get_values(*names)
        return values[-1] if values else ""

    def get_operand(self, index: int, default: str = "") -> str:
        return self.operands[index] if index < len(self.operands) else default

    def select_words(self, selectors: Selectors) -> list[str]:
        words: list[str] = []
        for selector in selectors:
            match selector:
                case OperandRange(start, stop):
                    words += self.operands[start:stop]
                case OptionValues(option_name):
                    words += self.get_values(option_name)
                case SpecialSelector.AFTER_SEPARATOR:
                    if self.separator_index is not None:
                        words += self.operands[self.separator_index :]
                case SpecialSelector.STANDARD_INPUT:
                    words.append("-")
                case _:
                    assert_never(selector)
        return words


def parse_command_line(
    argv: Sequence[str],
    catalog: Catalog | None = None,
    valued_option_indices: frozenset[int] = frozenset(),
) -> CommandLine:
    """Parse `argv` with the specs in `catalog`, which defaults to the built-in one.

    An undeclared option is a flag, unless its index in `argv` is in `valued_option_indices`.
    """
    catalog = load_catalog() if catalog is None else catalog
    executable = os.path.basename(argv[0]) or argv[0]
    spec = catalog.find_program(executable)
    is_subcommand_alias = " " in spec.key  # as `docker-compose` is
    line = CommandLine(spec, spec.key if is_subcommand_alias else executable)
    remaining = deque(argv[1:])
    undeclared_index = None  # of the previous word, if that is an undeclared option
    while remaining and line.spec.parse_options:
        index = len(argv) - len(remaining)
        word = remaining.popleft()
        if word == "--":
            line.separator_index = len(line.operands)
            break
        if len(word) > 1 and word[0] == "-":
            if undeclared_index and word in INERT_OPTIONS and not is_common_flag(argv[index - 1]):
                line.undeclared_option_indices.append(undeclared_index)
            last = _add_options(line, word, remaining)
            undeclared_index = None if last.is_declared or "=" in word else index
            if undeclared_index and remaining:
                is_value = line.spec.operands_are_hosts and IMPLAUSIBLE_HOST.fullmatch(remaining[0])
                if is_value or index in valued_option_indices:
                    line.options[last.option.name].append(remaining[0])
                    line.canonical_words.append(remaining.popleft())
                    undeclared_index = None
            if last.option.arity is Arity.FINAL_VALUE:
                line.separator_index = len(line.operands)
                break
            continue
        subcommand = _find_subcommand(line, word, catalog)
        # A final transparent word stays an operand: `Bash(gcloud beta *)` is not all of gcloud.
        if subcommand and (remaining or subcommand is not line.spec):
            _enter_subcommand(line, subcommand, word)
        else:
            if undeclared_index:
                line.undeclared_option_indices.append(undeclared_index)
                line.ambiguous_operand_indices.add(len(line.operands))
            line.operands.append(word)
            line.canonical_words.append(word)
            if len(line.operands) == line.spec.options_end_after_operands:
                break
        undeclared_index = None
    line.operands += remaining
    line.canonical_words += remaining
    return line


def format_normal_form(line: CommandLine, argv: Sequence[str]) -> str:
    """Return the command with canonical option names, as `Bash(...)` patterns and messages use."""
    words = argv[1:] if line.spec is UNKNOWN_PROGRAM else line.canonical_words
    return " ".join([line.name, *map(_quote_word, words)])


def _add_options(line: CommandLine, word: str, remaining: deque[str]) -> ParsedOption:
    """Record the options in `word`, and return the last one."""
    spec = line.spec
    parsed_options = parse_option_word(word, remaining, spec.options, spec.single_dash_long_options)
    for option, values, _ in parsed_options:
        name = option.name
        if name == "--no-dry-run":
            line.options.pop("--dry-run", None)
        if name in spec.global_option_names:
            line.global_options.setdefault(name, []).extend(values)
        else:
            line.options.setdefault(name, []).extend(values)
            line.canonical_words += [name, *values]
    return parsed_options[-1]


def _find_subcommand(line: CommandLine, word: str, catalog: Catalog) -> Program | None:
    """A subcommand can follow only words that may be the values of undeclared options."""
    has_definite_operand = len(line.operands) > len(line.ambiguous_operand_indices)
    if has_definite_operand or len(word) > MAX_PROGRAM_NAME_LENGTH:
        return None
    return catalog.find_subcommand(line.spec, word)


def _enter_subcommand(line: CommandLine, subcommand: Program, word: str) -> None:
    if subcommand is not line.spec:  # otherwise `word` is transparent: `docker container`
        canonical_name = subcommand.key.rpartition(" ")[2] if word in subcommand.aliases else word
        line.name += f" {canonical_name}"
    line.spec = subcommand
    line.operands = []
    line.ambiguous_operand_indices = set()


def _quote_word(word: str) -> str:
    return f"'{word}'" if " " in word or "\n" in word or not word else word
