"""Decide whether a pattern selects processes that other people are likely to be running."""

import os
import re
from collections.abc import Iterable
from functools import cache

from callfence.analysis.programs.posix_regex import compile_posix_regex
from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.environment import create_tainted_symbol
from callfence.model.symbols import SYMBOL_PATTERN, is_concrete
from callfence.model.taint import TaintKind
from callfence.storage.resources import load_resource

# A version, an extension, or the start of arguments that most processes with the name have.
NAME_SUFFIX = re.compile(r"(?i)(?:(?<=python\d)\.\d+|\.exe|\.app)?(?: -[-mp]?)?$")
EXECUTABLE_DIRECTORY = re.compile(r"(?:/.*)?/?bin/[^/ ]+|/Applications/[^/]+")
AWK_SELECTOR = re.compile(r'(?<!!~)(?<!!~ )(?<![!\w])/([^/ ][^/]*)/|== *"([^"]+)"')


def find_shared_name(name: str) -> str | None:
    """Return the entry of rules/processes.toml for the executable `name`, if there is one."""
    return _load_shared_names().get(NAME_SUFFIX.sub("", os.path.basename(name)).lower())


def search_shared_names(pattern: str, is_basic: bool = False, is_exact: bool = False) -> str | None:
    """Return a shared name that the regular expression `pattern` matches without its arguments.

    `python` matches every Python process, whereas `python app.py` also needs an argument.
    """
    is_executable = "/" not in pattern or EXECUTABLE_DIRECTORY.fullmatch(pattern)
    if is_executable and (name := find_shared_name(pattern)):
        return name
    regex = compile_posix_regex(pattern, is_basic=is_basic, ignore_case=True)
    if regex is None:
        return None
    names = _load_shared_names().values()
    if is_exact:
        return next(filter(regex.fullmatch, names), None)
    return next((name for name in names if regex.search(name) or regex.search(f"{name} ")), None)


def create_process_list(context: CommandContext, name: str = "") -> str:
    """Return a symbol for the IDs of every process called `name`; by default, of any name."""
    return create_tainted_symbol(context, TaintKind.PROCESS_LIST, name)


def filter_process_lists(
    context: CommandContext, text: str, patterns: Iterable[str], is_basic: bool = False
) -> str:
    """Return `text` with each process list in it restricted to the lines that `patterns` select."""
    if is_concrete(text):
        return text
    symbols = context.symbols

    def filter_symbol(match: re.Match[str]) -> str:
        sources = symbols.get_taint_sources(match[0])
        other_sources = [source for source in sources if source.kind is not TaintKind.PROCESS_LIST]
        if len(other_sources) == len(sources):
            return match[0]
        names = (search_shared_names(pattern, is_basic) for pattern in patterns)
        name = next(filter(None, names), None)
        remainder = symbols.create_symbol(other_sources)
        if name is None:
            return remainder
        return symbols.derive_symbol(remainder, create_process_list(context, name))

    return SYMBOL_PATTERN.sub(filter_symbol, text)


def filter_with_awk_program(context: CommandContext, text: str, program: str) -> str:
    """Apply `filter_process_lists` for the `/regex/` and `== "text"` tests in `program`."""
    patterns = [regex or literal for regex, literal in AWK_SELECTOR.findall(program)]
    return filter_process_lists(context, text, patterns) if patterns else text


@cache
def _load_shared_names() -> dict[str, str]:
    """Return each name by its lowercase form."""
    groups = load_resource("processes").values()
    names = (name.strip() for group in groups for name in group.split(","))
    return {name.lower(): name for name in names}
