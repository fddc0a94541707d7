"""The pause file, with which the user suspends every rule that they may override."""

import json
import time

from callfence.model.app_paths import AppPaths
from callfence.storage.config_files import write_atomically
from callfence.storage.json_documents import read_json_object_or_empty

PAUSE_FORMAT_VERSION = 1
# For a pause or a timed exception: one working day, so that a forgotten one expires.
MAX_OVERRIDE_SECONDS = 8 * 3600


def get_pause_seconds_left(app_paths: AppPaths) -> float:
    """Return the seconds until the pause expires, or 0 if there is none."""
    expiry_time = read_json_object_or_empty(_get_pause_path(app_paths)).get("until")
    return compute_seconds_left(expiry_time) if isinstance(expiry_time, int | float) else 0


def compute_seconds_left(expiry_time: float) -> float:
    """Return 0 if `expiry_time` has passed, or is further away than any override may last."""
    seconds_left = expiry_time - time.time()
    return seconds_left if 0 < seconds_left <= MAX_OVERRIDE_SECONDS else 0


def is_paused(app_paths: AppPaths) -> bool:
    return get_pause_seconds_left(app_paths) > 0


def set_pause(app_paths: AppPaths, seconds: float) -> None:
    """Start a pause of `seconds`, or end the current one if `seconds` is 0."""
    expiry_time = time.time() + seconds if seconds else 0
    document = {"version": PAUSE_FORMAT_VERSION, "until": expiry_time}
    write_atomically(_get_pause_path(app_paths), json.dumps(document).encode())


def _get_pause_path(app_paths: AppPaths) -> str:
    return f"{app_paths.state_dir}/pause.json"
