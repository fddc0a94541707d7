"""What `callfence snapshots` and `callfence undo` share: the store, and who is using it."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from callfence.agents.registry import load_policy
from callfence.cli.context import find_project_dir, get_app_paths, is_inside_agent
from callfence.cli.output import escape_control_characters, exit_with_error, print_text
from callfence.model.limits import Deadline
from callfence.model.paths import abbreviate_path
from callfence.snapshots import baseline, calls, journal
from callfence.snapshots.database import Database, open_store
from callfence.snapshots.recorder import Recorder
from callfence.snapshots.records import (
    BRANCH_REF_PREFIX,
    SHORT_COMMIT_LENGTH,
    STASH_REF_PREFIX,
    Area,
    CallRecord,
    CallState,
    Scope,
    SnapshotError,
)
from callfence.snapshots.undo_plan import UndoStep, combine_changes

SESSION_VARIABLE = "CLAUDE_CODE_SESSION_ID"
# An older call that names one of these commands was probably declined, and never ran.
MAX_AGENT_CALL_SECONDS = 600
SCAN_TIMEOUT_SECONDS = 600  # no agent is waiting for a hook


@contextmanager
def open_recorder() -> Iterator[Recorder]:
    """Yield a recorder whose journal is up to date. Exit if the store cannot be used."""
    app_paths = get_app_paths()
    settings = load_policy(app_paths, find_project_dir()).snapshot_settings
    try:
        with open_store(app_paths) as database:
            deadline = Deadline.from_now(SCAN_TIMEOUT_SECONDS)
            recorder = Recorder(database, app_paths, settings, deadline)
            if settings.enabled:
                recorder.refresh_scope(_get_pending_scope(database))
            yield recorder
    except SnapshotError as error:
        exit_with_error(str(error))


def find_agent_session(database: Database) -> str | None:
    """Return the session whose call started this process, or None if the user started it."""
    latest_calls = {
        call.summary.session_id: call
        for call in reversed(calls.list_latest_calls(database, calls.MAX_OPEN_CALLS))
    }
    requesting_sessions = [
        call.summary.session_id
        for call in sorted(latest_calls.values(), key=lambda call: -call.number)
        if call.scope.opens_store
        and call.state is CallState.OPEN
        and time.time() - call.start_time < MAX_AGENT_CALL_SECONDS
    ]
    has_terminal = sys.stdin is not None and sys.stdin.isatty()
    if not is_inside_agent() and (has_terminal or not requesting_sessions):
        return None
    stated_session = os.environ.get(SESSION_VARIABLE, "")
    if stated_session in requesting_sessions or not requesting_sessions:
        return stated_session
    return requesting_sessions[0]


def require_call(database: Database, id_prefix: str) -> CallRecord:
    """Return the one call whose id starts with `id_prefix`, or exit."""
    matching_calls = calls.list_calls_by_id_prefix(database, id_prefix)
    if len(matching_calls) != 1:
        problem = "matches several snapshots" if matching_calls else "is not the id of a snapshot"
        exit_with_error(f'"{id_prefix}" {problem}. `callfence snapshots` lists them.')
    return matching_calls[0]


def list_call_steps(database: Database, call: CallRecord) -> list[UndoStep]:
    return combine_changes(journal.list_call_changes(database, call.number))


def has_changed_content(call: CallRecord, steps: list[UndoStep]) -> bool:
    """Return whether `call` did more than create files. Every undo that did anything counts."""
    return any(step.before.exists or call.summary.is_undo for step in steps)


def print_unfinished_warning(call: CallRecord) -> None:
    if call.state in (CallState.OPEN, CallState.ABANDONED):
        print_text("  It never reported finishing, so these may include your own edits.")


def format_time(timestamp: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(timestamp))


def format_single_line(text: str) -> str:
    return escape_control_characters(text).replace("\n", "\\n")


def format_path(path: str, project_dir: str) -> str:
    home = os.path.realpath(os.path.expanduser("~"))
    return format_single_line(abbreviate_path(path, os.path.realpath(project_dir), home))


def format_step_subject(step: UndoStep, project_dir: str) -> str:
    """Return the file, staged file, branch or stash that `step` concerns."""
    commit = step.before.content_id[:SHORT_COMMIT_LENGTH]
    if step.area is Area.REF and step.path.startswith(STASH_REF_PREFIX):
        return f"stash {commit}"
    if step.area is Area.REF:
        return format_single_line(f"branch {step.path.removeprefix(BRANCH_REF_PREFIX)} at {commit}")
    path = format_path(step.path, project_dir)
    return f"{path} (staged)" if step.area is Area.INDEX else path


def _get_pending_scope(database: Database) -> Scope:
    """Return what may hold unobserved changes: this project, the last call and open ones."""
    pending_calls = [*calls.list_open_calls(database), *calls.list_latest_calls(database, 1)]
    roots = dict.fromkeys(root for call in pending_calls for root in call.scope.roots)
    project_dir = os.path.realpath(find_project_dir())
    if baseline.read_root_state(database, project_dir):
        roots[project_dir] = None
    targets = frozenset(path for call in pending_calls for path in call.scope.targets)
    return Scope(roots=tuple(roots), targets=targets)
