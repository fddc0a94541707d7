"""Selects the calls and the changes that the arguments of `callfence undo` refer to."""

import os
from collections.abc import Iterator, Sequence

from callfence.cli.context import find_project_dir, get_working_dir
from callfence.cli.log_filters import build_query
from callfence.cli.output import exit_with_error
from callfence.cli.snapshot_access import format_path, has_changed_content, require_call
from callfence.model.paths import is_within
from callfence.snapshots import calls, journal
from callfence.snapshots.database import Database
from callfence.snapshots.records import CallRecord, CallState, Change
from callfence.snapshots.undo_plan import combine_changes, select_changes

MIN_ID_PREFIX_LENGTH = 4

type Selection = list[tuple[CallRecord, list[Change]]]


def parse_arguments(
    database: Database, arguments: Sequence[str]
) -> tuple[CallRecord | None, list[str]]:
    """The first argument is an id if it is hexadecimal, unless only a file has or had that name."""
    paths = list(map(_resolve_path, arguments))
    first = arguments[0] if arguments else ""
    is_id = len(first) >= MIN_ID_PREFIX_LENGTH and not first.lower().strip("0123456789abcdef")
    if is_id and _is_known_path(database, paths[0]):
        is_id = bool(calls.list_calls_by_id_prefix(database, first))
    return (require_call(database, first), paths[1:]) if is_id else (None, paths)


def select_undo(
    database: Database,
    named_call: CallRecord | None,
    since: str,
    paths: Sequence[str],
    session_id: str | None,
) -> tuple[list[CallRecord], list[Change]]:
    """Return the calls to undo, newest first, and their selected changes. Exit if there is none."""
    if named_call:
        selection = [(named_call, _list_changes(database, named_call, paths))]
    elif since:
        selection = _select_since(database, since, paths, session_id)
    elif paths:
        selection = []
        for path in paths:
            path_selection = _select_latest_for_path(database, path, session_id)
            if not path_selection:
                exit_with_error(_explain_missing_call([path]))
            selection += path_selection
    else:
        selection = _select_latest(database, session_id)
    if not selection:
        exit_with_error(_explain_missing_call(paths))
    calls_by_number = {call.number: call for call, _ in selection}
    changes_by_sequence = {item.sequence: item for _, changes in selection for item in changes}
    selected_calls = sorted(calls_by_number.values(), key=lambda call: -call.number)
    return selected_calls, list(changes_by_sequence.values())


def find_latest_overwrite(database: Database, path: str) -> CallRecord | None:
    """Return the record of the file's latest change, if that overwrote it between calls."""
    changes = journal.list_file_changes(database, path)
    number = changes[-1].call_number if changes else None
    call = None if number is None else calls.find_call(database, number)
    return call if call and call.state is CallState.EXTERNAL_EDIT else None


def _resolve_path(argument: str) -> str:
    """As in a shell, a symbolic link is followed only if a slash follows its name."""
    directory, name = os.path.split(os.path.join(get_working_dir(), argument))
    return os.path.normpath(os.path.join(os.path.realpath(directory), name))


def _is_known_path(database: Database, path: str) -> bool:
    return os.path.lexists(path) or bool(
        journal.list_file_changes(database, path) or journal.list_changes_under(database, path)
    )


def _list_changes(database: Database, call: CallRecord, paths: Sequence[str]) -> list[Change]:
    return select_changes(journal.list_call_changes(database, call.number), paths)


def _select_latest(database: Database, session_id: str | None) -> Selection:
    for call in _iterate_project_calls(database, session_id, includes_declined=False):
        changes = _list_changes(database, call, paths=())
        if not call.state.is_external and has_changed_content(call, combine_changes(changes)):
            return [(call, changes)]
    return []


def _select_latest_for_path(database: Database, path: str, session_id: str | None) -> Selection:
    """An undo is skipped, so that restoring a directory keeps a file already restored in it.

    An overwrite between calls is usually the user's edit, so it is the last choice.
    """
    for call in _iterate_project_calls(database, session_id, includes_declined=True):
        changes = _list_changes(database, call, [path])
        is_skipped = call.summary.is_undo or call.state is CallState.EXTERNAL_EDIT
        if not is_skipped and combine_changes(changes):
            return [(call, changes)]
    if session_id is None and (overwrite := find_latest_overwrite(database, path)):
        return [(overwrite, _list_changes(database, overwrite, [path]))]
    return []


def _select_since(
    database: Database, since: str, paths: Sequence[str], session_id: str | None
) -> Selection:
    query = build_query(since=since, until="", project="", session="", rule="", verdict=None)
    selection = []
    for call in _iterate_project_calls(database, session_id, includes_declined=True):
        if query.since and call.start_time < query.since.timestamp():
            break
        changes = _list_changes(database, call, paths)
        if not call.state.is_external and combine_changes(changes):
            selection.append((call, changes))
    return selection


def _explain_missing_call(paths: Sequence[str]) -> str:
    names = [format_path(path, find_project_dir()) for path in paths]
    subject = ", ".join(names) or "content in this project"
    return f"no recorded call has changed {subject}. See `callfence snapshots --all`."


def _iterate_project_calls(
    database: Database, session_id: str | None, includes_declined: bool
) -> Iterator[CallRecord]:
    """Yield this project's calls, newest first.

    An unfinished call was probably declined if a later call of its session has finished.
    """
    project_dir = os.path.realpath(find_project_dir())
    continued_sessions = set()
    for call in calls.iterate_calls(database):
        summary = call.summary
        is_declined = call.state is not CallState.FINISHED and (
            summary.is_undo or summary.session_id in continued_sessions
        )
        if call.state is CallState.FINISHED and not summary.is_undo:
            continued_sessions.add(summary.session_id)
        directories = (os.path.realpath(summary.project_dir), *call.scope.roots)
        is_in_project = project_dir in directories or any(
            is_within(path, project_dir)
            and project_dir != os.path.realpath(os.path.expanduser("~"))
            for path in (*directories, *call.scope.targets)
        )
        is_permitted = session_id in (None, summary.session_id)
        if is_in_project and is_permitted and (includes_declined or not is_declined):
            yield call
