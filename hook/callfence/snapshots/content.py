"""Identifies, saves and reads content. It is compressed in chunks, which bounds memory use."""

import hashlib
import io
import os
import stat
from collections.abc import Iterator
from compression import zstd
from contextlib import suppress
from typing import BinaryIO

from callfence.snapshots.database import Database
from callfence.snapshots.records import ABSENT, UNSAVED_ID_PREFIX, Version

CHUNK_BYTES = 1 << 20
COMPRESSION_LEVEL = 1  # a call waits for it


def compute_content_id(content: bytes) -> str:
    """Return git's blob id, so that a saved version compares equal to a committed one."""
    return _hash_stream(io.BytesIO(content), len(content))


def get_file_status(path: str) -> os.stat_result | None:
    """Return the status of `path` itself, or None if it is missing or inaccessible."""
    try:
        return os.lstat(path)
    except OSError, ValueError:
        return None


def is_real_directory(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def has_symlink_parent(path: str) -> bool:
    directory = os.path.dirname(path)
    return os.path.realpath(directory) != directory


def has_content(status: os.stat_result) -> bool:
    return stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)


def create_unsaved_version(status: os.stat_result) -> Version:
    """Return a version whose id changes when the file is written, but not when it is renamed."""
    metadata = f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"
    return Version(status.st_mode, UNSAVED_ID_PREFIX + metadata)


def matches_disk(path: str, version: Version) -> bool:
    """Return whether `path` is now in the state `version`."""
    status = get_file_status(path)
    if status is None or has_symlink_parent(path):
        return version == ABSENT
    if status.st_mode != version.mode:
        return False
    if not has_content(status):
        return True
    if version.is_unsaved:
        return version == create_unsaved_version(status)
    with suppress(OSError), open_content(path, status) as stream:
        return _hash_stream(stream, status.st_size) == version.content_id
    return False


def open_content(path: str, status: os.stat_result) -> BinaryIO:
    """Open the bytes of a regular file, or the target of a symbolic link. Raises `OSError`."""
    if stat.S_ISLNK(status.st_mode):
        return io.BytesIO(os.readlink(os.fsencode(path)))
    # The flags cover a file that has been replaced by a FIFO or a link since `status` was read.
    return open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW), "rb")


def save_content(database: Database, stream: BinaryIO) -> str:
    """Store `stream` unless it is there already, and return its id. Raises `OSError`."""
    size = stream.seek(0, os.SEEK_END)
    content_id = _hash_stream(stream, size)
    if is_content_saved(database, content_id):
        return content_id
    digest = _create_digest(size)
    try:
        for position, chunk in enumerate(_iterate_chunks(stream, size)):
            digest.update(chunk)
            row = content_id, position, zstd.compress(chunk, COMPRESSION_LEVEL)
            database.execute("INSERT INTO chunks VALUES (?, ?, ?)", row)
        if digest.hexdigest() != content_id:
            raise OSError(0, "it changed while it was being read")
    except OSError:
        database.execute("DELETE FROM chunks WHERE content_id = ?", (content_id,))
        raise
    return content_id


def is_content_saved(database: Database, content_id: str) -> bool:
    query = "SELECT 1 FROM chunks WHERE content_id = ?"
    return database.execute(query, (content_id,)).fetchone() is not None


def iterate_saved_chunks(database: Database, content_id: str) -> Iterator[bytes]:
    query = "SELECT data FROM chunks WHERE content_id = ? ORDER BY position"
    for (data,) in database.execute(query, (content_id,)):
        yield zstd.decompress(data)


def read_small_content(database: Database, content_id: str) -> bytes | None:
    """Return the saved content, or None if it is missing or has `CHUNK_BYTES` or more."""
    query = "SELECT data FROM chunks WHERE content_id = ? AND position = 0"
    row = database.execute(query, (content_id,)).fetchone()
    content = zstd.decompress(row[0]) if row else None
    return content if content is not None and len(content) < CHUNK_BYTES else None


def compute_lf_content_id(database: Database, content_id: str) -> str:
    """Return the id that saved content has with LF line endings, as git may have stored it."""
    content = read_small_content(database, content_id)
    return compute_content_id(content.replace(b"\r\n", b"\n")) if content else content_id


def matches_blob(database: Database, content_id: str, blob_id: str) -> bool:
    """Return whether git stores the content as `blob_id`, possibly with LF line endings."""
    if content_id == blob_id:
        return True
    return bool(content_id and blob_id) and compute_lf_content_id(database, content_id) == blob_id


def _create_digest(size: int) -> hashlib._Hash:
    return hashlib.sha1(b"blob %d\0" % size, usedforsecurity=False)


def _hash_stream(stream: BinaryIO, size: int) -> str:
    digest = _create_digest(size)
    for chunk in _iterate_chunks(stream, size):
        digest.update(chunk)
    return digest.hexdigest()


def _iterate_chunks(stream: BinaryIO, size: int) -> Iterator[bytes]:
    """Yield the first `size` bytes, as at least one chunk."""
    stream.seek(0)
    for offset in range(0, max(size, 1), CHUNK_BYTES):
        yield stream.read(min(CHUNK_BYTES, size - offset))


EMPTY_CONTENT_ID = compute_content_id(b"")
