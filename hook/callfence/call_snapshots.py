"""Take a snapshot before a call, and report afterwards what the call destroyed."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from callfence.agents.events import PostToolEvent, PostToolFeedback
from callfence.model.decision import Decision, Finding, PathEvidence, Verdict
from callfence.model.limits import Deadline
from callfence.model.paths import abbreviate_path
from callfence.model.rules import Rule, Tier
from callfence.model.snapshot_settings import SnapshotSettings
from callfence.model.tool_call import ToolCall
from callfence.policy.reasons import format_reason
from callfence.snapshots.records import (
    SHORT_COMMIT_LENGTH,
    Area,
    CallRecord,
    CallSummary,
    Change,
    Skipped,
    SnapshotError,
)
from callfence.snapshots.scope import EndangeredPath, SnapshotPlan, plan_snapshot
from callfence.snapshots.triggers import may_change_files
lazy from callfence.audit.log import record_call_event
lazy from callfence.audit.sanitization import list_call_secrets, sanitize_fields
lazy from callfence.audit.serialization import LogEvent, format_call
lazy from callfence.secrets.known_values import KnownSecret
lazy from callfence.snapshots.database import open_store, store_exists
lazy from callfence.snapshots.destruction import (
    find_deleted_repositories,
    find_destroyed_files,
    find_dropped_stashes,
)
lazy from callfence.snapshots.file_reader import TIMEOUT_REASON
lazy from callfence.snapshots.former_secrets import load_former_secrets
lazy from callfence.snapshots.recorder import SNAPSHOT_TIMEOUT_SECONDS, CallKey, Recorder
lazy from callfence.snapshots.rescanner import RESCANNER

MAX_NAMED_FILES = 5
UNSAVED_TARGET_RULE = Rule(
    id="callfence.unsaved",
    tier=Tier.ASK,
    reason="would destroy content that `callfence undo` could not restore: {what}",
)
NO_SNAPSHOT_WARNING = "callfence could not take a complete snapshot before this call: {cause}"
NO_DIFF_WARNING = "callfence could not record what this call changed: {cause}"


class Notice(NamedTuple):
    agent_template: str
    user_template: str


CONTENT_NOTICE = Notice(
    "callfence: this call destroyed the user's uncommitted content in {files}. Unless the user "
    "asked for that, restore it now with `{command} --yes`, and tell the user.",
    "callfence: that call destroyed your uncommitted content in {files}. To restore it: {command}",
)
HISTORY_NOTICE = Notice(
    "callfence: this call deleted the git history in {files}, or moved it away. No snapshot has "
    "its commits. Unless the user asked for that, stop and tell the user.",
    "callfence: that call deleted the git history in {files}, or moved it away. Its commits, and "
    "any deleted file that had no edits, can come only from a remote or a backup.",
)


def take_snapshot(
    call: ToolCall, decision: Decision, settings: SnapshotSettings
) -> tuple[Decision, str]:
    """Save what `call` may destroy. Return the final decision, and any warning for the user."""
    if not settings.enabled or decision.verdict is Verdict.DENY:
        return decision, ""
    if not may_change_files(decision.effects):
        return decision, ""
    plan = plan_snapshot(call, decision)
    try:
        skipped, failure = _save_scope(call, decision, plan, settings)
    except Exception as error:  # the call may still run, unless its own target is at stake
        failure = _describe_error(error)
        reason = "the snapshot failed"
        skipped = [Skipped(item.path, reason, is_tracked=True) for item in plan.endangered_paths]
    if unsaved := plan.find_unsaved_target(skipped):
        decision = _add_unsaved_finding(call, decision, *unsaved)
    return decision, NO_SNAPSHOT_WARNING.format(cause=failure) if failure else ""


def record_changes(
    event: PostToolEvent, settings: SnapshotSettings
) -> tuple[PostToolFeedback, list[KnownSecret]]:
    """Compare the files with the call's snapshot, if it has one. It never raises.

    Return any notices, and the secrets that were in the files that the call changed.
    """
    call = event.call
    if not settings.enabled or not store_exists(call.app_paths):
        return PostToolFeedback(), []
    try:
        with _open_recorder(call, settings) as recorder:
            finished = recorder.finish_call(_create_call_key(call), event.duration_seconds)
            if finished is None:
                return PostToolFeedback(), []
            record, changes = finished
            former_secrets = load_former_secrets(recorder.database, changes, call.app_paths.home)
            losses = find_deleted_repositories(recorder.database, record, changes)
            losses += find_destroyed_files(recorder, record, changes)
            losses += find_dropped_stashes(record, changes)
    except Exception as error:
        return PostToolFeedback((), (NO_DIFF_WARNING.format(cause=_describe_error(error)),)), []
    if not losses:
        return PostToolFeedback(), former_secrets
    return _report_destruction(call, record, losses), former_secrets


@contextmanager
def _open_recorder(call: ToolCall, settings: SnapshotSettings) -> Iterator[Recorder]:
    deadline = Deadline.from_now(min(SNAPSHOT_TIMEOUT_SECONDS, call.deadline.remaining_seconds))
    large_roots: set[str] | None = set() if RESCANNER.is_running else None
    with open_store(call.app_paths) as database:
        yield Recorder(database, call.app_paths, settings, deadline, large_roots)
    RESCANNER.watch_roots(large_roots or (), call.app_paths, settings)


def _create_call_key(call: ToolCall) -> CallKey:
    """Without a call id, the session and the input identify the call."""
    metadata = call.metadata
    identity = (metadata.session_id, metadata.call_id or (call.label.name, call.operations))
    digest = hashlib.sha256(ascii(identity).encode()).hexdigest()
    return CallKey(digest, is_unique=bool(metadata.call_id))


def _save_scope(
    call: ToolCall, decision: Decision, plan: SnapshotPlan, settings: SnapshotSettings
) -> tuple[list[Skipped], str]:
    """Return what was skipped, and the cause of any gap other than a size limit."""
    known_secrets = list_call_secrets(call, decision.effects)
    summary = CallSummary(
        session_id=call.metadata.session_id,
        project_dir=call.project_dir,
        command=sanitize_fields({"command": format_call(call)}, known_secrets)["command"],
        verdict=decision.verdict.value,
        rule_id=decision.findings[0].rule.id if decision.findings else "",
    )
    with _open_recorder(call, settings) as recorder:
        started = recorder.start_call(_create_call_key(call), summary, plan.scope, plan.skipped)
    timeouts = (item.reason for item in started.skipped if item.reason == TIMEOUT_REASON)
    return started.skipped, next(iter([*started.git_errors, *timeouts]), "")


def _describe_error(error: Exception) -> str:
    return str(error) if isinstance(error, SnapshotError) else repr(error)


def _add_unsaved_finding(
    call: ToolCall, decision: Decision, target: EndangeredPath, skipped: Skipped
) -> Decision:
    evidence = PathEvidence(skipped.path, skipped.reason)
    findings = [*decision.findings, Finding(UNSAVED_TARGET_RULE, target.effect, (evidence,))]
    findings.sort(key=lambda finding: finding.verdict, reverse=True)
    reason = format_reason(Verdict.ASK, findings, call.project_dir, call.app_paths.home)
    return replace(decision, verdict=Verdict.ASK, reason=reason, findings=tuple(findings))


def _format_loss(call: ToolCall, change: Change) -> str:
    if change.is_stash_removal:
        return f"stash {change.before.content_id[:SHORT_COMMIT_LENGTH]}"
    name = abbreviate_path(change.path, call.project_dir, call.app_paths.home)
    quoted_name = f'"{name}"' if name.isprintable() else ascii(name)
    is_unsaved_file = change.area is Area.FILE and change.before.is_unsaved
    return f"{quoted_name} (not saved)" if is_unsaved_file else quoted_name


def _format_losses(call: ToolCall, changes: Sequence[Change]) -> str:
    names = [_format_loss(call, change) for change in changes[:MAX_NAMED_FILES]]
    if len(changes) > MAX_NAMED_FILES:
        names.append(f"{len(changes) - MAX_NAMED_FILES:,} more files")
    return ", ".join(names)


def _report_destruction(
    call: ToolCall, record: CallRecord, changes: Sequence[Change]
) -> PostToolFeedback:
    changes_by_notice = {
        HISTORY_NOTICE: [item for item in changes if item.area is Area.REPOSITORY],
        CONTENT_NOTICE: [item for item in changes if item.area is not Area.REPOSITORY],
    }
    agent_messages, user_messages = [], []
    for notice, losses in changes_by_notice.items():
        if losses:
            fields = {"files": _format_losses(call, losses), "command": record.undo_command}
            agent_messages.append(notice.agent_template.format_map(fields))
            user_messages.append(notice.user_template.format_map(fields))
    try:
        record_call_event(
            call,
            LogEvent.LOSS,
            command=record.summary.command,
            files=_format_losses(call, changes),
            snapshot=record.id,
        )
    except Exception as error:  # the notices apply even if they cannot be logged
        user_messages.append(f"callfence could not write its log: {error}")
    return PostToolFeedback(tuple(agent_messages), tuple(user_messages))
