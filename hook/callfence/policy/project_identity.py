"""Identify a project across the worktrees of its repository, without starting git."""

import os
from contextlib import suppress
from typing import NamedTuple

from callfence.model.paths import iterate_parents, join_normalized
from callfence.storage.config_files import ConfigFileError, read_config_text


class ProjectIdentity(NamedTuple):
    repository: str  # the main worktree, or a bare repository; empty outside a repository
    directory: str  # the project's counterpart in `repository`, or else its own resolved path


def identify_project(project_dir: str) -> ProjectIdentity:
    directory = os.path.realpath(project_dir)
    for root in (directory, *iterate_parents(directory)):
        if os.path.lexists(f"{root}/.git"):
            repository = _find_main_worktree(root)
            relative_path = os.path.relpath(directory, root)
            return ProjectIdentity(repository, join_normalized(repository, relative_path))
    return ProjectIdentity("", directory)


def _find_main_worktree(root: str) -> str:
    """Return `root` itself, unless a repository lists it as a linked worktree.

    An unpacked archive can hold a `.git` file that names any repository, so the link counts only
    if `<repository>/worktrees/<name>/gitdir` points back.
    """
    git_dir = _follow_pointer(f"{root}/.git")
    worktrees_dir = os.path.dirname(git_dir)
    if os.path.basename(worktrees_dir) != "worktrees":
        return root
    if _follow_pointer(f"{git_dir}/gitdir") != f"{root}/.git":
        return root
    return os.path.dirname(worktrees_dir).removesuffix("/.git")


def _follow_pointer(path: str) -> str:
    """Return the resolved path that the file at `path` holds, or an empty string."""
    with suppress(ConfigFileError, ValueError):  # a directory, or a path with a null byte
        if target := (read_config_text(path) or "").removeprefix("gitdir:").strip():
            return os.path.realpath(os.path.join(os.path.dirname(path), target))
    return ""
