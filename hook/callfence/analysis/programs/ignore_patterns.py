"""Match paths against gitignore patterns that come from a command line or an ignore file."""

import os
import re
from collections.abc import Callable, Iterable

from callfence.facts.filesystem import FileKind
from callfence.facts.workspace import Facts
from callfence.model.effect_kinds import REMOVAL_KINDS
from callfence.model.globs import compile_gitignore
from callfence.model.paths import is_within

type PathPredicate = Callable[[str], bool]


def compile_ignore_patterns(facts: Facts, patterns: Iterable[str], root: str) -> PathPredicate:
    """Return a predicate for the absolute paths that `patterns`, anchored at `root`, select.

    A malformed pattern, such as one that ends in a backslash, matches nothing, as in git.
    """
    valid_patterns = [pattern for pattern in patterns if _is_valid_pattern(pattern)]
    if not valid_patterns:  # avoids importing the matcher
        return lambda _path: False
    matches_relative_path = compile_gitignore(valid_patterns)

    def matches_path(path: str) -> bool:
        suffix = "/" if facts.overlay.get_kind(path) is FileKind.DIRECTORY else ""
        return matches_relative_path(os.path.relpath(path, root) + suffix)

    return matches_path


def compile_unignored_paths(facts: Facts, root: str) -> PathPredicate:
    """Return a predicate for the paths that `root/.gitignore` ignored until the call changed it."""
    ignore_file = f"{root}/.gitignore"
    is_removed = any(
        change.kind in REMOVAL_KINDS and is_within(ignore_file, change.target)
        for change in facts.effect_log.local_changes
    )
    new_rules = facts.overlay.get_written_text(ignore_file)
    if new_rules is None and not is_removed:
        return lambda _path: False
    old_rules = facts.disk.read_text(ignore_file) or ""
    was_ignored = compile_ignore_patterns(facts, old_rules.splitlines(), root)
    new_rules = facts.symbols.concretize(new_rules or "")
    is_ignored = compile_ignore_patterns(facts, new_rules.splitlines(), root)
    return lambda path: was_ignored(path) and not is_ignored(path)


def _is_valid_pattern(pattern: str) -> bool:
    try:
        compile_gitignore([pattern])
    except ValueError, re.PatternError:
        return False
    return True
