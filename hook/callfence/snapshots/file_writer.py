"""The changes that an undo makes on disk. A function that fails raises `OSError`."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from callfence.facts.filesystem import LocalFileSystem
from callfence.model.paths import iterate_parents
from callfence.model.unknown import UnknownFactError
from callfence.snapshots.calls import CLOCK_TICK_SECONDS
from callfence.snapshots.content import has_symlink_parent, is_real_directory
from callfence.snapshots.listing import RESTORE_TEMP_NAME


def replace_file(path: str, mode: int, chunks: Iterable[bytes]) -> None:
    """Atomically create or replace the file or symbolic link at `path`."""
    temporary_path = os.path.join(os.path.dirname(path), RESTORE_TEMP_NAME)
    remove_path(temporary_path)  # left by an undo that was killed
    with _prepare_parent(path):
        try:
            if stat.S_ISLNK(mode):
                os.symlink(b"".join(chunks), os.fsencode(temporary_path))
            else:
                _write_new_file(temporary_path, mode, chunks)
            _rename_over(temporary_path, path)
        finally:
            remove_path(temporary_path)


def move_file(source_path: str, path: str, mode: int) -> None:
    with _prepare_parent(source_path), _prepare_parent(path):
        _rename_over(source_path, path)
    if os.lstat(path).st_mode != mode:
        os.chmod(path, stat.S_IMODE(mode))


def restore_directory(path: str, mode: int) -> None:
    if not is_real_directory(path):
        remove_path(path)
        with _prepare_parent(path):
            os.mkdir(path)
    os.chmod(path, stat.S_IMODE(mode))


def remove_path(path: str) -> None:
    """A directory is removed only if it is empty, since no snapshot has what remains in it."""
    if not os.path.lexists(path):
        return
    with _prepare_parent(path):
        if not is_real_directory(path):
            os.unlink(path)
        elif not os.listdir(path):
            os.rmdir(path)


def remove_empty_parents(path: str, created_after: float = 0) -> None:
    """Remove the directories above `path`, up to one that is older or not empty."""
    with suppress(OSError, UnknownFactError):
        for directory in iterate_parents(path):
            if LocalFileSystem().get_birth_time(directory) < created_after - CLOCK_TICK_SECONDS:
                return
            os.rmdir(directory)


@contextmanager
def _prepare_parent(path: str) -> Iterator[None]:
    """Create the directory of `path`, and make it writable for the duration of the block."""
    directory = os.path.dirname(path)
    if has_symlink_parent(path):
        raise OSError(f"a symbolic link has replaced its directory {directory}")
    if not os.path.isdir(directory):
        with _prepare_parent(directory):
            os.mkdir(directory)
    status = os.stat(directory)
    if os.access(directory, os.W_OK) or status.st_uid != os.geteuid():
        yield
        return
    os.chmod(directory, status.st_mode | stat.S_IWUSR)
    try:
        yield
    finally:
        os.chmod(directory, status.st_mode)


def _write_new_file(path: str, mode: int, chunks: Iterable[bytes]) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    with open(descriptor, "wb") as file:
        file.writelines(chunks)
        file.flush()
        os.fchmod(descriptor, stat.S_IMODE(mode))
        os.fsync(descriptor)


def _rename_over(source_path: str, path: str) -> None:
    """A directory at `path` is replaced only if it holds nothing but empty directories."""
    if is_real_directory(path):
        for directory, _, _ in os.walk(path, topdown=False):
            os.rmdir(directory)
    os.replace(source_path, path)
