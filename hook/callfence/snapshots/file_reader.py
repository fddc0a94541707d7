"""Reads the current version of a file into the store, within a snapshot's limits."""

import os
import time

from callfence.facts.git_cache import FileStamp, is_stamp_stable
from callfence.model.limits import Deadline
from callfence.model.snapshot_settings import BYTES_PER_MEGABYTE, SnapshotSettings
from callfence.snapshots.baseline import FileEntry
from callfence.snapshots.content import (
    create_unsaved_version,
    has_content,
    open_content,
    save_content,
)
from callfence.snapshots.database import Database, get_store_size
from callfence.snapshots.records import ABSENT, Version

ABSENT_ENTRY = FileEntry(ABSENT, stamp="", is_stamp_reliable=True)
TIMEOUT_REASON = "the snapshot timed out"


class FileReader:
    """Serves one scan."""

    def __init__(self, database: Database, settings: SnapshotSettings, deadline: Deadline) -> None:
        self.skip_reasons: dict[str, str] = {}  # by path
        self._database = database
        self._settings = settings
        self._deadline = deadline
        self._start_time_ns = time.time_ns()
        self._remaining_snapshot_bytes = settings.max_snapshot_bytes
        self._free_store_bytes = settings.max_store_bytes - get_store_size(database)
        self._is_linked_by_dir = {"/": False}  # whether it, or a parent, is a symbolic link

    def read_entry(
        self, path: str, status: os.stat_result | None, previous: FileEntry | None
    ) -> FileEntry:
        """Return the entry for `path`. `status` must have been read after this was created."""
        if status is None:
            return ABSENT_ENTRY
        if not has_content(status):
            return FileEntry(Version(status.st_mode), stamp="", is_stamp_reliable=True)
        stamp = f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
        saved_entry = None
        if previous and previous.stamp == stamp and not previous.version.is_unsaved:
            saved_entry = previous
        if saved_entry and saved_entry.is_stamp_reliable:
            # It counts, or else successive snapshots would copy a large data set piece by piece.
            self._remaining_snapshot_bytes -= status.st_size
            return saved_entry
        if self._has_symlink_parent(path):  # a link has replaced its directory
            return ABSENT_ENTRY
        version = self._save_version(path, status)
        if saved_entry and version.is_unsaved:
            return saved_entry
        file_stamp = FileStamp(status.st_ino, status.st_size, status.st_ctime_ns)
        return FileEntry(version, stamp, is_stamp_stable(file_stamp, self._start_time_ns))

    def _has_symlink_parent(self, path: str) -> bool:
        directory = os.path.dirname(path)
        if directory not in self._is_linked_by_dir:
            is_linked = os.path.islink(directory) or self._has_symlink_parent(directory)
            self._is_linked_by_dir[directory] = is_linked
        return self._is_linked_by_dir[directory]

    def _save_version(self, path: str, status: os.stat_result) -> Version:
        skip_reason = self._explain_exceeded_limit(status.st_size)
        if not skip_reason:
            try:
                with open_content(path, status) as stream:
                    content_id = save_content(self._database, stream)
            except OSError as error:
                skip_reason = str(error.strerror)
            else:
                self._remaining_snapshot_bytes -= status.st_size
                self._free_store_bytes -= status.st_size
                return Version(status.st_mode, content_id)
        self.skip_reasons[path] = skip_reason
        return create_unsaved_version(status)

    def _explain_exceeded_limit(self, size: int) -> str:
        settings = self._settings
        if size > settings.max_file_bytes:
            return f"over the limit of {settings.max_file_mb:g} MB for a file"
        if size > self._remaining_snapshot_bytes:
            megabytes = settings.max_snapshot_bytes / BYTES_PER_MEGABYTE
            return f"over the limit of {megabytes:g} MB for a snapshot"
        if size > self._free_store_bytes:
            return f"over the limit of {settings.max_store_mb:g} MB for the store"
        return TIMEOUT_REASON if self._deadline.remaining_seconds < 0 else ""
