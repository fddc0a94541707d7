"""On a case-insensitive filesystem, a file still has its old name after a case-only rename."""

import os
from collections.abc import Callable, Collection
from functools import cache


def find_case_aliases(paths: Collection[str]) -> set[str]:
    """Return those of `paths` that exist only as another spelling of one of the others."""
    if len(set(map(str.casefold, paths))) == len(paths):
        return set()
    groups: dict[str, set[str]] = {}
    for path in filter(os.path.lexists, paths):
        groups.setdefault(path.casefold(), set()).add(path)
    list_names = cache(_list_names)
    aliases = set()
    for group in groups.values():
        ancestor = os.path.commonpath(group)
        stored_paths = {path for path in group if _has_stored_spelling(path, ancestor, list_names)}
        if stored_paths:
            aliases |= group - stored_paths
    return aliases


def _has_stored_spelling(path: str, ancestor: str, list_names: Callable[[str], set[str]]) -> bool:
    """Return whether each component of `path` below `ancestor` is as its directory lists it."""
    while len(path) > len(ancestor):
        path, name = os.path.split(path)
        if name not in list_names(path):
            return False
    return True


def _list_names(directory: str) -> set[str]:
    try:
        return set(os.listdir(directory))
    except OSError:
        return set()
