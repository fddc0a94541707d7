"""Keeps the store within its limits of age and size."""

import os
import time

from callfence.model.snapshot_settings import SnapshotSettings
from callfence.snapshots.calls import MAX_OPEN_SECONDS, count_calls
from callfence.snapshots.database import (
    Database,
    get_descendant_range,
    get_store_size,
    write_transaction,
)
from callfence.snapshots.records import CallState

CLEANUP_INTERVAL_SECONDS = 3600
EVICTED_CALL_SHARE = 0.1  # of the remaining calls, in each round
# Eviction frees this much more than it must, so that it does not run again for the next call.
EVICTION_TARGET_SHARE = 0.9
DELETE_UNREFERENCED_CONTENT = """
DELETE FROM chunks WHERE rowid IN (SELECT rowid FROM chunks WHERE content_id NOT IN (
    SELECT content_id FROM files
    UNION SELECT before_id FROM changes WHERE call_number IS NOT NULL
    UNION SELECT after_id FROM changes WHERE call_number IS NOT NULL
    UNION SELECT json_extract(value, '$[1]') FROM roots, json_each(state, '$.staged')))
"""


def enforce_retention(database: Database, settings: SnapshotSettings) -> None:
    """Delete what has expired, then the oldest calls until one more snapshot fits."""
    current_time = time.time()
    max_bytes = settings.max_store_bytes - settings.max_snapshot_bytes
    cleanup_time = database.execute("SELECT max(cleanup_time) FROM maintenance").fetchone()[0] or 0
    interval_seconds = min(CLEANUP_INTERVAL_SECONDS, settings.retention)
    is_due = abs(current_time - cleanup_time) >= interval_seconds
    if not is_due and get_store_size(database) <= max_bytes:
        return
    with write_transaction(database):
        expiry_time = current_time - settings.retention
        database.execute("DELETE FROM calls WHERE start_time < ?", (expiry_time,))
        database.execute("DELETE FROM changes WHERE scan_time < ?", (expiry_time,))
        _delete_baselines(database, min(expiry_time, current_time - MAX_OPEN_SECONDS))
        _delete_unreferenced_rows(database)
        if get_store_size(database) > max_bytes:
            # An idle project's baseline can be read again from its files; history cannot.
            _delete_baselines(database, current_time - MAX_OPEN_SECONDS)
            _delete_unreferenced_rows(database)
            while get_store_size(database) > max_bytes * EVICTION_TARGET_SHARE:
                if not _delete_oldest_calls(database):
                    break
                _delete_unreferenced_rows(database)
        database.execute("DELETE FROM maintenance")
        database.execute("INSERT INTO maintenance VALUES (?)", (current_time,))


def _delete_baselines(database: Database, unused_since: float) -> None:
    """Forget the directories not listed since `unused_since`, and the older files in no other."""
    database.execute("DELETE FROM roots WHERE listing_time < ?", (unused_since,))
    for (root,) in database.execute("SELECT path FROM roots").fetchall():
        database.execute(
            "UPDATE files SET scan_time = ? WHERE path > ? AND path < ?",
            (time.time(), *get_descendant_range(os.fsdecode(root))),
        )
    database.execute("DELETE FROM files WHERE scan_time < ?", (unused_since,))


def _delete_oldest_calls(database: Database) -> bool:
    """Return whether any was deleted. The newest call stays, since it may still be running.

    Edits between calls go first: most are the user's own.
    """
    call_count = count_calls(database)
    if call_count <= 1:
        return False
    database.execute(
        "DELETE FROM calls WHERE number IN "
        "(SELECT number FROM calls ORDER BY state = ? DESC, number LIMIT ?)",
        (CallState.EXTERNAL_EDIT.value, max(1, int(call_count * EVICTED_CALL_SHARE))),
    )
    return True


def _delete_unreferenced_rows(database: Database) -> None:
    # Provenance still needs to know that such a change happened, but not its content.
    database.execute(
        "UPDATE changes SET call_number = NULL WHERE call_number NOT IN (SELECT number FROM calls)"
    )
    database.execute(DELETE_UNREFERENCED_CONTENT)
