"""What the task runners share."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.execution import start_command
from callfence.analysis.runtime.paths import resolve_path
from callfence.analysis.runtime.scripts import load_script
from callfence.model.paths import iterate_parents

LINE_CONTINUATION = re.compile(r"\\\n[ \t]*")


class TaskFile(NamedTuple):
    path: str
    text: str


def find_task_files(context: CommandContext, *names: str) -> Iterator[TaskFile]:
    """Yield the non-empty files with these `names`, from the working directory up to the root."""
    cwd = resolve_path(context, ".")
    for directory in (cwd, *iterate_parents(cwd)):
        for name in names:
            path = os.path.join(directory, name)
            if text := load_script(context, path):
                yield TaskFile(path, text)


def is_recursive_invocation(context: CommandContext) -> bool:
    """Return whether an ancestor of this command has the same words and working directory."""
    command, *ancestors = context.command.iterate_ancestry()
    return any(other.argv == command.argv and other.cwd == command.cwd for other in ancestors)


def report_task(context: CommandContext, *argv: str) -> None:
    """Report one task as the command `argv`, so that `Bash(make deploy)` matches any spelling."""
    if argv != context.command.argv:
        start_command(context, argv)


def join_continued_lines(text: str) -> str:
    return LINE_CONTINUATION.sub(" ", text)
