"""Locates the git executable. A call's own PATH is never used, since it could name any program."""

import os
lazy import shutil
lazy from pathlib import Path

from callfence.model.app_paths import AppPaths
from callfence.model.paths import expand_home

RECORD_FILE_NAME = "git-path"
# Searched when `install` has recorded no executable, or the recorded one is gone.
GIT_SEARCH_DIRECTORIES = (
    "/usr/local/bin",
    "/opt/homebrew/bin",
    "/usr/bin",
    "/bin",
    "/opt/local/bin",
    "/run/current-system/sw/bin",
    "/nix/var/nix/profiles/default/bin",
    "/home/linuxbrew/.linuxbrew/bin",
    "/opt/conda/bin",
    "~/.nix-profile/bin",
    "~/.local/state/nix/profile/bin",
    "~/.linuxbrew/bin",
    "~/miniforge3/bin",
    "~/miniconda3/bin",
    "~/anaconda3/bin",
    "~/micromamba/bin",
    "~/.pixi/bin",
)


def find_git_executable(app_paths: AppPaths) -> str | None:
    if (recorded_path := _read_recorded_path(app_paths)) and _is_executable(recorded_path):
        return recorded_path
    candidates = (f"{expand_home(name, app_paths.home)}/git" for name in GIT_SEARCH_DIRECTORIES)
    return next(filter(_is_executable, candidates), None)


def find_git_on_path(search_path: str) -> str | None:
    """Return the `git` that `search_path` selects, ignoring its relative directories."""
    directories = [name for name in search_path.split(os.pathsep) if os.path.isabs(name)]
    return shutil.which("git", path=os.pathsep.join(directories))


def get_record_path(app_paths: AppPaths) -> Path:
    """Return the file in which `callfence install` records the user's git."""
    return Path(app_paths.state_dir, RECORD_FILE_NAME)


def _read_recorded_path(app_paths: AppPaths) -> str | None:
    record_path = get_record_path(app_paths)
    try:
        return os.fsdecode(record_path.read_bytes().strip()) if record_path.is_file() else None
    except OSError:
        return None


def _is_executable(path: str) -> bool:
    return os.path.isabs(path) and os.path.isfile(path) and os.access(path, os.X_OK)
