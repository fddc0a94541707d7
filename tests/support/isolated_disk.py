"""This machine's filesystem, without the files that other programs keep in /tmp."""

import os

from callfence.facts.filesystem import FileKind, LocalFileSystem
from callfence.model.paths import is_within

SHARED_TEMP_DIRS = ("/tmp", os.path.realpath("/tmp"))


class IsolatedTempFileSystem(LocalFileSystem):
    """In /tmp, only `visible_dirs` and their ancestors exist."""

    def __init__(self, visible_dirs):
        self._visible_dirs = [str(directory) for directory in visible_dirs]

    def get_kind(self, path):
        return super().get_kind(path) if self._is_visible(path) else FileKind.MISSING

    def entry_exists(self, path):
        return self._is_visible(path) and super().entry_exists(path)

    def is_symlink(self, path):
        return self._is_visible(path) and super().is_symlink(path)

    def resolve_path(self, path):
        return super().resolve_path(path) if self._is_visible(path) else path

    def list_directory(self, path):
        return [entry for entry in super().list_directory(path) if self._is_visible(entry.path)]

    def _is_visible(self, path):
        path = os.path.normpath(path)
        if not any(path.startswith(f"{directory}/") for directory in SHARED_TEMP_DIRS):
            return True
        return any(
            is_within(path, directory) or is_within(directory, path)
            for directory in self._visible_dirs
        )
