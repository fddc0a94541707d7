"""The audit log's files: locked appends, rotation, and reading complete lines."""

import fcntl
import glob
import os
import stat
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import BinaryIO

from callfence.storage.reverse_reader import read_lines_backwards

# Together, these two keep the log at about 100 MB.
MAX_LOG_FILE_BYTES = 10_000_000
MAX_ROTATED_FILES = 9
# A duplicate comes from a second hook for the same call, so the original is near the end.
DUPLICATE_WINDOW_BYTES = 500_000
# A writer holds the lock for about a millisecond, and the verdict must not wait for a stuck one.
LOCK_TIMEOUT_SECONDS = 3
LOCK_RETRY_SECONDS = 0.002
SEQUENCE_NUMBER_DIGITS = 6
PRIVATE_FILE_MODE = 0o600
PRIVATE_DIRECTORY_MODE = 0o700
GROUP_AND_OTHER_PERMISSIONS = stat.S_IRWXG | stat.S_IRWXO


def get_log_path(state_dir: str) -> str:
    """Return the path of the current log file."""
    return f"{state_dir}/audit.jsonl"


@contextmanager
def open_locked_log(state_dir: str) -> Iterator[BinaryIO]:
    """Open the current log file for appending, under an exclusive lock. Raises `OSError`.

    Each call opens the lock file again, so the lock also excludes other threads.
    """
    os.makedirs(state_dir, PRIVATE_DIRECTORY_MODE, exist_ok=True)
    if os.stat(state_dir).st_mode & GROUP_AND_OTHER_PERMISSIONS:
        os.chmod(state_dir, PRIVATE_DIRECTORY_MODE)
    with open(f"{state_dir}/audit.lock", "ab", buffering=0, opener=_open_regular_file) as lock_file:
        _acquire_lock(lock_file)
        with open(get_log_path(state_dir), "ab", buffering=0, opener=_open_regular_file) as file:
            yield file


def append_line(state_dir: str, line: bytes, duplicate_marker: bytes) -> None:
    """Append `line`, unless the last `DUPLICATE_WINDOW_BYTES` contain `duplicate_marker`."""
    with open_locked_log(state_dir) as file:
        tail = _read_tail(state_dir)
        if duplicate_marker in tail:
            return
        content = line + b"\n"
        if tail and not tail.endswith(b"\n"):  # an earlier write was interrupted
            content = b"\n" + content
        if file.write(content) < len(content):
            raise OSError(f"no space left for {file.name}")
        if file.tell() >= MAX_LOG_FILE_BYTES:
            _rotate_log(state_dir)


def read_lines_oldest_first(state_dir: str) -> Iterator[bytes]:
    with _open_log_files(state_dir) as files:
        for file in files:
            yield from file


def read_lines_newest_first(
    state_dir: str, required_substrings: Sequence[bytes] = ()
) -> Iterator[bytes]:
    """Yield lines from last to first, skipping blocks that lack one of `required_substrings`."""

    def has_all_substrings(block: bytes) -> bool:
        return all(substring in block for substring in required_substrings)

    with _open_log_files(state_dir) as files:
        for file in reversed(files):
            yield from read_lines_backwards(file, block_filter=has_all_substrings)


class LogFollower:
    """Reads the lines appended after its creation, across rotations, as `tail -F` does."""

    def __init__(self, state_dir: str) -> None:
        self._state_dir = state_dir
        with _open_log_files(state_dir) as files:
            self._offsets_by_inode = {_get_inode(file): file.seek(0, os.SEEK_END) for file in files}

    def read_new_lines(self) -> Iterator[bytes]:
        """Yield the complete lines that no earlier call has yielded."""
        with _open_log_files(self._state_dir) as files:
            previous_offsets = self._offsets_by_inode
            self._offsets_by_inode = {}
            for file in files:
                inode = _get_inode(file)
                offset = previous_offsets.get(inode, 0)
                if offset > file.seek(0, os.SEEK_END):  # truncated, or a new file reuses the inode
                    offset = 0
                file.seek(offset)
                for line in file:
                    if not line.endswith(b"\n"):
                        break
                    offset += len(line)
                    yield line
                self._offsets_by_inode[inode] = offset


def _open_regular_file(path: str, flags: int) -> int:
    """Open `path` without following a symbolic link or blocking on a FIFO.

    With `O_CREAT` in `flags`, also remove any permissions of group and others.
    """
    descriptor = os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK, PRIVATE_FILE_MODE)
    try:
        mode = os.fstat(descriptor).st_mode
        if not stat.S_ISREG(mode):
            raise OSError(f"{path} is not a regular file")
        if flags & os.O_CREAT and mode & GROUP_AND_OTHER_PERMISSIONS:
            os.fchmod(descriptor, PRIVATE_FILE_MODE)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor


def _acquire_lock(lock_file: BinaryIO) -> None:
    """Lock `lock_file` exclusively. Raises `TimeoutError` after `LOCK_TIMEOUT_SECONDS`."""
    deadline = time.monotonic() + LOCK_TIMEOUT_SECONDS
    while True:
        with suppress(BlockingIOError):
            fcntl.flock(lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        if time.monotonic() > deadline:
            raise TimeoutError(f"another process holds {lock_file.name}")
        time.sleep(LOCK_RETRY_SECONDS)


def _read_tail(state_dir: str) -> bytes:
    """Return the last `DUPLICATE_WINDOW_BYTES` of the log, which may span several files."""
    tail = b""
    with _open_log_files(state_dir) as files:
        for file in reversed(files):
            remaining_bytes = DUPLICATE_WINDOW_BYTES - len(tail)
            file_size = file.seek(0, os.SEEK_END)
            file.seek(max(0, file_size - remaining_bytes))
            tail = file.read(remaining_bytes) + tail
    return tail


def _list_rotated_paths(state_dir: str) -> list[str]:
    """Return the rotated files, oldest first."""
    number_pattern = "[0-9]" * SEQUENCE_NUMBER_DIGITS
    return sorted(glob.glob(f"{glob.escape(state_dir)}/audit.{number_pattern}.jsonl"))


def _rotate_log(state_dir: str) -> None:
    """Start a new current file. Sequence numbers only increase, so this takes a single rename."""
    last_number = 0
    if rotated_paths := _list_rotated_paths(state_dir):
        last_number = int(rotated_paths[-1].removesuffix(".jsonl").rpartition(".")[2])
    log_path = get_log_path(state_dir)
    os.rename(log_path, f"{state_dir}/audit.{last_number + 1:0{SEQUENCE_NUMBER_DIGITS}}.jsonl")
    os.close(_open_regular_file(log_path, os.O_CREAT))
    for expired_path in _list_rotated_paths(state_dir)[:-MAX_ROTATED_FILES]:
        os.unlink(expired_path)


@contextmanager
def _open_log_files(state_dir: str) -> Iterator[list[BinaryIO]]:
    """Open every log file, oldest first. Readers take no lock, so they never delay the hook."""
    with ExitStack() as stack:
        # Opening the current file first means that a concurrent rotation cannot hide it.
        current_files = _open_existing_files(stack, [get_log_path(state_dir)])
        rotated_files = _open_existing_files(stack, _list_rotated_paths(state_dir))
        rotated_inodes = {_get_inode(file) for file in rotated_files}
        unrotated_files = [file for file in current_files if _get_inode(file) not in rotated_inodes]
        yield rotated_files + unrotated_files


def _open_existing_files(stack: ExitStack, paths: Sequence[str]) -> list[BinaryIO]:
    files: list[BinaryIO] = []
    for path in paths:
        with suppress(FileNotFoundError):
            files.append(stack.enter_context(open(path, "rb", opener=_open_regular_file)))  # noqa: SIM115
    return files


def _get_inode(file: BinaryIO) -> int:
    return os.fstat(file.fileno()).st_ino
