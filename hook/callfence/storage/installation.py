"""Detect a change to callfence's own code and rule files."""

import os
from collections.abc import Iterator

from callfence.storage.resources import PACKAGE_DIR

type FileVersion = tuple[int, int]  # inode, and change time in nanoseconds


def get_file_version(path: str) -> FileVersion:
    status = os.stat(path)
    return status.st_ino, status.st_ctime_ns


def list_installed_versions() -> list[FileVersion]:
    """Return the version of each of callfence's code and rule files."""
    return sorted(map(get_file_version, iterate_source_paths((".py", ".toml"))))


def iterate_source_paths(suffixes: tuple[str, ...], directory: str = PACKAGE_DIR) -> Iterator[str]:
    for entry in os.scandir(directory):
        if entry.name.endswith(suffixes):
            yield entry.path
        elif entry.is_dir() and entry.name != "__pycache__":
            yield from iterate_source_paths(suffixes, entry.path)
