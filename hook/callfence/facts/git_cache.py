"""Reuses git's output across calls while the files that it depends on are unchanged.

Starting git takes longer than the rest of an everyday decision.
"""

import os
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from callfence.model.unknown import Fact, Unknown

# Together these bound the cache at about 13 MB.
MAX_CACHED_OUTPUTS = 128
MAX_CACHED_OUTPUT_LENGTH = 100_000
NANOSECONDS_PER_SECOND = 10**9
# A file could be rewritten within one tick of the filesystem's clock and keep its stamp.
FINE_CLOCK_TICK_NANOSECONDS = 20_000_000
COARSE_CLOCK_TICK_NANOSECONDS = 2 * NANOSECONDS_PER_SECOND


class FileStamp(NamedTuple):
    inode: int
    size: int
    change_time_ns: int


class CachedOutput(NamedTuple):
    output: str
    stamps: dict[str, FileStamp | None]  # None for a file that does not exist


_outputs: dict[tuple[str, ...], CachedOutput] = {}


def get_or_run_query(
    key: tuple[str, ...],
    run_query: Callable[[], Fact[str]],
    list_dependencies: Callable[[str], Iterable[str]],
) -> Fact[str]:
    """Return the output cached for `key`, or else that of `run_query`. Failures are not cached.

    `list_dependencies` takes the output, and returns the paths whose change invalidates it.
    """
    cached = _outputs.get(key)
    if cached and all(_read_stamp(path) == stamp for path, stamp in cached.stamps.items()):
        return cached.output
    _outputs.pop(key, None)
    start_time_ns = time.time_ns()
    output = run_query()
    if isinstance(output, Unknown) or len(output) > MAX_CACHED_OUTPUT_LENGTH:
        return output
    stamps = {path: _read_stamp(path) for path in list_dependencies(output)}
    if all(is_stamp_stable(stamp, start_time_ns) for stamp in stamps.values() if stamp):
        if len(_outputs) >= MAX_CACHED_OUTPUTS:
            clear_cache()
        _outputs[key] = CachedOutput(output, stamps)
    return output


def clear_cache() -> None:
    _outputs.clear()


def _read_stamp(path: str) -> FileStamp | None:
    try:
        status = os.stat(path)
    except OSError, ValueError:
        return None
    return FileStamp(status.st_ino, status.st_size, status.st_ctime_ns)


def is_stamp_stable(stamp: FileStamp, query_start_ns: int) -> bool:
    """Return whether any write since the query started would have changed `stamp`."""
    has_fine_clock = stamp.change_time_ns % NANOSECONDS_PER_SECOND != 0
    tick = FINE_CLOCK_TICK_NANOSECONDS if has_fine_clock else COARSE_CLOCK_TICK_NANOSECONDS
    return stamp.change_time_ns + tick < query_start_ns
