"""Combine the options from several sources into one declaration string per command."""

import tomllib
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from option_tables.help_text import OptionGroup

SOURCES = tomllib.loads(Path(__file__).with_name("sources.toml").read_text(encoding="utf-8"))
# The arguments that print each command's help.
HELP_ARGUMENTS = {
    command: arguments for arguments, commands in SOURCES["help"].items() for command in commands
}


def merge_groups(groups: Iterable[OptionGroup]) -> list[OptionGroup]:
    """Keep what all of `groups` agree on.

    A spelling with several arities is omitted, so that analysis evaluates both parses. A spelling
    that names several options keeps its arity, but is an alias of none of them.
    """
    suffixes = defaultdict(set)
    long_names = defaultdict(set)
    for spellings, suffix in groups:
        for spelling in spellings:
            suffixes[spelling].add(suffix)
            long_names[spelling].add(max(spellings, key=len))
    merged = defaultdict(list)
    for spelling in sorted(suffixes, key=lambda spelling: (len(spelling), spelling)):
        if len(suffixes[spelling]) == 1 and None not in suffixes[spelling]:
            names = long_names[spelling] - {spelling}
            long_name = names.pop() if len(names) == 1 else spelling
            merged[long_name, *suffixes[spelling]].append(spelling)
    return [OptionGroup(tuple(merged[key]), key[1]) for key in sorted(merged)]


def format_declarations(groups: Iterable[OptionGroup]) -> str:
    return " ".join(f"{'|'.join(spellings)}{suffix}" for spellings, suffix in groups)
