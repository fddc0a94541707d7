"""Directory walks and shell glob expansion. Past a limit they raise `AnalysisLimitError`."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator

from callfence.facts.filesystem import DirectoryEntry, FileKind, FileSystem
from callfence.model.globs import matches_glob
from callfence.model.limits import AnalysisLimitError

# Per traversal. It keeps a walk of a home directory well within the decision timeout.
MAX_VISITED_ENTRIES = 50_000
# The same for a search by name, which costs far less for each entry.
MAX_SEARCHED_ENTRIES = 300_000
GLOB_METACHARACTER = re.compile(r"[*?\[(]")
# bash's `!(a|b)` and similar, or zsh's `(a|b)` and trailing qualifiers such as `*(.N)`.
PARENTHESIZED_GROUP = re.compile(r"(.*?)([!@?+*]?)\((.*)\)(.*)")
ZSH_QUALIFIERS = re.compile(r"[./@NDom\[\]\d,]+")


def walk_directory(
    disk: FileSystem, directory: str, should_enter: Callable[[str], bool]
) -> Iterator[DirectoryEntry]:
    """Yield the entries under `directory` breadth first, without following symbolic links.

    A subdirectory is always yielded, and its entries only if `should_enter` accepts its path.
    """
    return _walk_entries(disk, directory, should_enter, MAX_VISITED_ENTRIES)


def search_directory(
    disk: FileSystem, directory: str, should_enter: Callable[[str], bool]
) -> Iterator[DirectoryEntry]:
    """Like `walk_directory`, with a higher limit, for a caller that opens few of the files."""
    return _walk_entries(disk, directory, should_enter, MAX_SEARCHED_ENTRIES)


def _walk_entries(
    disk: FileSystem, directory: str, should_enter: Callable[[str], bool], max_entries: int
) -> Iterator[DirectoryEntry]:
    pending_directories = deque([directory])
    entry_count = 0
    while pending_directories:
        for entry in disk.list_directory(pending_directories.popleft()):
            entry_count += 1
            _check_entry_count(entry_count, max_entries)
            yield entry
            if entry.kind is FileKind.DIRECTORY and should_enter(entry.path):
                pending_directories.append(entry.path)


def expand_glob(
    disk: FileSystem, pattern: str, cwd: str, include_hidden: bool = False, globstar: bool = False
) -> list[str]:
    """Return the paths that a shell expands `pattern` to. `globstar` lets `**/` recurse."""
    # Each prefix matches the components so far, and ends in a slash if more follow.
    prefixes = ["/" if pattern.startswith("/") else ""]
    components = re.sub("/+", "/", pattern).lstrip("/").split("/")
    entry_count = 0
    for index, component in enumerate(components):
        is_last = index == len(components) - 1
        separator = "" if is_last else "/"
        if component == "**" and globstar and not is_last:
            prefixes += [
                f"{prefix}{subdirectory}/"
                for prefix in prefixes
                for subdirectory in _list_subdirectories(
                    disk, os.path.join(cwd, prefix), include_hidden
                )
            ]
        elif not GLOB_METACHARACTER.search(component):
            prefixes = [f"{prefix}{component}{separator}" for prefix in prefixes]
        else:
            candidates = [
                (prefix, entry.name)
                for prefix in prefixes
                for entry in disk.list_directory(os.path.join(cwd, prefix))
            ]
            entry_count += len(candidates)
            _check_entry_count(entry_count, MAX_SEARCHED_ENTRIES)
            matches_hidden = include_hidden or component.startswith(".")
            matches_name = _compile_component(component)
            prefixes = [
                f"{prefix}{name}{separator}"
                for prefix, name in candidates
                if (matches_hidden or not name.startswith(".")) and matches_name(name)
            ]
    return [path for path in prefixes if path and disk.entry_exists(os.path.join(cwd, path))]


def _check_entry_count(entry_count: int, max_entries: int) -> None:
    if entry_count > max_entries:
        raise AnalysisLimitError(f"it reaches more than {max_entries:,} files")


def _list_subdirectories(disk: FileSystem, root: str, include_hidden: bool) -> list[str]:
    """Return the directories at any depth under `root`, relative to it. `root` ends in a slash."""

    def is_visible(path: str) -> bool:
        return include_hidden or "/." not in f"/{path[len(root) :]}"

    return [
        entry.path[len(root) :]
        for entry in search_directory(disk, root, is_visible)
        if is_visible(entry.path) and disk.get_kind(entry.path) is FileKind.DIRECTORY
    ]


def _compile_component(component: str) -> Callable[[str], bool]:
    """Return a predicate for the file names that one component of a glob matches."""
    group = PARENTHESIZED_GROUP.fullmatch(component)
    if not group:
        return lambda name: matches_glob(name, component)
    prefix, operator, body, suffix = group.groups()
    if ZSH_QUALIFIERS.fullmatch(body) and not suffix:
        # Qualifiers only narrow the match, so ignoring them over-approximates it.
        return lambda name: matches_glob(name, prefix + operator)
    alternatives = [prefix + alternative + suffix for alternative in body.split("|")]

    def matches_alternative(name: str) -> bool:
        return any(matches_glob(name, alternative) for alternative in alternatives)

    if operator == "!":
        return lambda name: not matches_alternative(name)
    return matches_alternative
