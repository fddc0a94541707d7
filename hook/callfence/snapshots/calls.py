"""The table of calls for which a snapshot was taken."""

import json
import os
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from callfence.facts.git_cache import FINE_CLOCK_TICK_NANOSECONDS, NANOSECONDS_PER_SECOND
from callfence.snapshots import journal
from callfence.snapshots.database import Database
from callfence.snapshots.records import CallRecord, CallState, CallSummary, Scope, Skipped

CALL_ID_BYTES = 5
# These two bound the work of a scan when an agent sends no post-tool events.
MAX_OPEN_CALLS = 256
MAX_OPEN_SECONDS = 3600
MAX_RECORDED_SKIPS = 50
# A file's timestamp lags behind the system clock by up to this much.
CLOCK_TICK_SECONDS = FINE_CLOCK_TICK_NANOSECONDS / NANOSECONDS_PER_SECOND


class RunInterval(NamedTuple):
    """When a finished call ran."""

    call_number: int
    start_time: float
    end_time: float

    def contains_time(self, timestamp: float) -> bool:
        """A whole `timestamp`, such as a commit's, stands for any time in that second."""
        resolution = 1 if float(timestamp).is_integer() else CLOCK_TICK_SECONDS
        return self.start_time - resolution < timestamp <= self.end_time


def insert_call(
    database: Database,
    pairing_key: str,
    summary: CallSummary,
    scope: Scope,
    start_time: float,
    skipped: Sequence[Skipped] = (),
    state: CallState = CallState.OPEN,
) -> CallRecord:
    """Add a call. An open one may own the changes that are observed from now on."""
    recorded_skips = list(skipped[:MAX_RECORDED_SKIPS])
    if omitted_count := len(skipped) - len(recorded_skips):
        recorded_skips.append(Skipped(summary.project_dir, f"{omitted_count:,} more were skipped"))
    row = (
        os.urandom(CALL_ID_BYTES).hex(),
        pairing_key,
        _encode_session_id(summary.session_id),
        state.value,
        start_time,
        journal.get_last_sequence(database),
        json.dumps(_serialize_details(summary, scope, recorded_skips)),
    )
    cursor = database.execute(
        "INSERT INTO calls (id, pairing_key, session_key, state, start_time, last_prior_sequence,"
        " details) VALUES (?, ?, ?, ?, ?, ?, ?)",
        row,
    )
    return next(_select_calls(database, "number = ?", (cursor.lastrowid,)))


def mark_finished(database: Database, interval: RunInterval) -> None:
    database.execute(
        "UPDATE calls SET state = 'finished', run_time = ?, end_time = ? WHERE number = ?",
        (interval.start_time, interval.end_time, interval.call_number),
    )


def abandon_calls(database: Database, current_time: float, pairing_key: str | None) -> None:
    """Abandon the calls that have been open for too long, and any with `pairing_key`."""
    database.execute(
        "UPDATE calls SET state = 'abandoned' "
        "WHERE state = 'open' AND (start_time < ? OR pairing_key = ?)",
        (current_time - MAX_OPEN_SECONDS, pairing_key),
    )


def find_open_call(database: Database, pairing_key: str) -> CallRecord | None:
    """Return the newest open call with `pairing_key`."""
    condition = "pairing_key = ? AND +state = 'open'"  # `+` selects the index of the key
    return next(_select_calls(database, condition, (pairing_key,), limit=1), None)


def find_latest_call(database: Database, pairing_key: str) -> CallRecord | None:
    return next(_select_calls(database, "pairing_key = ?", (pairing_key,), limit=1), None)


def find_call(database: Database, number: int) -> CallRecord | None:
    return next(_select_calls(database, "number = ?", (number,)), None)


def list_open_calls(database: Database) -> list[CallRecord]:
    return list(_select_calls(database, "state = 'open'", limit=MAX_OPEN_CALLS))


def iterate_calls(database: Database) -> Iterator[CallRecord]:
    return _select_calls(database, "TRUE")


def list_latest_calls(database: Database, count: int) -> list[CallRecord]:
    return list(_select_calls(database, "TRUE", limit=count))


def list_calls_by_id_prefix(database: Database, prefix: str) -> list[CallRecord]:
    ascii_prefix = prefix.lower().encode("ascii", "replace").decode()
    return list(_select_calls(database, "instr(id, ?) = 1", (ascii_prefix,)))


def count_calls(database: Database) -> int:
    return int(database.execute("SELECT count(*) FROM calls").fetchone()[0])


def list_session_intervals(database: Database, session_id: str) -> list[RunInterval]:
    condition = "session_key = ? AND +state = 'finished'"
    return _select_intervals(database, condition, _encode_session_id(session_id))


def list_intervals_ending_after(database: Database, timestamp: float) -> list[RunInterval]:
    return _select_intervals(database, "state = 'finished' AND end_time > ?", timestamp)


def has_rewritten_ref(database: Database, session_id: str) -> bool:
    """Return whether a call of the session moved a branch to a commit that lacks its old tip."""
    query = (
        "SELECT 1 FROM calls JOIN changes ON call_number = number "
        "WHERE session_key = ? AND area = 'ref' AND is_lossy AND after_mode"
    )
    return database.execute(query, (_encode_session_id(session_id),)).fetchone() is not None


def _encode_session_id(session_id: str) -> bytes:
    return session_id.encode(errors="backslashreplace")


def _select_intervals(database: Database, condition: str, parameter: object) -> list[RunInterval]:
    query = f"SELECT number, run_time, end_time FROM calls WHERE {condition} ORDER BY number DESC"
    return [RunInterval(*row) for row in database.execute(query, (parameter,))]


def _select_calls(
    database: Database, condition: str, parameters: Sequence[object] = (), limit: int = -1
) -> Iterator[CallRecord]:
    """Return the matching calls, newest first."""
    query = (
        "SELECT number, id, state, start_time, last_prior_sequence, details FROM calls "
        f"WHERE {condition} ORDER BY number DESC LIMIT {limit}"
    )
    return map(_parse_call, database.execute(query, parameters).fetchall())


def _serialize_details(
    summary: CallSummary, scope: Scope, skipped: Sequence[Skipped]
) -> dict[str, object]:
    return {
        "session": summary.session_id,
        "project": summary.project_dir,
        "command": summary.command,
        "verdict": summary.verdict,
        "rule": summary.rule_id,
        "is_undo": summary.is_undo,
        "roots": scope.roots,
        "targets": list(scope.targets),
        "reported_paths": scope.reported_paths,
        "needs_full_listing": scope.needs_full_listing,
        "applies_stash": scope.applies_stash,
        "drops_stash": scope.drops_stash,
        "opens_store": scope.opens_store,
        "skipped": skipped,
    }


def _parse_call(row: tuple[Any, ...]) -> CallRecord:
    number, call_id, state, start_time, last_prior_sequence, details_text = row
    details = json.loads(details_text)
    return CallRecord(
        number=number,
        id=call_id,
        summary=CallSummary(
            session_id=details["session"],
            project_dir=details["project"],
            command=details["command"],
            verdict=details["verdict"],
            rule_id=details["rule"],
            is_undo=details["is_undo"],
        ),
        scope=Scope(
            roots=tuple(details["roots"]),
            targets=frozenset(details["targets"]),
            reported_paths=tuple(details["reported_paths"]),
            needs_full_listing=details["needs_full_listing"],
            applies_stash=details["applies_stash"],
            drops_stash=details["drops_stash"],
            opens_store=details["opens_store"],
        ),
        state=CallState(state),
        start_time=start_time,
        last_prior_sequence=last_prior_sequence,
        skipped=tuple(Skipped(*fields) for fields in details["skipped"]),
    )
