"""One scan: saves what has changed on disk since the last scan, and appends it to the journal."""

import os
import stat
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property

from callfence.model.limits import Deadline
from callfence.model.paths import is_within, iterate_parents
from callfence.model.snapshot_settings import SnapshotSettings
from callfence.snapshots import baseline, calls, journal
from callfence.snapshots.baseline import FileEntry
from callfence.snapshots.case_aliases import find_case_aliases
from callfence.snapshots.content import compute_lf_content_id, get_file_status, matches_blob
from callfence.snapshots.database import Database
from callfence.snapshots.file_reader import FileReader
from callfence.snapshots.listing import Listing
from callfence.snapshots.records import ABSENT, Area, Author, CallRecord, Change, Skipped, Version
from callfence.snapshots.root_scan import RootScan, was_changed_before


class Scanner:
    """Must be created and used within one write transaction."""

    def __init__(self, database: Database, settings: SnapshotSettings, deadline: Deadline) -> None:
        self._database = database
        self._max_file_bytes = settings.max_file_bytes
        self._reader = FileReader(database, settings, deadline)
        self._changes: list[Change] = []
        # Untracked and older than the last listing, which lacked it: out of scope then, or moved.
        self._discovered_files: list[Change] = []

    def scan_paths(self, listings: Sequence[Listing], targets: Collection[str]) -> list[Skipped]:
        """Scan `targets`, and the listed and previously known files of each of `listings`."""
        root_scans = [RootScan(self._database, listing) for listing in listings]
        entries = baseline.read_entries(self._database, targets)
        scans_by_path: dict[str, RootScan | None] = dict.fromkeys(targets)
        for scan in sorted(root_scans, key=lambda scan: scan.listing.root):  # innermost last
            known_entries = baseline.read_entries_under(self._database, scan.listing.root)
            entries |= known_entries
            scans_by_path |= dict.fromkeys([*known_entries, *scan.listing.paths], scan)
        statuses = _read_statuses(scans_by_path)

        def get_priority(path: str) -> tuple[bool, int]:
            status = statuses[path]
            return path not in targets, status.st_size if status else 0

        for path in sorted(statuses, key=get_priority):
            root_scan, status = scans_by_path[path], statuses[path]
            previous = entries.get(path)
            entry = self._reader.read_entry(path, status, previous)
            if entry != previous or path in targets:  # a write also postpones the entry's expiry
                baseline.write_entry(self._database, path, entry)
            if previous is None:
                self._compare_with_listing(path, status, entry.version, root_scan)
            elif entry != previous:
                self._compare_with_entry(path, status, entry, previous, root_scan)
            is_obsolete = root_scan and not root_scan.needs_entry(path, status)
            if is_obsolete and path not in targets and path not in self._open_targets:
                baseline.delete_entry(self._database, path)
        self._record_moved_files()
        for scan in root_scans:
            self._changes += scan.update_root_state(self._max_file_bytes)
        for change in _exclude_moved_repositories(self._changes):
            journal.append_change(self._database, self._assign_owner(change))

        skipped = [item for listing in listings for item in listing.list_skipped()]
        for path, reason in self._reader.skip_reasons.items():
            is_tracked = any(path in listing.committed_versions for listing in listings)
            skipped.append(Skipped(path, reason, is_tracked))
        return skipped

    @cached_property
    def _open_calls(self) -> list[CallRecord]:
        return calls.list_open_calls(self._database)

    @cached_property
    def _open_targets(self) -> set[str]:
        return {path for call in self._open_calls for path in call.scope.targets}

    def _compare_with_entry(
        self,
        path: str,
        status: os.stat_result | None,
        entry: FileEntry,
        previous: FileEntry,
        scan: RootScan | None,
    ) -> None:
        is_newly_saved = previous.version.is_unsaved and previous.stamp == entry.stamp
        if previous.version != entry.version and not is_newly_saved:
            committed_id = scan.get_committed_id(path, entry.version) if scan else ""
            change = _create_change(path, status, previous.version, entry.version, scan)
            self._changes.append(change._replace(committed_id=committed_id))

    def _compare_with_listing(
        self, path: str, status: os.stat_result | None, version: Version, scan: RootScan | None
    ) -> None:
        """A path with no baseline entry was clean, missing or out of scope at the last listing."""
        if scan is None or scan.previous is None or path not in scan.listing.paths:
            return
        before = scan.infer_previous_version(path, version)
        if before == version:
            return
        committed_id = "" if before.is_unsaved else before.content_id
        change = _create_change(path, status, before, version, scan)
        change = change._replace(committed_id=committed_id)
        if status and was_changed_before(status, scan.previous.listing_time):
            if not committed_id:
                self._discovered_files.append(change)
                return
            if matches_blob(self._database, version.content_id, committed_id):
                return  # only HEAD or the index has changed
        if call := self._find_late_owner(change, scan):
            change = change._replace(call_number=call.number, author=Author.AGENT)
        self._changes.append(change)

    def _record_moved_files(self) -> None:
        """Record each discovered file whose content left another path, dated by that removal."""
        removal_times = {
            change.before.content_id: change.change_time
            for change in self._changes
            if change.before.content_id and change.before.content_id != change.after.content_id
        }
        for change in self._discovered_files if removal_times else ():
            content_id = change.after.content_id
            if content_id not in removal_times:
                content_id = compute_lf_content_id(self._database, content_id)
            if content_id in removal_times:
                self._changes.append(change._replace(change_time=removal_times[content_id]))
        for index, change in enumerate(self._changes):
            removal_time = removal_times.get(change.after.content_id, 0)
            if not change.before.exists and removal_time > change.change_time:
                self._changes[index] = change._replace(change_time=removal_time)

    def _assign_owner(self, change: Change) -> Change:
        """Give `change` to the call that may have made it. A post-tool event confirms that."""
        if change.call_number is not None:
            return change
        candidates = [call for call in self._open_calls if call.scope.covers_change(change)]
        return change._replace(call_number=candidates[0].number) if candidates else change

    def _find_late_owner(self, change: Change, scan: RootScan) -> CallRecord | None:
        """Return the finished call that made `change`, if the listing after it was deferred."""
        if scan.previous is None or not change.change_time:
            return None
        for interval in calls.list_intervals_ending_after(
            self._database, scan.previous.listing_time
        ):
            if interval.contains_time(change.change_time):
                call = calls.find_call(self._database, interval.call_number)
                if call and call.scope.roots and call.scope.covers_change(change):
                    return call
        return None


def _read_statuses(paths: Collection[str]) -> dict[str, os.stat_result | None]:
    """A path that only reaches another's file, by case or through a listed link, is missing."""
    statuses = {path: get_file_status(path) for path in paths}
    link_prefixes = tuple(
        f"{path}/" for path, status in statuses.items() if status and stat.S_ISLNK(status.st_mode)
    )
    linked_paths = [path for path in paths if path.startswith(link_prefixes)]
    return statuses | dict.fromkeys([*linked_paths, *find_case_aliases(paths)])


def _create_change(
    path: str, status: os.stat_result | None, before: Version, after: Version, scan: RootScan | None
) -> Change:
    root = scan.listing.root if scan else ""
    change_time = _get_change_time(path, status, scan)
    return Change(Area.FILE, path, root, before, after, before.exists, change_time=change_time)


def _get_change_time(path: str, status: os.stat_result | None, scan: RootScan | None) -> float:
    """Return when `path` changed, or a later time."""
    if status is None:  # a removal changes the nearest remaining directory
        return next(_iterate_change_times(iterate_parents(path)), 0)
    if scan and scan.previous and was_changed_before(status, scan.previous.listing_time):
        # Renaming a directory changes the timestamp of no file in it.
        directories = (item for item in iterate_parents(path) if is_within(item, scan.listing.root))
        return max(_iterate_change_times(directories), default=status.st_ctime)
    return status.st_ctime


def _iterate_change_times(paths: Iterable[str]) -> Iterator[float]:
    return (status.st_ctime for status in map(get_file_status, paths) if status)


def _exclude_moved_repositories(changes: Sequence[Change]) -> list[Change]:
    """A repository that disappeared from one root and appeared in another has lost nothing."""
    repository_changes = [change for change in changes if change.area is Area.REPOSITORY]
    old_versions = {change.before for change in repository_changes}
    moved_versions = {change.after for change in repository_changes} & old_versions - {ABSENT}
    return [item for item in changes if moved_versions.isdisjoint((item.before, item.after))]
