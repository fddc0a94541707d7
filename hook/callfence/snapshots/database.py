"""Opens the store: one SQLite database, so that each scan is saved completely or not at all."""

import fcntl
import os
import sqlite3
import threading
from collections.abc import Iterator
from compression.zstd import ZstdError
from contextlib import contextmanager, suppress

from callfence.model.app_paths import AppPaths
from callfence.snapshots.records import SnapshotError

type Database = sqlite3.Connection

FORMAT_VERSION = 1
DATABASE_NAME = "store.sqlite"
DATABASE_SUFFIXES = ("", "-wal", "-shm")
LOCK_TIMEOUT_SECONDS = 10
MAX_IDLE_CONNECTIONS = 2
MAX_IDLE_WAL_BYTES = 8_000_000
PURGE_ADVICE = "`callfence snapshots --purge` starts a new one"
STORE_ERRORS = (SnapshotError, sqlite3.Error, ZstdError)
TABLE_NAMES = ("changes", "calls", "files", "roots", "chunks", "maintenance")
# A path is a BLOB, because a file name need not be valid UTF-8.
SCHEMA = f"""
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE chunks (content_id TEXT, position INTEGER, data BLOB,
    PRIMARY KEY (content_id, position));
CREATE TABLE files (path BLOB PRIMARY KEY, mode INTEGER, content_id TEXT, stamp TEXT,
    is_stamp_reliable INTEGER, scan_time REAL) WITHOUT ROWID;
CREATE TABLE roots (path BLOB PRIMARY KEY, listing_time REAL, state TEXT);
CREATE TABLE calls (number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, pairing_key TEXT,
    session_key BLOB, state TEXT, start_time REAL, run_time REAL, end_time REAL,
    last_prior_sequence INTEGER, details TEXT);
CREATE INDEX calls_by_state ON calls (state, end_time);
CREATE INDEX calls_by_key ON calls (pairing_key);
CREATE INDEX calls_by_session ON calls (session_key);
CREATE TABLE changes (sequence INTEGER PRIMARY KEY AUTOINCREMENT, area TEXT, path BLOB, root BLOB,
    before_mode INTEGER, before_id TEXT, after_mode INTEGER, after_id TEXT, is_lossy INTEGER,
    committed_id TEXT, change_time REAL, author TEXT, is_target INTEGER, call_number INTEGER,
    scan_time REAL);
CREATE INDEX changes_by_path ON changes (path);
CREATE INDEX changes_by_call ON changes (call_number);
CREATE INDEX changes_by_content ON changes (before_id);
CREATE TABLE maintenance (cleanup_time REAL);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""

# SQLite polls for its own lock, which is slow and unfair among many threads.
_write_lock = threading.Lock()
_pool_lock = threading.Lock()
# Closing the last connection syncs the disk, so the worker keeps some. The key is (path, inode).
_idle_connections: list[tuple[tuple[str, int], Database]] = []


def get_database_path(app_paths: AppPaths) -> str:
    return f"{app_paths.snapshot_dir}/{DATABASE_NAME}"


def store_exists(app_paths: AppPaths) -> bool:
    return os.path.exists(get_database_path(app_paths))


@contextmanager
def open_store(app_paths: AppPaths) -> Iterator[Database]:
    """Yield a connection, creating the store if needed. Raises `SnapshotError`."""
    path = get_database_path(app_paths)
    try:
        if not os.path.exists(path):
            _create_private_file(path)
        identity = path, os.stat(path).st_ino
        database = _take_idle_connection(identity) or _connect_database(path)
        try:
            yield database
        except BaseException:
            database.close()
            raise
        _release_connection(identity, database)
    except sqlite3.OperationalError as error:
        raise SnapshotError(f"{path}: {error}") from error
    except (sqlite3.DatabaseError, ZstdError) as error:
        raise SnapshotError(f"{path} is damaged ({error}); {PURGE_ADVICE}") from error
    except OSError as error:
        raise SnapshotError(f"{error.filename or path}: {error.strerror}") from error


@contextmanager
def write_transaction(database: Database) -> Iterator[None]:
    """Exclude every other writer, and commit unless the block raises."""
    if not _write_lock.acquire(timeout=LOCK_TIMEOUT_SECONDS):
        raise SnapshotError(f"the store stayed locked for {LOCK_TIMEOUT_SECONDS} s")
    try:
        database.execute("BEGIN IMMEDIATE")
        with database:
            yield
    finally:
        _write_lock.release()


def sync_store(database: Database) -> None:
    """Make every committed transaction survive a power failure."""
    database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def get_store_size(database: Database) -> int:
    """Return the bytes in use, including those of the current transaction."""
    page_count, free_count, page_bytes = (
        database.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return int((page_count - free_count) * page_bytes)


def purge_store(app_paths: AppPaths) -> None:
    """Delete every snapshot, even from a store that is damaged or has another format."""
    try:
        with open_store(app_paths) as database:
            with write_transaction(database):
                for name in TABLE_NAMES:
                    database.execute(f"DELETE FROM {name}")
            database.execute("VACUUM")  # leaves no deleted content in the remaining pages
            sync_store(database)
    except SnapshotError:
        for suffix in DATABASE_SUFFIXES:
            with suppress(FileNotFoundError):
                os.unlink(get_database_path(app_paths) + suffix)


def get_descendant_range(directory: str) -> tuple[bytes, bytes]:
    """Return exclusive bounds of the paths under `directory`. `0` is the byte after `/`."""
    prefix = os.fsencode(directory.rstrip("/"))
    return prefix + b"/", prefix + b"0"


def _create_private_file(path: str) -> None:
    directory = os.path.dirname(path)
    os.makedirs(os.path.dirname(directory), 0o700, exist_ok=True)
    os.makedirs(directory, 0o700, exist_ok=True)
    os.chmod(directory, 0o700)
    with suppress(FileExistsError):
        os.close(os.open(path, os.O_CREAT | os.O_EXCL, 0o600))


def _connect_database(path: str) -> Database:
    database = sqlite3.connect(
        path, timeout=LOCK_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False
    )
    try:
        version = _read_format_version(database) or _create_schema(database, path)
        if version != FORMAT_VERSION:
            raise SnapshotError(
                f"{path} has format version {version}, not {FORMAT_VERSION}; {PURGE_ADVICE}"
            )
        database.execute("PRAGMA synchronous = NORMAL")
        database.execute(f"PRAGMA journal_size_limit = {MAX_IDLE_WAL_BYTES}")
    except BaseException:
        database.close()
        raise
    return database


def _read_format_version(database: Database) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _create_schema(database: Database, path: str) -> int:
    """Return the format version. Switching to WAL fails if two processes try it at once."""
    descriptor = os.open(os.path.dirname(path), os.O_RDONLY | os.O_DIRECTORY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        if not _read_format_version(database):
            database.executescript(SCHEMA)
        return _read_format_version(database)
    finally:
        os.close(descriptor)


def _take_idle_connection(identity: tuple[str, int]) -> Database | None:
    with _pool_lock:
        while _idle_connections:
            idle_identity, database = _idle_connections.pop()
            if idle_identity == identity:
                return database
            database.close()
    return None


def _release_connection(identity: tuple[str, int], database: Database) -> None:
    with _pool_lock:
        if len(_idle_connections) < MAX_IDLE_CONNECTIONS:
            _idle_connections.append((identity, database))
            return
    database.close()
