"""The table of observed changes, in the order of their observation."""

import os
import time
from collections.abc import Sequence
from typing import Any

from callfence.snapshots.database import Database, get_descendant_range
from callfence.snapshots.records import Area, Author, Change, Version

COLUMNS = (
    "area, path, root, before_mode, before_id, after_mode, after_id, is_lossy, committed_id, "
    "change_time, author, is_target, call_number"
)


def append_change(database: Database, change: Change) -> None:
    row = (
        change.area.value,
        os.fsencode(change.path),
        os.fsencode(change.root),
        *change.before,
        *change.after,
        change.is_lossy,
        change.committed_id,
        change.change_time,
        change.author.value,
        change.is_target,
        change.call_number,
        time.time(),
    )
    placeholders = ", ".join("?" * len(row))
    database.execute(f"INSERT INTO changes ({COLUMNS}, scan_time) VALUES ({placeholders})", row)


def update_ownership(database: Database, change: Change) -> None:
    database.execute(
        "UPDATE changes SET call_number = ?, author = ?, is_target = ? WHERE sequence = ?",
        (change.call_number, change.author.value, change.is_target, change.sequence),
    )


def get_last_sequence(database: Database) -> int:
    return int(database.execute("SELECT max(sequence) FROM changes").fetchone()[0] or 0)


def list_changes_after(database: Database, sequence: int) -> list[Change]:
    return _select_changes(database, "sequence > ?", (sequence,))


def list_call_changes(database: Database, call_number: int) -> list[Change]:
    return _select_changes(database, "call_number = ?", (call_number,))


def list_file_changes(database: Database, path: str) -> list[Change]:
    return _select_changes(database, "path = ? AND area = 'file'", (os.fsencode(path),))


def list_repository_changes(database: Database, path: str) -> list[Change]:
    return _select_changes(database, "path = ? AND area = 'repository'", (os.fsencode(path),))


def list_changes_under(database: Database, directory: str) -> list[Change]:
    condition = "path > ? AND path < ? AND area = 'file'"
    return _select_changes(database, condition, get_descendant_range(directory))


def list_changes_from_content(database: Database, content_id: str) -> list[Change]:
    """Return the changes that replaced or removed a file with `content_id`."""
    return _select_changes(database, "before_id = ? AND area = 'file'", (content_id,))


def _select_changes(
    database: Database, condition: str, parameters: Sequence[object]
) -> list[Change]:
    query = f"SELECT {COLUMNS}, sequence FROM changes WHERE {condition} ORDER BY sequence"
    return [_parse_change(row) for row in database.execute(query, parameters)]


def _parse_change(row: tuple[Any, ...]) -> Change:
    area, path, root, before_mode, before_id, after_mode, after_id, is_lossy, *remainder = row
    committed_id, change_time, author, is_target, call_number, sequence = remainder
    return Change(
        area=Area(area),
        path=os.fsdecode(path),
        root=os.fsdecode(root),
        before=Version(before_mode, before_id),
        after=Version(after_mode, after_id),
        is_lossy=bool(is_lossy),
        committed_id=committed_id,
        change_time=change_time,
        author=Author(author),
        is_target=bool(is_target),
        call_number=call_number,
        sequence=sequence,
    )
