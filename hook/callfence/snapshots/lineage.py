"""Traces a file's content back through the journal, to the user's versions that it derives from."""

from collections.abc import Iterator
from functools import cache, cached_property, partial

from callfence.snapshots import calls, journal
from callfence.snapshots.calls import RunInterval
from callfence.snapshots.content import EMPTY_CONTENT_ID, matches_blob
from callfence.snapshots.database import Database
from callfence.snapshots.records import Area, Author, Change

MAX_TRACED_CHANGES = 2_000  # content with a longer history counts as the user's


class Lineage:
    """Caches what it reads, so an instance serves one event."""

    def __init__(self, database: Database, session_id: str) -> None:
        """Only a change by a finished call of `session_id` counts as the agent's."""
        self._database = database
        self._session_id = session_id
        self.list_file_changes = cache(partial(journal.list_file_changes, database))
        self._removals_by_call: dict[int, list[Change]] = {}
        self._applies_stash_by_call: dict[int, bool] = {}

    @cached_property
    def intervals(self) -> list[RunInterval]:
        if not self._session_id:
            return []
        return calls.list_session_intervals(self._database, self._session_id)

    @cached_property
    def _agent_call_numbers(self) -> set[int]:
        return {interval.call_number for interval in self.intervals}

    def is_by_agent(self, change: Change) -> bool:
        return change.author is Author.AGENT and change.call_number in self._agent_call_numbers

    def find_user_version_after(self, change: Change, committed_id: str) -> str | None:
        """Return the id of user content from which `change.after` derives, or None.

        `committed_id` is the blob that git has for the path, which is not at risk.
        """
        if not self.is_by_agent(change):
            return change.after.content_id
        return self._trace_inputs(change, committed_id)

    def find_user_version_before(self, change: Change, committed_id: str) -> str | None:
        """Like `find_user_version_after`, for `change.before`."""
        if not change.before.exists or matches_blob(
            self._database, change.before.content_id, committed_id
        ):
            return None
        producer = self._find_producer(change)
        if producer is None:
            return change.before.content_id
        return self.find_user_version_after(producer, committed_id)

    def list_sources(self, change: Change) -> list[Change]:
        """Return the changes that took the content of `change.after` away from some path."""
        if change.after.content_id in ("", EMPTY_CONTENT_ID):
            return []
        return [
            source
            for source in journal.list_changes_from_content(self._database, change.after.content_id)
            if source.after.content_id != source.before.content_id
            and (source.sequence < change.sequence or source.path != change.path)
            and (source.path == change.path or not source.after.exists or _may_swap(source, change))
        ]

    def _trace_inputs(self, last_change: Change, committed_id: str) -> str | None:
        pending_changes = [last_change]
        visited_sequences = {last_change.sequence}
        # A scan of named targets does not ask git, so each path keeps the id of its latest change.
        committed_ids = {last_change.path: committed_id}
        while pending_changes:
            change = pending_changes.pop()
            sources = self.list_sources(change)
            is_from_stash = not sources and self._applies_stash(change)
            if is_from_stash or len(visited_sequences) > MAX_TRACED_CHANGES:
                return change.after.content_id
            for consumer in self._iterate_consumers(change, sources):
                blob_id = committed_ids.setdefault(consumer.path, consumer.committed_id)
                content_id = consumer.before.content_id
                if not content_id or matches_blob(self._database, content_id, blob_id):
                    continue
                producer = self._find_producer(consumer)
                if producer is None:
                    return content_id
                if producer.sequence not in visited_sequences:
                    visited_sequences.add(producer.sequence)
                    pending_changes.append(producer)
        return None

    def _iterate_consumers(self, change: Change, sources: list[Change]) -> Iterator[Change]:
        """Yield the changes whose `before` version may have gone into `change.after`."""
        yield from sources
        if not any(source.path == change.path for source in sources):  # else it is a revert
            yield change
        if not sources and change.after.content_id and change.call_number is not None:
            # A file that the same call removed may have been renamed and edited.
            yield from self._list_unexplained_removals(change.call_number)

    def _find_producer(self, consumer: Change) -> Change | None:
        """Return the agent's change that wrote `consumer.before`, or None if there is none."""
        for change in reversed(self.list_file_changes(consumer.path)):
            if change.sequence < consumer.sequence:
                is_continuous = change.after.content_id == consumer.before.content_id
                return change if is_continuous and self.is_by_agent(change) else None
        return None

    def _list_unexplained_removals(self, call_number: int) -> list[Change]:
        if call_number not in self._removals_by_call:
            changes = journal.list_call_changes(self._database, call_number)
            written_ids = {change.after.content_id for change in changes}
            self._removals_by_call[call_number] = [
                change
                for change in changes
                if change.area is Area.FILE
                and not change.after.exists
                and change.before.content_id not in written_ids
            ]
        return self._removals_by_call[call_number]

    def _applies_stash(self, change: Change) -> bool:
        number = change.call_number
        if number is None:
            return False
        if number not in self._applies_stash_by_call:
            call = calls.find_call(self._database, number)
            changes = journal.list_call_changes(self._database, number)
            drops_stash = any(item.is_stash_removal for item in changes)
            self._applies_stash_by_call[number] = (
                not call or call.scope.applies_stash or drops_stash
            )
        return self._applies_stash_by_call[number]


def _may_swap(source: Change, change: Change) -> bool:
    """One call replaced both files. A new file, in contrast, is a copy made before an edit."""
    return change.before.exists and source.call_number == change.call_number
