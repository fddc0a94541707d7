"""Timed exceptions, with which the user suspends one rule in one project."""

import glob
import hashlib
import json
import os
import time
from contextlib import suppress
from typing import NamedTuple

from callfence.model.app_paths import AppPaths
from callfence.model.paths import is_within
from callfence.policy.pause import compute_seconds_left
from callfence.policy.project_identity import ProjectIdentity, identify_project
from callfence.storage.config_files import write_atomically
from callfence.storage.json_documents import read_json_object_or_empty

EXCEPTION_FORMAT_VERSION = 1
FILE_NAME_DIGITS = 32


class TimedException(NamedTuple):
    rule_id: str
    project: ProjectIdentity
    expiry_time: float

    @property
    def seconds_left(self) -> float:
        return compute_seconds_left(self.expiry_time)

    def covers_project(self, project: ProjectIdentity) -> bool:
        """It covers its project's subdirectories and worktrees, but no nested repository."""
        is_same_repository = project.repository == self.project.repository
        return is_same_repository and is_within(project.directory, self.project.directory)


def list_exceptions(app_paths: AppPaths, project_dir: str = "") -> list[TimedException]:
    """Return the unexpired exceptions, soonest first: those for `project_dir`, or else all."""
    exceptions = list(filter(None, map(_read_exception, _list_paths(app_paths))))
    if exceptions and project_dir:
        project = identify_project(project_dir)
        exceptions = [item for item in exceptions if item.covers_project(project)]
    return sorted(exceptions, key=lambda item: item.expiry_time)


def add_exception(app_paths: AppPaths, project_dir: str, rule_id: str, seconds: int) -> None:
    """Replace any earlier exception for `rule_id` in `project_dir`, and delete expired ones."""
    for path in _list_paths(app_paths):
        if _read_exception(path) is None:
            _delete_file(path)
    exception = TimedException(rule_id, identify_project(project_dir), time.time() + seconds)
    document = {
        "version": EXCEPTION_FORMAT_VERSION,
        "rule": rule_id,
        "repository": exception.project.repository,
        "project": exception.project.directory,
        "until": exception.expiry_time,
    }
    write_atomically(_get_path(app_paths, exception), json.dumps(document).encode())


def remove_exception(app_paths: AppPaths, exception: TimedException) -> None:
    _delete_file(_get_path(app_paths, exception))


def _read_exception(path: str) -> TimedException | None:
    """Return None if the file is invalid or has expired."""
    match read_json_object_or_empty(path):
        case {
            "rule": str(rule_id),
            "repository": str(repository),
            "project": str(directory),
            "until": int() | float() as expiry_time,
        } if compute_seconds_left(expiry_time):
            return TimedException(rule_id, ProjectIdentity(repository, directory), expiry_time)
    return None


def _list_paths(app_paths: AppPaths) -> list[str]:
    return glob.glob(f"{glob.escape(app_paths.state_dir)}/exceptions/*.json")


def _get_path(app_paths: AppPaths, exception: TimedException) -> str:
    """Each exception has its own file, so that two terminals cannot overwrite each other's."""
    key = ascii((exception.project.directory, exception.rule_id))
    name = hashlib.sha256(key.encode()).hexdigest()[:FILE_NAME_DIGITS]
    return f"{app_paths.state_dir}/exceptions/{name}.json"


def _delete_file(path: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(path)
