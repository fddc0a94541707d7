"""A project's tests set up their own directories and servers, often through unread helpers."""

import re

from callfence.analysis.runtime.context import CommandContext
from callfence.facts.file_categories import FileCategory, has_category
from callfence.model.paths import is_within
from callfence.model.symbols import is_concrete

TEMPORARY_DIRECTORY_HINT = re.compile(r"(?i)tmp|temp(?!lat)|scratch|sandbox")


def is_project_test(context: CommandContext) -> bool:
    """Return whether the command is in a script of the project's that runs as a test."""
    script_path = context.scope.script_path
    project_dir = context.facts.call.project_dir
    if context.scope.remote_host or not is_within(script_path, project_dir):
        return False
    if has_category(script_path[len(project_dir) + 1 :], FileCategory.TEST):
        return True
    return any(command.is_test_task for command in context.command.iterate_ancestry())


def is_test_cleanup(context: CommandContext, path: str) -> bool:
    """Return whether deleting `path` is presumably a test removing its own temporary directory.

    It is if the path is unknown, no outside data determines it, and the test has such a directory.
    A glob under it does not qualify, since an empty value would make that a glob under `/`.
    """
    if is_concrete(path[:1]) or "*" in path or context.symbols.get_taint_sources(path):
        return False
    if not is_project_test(context):
        return False
    facts = context.facts
    script_path = context.scope.script_path
    source = facts.overlay.get_written_text(script_path) or facts.disk.read_text(script_path)
    return TEMPORARY_DIRECTORY_HINT.search(source or "") is not None
