"""The last observed state of each file and each scanned directory."""

import json
import os
import time
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from callfence.snapshots.database import Database, get_descendant_range
from callfence.snapshots.records import Version

ENTRY_COLUMNS = "path, mode, content_id, stamp, is_stamp_reliable"


class FileEntry(NamedTuple):
    version: Version
    stamp: str  # the file's metadata; while it is the same, the file is not read again
    is_stamp_reliable: bool  # False if a write in the same clock tick could have kept `stamp`


class RootState(NamedTuple):
    """What the last listing of a directory found, apart from its files."""

    listing_time: float  # when that listing began
    is_git_listing: bool
    head: str
    history_head: str  # the last known `head`, if `.git` is a directory and so holds the commits
    skipped_dirs: Mapping[str, float]  # when each was found to be too large
    nested_roots: tuple[str, ...]
    staged_versions: Mapping[str, Version]
    tips: Mapping[str, str] | None  # commit ids by ref name; None if unknown


def read_entries(database: Database, paths: Iterable[str]) -> dict[str, FileEntry]:
    query = f"SELECT {ENTRY_COLUMNS} FROM files WHERE path = ?"
    rows = (row for path in paths for row in database.execute(query, (os.fsencode(path),)))
    return _parse_entries(rows)


def read_entries_under(database: Database, directory: str) -> dict[str, FileEntry]:
    query = f"SELECT {ENTRY_COLUMNS} FROM files WHERE path > ? AND path < ?"
    return _parse_entries(database.execute(query, get_descendant_range(directory)))


def write_entry(database: Database, path: str, entry: FileEntry) -> None:
    row = os.fsencode(path), *entry.version, entry.stamp, entry.is_stamp_reliable, time.time()
    database.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", row)


def delete_entry(database: Database, path: str) -> None:
    database.execute("DELETE FROM files WHERE path = ?", (os.fsencode(path),))


def read_root_state(database: Database, root: str) -> RootState | None:
    query = "SELECT listing_time, state FROM roots WHERE path = ?"
    row = database.execute(query, (os.fsencode(root),)).fetchone()
    if row is None:
        return None
    state = json.loads(row[1])
    return RootState(
        listing_time=row[0],
        is_git_listing=state["is_git_listing"],
        head=state["head"],
        history_head=state.get("history_head", ""),
        skipped_dirs=state["skipped_dirs"],
        nested_roots=tuple(state["nested_roots"]),
        staged_versions={path: Version(*fields) for path, fields in state["staged"].items()},
        tips=state["tips"],
    )


def write_root_state(database: Database, root: str, state: RootState) -> None:
    document = {
        "is_git_listing": state.is_git_listing,
        "head": state.head,
        "history_head": state.history_head,
        "skipped_dirs": state.skipped_dirs,
        "nested_roots": state.nested_roots,
        "staged": state.staged_versions,
        "tips": state.tips,
    }
    row = os.fsencode(root), state.listing_time, json.dumps(document)
    database.execute("REPLACE INTO roots VALUES (?, ?, ?)", row)


def _parse_entries(rows: Iterable[tuple[Any, ...]]) -> dict[str, FileEntry]:
    return {
        os.fsdecode(path): FileEntry(Version(mode, content_id), stamp, bool(is_stamp_reliable))
        for path, mode, content_id, stamp, is_stamp_reliable in rows
    }
