"""Lexical operations on POSIX paths."""

import posixpath
import re
import sys
from collections.abc import Iterator

IS_CASE_INSENSITIVE_FILESYSTEM = sys.platform == "darwin"
HOME_PREFIX = re.compile(r"(?:~|\$HOME|\$\{HOME\})(?=/|\Z)")


def is_within(path: str, directory: str) -> bool:
    """Return whether `path` is `directory` or one of its descendants."""
    return path == directory or path.startswith(directory.rstrip("/") + "/")


def iterate_parents(path: str) -> Iterator[str]:
    """Yield the directories that contain `path`, nearest first."""
    while (parent := posixpath.dirname(path)) != path:
        yield parent
        path = parent


def join_normalized(directory: str, path: str) -> str:
    """Resolve `path` against `directory`, without following symbolic links."""
    return posixpath.normpath(posixpath.join(directory, path))


def expand_home(path: str, home: str) -> str:
    """Replace a leading `~`, `$HOME` or `${HOME}` component of `path` with `home`."""
    prefix = HOME_PREFIX.match(path)
    return home + path[prefix.end() :] if prefix else path


def abbreviate_path(path: str, project_dir: str, home: str) -> str:
    """Return `path` for display: relative to `project_dir`, or else with `~` for `home`."""
    if is_within(path, project_dir) and path != project_dir:
        return posixpath.relpath(path, project_dir)
    if is_within(path, home):
        return "~" + path[len(home) :]
    return path


def fold_path_case(path: str) -> str:
    """Return `path` in the form in which this platform's default filesystem compares names."""
    return path.lower() if IS_CASE_INSENSITIVE_FILESYSTEM else path
