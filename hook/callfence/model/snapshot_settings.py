"""The `[snapshots]` table of the user's or the managed policy."""

from typing import NamedTuple

from callfence.model.durations import SECONDS_PER_UNIT

BYTES_PER_MEGABYTE = 1_000_000
# One snapshot may fill at most this part of the store, so that it cannot evict all the history.
MAX_SNAPSHOT_SHARE = 0.25


class SnapshotSettings(NamedTuple):
    """The field names are the keys in a policy file."""

    enabled: bool = True
    max_file_mb: float = 100
    max_snapshot_mb: float = 250
    max_store_mb: float = 2000
    retention: int = SECONDS_PER_UNIT["week"]  # in seconds

    @property
    def max_file_bytes(self) -> int:
        return int(self.max_file_mb * BYTES_PER_MEGABYTE)

    @property
    def max_snapshot_bytes(self) -> int:
        megabytes = min(self.max_snapshot_mb, self.max_store_mb * MAX_SNAPSHOT_SHARE)
        return int(megabytes * BYTES_PER_MEGABYTE)

    @property
    def max_store_bytes(self) -> int:
        return int(self.max_store_mb * BYTES_PER_MEGABYTE)


DEFAULT_SNAPSHOT_SETTINGS = SnapshotSettings()
