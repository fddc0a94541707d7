"""`callfence undo`: restore what a call changed, or what every call since some time changed."""

import os
import shlex
import sys
from collections.abc import Sequence

import click

from callfence.audit.serialization import LogEvent
from callfence.cli.output import exit_with_error, print_text
from callfence.cli.snapshot_access import (
    find_agent_session,
    format_path,
    format_single_line,
    format_step_subject,
    format_time,
    open_recorder,
    print_unfinished_warning,
)
from callfence.cli.undo_selection import find_latest_overwrite, parse_arguments, select_undo
from callfence.snapshots.database import Database, sync_store
from callfence.snapshots.recorder import CallKey, Recorder
from callfence.snapshots.records import Area, CallRecord, CallSummary, Scope, Skipped
from callfence.snapshots.restorer import Restorer
from callfence.snapshots.undo_plan import Obstacle, UndoStep, combine_changes
lazy from callfence.audit.log import record_event
lazy from callfence.cli.undo_permissions import find_blocking_rule

MAX_PREVIEWED_CALLS = 10
MAX_OVERWRITE_HINTS = 3


@click.command()
@click.argument(
    "arguments",
    nargs=-1,
    metavar="[ID] [PATH]...",
    help="An id from `callfence snapshots`, and the files or directories to restore. "
    "By default, undo this project's latest call that changed or removed content.",
)
@click.option(
    "--since",
    default="",
    metavar="TIME",
    help="Undo this project's calls since then: 30m, 2h, today.",
)
@click.option("--yes", "-y", is_flag=True, help="Don't ask for confirmation.")
@click.option("--force", is_flag=True, help="Overwrite later changes, after saving them.")
def undo_call(arguments: tuple[str, ...], since: str, yes: bool, force: bool) -> None:
    """Restore the files that a call changed or removed. The undo can itself be undone."""
    with open_recorder() as recorder:
        database = recorder.database
        session_id = find_agent_session(database)
        if force and session_id is not None:
            exit_with_error("only the user may use --force, in their own terminal.")
        named_call, paths = parse_arguments(database, list(arguments))
        if named_call and since:
            exit_with_error("give either an ID or --since.")
        selected_calls, changes = select_undo(database, named_call, since, paths, session_id)
        restorer = Restorer(database, recorder.app_paths)
        # Many calls may have been declined, and the user's edits recorded under them.
        trusts_unconfirmed = not since and session_id is None
        steps = restorer.check_steps(combine_changes(changes, trusts_unconfirmed))
        if session_id is not None:
            _check_agent_permissions(restorer, selected_calls, steps, session_id)
        _print_preview(selected_calls, steps, force)
        if session_id is None and not force:
            _print_overwrite_hints(database, steps)
        applicable_steps = _confirm_steps(steps, skips_confirmation=yes, force=force)
        if applicable_steps:
            _restore_steps(recorder, restorer, selected_calls, applicable_steps, session_id, force)
    if kept_count := len(steps) - len(applicable_steps):
        exit_with_error(f"{kept_count} of {len(steps)} were not restored: see `keep` above.")


def _check_agent_permissions(
    restorer: Restorer,
    selected_calls: Sequence[CallRecord],
    steps: Sequence[UndoStep],
    session_id: str,
) -> None:
    advice = "Nothing was changed. The user can run this in their own terminal."
    if not session_id or any(call.summary.session_id != session_id for call in selected_calls):
        exit_with_error(f"an agent may undo only the calls of its own conversation. {advice}")
    project_dir = selected_calls[0].summary.project_dir
    for step in steps:
        if step.is_possible and (rule_id := find_blocking_rule(restorer, step, project_dir)):
            exit_with_error(f"{rule_id} keeps the agent from writing {step.path}. {advice}")


def _print_preview(
    selected_calls: Sequence[CallRecord], steps: Sequence[UndoStep], force: bool
) -> None:
    project_dir = selected_calls[0].summary.project_dir
    for call in selected_calls[:MAX_PREVIEWED_CALLS]:
        command = format_single_line(call.summary.command)
        print_text(f"{call.id}  {format_time(call.start_time)}  {command}", "yellow")
        print_unfinished_warning(call)
    if len(selected_calls) > MAX_PREVIEWED_CALLS:
        print_text(f"and {len(selected_calls) - MAX_PREVIEWED_CALLS} earlier calls")
    for step in steps:
        action = "restore" if step.before.exists else "remove"
        subject = format_step_subject(step, project_dir)
        if step.obstacle is None:
            print_text(f"  {action:<9}{subject}")
        else:
            action = action if _is_applicable(step, force) else "keep"
            print_text(f"  {action:<9}{subject}: {step.obstacle.value}", "red")
    for item in dict.fromkeys(item for call in selected_calls for item in call.skipped):
        print_text(f"  skipped  {format_path(item.path, project_dir)}: {item.reason}")
    if not steps:
        print_text("Nothing to restore: the files are as they were before.")


def _print_overwrite_hints(database: Database, steps: Sequence[UndoStep]) -> None:
    """Offer the version that a file had just before it was overwritten between calls."""
    paths = [step.path for step in steps if step.obstacle is Obstacle.CHANGED_SINCE]
    for path in paths[:MAX_OVERWRITE_HINTS]:
        if overwrite := find_latest_overwrite(database, path):
            command = format_single_line(f"{overwrite.undo_command} {shlex.quote(path)}")
            print_text(f"To reverse only the latest overwrite between calls: {command}")


def _is_applicable(step: UndoStep, force: bool) -> bool:
    return step.is_possible if force else step.obstacle is None


def _confirm_steps(
    steps: Sequence[UndoStep], *, skips_confirmation: bool, force: bool
) -> list[UndoStep]:
    """Return the steps to apply. Exit if one needs `force`, or if the user does not confirm."""
    if not force and any(step.obstacle is Obstacle.CHANGED_SINCE for step in steps):
        exit_with_error(
            "this would overwrite later changes, so nothing was changed. "
            "Name the other paths, or use --force, which saves those changes first."
        )
    applicable_steps = [step for step in steps if _is_applicable(step, force)]
    if applicable_steps and not skips_confirmation:
        try:
            is_confirmed = click.confirm("Restore these?")
        except click.Abort:  # there is no input
            print_text()  # ends the prompt's line
            is_confirmed = False
        if not is_confirmed:
            exit_with_error("nothing was changed. Use --yes to skip the confirmation.")
    return applicable_steps


def _explain_unsaved_steps(steps: Sequence[UndoStep], skipped: Sequence[Skipped]) -> dict[str, str]:
    """Return an error for each path whose step would discard content that no snapshot has."""
    reasons = {item.path: item.reason for item in skipped}
    moved_paths = {step.moved_path for step in steps if step.path not in reasons}
    return {
        step.path: f"it can't be saved first ({reasons[step.path]}), so it needs --force"
        for step in steps
        if step.area is Area.FILE and step.path in reasons and step.path not in moved_paths
    }


def _restore_steps(
    recorder: Recorder,
    restorer: Restorer,
    selected_calls: Sequence[CallRecord],
    steps: Sequence[UndoStep],
    session_id: str | None,
    force: bool,
) -> None:
    """Apply `steps` as a call of their own, with a snapshot before it."""
    project_dir = selected_calls[0].summary.project_dir
    targets = frozenset(step.path for step in steps if step.area is Area.FILE)
    roots = tuple({step.root for step in steps if step.area is not Area.FILE})
    command = shlex.join(["callfence", *sys.argv[1:]])
    summary = CallSummary(session_id or "", project_dir, command, is_undo=True)
    key = CallKey(os.urandom(16).hex(), is_unique=True)
    started = recorder.start_call(key, summary, Scope(roots=roots, targets=targets))
    sync_store(recorder.database)
    errors = {} if force else _explain_unsaved_steps(steps, started.skipped)
    saved_steps = [step for step in steps if step.path not in errors]
    try:
        # A file may have been saved while the preview was on the screen.
        if not force and not all(map(restorer.is_unchanged, steps)):
            exit_with_error("a file changed after the preview, so nothing was changed.")
        errors |= restorer.apply_steps(saved_steps, selected_calls[-1].start_time)
    finally:
        recorder.finish_call(key)
    restored_count = len(steps) - len(errors)
    print_text(
        f"Restored {restored_count}. To reverse this: {started.record.undo_command}", "green"
    )
    record_event(
        recorder.app_paths,
        LogEvent.UNDO,
        session=summary.session_id,
        project=project_dir,
        command=command,
        snapshot=started.record.id,
        count=restored_count,
    )
    if errors:
        details = "; ".join(f"{path}: {error}" for path, error in errors.items())
        exit_with_error(f"could not restore {details}")
