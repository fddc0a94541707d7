"""Read-only filesystem queries. None of them opens a FIFO or a device.

A missing path and a denied permission are return values. Any other failure, such as an I/O error,
raises `UnknownFactError`, so that it cannot be mistaken for a missing or empty file.
"""

import errno
import os
import stat
import struct
import sys
from contextlib import suppress
from enum import Enum, auto
from typing import BinaryIO, NamedTuple, Protocol
lazy import ctypes

from callfence.model.paths import IS_CASE_INSENSITIVE_FILESYSTEM
from callfence.model.symbols import RESERVED_PATTERN, escape_reserved
from callfence.model.unknown import Unknown, UnknownCause, UnknownFactError

# A larger file is treated as unreadable, which bounds the time and memory of one decision.
MAX_FILE_BYTES = 4_000_000
# Enough to recognize a binary file without reading all of it.
TEXT_PROBE_BYTES = 4096
ELF_MAGIC = b"\x7fELF"
PATH_ERRORS = (OSError, ValueError)  # ValueError: a NUL or an unencodable surrogate in the path
MISSING_PATH_ERRNOS = frozenset(
    [errno.ENOENT, errno.ENOTDIR, errno.ELOOP, errno.ENAMETOOLONG, errno.EINVAL, errno.EILSEQ]
)

# From statx(2).
AT_FDCWD = -100
AT_SYMLINK_NOFOLLOW = 0x100
STATX_BTIME = 0x800
STATX_STRUCT_BYTES = 256
STATX_BTIME_OFFSET = 80


class FileKind(Enum):
    FILE = auto()
    DIRECTORY = auto()
    OTHER = auto()
    MISSING = auto()
    INACCESSIBLE = auto()  # a directory above it may not be searched, so it may exist


class DirectoryEntry(NamedTuple):
    name: str
    path: str
    kind: FileKind  # of the entry itself: `OTHER` for a symbolic link
    is_symlink: bool


class FileSystem(Protocol):
    """Returned names and text have their reserved code points escaped (see `model.symbols`)."""

    def get_kind(self, path: str) -> FileKind:
        """Return the kind of `path`, following symbolic links."""

    def path_exists(self, path: str) -> bool:
        """Return whether `path` exists, following symbolic links."""

    def entry_exists(self, path: str) -> bool:
        """Return whether `path` exists, even as a dangling symbolic link."""

    def is_symlink(self, path: str) -> bool: ...

    def is_executable(self, path: str) -> bool: ...

    def is_readable(self, path: str) -> bool: ...

    def resolve_path(self, path: str) -> str:
        """Return `path` with symbolic links resolved, in the letter case stored on disk."""

    def open_file(self, path: str) -> BinaryIO | None:
        """Open `path` for reading, or return None unless it is a readable regular file."""

    def read_prefix(self, path: str, size: int) -> bytes | None:
        """Return the first `size` bytes, or None unless `path` is a readable regular file."""

    def read_text(self, path: str) -> str | None:
        """Return the content, or None if it is unreadable, binary or over `MAX_FILE_BYTES`."""

    def list_directory(self, path: str) -> list[DirectoryEntry]:
        """Return the entries sorted by name; none if `path` is not a readable directory."""

    def get_modification_time(self, path: str) -> float:
        """Return the Unix time of the last write, or 0. Does not follow a symbolic link."""

    def get_change_time_ns(self, path: str) -> int:
        """Return the time of the last change to the inode, in nanoseconds, or 0."""

    def get_birth_time(self, path: str) -> float:
        """Return the Unix time of creation, or 0 if unknown. Never after the modification time."""


class LocalFileSystem:
    """The `FileSystem` of this machine."""

    def get_kind(self, path: str) -> FileKind:
        try:
            mode = os.stat(path).st_mode
        except PATH_ERRORS as error:
            _raise_if_unexpected(error)
            return FileKind.INACCESSIBLE if isinstance(error, PermissionError) else FileKind.MISSING
        if stat.S_ISREG(mode):
            return FileKind.FILE
        return FileKind.DIRECTORY if stat.S_ISDIR(mode) else FileKind.OTHER

    def path_exists(self, path: str) -> bool:
        return self.get_kind(path) not in (FileKind.MISSING, FileKind.INACCESSIBLE)

    def entry_exists(self, path: str) -> bool:
        return _read_link_status(path) is not None

    def is_symlink(self, path: str) -> bool:
        status = _read_link_status(path)
        return status is not None and stat.S_ISLNK(status.st_mode)

    def is_executable(self, path: str) -> bool:
        return _has_permission(path, os.X_OK)

    def is_readable(self, path: str) -> bool:
        return _has_permission(path, os.R_OK)

    def resolve_path(self, path: str) -> str:
        with suppress(*PATH_ERRORS):
            path = _escape_link_targets(os.path.realpath(path), path)
        if IS_CASE_INSENSITIVE_FILESYSTEM and path != "/" and self.path_exists(path):
            directory, name = os.path.split(path)
            return os.path.join(
                self.resolve_path(directory), self._get_stored_name(directory, name)
            )
        return path

    def _get_stored_name(self, directory: str, name: str) -> str:
        for entry in self.list_directory(directory):
            if entry.name.casefold() == name.casefold():
                return entry.name
        return name

    def open_file(self, path: str) -> BinaryIO | None:
        if self.get_kind(path) is not FileKind.FILE:
            return None
        try:
            # O_NONBLOCK covers a file that is replaced by a FIFO after the check above.
            return open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb")
        except PATH_ERRORS as error:
            _raise_if_unexpected(error)
            return None

    def read_prefix(self, path: str, size: int) -> bytes | None:
        file = self.open_file(path)
        if file is None:
            return None
        try:
            with file:
                return file.read(size)
        except PATH_ERRORS as error:
            _raise_if_unexpected(error)
            return None

    def read_text(self, path: str) -> str | None:
        content = self.read_prefix(path, TEXT_PROBE_BYTES)
        if content is None or _is_binary(content):
            return None
        if len(content) == TEXT_PROBE_BYTES:
            content = self.read_prefix(path, MAX_FILE_BYTES + 1) or b""
        if len(content) > MAX_FILE_BYTES:
            return None
        return escape_reserved(content.decode("utf-8-sig", "replace"))

    def list_directory(self, path: str) -> list[DirectoryEntry]:
        try:
            with os.scandir(path) as entries:
                return sorted(map(_convert_entry, entries))
        except PATH_ERRORS as error:
            _raise_if_unexpected(error)
            return []

    def get_modification_time(self, path: str) -> float:
        status = _read_link_status(path)
        return status.st_mtime if status else 0

    def get_change_time_ns(self, path: str) -> int:
        status = _read_link_status(path)
        return status.st_ctime_ns if status else 0

    def get_birth_time(self, path: str) -> float:
        modification_time = self.get_modification_time(path)
        if not modification_time:
            return 0
        return min(modification_time, _read_birth_time(path))


def require_readable(disk: FileSystem, path: str) -> None:
    """Raise `UnknownFactError` if `path` may exist, and permission to read it is denied."""
    if not disk.is_readable(path) and disk.get_kind(path) is not FileKind.MISSING:
        description = f"permission to read {os.path.basename(path)} is denied"
        raise UnknownFactError(Unknown(UnknownCause.UNREADABLE, description))


def _raise_if_unexpected(error: OSError | ValueError) -> None:
    if isinstance(error, ValueError | PermissionError) or error.errno in MISSING_PATH_ERRNOS:
        return
    description = f"a file could not be read ({error.strerror})"
    raise UnknownFactError(Unknown(UnknownCause.UNREADABLE, description)) from error


def _read_link_status(path: str) -> os.stat_result | None:
    try:
        return os.lstat(path)
    except PATH_ERRORS as error:
        _raise_if_unexpected(error)
        return None


def _has_permission(path: str, mode: int) -> bool:
    try:
        return os.access(path, mode)
    except PATH_ERRORS:
        return False


def _escape_link_targets(resolved_path: str, original_path: str) -> str:
    """Escape the reserved code points that links added, and keep the symbols of `original_path`."""
    if resolved_path.isascii():
        return resolved_path
    return RESERVED_PATTERN.sub(
        lambda match: match[0] if match[0] in original_path else escape_reserved(match[0]),
        resolved_path,
    )


def _is_binary(prefix: bytes) -> bool:
    """Only a NUL in the first line counts, because a shell runs a script that has one later."""
    first_line = prefix.partition(b"\n")[0]
    return b"\0" in first_line or prefix.startswith(ELF_MAGIC)


def _convert_entry(entry: os.DirEntry[str]) -> DirectoryEntry:
    if entry.is_file(follow_symlinks=False):
        kind = FileKind.FILE
    elif entry.is_dir(follow_symlinks=False):
        kind = FileKind.DIRECTORY
    else:
        kind = FileKind.OTHER
    name, path = escape_reserved(entry.name), escape_reserved(entry.path)
    return DirectoryEntry(name, path, kind, entry.is_symlink())


def _read_birth_time(path: str) -> float:
    if sys.platform == "darwin":
        return os.lstat(path).st_birthtime
    try:
        statx = ctypes.CDLL(None).statx  # the only Linux call that reports it
    except AttributeError:
        return 0
    buffer = ctypes.create_string_buffer(STATX_STRUCT_BYTES)
    statx(AT_FDCWD, os.fsencode(path), AT_SYMLINK_NOFOLLOW, STATX_BTIME, buffer)
    seconds, nanoseconds = struct.unpack_from("qI", buffer, STATX_BTIME_OFFSET)
    return float(seconds + nanoseconds / 1e9)
