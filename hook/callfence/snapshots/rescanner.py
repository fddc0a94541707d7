"""Lists large repositories between calls, so that no call waits for their `git status`."""

import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple, NoReturn

from callfence.model.app_paths import AppPaths
from callfence.model.limits import Deadline
from callfence.model.snapshot_settings import SnapshotSettings
from callfence.snapshots.database import open_store, store_exists
from callfence.snapshots.recorder import SNAPSHOT_TIMEOUT_SECONDS, Recorder
from callfence.snapshots.records import Scope, SnapshotError

WATCH_SECONDS = 300  # after a repository's last call
# The pause after a round of scans, as a multiple of its duration: at least, and with no call.
MIN_PAUSE_FACTOR = 2
IDLE_PAUSE_FACTOR = 10
MIN_IDLE_PAUSE_SECONDS = 2


class WatchedRoot(NamedTuple):
    app_paths: AppPaths
    settings: SnapshotSettings
    expiry_time: float  # on the monotonic clock


class Rescanner:
    def __init__(self) -> None:
        self.is_running = False
        self._roots: dict[str, WatchedRoot] = {}
        self._lock = threading.Lock()  # guards `_roots`
        self._scan_requested = threading.Event()

    def watch_roots(
        self, roots: Iterable[str], app_paths: AppPaths, settings: SnapshotSettings
    ) -> None:
        """Scan `roots` soon, and then regularly for `WATCH_SECONDS`."""
        for root in roots:
            with self._lock:
                expiry_time = time.monotonic() + WATCH_SECONDS
                self._roots[root] = WatchedRoot(app_paths, settings, expiry_time)
            self._scan_requested.set()

    def run_forever(self) -> NoReturn:
        self.is_running = True
        timeout_seconds = None
        while True:
            self._scan_requested.wait(timeout_seconds)
            self._scan_requested.clear()
            start_time = time.monotonic()
            with self._lock:
                self._roots = {
                    root: item
                    for root, item in self._roots.items()
                    if item.expiry_time > start_time
                }
                roots = dict(self._roots)
            for root, watched_root in roots.items():
                _scan_root(root, watched_root)
            duration_seconds = time.monotonic() - start_time
            time.sleep(duration_seconds * MIN_PAUSE_FACTOR)
            idle_seconds = max(MIN_IDLE_PAUSE_SECONDS, duration_seconds * IDLE_PAUSE_FACTOR)
            timeout_seconds = idle_seconds if roots else None


def _scan_root(root: str, watched_root: WatchedRoot) -> None:
    """After a failure the listing ages, so a call lists `root` itself and reports the error."""
    app_paths, settings, _ = watched_root
    if not store_exists(app_paths):
        return
    with suppress(SnapshotError), open_store(app_paths) as database:
        deadline = Deadline.from_now(SNAPSHOT_TIMEOUT_SECONDS)
        Recorder(database, app_paths, settings, deadline).refresh_scope(Scope(roots=(root,)))


RESCANNER = Rescanner()  # only the worker runs it
