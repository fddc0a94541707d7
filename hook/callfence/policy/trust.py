"""Trust pins: digests of what the user has approved in a project's policy and its lock.

A pin is shared by every worktree of a repository. Version 1 pinned one directory's whole file.
"""

import glob
import hashlib
import json
import os
from collections.abc import Iterable
from contextlib import suppress

from callfence.model.app_paths import AppPaths
from callfence.model.text import normalize_newlines
from callfence.policy.project_identity import identify_project
from callfence.storage.config_files import write_atomically
from callfence.storage.json_documents import read_json_object_or_empty

PIN_FORMAT_VERSION = 2
PIN_NAME_DIGITS = 32
PIN_SUFFIX = ".entries.json"
LEGACY_PIN_SUFFIX = ".json"


def get_project_dir(policy_path: str) -> str:
    """Return the project of `<project>/<configuration directory>/<file>`."""
    return os.path.dirname(os.path.dirname(policy_path))


def compute_digest(text: str) -> str:
    # A checkout may convert line endings, which must not revoke trust.
    return hashlib.sha256(normalize_newlines(text).encode(errors="surrogatepass")).hexdigest()


def read_pinned_digests(app_paths: AppPaths, project_dir: str) -> frozenset[str]:
    """Return what the user has approved for `project_dir`, in any worktree of its repository."""
    digests_by_worktree = _read_pin(app_paths, identify_project(project_dir).directory)
    return frozenset().union(*digests_by_worktree.values())


def has_legacy_pin(app_paths: AppPaths, project_dir: str, text: str) -> bool:
    """Return whether a version 1 pin covers `text`, here or in the main worktree."""
    directories = {os.path.realpath(project_dir), identify_project(project_dir).directory}
    paths = (_get_pin_path(app_paths, directory, LEGACY_PIN_SUFFIX) for directory in directories)
    digest = compute_digest(text)
    return any(read_json_object_or_empty(path).get("sha256") == digest for path in paths)


def write_trust_pin(app_paths: AppPaths, project_dir: str, digests: Iterable[str]) -> None:
    """Replace the approval given in `project_dir`. Other worktrees may be on other branches."""
    worktree_dir = os.path.realpath(project_dir)
    main_dir = identify_project(project_dir).directory
    digests_by_worktree = _read_pin(app_paths, main_dir)
    if worktree_dir == main_dir:  # `digests` has whatever was merged from a deleted worktree
        digests_by_worktree = {
            directory: approved
            for directory, approved in digests_by_worktree.items()
            if os.path.isdir(directory)
        }
    digests_by_worktree[worktree_dir] = sorted(digests)
    pin = {"version": PIN_FORMAT_VERSION, "project": main_dir, "worktrees": digests_by_worktree}
    write_atomically(_get_pin_path(app_paths, main_dir, PIN_SUFFIX), json.dumps(pin).encode())
    with suppress(FileNotFoundError):
        os.remove(_get_pin_path(app_paths, worktree_dir, LEGACY_PIN_SUFFIX))


def remove_trust_pins(app_paths: AppPaths, project_dir: str) -> None:
    """Remove the pins of either version, for every worktree."""
    main_dir = identify_project(project_dir).directory
    for path in glob.glob(f"{glob.escape(app_paths.state_dir)}/trust/*.json"):
        directory = read_json_object_or_empty(path).get("project")
        if isinstance(directory, str) and identify_project(directory).directory == main_dir:
            os.remove(path)


def _read_pin(app_paths: AppPaths, main_dir: str) -> dict[str, list[str]]:
    """A damaged pin approves nothing."""
    pin = read_json_object_or_empty(_get_pin_path(app_paths, main_dir, PIN_SUFFIX))
    worktrees = pin.get("worktrees")
    if not isinstance(worktrees, dict):
        return {}
    return {
        directory: [digest for digest in digests if isinstance(digest, str)]
        for directory, digests in worktrees.items()
        if isinstance(digests, list)
    }


def _get_pin_path(app_paths: AppPaths, directory: str, suffix: str) -> str:
    return f"{app_paths.state_dir}/trust/{compute_digest(directory)[:PIN_NAME_DIGITS]}{suffix}"
