"""Who created or changed a file, and whether that was during the conversation."""

from callfence.facts.filesystem import FileKind, FileSystem
from callfence.facts.git_changes import TrackedChange, query_work_tree_changes
from callfence.facts.overlay import FileOverlay
from callfence.facts.repository import Repository
from callfence.facts.repository_finder import RepositoryFinder
from callfence.model.conversation import Authorship, Conversation
from callfence.model.effect_log import EffectLog
from callfence.model.effects import WriteEffect
from callfence.model.git_status import GitStatus
from callfence.model.paths import is_within
from callfence.model.unknown import Unknown


class Provenance:
    """Combines the record of earlier calls with the effects of this one."""

    def __init__(
        self,
        conversation: Conversation,
        authorship: Authorship,
        disk: FileSystem,
        effect_log: EffectLog,
        overlay: FileOverlay,
        repositories: RepositoryFinder,
    ) -> None:
        self._conversation = conversation
        self._authorship = authorship
        self._disk = disk
        self._effect_log = effect_log
        self._overlay = overlay
        self._repositories = repositories
        self._is_unchanged_by_script_path: dict[str, bool] = {}
        self._tracked_changes_by_root: dict[str, dict[str, TrackedChange]] = {}

    def is_agent_created(self, path: str) -> bool:
        """Return whether the agent created `path`, in this call or earlier in the conversation.

        A file that the user has modified since is no longer the agent's.
        """
        if not self._disk.entry_exists(path):
            return self._is_created_by_call(path)
        return self._authorship.was_created_by_agent(path)

    def is_user_modified(self, path: str) -> bool:
        """Return whether `path` is a file that no call of the agent wrote last."""
        is_file = self._disk.get_kind(path) is FileKind.FILE
        return is_file and self._authorship.was_modified_by_user(path)

    def has_only_agent_edits(self, repository: Repository, path: str) -> bool:
        """Return whether the agent made every uncommitted change to the tracked file `path`."""
        authorship = self._authorship
        if not authorship.was_changed_by_agent(path):
            return False
        cache = self._tracked_changes_by_root
        if repository.root not in cache:
            cache[repository.root] = query_work_tree_changes(repository).tracked
        change = cache[repository.root].get(path)
        if change is None:
            return False
        committed_id = change.committed.blob_id
        if change.is_staged_only and not authorship.is_agent_version(
            path, change.staged.blob_id, committed_id
        ):
            return False
        return authorship.has_only_agent_changes(path, committed_id)

    def is_recently_modified(self, path: str) -> bool:
        """Return whether `path` was written since the conversation began, or is by this call."""
        if self._overlay.list_writes(path):
            return True
        return self._disk.get_modification_time(path) > self._conversation.start_time

    def predates_conversation(self, script_path: str) -> bool:
        """Return whether the script's content is unchanged since before the conversation."""
        if not script_path:
            return False
        if writes := self._overlay.list_writes(script_path):
            return len(writes) == 1 and self._copies_unchanged_file(writes[0])
        cache = self._is_unchanged_by_script_path
        if script_path not in cache:
            cache[script_path] = self._is_unchanged_file(self._overlay.resolve_path(script_path))
        return cache[script_path]

    def _is_created_by_call(self, path: str) -> bool:
        """Return whether the call first touches `path`, or an ancestor, by creating it."""
        return any(
            is_within(path, changed_path)
            and isinstance(changes[0], WriteEffect)
            and not self._disk.path_exists(changed_path)
            for changed_path, changes in self._effect_log.changes_by_path.items()
        )

    def _copies_unchanged_file(self, write: WriteEffect) -> bool:
        if not write.source_path or self.is_recently_modified(write.source_path):
            return False
        return self._is_unchanged_file(self._overlay.resolve_path(write.source_path))

    def _may_be_written_by_agent(self, path: str) -> bool:
        """A recent write outside every recorded call may come from a call with no record."""
        if self._authorship.was_changed_by_agent(path) or self.is_agent_created(path):
            return True
        modification_time = self._disk.get_modification_time(path)
        is_recent = modification_time > self._conversation.start_time
        return is_recent and not self._authorship.was_call_running(modification_time)

    def _is_unchanged_file(self, path: str) -> bool:
        repository = self._repositories.find_repository(path)
        if repository is None:
            return not self.is_recently_modified(path)
        statuses = repository.get_statuses(path)
        if isinstance(statuses, Unknown):
            return False
        if GitStatus.IGNORED in statuses.values():  # installed, or generated by the build
            return not self._may_be_written_by_agent(path)
        if statuses:
            return False
        commit_time = repository.get_last_commit_time(path)
        return isinstance(commit_time, int) and commit_time < self._conversation.start_time
