"""What the journal proves about who created or changed a file."""

import os
from functools import cached_property

from callfence.facts.filesystem import LocalFileSystem
from callfence.model.paths import iterate_parents
from callfence.snapshots import calls, journal
from callfence.snapshots.content import (
    get_file_status,
    is_real_directory,
    matches_blob,
    matches_disk,
)
from callfence.snapshots.database import Database
from callfence.snapshots.lineage import Lineage
from callfence.snapshots.records import Change


class SessionHistory:
    """Implements `Authorship`. Only the finished calls of `session_id` count as the agent's."""

    def __init__(self, database: Database, session_id: str) -> None:
        self._database = database
        self._session_id = session_id
        self._lineage = Lineage(database, session_id)

    @cached_property
    def has_rewritten_commits(self) -> bool:
        return calls.has_rewritten_ref(self._database, self._session_id)

    def was_call_running(self, timestamp: float) -> bool:
        return any(interval.contains_time(timestamp) for interval in self._lineage.intervals)

    def was_modified_by_user(self, path: str) -> bool:
        if changes := self._lineage.list_file_changes(path):
            return not self._is_current_agent_change(changes[-1])
        status = get_file_status(path)
        return status is not None and not self.was_call_running(status.st_mtime)

    def was_changed_by_agent(self, path: str) -> bool:
        return any(map(self._lineage.is_by_agent, self._lineage.list_file_changes(path)))

    def was_created_by_agent(self, path: str) -> bool:
        if not self._lineage.intervals:
            return False
        if is_real_directory(path):
            return self._is_agent_directory(path)
        if self._lineage.list_file_changes(path):
            return self.has_only_agent_changes(path, committed_id="")
        # No scan covers a repository's own files, or a tree that is over the limits.
        return self._is_in_agent_directory(path) and not self.was_modified_by_user(path)

    def has_only_agent_changes(self, path: str, committed_id: str) -> bool:
        changes = self._lineage.list_file_changes(path)
        if not changes or not self._is_current_agent_change(changes[-1]):
            return False
        return self._lineage.find_user_version_after(changes[-1], committed_id) is None

    def is_agent_version(self, path: str, blob_id: str, committed_id: str) -> bool:
        for change in reversed(self._lineage.list_file_changes(path)):
            if matches_blob(self._database, change.after.content_id, blob_id):
                return self._lineage.find_user_version_after(change, committed_id) is None
        return False

    def list_moved_user_files(self, path: str) -> list[tuple[str, str]]:
        changes = journal.list_changes_under(self._database, path)
        latest_changes = {
            change.path: change for change in [*changes, *self._lineage.list_file_changes(path)]
        }
        return [
            (change.path, original_path)
            for change in latest_changes.values()
            if change.call_number is not None and os.path.lexists(change.path)
            for original_path in self._list_vacated_paths(change)
        ]

    def _list_vacated_paths(self, change: Change) -> list[str]:
        """Return the missing files that had the user's content which `change` wrote."""
        return [
            source.path
            for source in journal.list_changes_from_content(self._database, change.after.content_id)
            if source.before.content_id
            and not os.path.lexists(source.path)
            and self._lineage.find_user_version_before(source, source.committed_id) is not None
        ]

    def _is_current_agent_change(self, change: Change) -> bool:
        return self._lineage.is_by_agent(change) and matches_disk(change.path, change.after)

    def _is_agent_directory(self, path: str) -> bool:
        """Return whether a call created the directory, whoever wrote the files in it."""
        if self._is_created_as_target(path):
            return True
        if not self.was_call_running(LocalFileSystem().get_birth_time(path)):
            return False
        changes = journal.list_changes_under(self._database, path)
        return any(map(self._lineage.is_by_agent, changes)) or self._is_in_agent_directory(path)

    def _is_in_agent_directory(self, path: str) -> bool:
        return any(map(self._is_created_as_target, iterate_parents(path)))

    def _is_created_as_target(self, directory: str) -> bool:
        changes = self._lineage.list_file_changes(directory)
        creation = next((item for item in reversed(changes) if not item.before.exists), None)
        return bool(
            creation
            and self._lineage.is_by_agent(creation)
            and creation.after.is_directory
            and self.was_call_running(LocalFileSystem().get_birth_time(directory))
        )
