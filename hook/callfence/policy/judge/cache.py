"""A disk cache of the model's answers, with one file per entry. A lost entry is asked again."""

import hashlib
import json
import os
from contextlib import suppress
from typing import Any

from callfence.model.app_paths import AppPaths

MAX_CACHE_ENTRIES = 1000
# Eviction leaves room for further entries, so that it does not run on every write.
RETAINED_FRACTION = 0.9
PRIVATE_DIRECTORY_MODE = 0o700


def read_cache_entry(app_paths: AppPaths, key: Any) -> Any:
    """Return the JSON value stored under the JSON value `key`, or None."""
    path = _get_entry_path(app_paths, key)
    with suppress(OSError, ValueError), open(path, "rb") as file:
        os.utime(path)  # eviction removes the least recently used entries
        return json.load(file)
    return None


def write_cache_entry(app_paths: AppPaths, key: Any, value: Any) -> None:
    """Store `value`, or fail silently. A partial write is invalid JSON, and so reads as a miss."""
    path = _get_entry_path(app_paths, key)
    cache_dir = os.path.dirname(path)
    with suppress(OSError):
        os.makedirs(app_paths.state_dir, PRIVATE_DIRECTORY_MODE, exist_ok=True)
        os.makedirs(cache_dir, PRIVATE_DIRECTORY_MODE, exist_ok=True)
        with open(path, "w", encoding="utf-8") as file:
            json.dump(value, file)
        _evict_entries(cache_dir)


def _get_entry_path(app_paths: AppPaths, key: Any) -> str:
    digest = hashlib.sha256(json.dumps(key).encode()).hexdigest()
    return os.path.join(app_paths.state_dir, "judge", digest)


def _evict_entries(cache_dir: str) -> None:
    paths = [os.path.join(cache_dir, name) for name in os.listdir(cache_dir)]
    if len(paths) <= MAX_CACHE_ENTRIES:
        return
    paths.sort(key=os.path.getmtime, reverse=True)
    for path in paths[int(MAX_CACHE_ENTRIES * RETAINED_FRACTION) :]:
        os.unlink(path)
