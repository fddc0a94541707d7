"""`callfence snapshots`: list the calls that changed files, show one, or empty the store."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice

import click

from callfence.audit.query import LogQuery
from callfence.audit.records import extract_fields
from callfence.audit.serialization import LogEvent
from callfence.cli.context import get_app_paths, require_outside_agent
from callfence.cli.log_filters import (
    build_query,
    project_option,
    rule_option,
    session_option,
    since_option,
    until_option,
    verdict_option,
)
from callfence.cli.output import json_option, print_json, print_result, print_text
from callfence.cli.snapshot_access import (
    find_agent_session,
    format_path,
    format_single_line,
    format_step_subject,
    format_time,
    has_changed_content,
    list_call_steps,
    open_recorder,
    print_unfinished_warning,
    require_call,
)
from callfence.cli.snapshot_diff import format_diff, list_project_secrets
from callfence.snapshots import calls
from callfence.snapshots.database import Database, purge_store
from callfence.snapshots.recorder import Recorder
from callfence.snapshots.records import CallRecord, CallState
from callfence.snapshots.restorer import Restorer
from callfence.snapshots.undo_plan import UndoStep
from callfence.storage.json_documents import JsonObject
lazy from callfence.audit.log import record_event

DEFAULT_CALL_LIMIT = 20
MAX_LISTED_ITEMS = 8  # of one call's files, and of what it skipped
MAX_COMMAND_WIDTH = 100
DIFF_COLORS = frozendict({"+": "green", "-": "red", "@": "cyan"})


@click.command()
@click.argument(
    "snapshot_id", default="", metavar="[ID]", help="Show this call's changes as a redacted diff."
)
@since_option
@until_option
@project_option
@session_option
@rule_option
@verdict_option
@click.option(
    "--limit",
    "-n",
    type=click.IntRange(min=0),
    default=DEFAULT_CALL_LIMIT,
    show_default=True,
    metavar="COUNT",
    help="How many calls to list; 0 for all.",
)
@click.option(
    "--all", "includes_all", is_flag=True, help="Also list creations, and changes between calls."
)
@click.option("--purge", is_flag=True, help="Delete every snapshot.")
@json_option
def show_snapshots(
    snapshot_id: str,
    since: str,
    until: str,
    project: str,
    session: str,
    rule: str,
    verdict: str | None,
    limit: int,
    includes_all: bool,
    purge: bool,
    as_json: bool,
) -> None:
    """List the calls that changed or removed content, the newest last."""
    query = build_query(
        since=since, until=until, project=project, session=session, rule=rule, verdict=verdict
    )
    if purge:
        _purge_snapshots(as_json)
        return
    with open_recorder() as recorder:
        if snapshot_id:
            _show_call(recorder, require_call(recorder.database, snapshot_id), as_json)
            return
        matches = _iterate_matching_calls(recorder.database, query, includes_all)
        entries = list(islice(matches, limit or None))[::-1]
    if as_json:
        print_json([_serialize_call(call, steps) for call, steps in entries])
        return
    for call, steps in entries:
        _print_call(call, steps, MAX_LISTED_ITEMS)
    if not entries:
        print_text("No call has changed content yet." if query == LogQuery() else "No calls match.")


def _purge_snapshots(as_json: bool) -> None:
    require_outside_agent("snapshots --purge")
    app_paths = get_app_paths()
    purge_store(app_paths)
    record_event(app_paths, LogEvent.PURGE)
    print_result(f"Deleted every snapshot in {app_paths.snapshot_dir}", {"purged": True}, as_json)


def _iterate_matching_calls(
    database: Database, query: LogQuery, includes_all: bool
) -> Iterator[tuple[CallRecord, list[UndoStep]]]:
    for call in calls.iterate_calls(database):
        if query.matches_record(extract_fields(_serialize_call(call, steps=[]))):
            steps = list_call_steps(database, call)
            is_listed = has_changed_content(call, steps) and not call.state.is_external
            if steps and (includes_all or is_listed):
                yield call, steps


def _show_call(recorder: Recorder, call: CallRecord, as_json: bool) -> None:
    """An agent gets no diff, since policy may keep it from reading those files."""
    steps = list_call_steps(recorder.database, call)
    diffs = []
    if find_agent_session(recorder.database) is None:
        restorer = Restorer(recorder.database, recorder.app_paths)
        project_dir = call.summary.project_dir
        known_secrets = list_project_secrets(recorder.database, project_dir)
        diffs = [
            format_diff(restorer, step, format_step_subject(step, project_dir), known_secrets)
            for step in steps
        ]
    if as_json:
        diff_text = "".join(f"{line}\n" for lines in diffs for line in lines)
        print_json(_serialize_call(call, steps) | {"diff": diff_text})
        return
    _print_call(call, steps, max_items=None)
    for lines in filter(None, diffs):
        print_text()
        for line in lines:
            print_text(line, DIFF_COLORS.get(line[:1]))


def _print_call(call: CallRecord, steps: list[UndoStep], max_items: int | None) -> None:
    project_dir = call.summary.project_dir
    command = format_single_line(call.summary.command)
    if max_items and len(command) > MAX_COMMAND_WIDTH:
        command = f"{command[:MAX_COMMAND_WIDTH]}…"
    project_name = format_path(project_dir, project_dir)
    print_text(f"{call.id}  {format_time(call.start_time)}  {project_name}  {command}", "yellow")
    print_unfinished_warning(call)
    for step in steps[:max_items]:
        note = " (not saved)" if step.before.is_unsaved else ""
        print_text(f"  {_name_change(step):<9}{format_step_subject(step, project_dir)}{note}")
    for item in call.skipped[:max_items]:
        print_text(f"  skipped  {format_path(item.path, project_dir)}: {item.reason}")
    if max_items and max(len(steps), len(call.skipped)) > max_items:
        print_text(f"  `callfence snapshots {call.id}` lists the rest.")


def _name_change(step: UndoStep) -> str:
    if not step.before.exists:
        return "created"
    return "changed" if step.after.exists else "removed"


def _serialize_call(call: CallRecord, steps: list[UndoStep]) -> JsonObject:
    """The keys that the audit log also has mean the same, so its filters apply."""
    return {
        "id": call.id,
        "time": datetime.fromtimestamp(call.start_time, UTC).isoformat(),
        "session": call.summary.session_id,
        "project": call.summary.project_dir,
        "command": call.summary.command,
        "verdict": call.summary.verdict,
        "rule": call.summary.rule_id,
        "finished": call.state is CallState.FINISHED,
        "files": [
            {
                "path": step.path,
                "kind": step.area.value,
                "change": _name_change(step),
                "saved": not step.before.is_unsaved,
            }
            for step in steps
        ],
        "skipped": [{"path": item.path, "reason": item.reason} for item in call.skipped],
    }
