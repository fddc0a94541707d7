"""Runs the scans before and after a call, and gives the call the changes between them."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse
from typing import NamedTuple

from callfence.facts.git import GitRepository
from callfence.model.app_paths import AppPaths
from callfence.model.limits import Deadline
from callfence.model.paths import is_within
from callfence.model.snapshot_settings import SnapshotSettings
from callfence.snapshots import baseline, calls, journal
from callfence.snapshots.baseline import RootState
from callfence.snapshots.calls import RunInterval
from callfence.snapshots.content import get_file_status
from callfence.snapshots.database import Database, write_transaction
from callfence.snapshots.external_changes import record_external_changes
from callfence.snapshots.git_queries import open_repository
from callfence.snapshots.listing import Listing, ListingKind, is_repository, list_root
from callfence.snapshots.records import (
    Author,
    CallRecord,
    CallState,
    CallSummary,
    Change,
    Scope,
    Skipped,
)
from callfence.snapshots.retention import enforce_retention
from callfence.snapshots.scanner import Scanner
from callfence.snapshots.scope import MAX_ROOTS

SNAPSHOT_TIMEOUT_SECONDS = 10  # after it, no further file is read
# About 15,000 files, for which `git status` takes about 50 ms.
MIN_LARGE_INDEX_BYTES = 1_200_000
MAX_DEFERRED_LISTING_AGE_SECONDS = 30
# How late a post-tool event may arrive after the call has ended.
MAX_EVENT_DELAY_SECONDS = 3


class CallKey(NamedTuple):
    """Pairs a post-tool event with its pre-tool event."""

    value: str
    is_unique: bool  # False if it derives from the input, which another call may repeat


class StartedCall(NamedTuple):
    record: CallRecord
    skipped: list[Skipped]  # complete, unlike `record.skipped`
    git_errors: list[str]


@dataclass
class Recorder:
    database: Database
    app_paths: AppPaths
    settings: SnapshotSettings
    deadline: Deadline
    # Set when something else lists large repositories regularly. Each one is added to the set.
    large_roots: set[str] | None = None

    def start_call(
        self, key: CallKey, summary: CallSummary, scope: Scope, skipped: Sequence[Skipped] = ()
    ) -> StartedCall:
        """Save what `scope` covers. Changes found now were made before the call."""
        enforce_retention(self.database, self.settings)
        listings = self._list_roots(scope)
        with write_transaction(self.database):
            all_skipped = [*skipped, *self._scan_listings(listings, scope)]
            start_time = time.time()
            calls.abandon_calls(self.database, start_time, key.value if key.is_unique else None)
            record = calls.insert_call(
                self.database, key.value, summary, scope, start_time, all_skipped
            )
        git_errors = [item.git_error for item in listings if item.git_error and item.skipped_dirs]
        return StartedCall(record, all_skipped, git_errors)

    def finish_call(
        self, key: CallKey, duration_seconds: float | None = None
    ) -> tuple[CallRecord, list[Change]] | None:
        """Return the call with `key` and its changes, or None if no such call is unfinished.

        `duration_seconds` excludes the time for which the call waited for the user's approval.
        """
        end_time = time.time()
        call = self._find_unfinished_call(key)
        if call is None:
            return None
        listings = self._list_roots(call.scope)
        with write_transaction(self.database):
            call = self._find_unfinished_call(key)
            if call is None:  # a second delivery of the event has finished it
                return None
            self._scan_listings(listings, call.scope)
            run_time = call.start_time
            if duration_seconds is not None:
                run_time = max(run_time, end_time - duration_seconds - MAX_EVENT_DELAY_SECONDS)
            interval = RunInterval(call.number, run_time, end_time)
            calls.mark_finished(self.database, interval)
            return call, self._claim_changes(call, interval)

    def refresh_scope(self, scope: Scope) -> None:
        """Scan `scope` outside any call."""
        listings = self._list_roots(scope)
        with write_transaction(self.database):
            self._scan_listings(listings, scope)

    def _find_unfinished_call(self, key: CallKey) -> CallRecord | None:
        """A call that awaited approval for hours has been abandoned, but a unique key finds it."""
        if not key.is_unique:
            return calls.find_open_call(self.database, key.value)
        call = calls.find_latest_call(self.database, key.value)
        return call if call and call.state is not CallState.FINISHED else None

    def _scan_listings(self, listings: Sequence[Listing], scope: Scope) -> list[Skipped]:
        scanner = Scanner(self.database, self.settings, self.deadline)
        last_prior_sequence = journal.get_last_sequence(self.database)
        skipped = scanner.scan_paths(listings, scope.targets)
        record_external_changes(self.database, last_prior_sequence, scope)
        return skipped

    def _list_roots(self, scope: Scope) -> list[Listing]:
        """List the roots of `scope` and the repositories nested in them, without the lock."""
        roots = list(scope.roots)
        listings = []
        for root in roots:  # it grows
            previous = baseline.read_root_state(self.database, root)
            listing = self._list_root(root, previous, scope.needs_full_listing)
            listings.append(listing)
            # A repository that has been deleted is listed once more, which records that.
            known_roots = previous.nested_roots if previous else ()
            for nested_root in [*listing.nested_roots, *filterfalse(is_repository, known_roots)]:
                if nested_root in roots or not is_within(nested_root, root):
                    continue
                if len(roots) < MAX_ROOTS:
                    roots.append(nested_root)
                else:
                    listing.skipped_dirs[nested_root] = 0
        return listings

    def _list_root(
        self, root: str, previous: RootState | None, needs_full_listing: bool
    ) -> Listing:
        repository = None
        if is_repository(root):
            repository = open_repository(root, self.app_paths, self.deadline)
        if self.large_roots is not None and repository and _is_large(repository):
            self.large_roots.add(root)
            age_seconds = time.time() - previous.listing_time if previous else -1
            is_recent = 0 <= age_seconds < MAX_DEFERRED_LISTING_AGE_SECONDS
            if previous and is_recent and not needs_full_listing:
                return Listing(
                    root,
                    ListingKind.DEFERRED,
                    repository,
                    skipped_dirs=dict(previous.skipped_dirs),
                    nested_roots=list(previous.nested_roots),
                )
        known_oversize = previous.skipped_dirs if previous and not needs_full_listing else {}
        return list_root(root, repository, self.app_paths.state_dir, known_oversize)

    def _claim_changes(self, call: CallRecord, interval: RunInterval) -> list[Change]:
        """Take the changes since `call` began, unless a concurrent call has a better claim."""
        claimed_changes = []
        for change in journal.list_changes_after(self.database, call.last_prior_sequence):
            is_target = change.path in call.scope.targets
            is_during_run = not change.change_time or interval.contains_time(
                min(change.change_time, interval.end_time)
            )
            is_claimable = change.author is Author.UNCONFIRMED or (
                is_during_run
                and (change.author is Author.USER or (is_target and not change.is_target))
            )
            if not is_claimable or not call.scope.covers_change(change):
                continue
            author = Author.AGENT if is_during_run else Author.USER
            change = change._replace(call_number=call.number, author=author, is_target=is_target)
            journal.update_ownership(self.database, change)
            claimed_changes.append(change)
        return claimed_changes


def _is_large(repository: GitRepository) -> bool:
    status = get_file_status(os.path.join(repository.git_dir, "index"))
    return status is not None and status.st_size >= MIN_LARGE_INDEX_BYTES
