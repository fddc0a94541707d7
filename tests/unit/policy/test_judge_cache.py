"""The disk cache of the judge's answers."""

import os

from callfence.model.app_paths import AppPaths
from callfence.policy.judge import cache


def test_cache_entry_count_is_bounded(tmp_path, monkeypatch):
    app_paths = AppPaths.from_home(str(tmp_path))
    monkeypatch.setattr(cache, "MAX_CACHE_ENTRIES", 10)
    for number in range(30):
        cache.write_cache_entry(app_paths, number, number)
    assert 0 < len(os.listdir(f"{app_paths.state_dir}/judge")) <= 10


def test_eviction_keeps_an_entry_that_was_read_recently(tmp_path, monkeypatch):
    app_paths = AppPaths.from_home(str(tmp_path))
    monkeypatch.setattr(cache, "MAX_CACHE_ENTRIES", 10)
    for number in range(10):
        cache.write_cache_entry(app_paths, number, [number])
    for entry in os.scandir(f"{app_paths.state_dir}/judge"):
        os.utime(entry.path, (0, 0))
    cache.read_cache_entry(app_paths, 0)
    cache.write_cache_entry(app_paths, 10, [10])
    entries = [cache.read_cache_entry(app_paths, number) for number in range(11)]
    assert (entries[0], entries[10]) == ([0], [10])
    assert entries.count(None) == 2
