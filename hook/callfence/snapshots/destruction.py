"""Tells a call that destroyed the user's content from one that edited, moved or committed it."""

import os
import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress

from callfence.facts.file_categories import FileCategory, has_category
from callfence.facts.git import GitRepository
from callfence.model.paths import is_within
from callfence.model.unknown import UnknownFactError
from callfence.snapshots import journal
from callfence.snapshots.content import EMPTY_CONTENT_ID, matches_blob, read_small_content
from callfence.snapshots.database import Database
from callfence.snapshots.git_queries import (
    open_repository,
    query_ignored_paths,
    query_object_sizes,
    query_resolved_ids,
)
from callfence.snapshots.lineage import Lineage
from callfence.snapshots.listing import is_repository
from callfence.snapshots.recorder import Recorder
from callfence.snapshots.records import UNOBSERVED, Area, Author, CallRecord, Change

# A formatter keeps nearly every word, and an edit keeps most of them.
MIN_RETAINED_SHARE = 0.4
WORD = re.compile(rb"[\w\x80-\xff]+")
REGENERATED_CATEGORIES = (FileCategory.DISPOSABLE, FileCategory.LOCKFILE, FileCategory.CACHE)
REGENERATED_IF_IGNORED = (FileCategory.BUILD, FileCategory.GENERATED, FileCategory.RUNTIME_STATE)
VALUABLE_CATEGORIES = (
    FileCategory.SECRET,
    FileCategory.DATABASE,
    FileCategory.DATA,
    FileCategory.IRREPLACEABLE,
    FileCategory.DOCUMENT,
)


def find_destroyed_files(
    recorder: Recorder, call: CallRecord, changes: Sequence[Change]
) -> list[Change]:
    """Return those of `changes` that lost uncommitted content of the user's, unpredicted."""
    written_ids = {change.after.content_id for change in changes}
    candidates = [
        change
        for change in changes
        if _is_unpredicted_overwrite(change, call) and change.before.content_id not in written_ids
    ]
    if not candidates:
        return []
    lineage = Lineage(recorder.database, call.summary.session_id)
    ref_changes = [change for change in changes if change.area is Area.REF]
    has_new_commit = _has_new_commit(ref_changes)
    losses_by_root: dict[str, list[Change]] = {}
    for change in candidates:
        if _destroys_user_content(recorder.database, lineage, change, has_new_commit):
            losses_by_root.setdefault(change.root, []).append(change)
    return [
        change
        for root, losses in losses_by_root.items()
        for change in _exclude_recoverable_files(recorder, root, losses, ref_changes)
    ]


def find_dropped_stashes(call: CallRecord, changes: Sequence[Change]) -> list[Change]:
    """Return the stashes that `call` dropped unpredicted, unless it may have applied them."""
    if call.scope.drops_stash or call.scope.applies_stash:
        return []
    written_roots = {
        change.root
        for change in changes
        if change.area is Area.FILE and change.after.content_id not in ("", change.committed_id)
    }
    # Linked worktrees share their stashes, so each of them records the removal.
    removals = [item for item in changes if item.is_stash_removal and item.author is Author.AGENT]
    applied_names = {item.path for item in removals if item.root in written_roots}
    return list({item.path: item for item in removals if item.path not in applied_names}.values())


def find_deleted_repositories(
    database: Database, call: CallRecord, changes: Sequence[Change]
) -> list[Change]:
    """Return the `.git` directories that `call` deleted unpredicted, except the agent's own."""
    lineage = Lineage(database, call.summary.session_id)

    def is_created_by_agent(path: str) -> bool:
        history = journal.list_repository_changes(database, path)
        creations = [change for change in history if change.after.exists]
        return bool(creations) and lineage.is_by_agent(creations[-1])

    return [
        change
        for change in changes
        if change.area is Area.REPOSITORY
        and change.is_lossy
        and not any(is_within(change.path, path) for path in call.scope.reported_paths)
        and not is_created_by_agent(change.path)
    ]


def _is_unpredicted_overwrite(change: Change, call: CallRecord) -> bool:
    name = os.path.basename(change.path)
    return (
        change.area is Area.FILE
        and change.author is Author.AGENT
        and not change.is_target
        and change.before.content_id != change.committed_id
        and change.before.content_id not in ("", EMPTY_CONTENT_ID, UNOBSERVED.content_id)
        and not any(is_within(change.path, path) for path in call.scope.reported_paths)
        and not any(has_category(name, category) for category in REGENERATED_CATEGORIES)
    )


def _destroys_user_content(
    database: Database, lineage: Lineage, change: Change, has_new_commit: bool
) -> bool:
    """The content is compared first, because tracing a file's history takes longer."""
    old_id, new_id = change.before.content_id, change.after.content_id
    is_reverted = not has_new_commit and matches_blob(database, new_id, change.committed_id)
    is_gone = is_reverted or new_id in ("", EMPTY_CONTENT_ID)
    if not is_gone and not _has_low_word_retention(database, new_id, reference_id=old_id):
        return False
    user_id = lineage.find_user_version_before(change, change.committed_id)
    if user_id is None:
        return False
    return is_gone or (
        _has_low_word_retention(database, new_id, reference_id=user_id)
        and not _has_low_word_retention(database, old_id, reference_id=user_id)
    )


def _has_low_word_retention(database: Database, content_id: str, reference_id: str) -> bool:
    """It is False for binary content: programs rewrite databases and images routinely."""
    content = read_small_content(database, content_id)
    reference = read_small_content(database, reference_id)
    if content is None or reference is None or b"\0" in reference:
        return False
    reference_words = Counter(WORD.findall(reference))
    retained_length = _get_total_length(reference_words & Counter(WORD.findall(content)))
    return retained_length < MIN_RETAINED_SHARE * _get_total_length(reference_words)


def _get_total_length(words: Counter[bytes]) -> int:
    return sum(len(word) * count for word, count in words.items())


def _exclude_recoverable_files(
    recorder: Recorder, root: str, changes: list[Change], ref_changes: Sequence[Change]
) -> list[Change]:
    """Remove the changes to ignored build output, and to content that git now holds."""
    if not is_repository(root):
        return changes
    repository = open_repository(root, recorder.app_paths, recorder.deadline)
    with suppress(UnknownFactError):
        if generated_paths := [item.path for item in changes if _has_generated_name(item)]:
            ignored_paths = query_ignored_paths(repository, generated_paths)
            changes = [change for change in changes if change.path not in ignored_paths]
        if changes and ref_changes:
            stored_ids = _query_stored_ids(repository, changes, ref_changes)
            changes = [change for change in changes if change.before.content_id not in stored_ids]
    return changes


def _has_generated_name(change: Change) -> bool:
    name = os.path.relpath(change.path, change.root)
    is_generated = any(has_category(name, category) for category in REGENERATED_IF_IGNORED)
    return is_generated and not any(has_category(name, item) for item in VALUABLE_CATEGORIES)


def _query_stored_ids(
    repository: GitRepository, changes: Sequence[Change], ref_changes: Sequence[Change]
) -> Collection[str]:
    """Return the ids of the old content that went into a commit or a stash."""
    if _has_new_commit(ref_changes) or not any(item.is_lossy for item in ref_changes):
        return query_object_sizes(repository, [change.before.content_id for change in changes])
    # After a reset, a discarded staged version is still an object. An amended commit must name it.
    revisions = [
        f"{ref.after.content_id}:{os.path.relpath(change.path, change.root)}"
        for ref in ref_changes
        if ref.after.exists
        for change in changes
    ]
    return query_resolved_ids(repository, revisions)


def _has_new_commit(ref_changes: Sequence[Change]) -> bool:
    return any(not item.is_lossy and item.path != "HEAD" for item in ref_changes)
