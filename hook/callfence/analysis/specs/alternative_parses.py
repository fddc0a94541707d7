"""The other ways to parse a command whose spec does not declare one of its options."""

from collections.abc import Iterator, Sequence

from callfence.analysis.specs.catalog import Catalog
from callfence.analysis.specs.command_line import CommandLine, parse_command_line
from callfence.model.limits import AnalysisLimitError

# Each costs up to three more evaluations of the command. Real commands have two or three.
MAX_UNDECLARED_OPTIONS = 32


def iterate_alternative_parses(
    argv: Sequence[str], primary: CommandLine, catalog: Catalog
) -> Iterator[CommandLine]:
    """Yield the parses in which undeclared options take the next word as their value.

    `primary` takes them all for flags. Effects depend on the first operands and on the last, so
    the options that take a value are every prefix and suffix of the undeclared ones, and each one
    alone, rather than every subset. Raises `AnalysisLimitError` past `MAX_UNDECLARED_OPTIONS`.
    """
    indices: list[int] = []
    line = primary
    # Once an option takes a wrapper's first operand, further options come into view.
    while line.undeclared_option_indices:
        if len(indices) == MAX_UNDECLARED_OPTIONS:
            raise AnalysisLimitError(
                f"{primary.name} has more than {MAX_UNDECLARED_OPTIONS} options of unknown arity"
            )
        indices.append(line.undeclared_option_indices[0])
        line = parse_command_line(argv, catalog, frozenset(indices))
        yield line
    later_positions = range(1, len(indices))
    subsets = [tuple(indices[start:]) for start in later_positions]
    subsets += [(indices[position],) for position in later_positions]
    for subset in dict.fromkeys(subsets):
        if subset[0] in primary.undeclared_option_indices:
            yield parse_command_line(argv, catalog, frozenset(subset))
