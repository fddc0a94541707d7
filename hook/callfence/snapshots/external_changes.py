"""Keeps the content that was lost or overwritten between calls, as by a background command."""

import os
import time

from callfence.snapshots import calls, journal
from callfence.snapshots.content import EMPTY_CONTENT_ID
from callfence.snapshots.database import Database
from callfence.snapshots.records import Area, CallState, CallSummary, Change, Scope

COMMANDS_BY_STATE = frozendict(
    {
        CallState.EXTERNAL_LOSS: "(lost between calls: you, or a background command)",
        CallState.EXTERNAL_EDIT: "(overwritten between calls: you, or a background command)",
    }
)


def record_external_changes(database: Database, last_prior_sequence: int, scope: Scope) -> None:
    """Give the unowned changes after `last_prior_sequence` a record, so `undo` can reverse them."""
    groups: dict[tuple[str, CallState], list[Change]] = {}
    for change in journal.list_changes_after(database, last_prior_sequence):
        if change.call_number is None and (state := _classify_change(change)):
            root = change.root or os.path.dirname(change.path)
            groups.setdefault((root, state), []).append(change)
    for (root, state), changes in groups.items():
        summary = CallSummary(session_id="", project_dir=root, command=COMMANDS_BY_STATE[state])
        record = calls.insert_call(database, "", summary, scope, time.time(), state=state)
        for change in changes:
            journal.update_ownership(database, change._replace(call_number=record.number))


def _classify_change(change: Change) -> CallState | None:
    """Return None unless `change` replaced uncommitted content that the store has."""
    trivial_ids = ("", EMPTY_CONTENT_ID, change.committed_id)
    old_id, new_id = change.before.content_id, change.after.content_id
    if change.area is not Area.FILE or change.before.is_unsaved or old_id in (*trivial_ids, new_id):
        return None
    return CallState.EXTERNAL_LOSS if new_id in trivial_ids else CallState.EXTERNAL_EDIT
