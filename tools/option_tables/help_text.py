"""Read option arities from a program's help text."""

import os
import re
import shutil
import subprocess
import tempfile
from typing import NamedTuple

HELP_TIMEOUT_SECONDS = 60
SPELLING = r"(?:--(?:\[no-\])?\w[\w.-]*\w|--\w|-[\w?#@.:][\w-]*)"
# A deeper indentation continues the description of an earlier option.
OPTION_LINE = re.compile(r"(?m)^(?: {0,8}|\t)(-\S.*)$")
COLUMN_SEPARATOR = re.compile(r"\s{2,}(?=[^-\s])|\t| : ")
SPELLING_SEPARATOR = re.compile(r"(?:,\s*|\s+\|\s+|\s+or\s+|\s+)(?=-[-\w?])")
SPELLING_WITH_VALUE = re.compile(rf"({SPELLING})(?:\.\.\.)?(.*)")
BOOLEAN_DEFAULT = re.compile(r"=(?:true|false):")  # kubectl: `--all=false:`
REQUIRED_VALUE = re.compile(r"=| [<{]| \(\w+\|| ['\"]?[\w.:/@|=\[\],'\"-]+$")
OPTIONAL_VALUE = re.compile(r"\[| \w+\[=")  # `--color[=WHEN]`, or Go's `--color string[="auto"]`
COUNTER_TYPE = " count"  # a repeatable flag in Go programs, and a value's name in others
SYNOPSIS_GROUP = re.compile(r"\[-(\w+)( [^ |])?")  # `[-46A] [-i identity_file]`


class OptionGroup(NamedTuple):
    """The spellings of one option."""

    spellings: tuple[str, ...]
    suffix: str | None  # as in a declaration; None if the source does not determine the arity


def read_help_text(command: str, help_arguments: str) -> str | None:
    """Run `command` with `help_arguments` in an empty home. Return None if it is not installed."""
    program, *subcommands = command.split()
    executable = shutil.which(program)
    if not executable:
        return None
    with tempfile.TemporaryDirectory() as home:
        result = subprocess.run(
            [executable, *subcommands, *help_arguments.split()],
            cwd=home,
            env={"PATH": os.environ["PATH"], "HOME": home, "LC_ALL": "C", "COLUMNS": "200"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=HELP_TIMEOUT_SECONDS,
        )
    return result.stdout.decode(errors="replace")


def parse_help_text(text: str) -> list[OptionGroup]:
    """Return the options in the table of `text`, or in its BSD-style synopsis if it has none."""
    groups = [group for line in OPTION_LINE.findall(text) for group in _parse_option_line(line)]
    return groups or [
        OptionGroup((f"-{letter}",), "=" if value else "")
        for letters, value in SYNOPSIS_GROUP.findall(text)
        for letter in letters
    ]


def _parse_option_line(line: str) -> list[OptionGroup]:
    first_column = COLUMN_SEPARATOR.split(line.rstrip())[0]
    spellings = []
    suffixes = set()
    for part in SPELLING_SEPARATOR.split(first_column):
        match = SPELLING_WITH_VALUE.fullmatch(part)
        if not match:
            break
        spellings.append(match[1])
        suffixes.add(_get_arity_suffix(match[2]))
        if match[2].count(" ") > 1:  # the description has begun
            break
    value_suffixes = suffixes - {""}  # in `-o, --output=FILE`, only one spelling shows the value
    if not spellings or len(value_suffixes) > 1:
        return []
    suffix = value_suffixes.pop() if value_suffixes else ""
    negations = [OptionGroup((s.replace("[no-]", "no-"),), "") for s in spellings if "[no-]" in s]
    return [OptionGroup(tuple(s.replace("[no-]", "") for s in spellings), suffix), *negations]


def _get_arity_suffix(value_text: str) -> str | None:
    """Classify what follows a spelling: nothing, `=FILE`, ` <file>`, `[=WHEN]` or prose."""
    if value_text in ("", ":") or BOOLEAN_DEFAULT.match(value_text):
        return ""
    if OPTIONAL_VALUE.match(value_text):
        return "=?"
    if (
        value_text == COUNTER_TYPE
        or value_text.startswith(" [")
        or re.match(r" <[^>]*> <", value_text)
    ):
        return None
    if REQUIRED_VALUE.match(value_text):
        return "="
    return "" if re.match(r" [A-Z][a-z]+ ", value_text) else None
