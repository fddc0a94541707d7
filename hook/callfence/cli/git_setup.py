"""Records the user's git for the hook, and checks that the hook can query it."""

import os
import re
import tempfile

from callfence.facts.filesystem import LocalFileSystem
from callfence.facts.git import GitRepository
from callfence.facts.git_executable import find_git_executable, find_git_on_path, get_record_path
from callfence.facts.git_process import GitRunner
from callfence.facts.repository_finder import is_repository_root
from callfence.health import HealthCheck
from callfence.model.app_paths import AppPaths
from callfence.model.limits import Deadline
from callfence.model.paths import is_within, iterate_parents
from callfence.model.unknown import Unknown
from callfence.storage.config_files import write_atomically

CHECK_NAME = "git"
# Earlier versions ignore GIT_CONFIG_COUNT, through which queries disable a repository's programs.
MIN_GIT_VERSION = (2, 31)
INSTALL_ADVICE = "Put git 2.31 or later on your PATH, then run `callfence install`."


def record_git_executable(app_paths: AppPaths, project_dir: str) -> None:
    """Record the `git` on this terminal's PATH, unless it is one that the project supplies."""
    path = find_git_on_path(os.environ.get("PATH", ""))
    if path and (is_within(app_paths.home, project_dir) or not is_within(path, project_dir)):
        write_atomically(str(get_record_path(app_paths)), os.fsencode(path) + b"\n")


def check_git(app_paths: AppPaths, project_dir: str) -> HealthCheck:
    """Run git as the hook would: on its own, and then in the project's repository."""
    with tempfile.TemporaryDirectory() as directory:
        runner = GitRunner(directory, directory, app_paths, Deadline.from_now())
        version = runner.run_query("version")
    if isinstance(version, Unknown):
        return HealthCheck(CHECK_NAME, version.description, INSTALL_ADVICE)
    detail = f"{version.strip()}, at {find_git_executable(app_paths)}"
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < MIN_GIT_VERSION:
        return HealthCheck(CHECK_NAME, f"{detail}, is too old", INSTALL_ADVICE)
    disk = LocalFileSystem()
    directories = (project_dir, *iterate_parents(project_dir))
    if root := next((path for path in directories if is_repository_root(disk, path)), None):
        repository = GitRepository(disk.resolve_path(root), disk, app_paths, Deadline.from_now())
        statuses = repository.get_reported_statuses(repository.root)
        if isinstance(statuses, Unknown):
            fix = "Make `git status` work there. Until then, calls that depend on git are stopped."
            return HealthCheck(CHECK_NAME, f"in {root}, {statuses.description}", fix)
    return HealthCheck(CHECK_NAME, detail)
