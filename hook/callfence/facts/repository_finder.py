"""Finds the repository that contains a path."""

import os
from collections.abc import Callable

from callfence.facts.filesystem import FileSystem
from callfence.facts.overlay import FileOverlay
from callfence.facts.repository import Repository

# The search recurses once per directory, and must stay within Python's stack limit.
MAX_PATH_DEPTH = 200
REPOSITORY_CREATING_COMMANDS = ("git clone", "git init", "git worktree add")

type RepositoryFactory = Callable[[str], Repository]  # takes the resolved root


class RepositoryFinder:
    def __init__(
        self, disk: FileSystem, overlay: FileOverlay, open_repository: RepositoryFactory
    ) -> None:
        self._disk = disk
        self._overlay = overlay
        self._open_repository = open_repository
        self._repositories: dict[str, Repository | None] = {}

    def find_repository(self, path: str) -> Repository | None:
        """Return the innermost repository at or above `path`.

        Return None if the call itself creates that repository, since it cannot be queried yet.
        """
        if self._is_created_by_call(path):
            return None
        if path not in self._repositories:
            self._repositories[path] = self._search_upwards(path)
        return self._repositories[path]

    def open_git_directory(self, git_dir: str) -> Repository:
        """Return the repository in `git_dir`, for queries that need no work tree."""
        return self._open_repository(git_dir)

    def _is_created_by_call(self, path: str) -> bool:
        commands = (change.command for change in self._overlay.get_changes(path))
        is_initialized = any(command.name in REPOSITORY_CREATING_COMMANDS for command in commands)
        return is_initialized and not is_repository_root(self._disk, path)

    def _search_upwards(self, path: str) -> Repository | None:
        if not path.startswith("/") or path.count("/") > MAX_PATH_DEPTH:
            return None
        if is_repository_root(self._disk, path):
            return self._open_repository(self._overlay.resolve_path(path))
        parent = os.path.dirname(path)
        return None if parent == path else self.find_repository(parent)


def is_repository_root(disk: FileSystem, path: str) -> bool:
    return disk.path_exists(f"{path}/.git")
