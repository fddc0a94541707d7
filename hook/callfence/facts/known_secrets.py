"""The secret values in a project's secret files, the user's credential stores and the environment.

The values are cached in this process's memory, by file, and are never written anywhere.
"""

import os
import time
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from callfence.facts.file_categories import FileCategory, has_category
from callfence.facts.filesystem import PATH_ERRORS, FileKind, LocalFileSystem
from callfence.facts.secret_files import (
    has_secret_name,
    is_env_file_name,
    is_home_config_path,
    read_secret_text,
)
from callfence.model.paths import is_within, iterate_parents
from callfence.model.tool_call import ToolCall
from callfence.secrets.detection import find_credentials, find_file_secrets, find_secret_parts
from callfence.secrets.known_values import KnownSecret, create_known_secrets
from callfence.secrets.names import is_secret_name

# Directories are searched breadth first. This bounds the first search of a large tree.
MAX_SEARCHED_DIRECTORIES = 2000
# A new file in one of the first directories is noticed at once, and any other after this time.
MAX_WATCHED_DIRECTORIES = 150
INDEX_LIFETIME_SECONDS = 30
# Where programs keep their settings, relative to the home, and how far below that.
HOME_CONFIG_ROOTS = ("", "/.config", "/.local/share")
MAX_HOME_CONFIG_DEPTH = 2
# A larger file that is not named like a credential store is a program's data, not its settings.
MAX_HOME_CONFIG_BYTES = 64_000
# Timestamps are coarse, so a second change within this time might leave them as they are.
TIMESTAMP_RESOLUTION_NS = 20_000_000
DIRECTORY_CACHE_SIZE = 4 * MAX_SEARCHED_DIRECTORIES
FILE_CACHE_SIZE = 2048
INDEX_CACHE_SIZE = 32
# The most common files, which are quicker to skip by name. A shell's history changes with every
# command, and holds no current values.
SKIPPED_FILE_SUFFIXES = (
    ".py",
    ".js",
    ".ts",
    ".tsx",
    ".go",
    ".rs",
    ".java",
    ".png",
    ".jpg",
    "history",
)
DISK = LocalFileSystem()


class _Version(NamedTuple):
    """Differs whenever the content of a file or a directory does."""

    inode: int
    size: int
    change_time_ns: int


class _Listing(NamedTuple):
    subdirectories: list[str]  # those to search
    secret_files: list[str]  # by name
    settings_files: list[str]  # secret only by content


@dataclass(slots=True)
class _FileIndex:
    """The files under one root that may hold secrets."""

    files: tuple[str, ...] = ()
    watched_directories: tuple[tuple[str, _Version | None], ...] = ()
    expires_at: float = 0

    def is_current(self) -> bool:
        return time.monotonic() < self.expires_at and all(
            _get_version(directory) == version for directory, version in self.watched_directories
        )


def load_known_secrets(call: ToolCall) -> list[KnownSecret]:
    """Return the distinct secrets that `call` could print, those of its project first."""
    return load_project_secrets(call.project_dir, call.cwd, call.app_paths.home, call.env)


def load_project_secrets(
    project_dir: str, cwd: str, home: str, env: Mapping[str, str]
) -> list[KnownSecret]:
    paths = [*_list_project_files(project_dir, cwd, home), *_list_indexed_files(home, home)]
    secrets = [secret for path in dict.fromkeys(paths) for secret in _load_file(path, home)]
    secrets += create_known_secrets(_find_environment_secrets(env))
    secrets_by_value: dict[str, KnownSecret] = {}
    for secret in secrets:
        secrets_by_value.setdefault(secret.value, secret)
    return list(secrets_by_value.values())


def _find_environment_secrets(env: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    for name, value in env.items():
        if "@" in value or is_secret_name(name):
            yield from find_secret_parts(name, value)


def _list_project_files(project_dir: str, cwd: str, home: str) -> Iterator[str]:
    # Programs look for an env file from their working directory upwards, at any depth.
    for directory in (cwd, *iterate_parents(cwd)):
        if not is_within(home, directory):
            yield from _list_directory(directory, project_dir, home).secret_files
    if not is_within(home, project_dir):
        yield from _list_indexed_files(project_dir, home)
    yield f"{project_dir}/.git/config"


def _list_indexed_files(root: str, home: str) -> tuple[str, ...]:
    index = _get_index(root, home)
    if not index.is_current():
        _rebuild_index(index, root, home)
    return index.files


@lru_cache(maxsize=INDEX_CACHE_SIZE)
def _get_index(_root: str, _home: str) -> _FileIndex:
    return _FileIndex()


def _rebuild_index(index: _FileIndex, root: str, home: str) -> None:
    versions: list[tuple[str, _Version | None]] = []
    files: list[str] = []
    pending_directories = deque([root])
    while pending_directories and len(versions) < MAX_SEARCHED_DIRECTORIES:
        directory = pending_directories.popleft()
        version = _get_version(directory)
        versions.append((directory, version))
        listing = _list_directory_version(directory, root, home, version)
        files += listing.secret_files
        # Most settings hold no secret, and are too many to check on every call.
        files += [path for path in listing.settings_files if _load_file(path, home)]
        pending_directories += listing.subdirectories
    index.files = tuple(files)
    index.watched_directories = tuple(versions[:MAX_WATCHED_DIRECTORIES])
    index.expires_at = time.monotonic() + INDEX_LIFETIME_SECONDS


def _should_enter(directory: str, root: str, home: str) -> bool:
    relative_path = directory.removeprefix(root)
    if directory.endswith("/.git") or DISK.path_exists(f"{directory}/pyvenv.cfg"):
        return False
    if root == home:
        return _is_home_config_directory(relative_path)
    return not has_category(relative_path, FileCategory.CACHE)


def _is_home_config_directory(relative_path: str) -> bool:
    if not relative_path.startswith("/."):
        return False
    if relative_path in ("/.cache", "/.cache/huggingface"):  # the latter holds a token
        return True
    return not has_category(f"~{relative_path}", FileCategory.CACHE) and any(
        relative_path.startswith(f"{root}/")
        and relative_path.count("/", len(root)) <= MAX_HOME_CONFIG_DEPTH
        for root in HOME_CONFIG_ROOTS
    )


def _get_version(path: str) -> _Version | None:
    """Return None if `path` is missing, and a unique value if it has only just changed."""
    try:
        status = os.stat(path)
    except PATH_ERRORS:
        return None
    now_ns = time.time_ns()
    is_recent = abs(now_ns - status.st_ctime_ns) < TIMESTAMP_RESOLUTION_NS
    return _Version(status.st_ino, status.st_size, -now_ns if is_recent else status.st_ctime_ns)


def _list_directory(directory: str, root: str, home: str) -> _Listing:
    return _list_directory_version(directory, root, home, _get_version(directory))


@lru_cache(maxsize=DIRECTORY_CACHE_SIZE)
def _list_directory_version(
    directory: str, root: str, home: str, _version: _Version | None
) -> _Listing:
    listing = _Listing([], [], [])
    for _, path, kind, is_symlink in DISK.list_directory(directory):
        # Dotfile managers link the directories in the home to those in a repository.
        is_linked_setting = is_symlink and directory in (home, f"{home}/.config")
        if (DISK.get_kind(path) if is_linked_setting else kind) is FileKind.DIRECTORY:
            if _should_enter(path, root, home):
                listing.subdirectories.append(path)
        elif path.endswith(SKIPPED_FILE_SUFFIXES):
            continue
        elif has_secret_name(path, home):
            listing.secret_files.append(path)
        elif root == home and is_home_config_path(path, home):
            listing.settings_files.append(path)
    return listing


def _load_file(path: str, home: str) -> tuple[KnownSecret, ...]:
    version = _get_version(path)
    return _load_file_version(path, home, version) if version else ()


@lru_cache(maxsize=FILE_CACHE_SIZE)
def _load_file_version(path: str, home: str, version: _Version) -> tuple[KnownSecret, ...]:
    is_named_secret = has_secret_name(path, home)
    if not is_named_secret and version.size > MAX_HOME_CONFIG_BYTES:
        return ()
    text = read_secret_text(DISK, path) or ""
    if is_named_secret:
        named_values = find_file_secrets(text, os.path.basename(path), is_env_file_name(path))
    else:
        named_values = find_credentials(text)
    return create_known_secrets(named_values, path)
