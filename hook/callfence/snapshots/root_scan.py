"""Compares the new listing of one directory with its previous listing."""

import io
import os
import stat
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property

from callfence.facts.git_cache import NANOSECONDS_PER_SECOND, FileStamp, is_stamp_stable
from callfence.facts.git_history import find_merge_base
from callfence.model.paths import is_within
from callfence.model.unknown import UnknownFactError
from callfence.snapshots import baseline
from callfence.snapshots.baseline import RootState
from callfence.snapshots.content import is_content_saved, save_content
from callfence.snapshots.database import Database
from callfence.snapshots.git_queries import (
    query_object_sizes,
    query_replaced_versions,
    query_tips,
    read_blob_bytes,
)
from callfence.snapshots.listing import Listing, ListingKind
from callfence.snapshots.records import ABSENT, UNOBSERVED, UNSAVED_ID_PREFIX, Area, Change, Version

REF_MODE = stat.S_IFREG  # any nonzero mode marks a ref as existing
# In one scan. Each blob costs a git process, and is held in memory.
MAX_COPIED_BLOBS = 20
MAX_COPIED_BLOB_BYTES = 4_000_000
SYMLINK_MODE = stat.S_IFLNK | 0o777


def was_changed_before(status: os.stat_result, timestamp: float) -> bool:
    stamp = FileStamp(status.st_ino, status.st_size, status.st_ctime_ns)
    return is_stamp_stable(stamp, int(timestamp * NANOSECONDS_PER_SECOND))


class RootScan:
    """Must be created and used within one write transaction."""

    def __init__(self, database: Database, listing: Listing) -> None:
        self._database = database
        self.previous = baseline.read_root_state(database, listing.root)
        if self.previous and listing.start_time < self.previous.listing_time < time.time():
            # A concurrent scan has already applied a newer listing.
            listing = Listing(listing.root, ListingKind.DEFERRED, listing.repository)
        self.listing = listing

    def infer_previous_version(self, path: str, current: Version) -> Version:
        """Return what `path`, which has no baseline entry, was at the previous listing."""
        previous = self.previous
        if previous is None or any(is_within(path, skipped) for skipped in previous.skipped_dirs):
            return UNOBSERVED
        if not previous.is_git_listing or not previous.head:
            return ABSENT
        if self._replaced_versions is None:
            return UNOBSERVED
        committed = self.listing.committed_versions.get(path, ABSENT)
        version = self._replaced_versions.get(path, committed)
        return _apply_permissions(version, current) if version.exists else ABSENT

    def get_committed_id(self, path: str, current: Version) -> str:
        """Return the blob that HEAD has for `path`, or an empty string."""
        if path in self.listing.committed_versions:
            return self.listing.committed_versions[path].content_id
        is_clean = self.listing.kind is ListingKind.GIT and not self._may_be_uncommitted(path)
        return current.content_id if is_clean else ""

    def needs_entry(self, path: str, status: os.stat_result | None) -> bool:
        """Return whether the baseline must keep `path`, because git may not have its content."""
        if self.listing.kind is ListingKind.DEFERRED or self._may_be_uncommitted(path):
            return True
        return status is not None and not was_changed_before(status, self.listing.start_time)

    def update_root_state(self, max_file_bytes: int) -> list[Change]:
        """Store what the listing found, and return the changes to the repository."""
        listing, previous = self.listing, self.previous
        tips = self._query_tips()
        changes = list(self._compare_tips(tips))
        if listing.kind is ListingKind.DEFERRED:
            if previous and tips != previous.tips:
                updated_state = previous._replace(tips=tips)
                baseline.write_root_state(self._database, listing.root, updated_state)
            return changes
        history_head = previous.history_head if previous else ""
        if self._has_lost_history(tips, changes):
            changes = [self._create_history_change(old_head=history_head)]  # no ref can return
            history_head = ""
        if listing.head:
            history_head = listing.head if os.path.isdir(f"{listing.root}/.git") else ""
        if history_head and not (previous and (previous.is_git_listing or previous.history_head)):
            changes.append(self._create_history_change(new_head=history_head))
        state = RootState(
            listing_time=listing.start_time,
            is_git_listing=listing.kind is ListingKind.GIT,
            head=listing.head,
            history_head=history_head,
            skipped_dirs=listing.skipped_dirs,
            nested_roots=tuple(listing.nested_roots),
            staged_versions=listing.staged_versions,
            tips=tips,
        )
        baseline.write_root_state(self._database, listing.root, state)
        self._save_staged_versions(max_file_bytes)
        return changes + list(self._compare_staged_versions())

    def _has_lost_history(self, tips: Mapping[str, str] | None, ref_changes: list[Change]) -> bool:
        """Return whether `.git` was deleted, or replaced by one that has none of the old tips."""
        previous, repository = self.previous, self.listing.repository
        if previous is None or not previous.history_head:
            return False
        if repository is None or not os.path.isdir(f"{repository.common_dir}/objects"):
            return True
        old_commits = {previous.history_head, *(previous.tips or {}).values()}
        has_dropped_commit = any(change.is_lossy for change in ref_changes)
        if has_dropped_commit and old_commits.isdisjoint((tips or {}).values()):
            with suppress(UnknownFactError):
                return not query_object_sizes(repository, old_commits)
        return False

    def _create_history_change(self, old_head: str = "", new_head: str = "") -> Change:
        before, after = (
            Version(stat.S_IFDIR, UNSAVED_ID_PREFIX + head) if head else ABSENT
            for head in (old_head, new_head)
        )
        root = self.listing.root
        return Change(Area.REPOSITORY, f"{root}/.git", root, before, after, before.exists)

    def _may_be_uncommitted(self, path: str) -> bool:
        listing = self.listing
        return path in listing.paths or any(is_within(path, item) for item in listing.skipped_dirs)

    @cached_property
    def _replaced_versions(self) -> Mapping[str, Version] | None:
        """The files of the previous HEAD that differ in the current one; None if unknown."""
        listing = self.listing
        if not self.previous or not listing.repository or not listing.head:
            return None
        if listing.head == self.previous.head:
            return {}
        with suppress(UnknownFactError):
            return query_replaced_versions(listing.repository, self.previous.head, listing.head)
        return None

    def _query_tips(self) -> Mapping[str, str] | None:
        if self.listing.repository and not self.listing.git_error:
            with suppress(UnknownFactError):
                return query_tips(self.listing.repository)
        return None

    def _compare_tips(self, tips: Mapping[str, str] | None) -> Iterator[Change]:
        old_tips = self.previous.tips if self.previous else None
        if tips is None or old_tips is None or tips == old_tips:
            return
        for name in {**old_tips, **tips}:
            old_tip, new_tip = old_tips.get(name, ""), tips.get(name, "")
            if old_tip != new_tip:
                before = Version(REF_MODE, old_tip) if old_tip else ABSENT
                after = Version(REF_MODE, new_tip) if new_tip else ABSENT
                is_lossy = name != "HEAD" and self._drops_commit(old_tip, new_tip)
                yield Change(Area.REF, name, self.listing.root, before, after, is_lossy)

    def _drops_commit(self, old_tip: str, new_tip: str) -> bool:
        if old_tip and new_tip and self.listing.repository:
            with suppress(UnknownFactError):
                return find_merge_base(self.listing.repository, old_tip, new_tip) != old_tip
        return bool(old_tip)

    def _save_staged_versions(self, max_file_bytes: int) -> None:
        """Copy them, since `git gc` may delete a blob once it has left the index."""
        repository = self.listing.repository
        blob_ids = [
            version.content_id
            for version in self.listing.staged_versions.values()
            if not is_content_saved(self._database, version.content_id)
        ]
        if not repository or not blob_ids:
            return
        with suppress(UnknownFactError):  # `undo` looks in the repository for one that is missing
            for blob_id, size in query_object_sizes(
                repository, blob_ids[:MAX_COPIED_BLOBS]
            ).items():
                if size <= min(max_file_bytes, MAX_COPIED_BLOB_BYTES):
                    save_content(self._database, io.BytesIO(read_blob_bytes(repository, blob_id)))

    def _compare_staged_versions(self) -> Iterator[Change]:
        listing = self.listing
        if self.previous is None or listing.kind is not ListingKind.GIT:
            return
        for path, before in self.previous.staged_versions.items():
            after = listing.staged_versions.get(path, ABSENT)
            is_committed = listing.committed_versions.get(path) == before
            if after != before and not is_committed:
                yield Change(Area.INDEX, path, listing.root, before, after, is_lossy=True)


def _apply_permissions(committed: Version, current: Version) -> Version:
    """git records only whether a file is executable, so assume that the rest did not change."""
    is_same_type = stat.S_IFMT(committed.mode) == stat.S_IFMT(current.mode)
    if stat.S_ISLNK(committed.mode):
        return committed._replace(mode=current.mode if is_same_type else SYMLINK_MODE)
    if is_same_type and committed.mode & stat.S_IXUSR == current.mode & stat.S_IXUSR:
        return committed._replace(mode=current.mode)
    return committed
