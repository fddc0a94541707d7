"""Finds the git directories whose deletion loses commits that no remote has."""

from collections.abc import Iterator

from callfence.facts.filesystem import FileKind, FileSystem
from callfence.facts.git_history import has_unpushed_commits
from callfence.facts.repository import Repository
from callfence.facts.workspace import Facts
from callfence.model.paths import is_within

HISTORY_ENTRIES = ("objects", "refs", "reftable", "packed-refs")


def find_unpushed_histories(facts: Facts, repository: Repository, path: str) -> Iterator[str]:
    """Yield those that deleting `path` destroys, of `repository` and of its submodules."""
    if is_within(repository.git_dir, path) and has_unpushed_commits(repository):
        yield repository.git_dir
    modules_directory = f"{repository.git_dir}/modules"
    if not is_within(path, modules_directory) and not is_within(modules_directory, path):
        return
    for git_dir in _find_git_directories(facts.disk, modules_directory):
        is_destroyed = is_within(git_dir, path) or any(
            is_within(path, f"{git_dir}/{name}") for name in HISTORY_ENTRIES
        )
        if is_destroyed and has_unpushed_commits(facts.repositories.open_git_directory(git_dir)):
            yield git_dir


def _find_git_directories(disk: FileSystem, directory: str) -> Iterator[str]:
    """A submodule's name may contain slashes, and it may have submodules of its own."""
    for entry in disk.list_directory(directory):
        if disk.get_kind(f"{entry.path}/HEAD") is FileKind.FILE:
            yield entry.path
            yield from _find_git_directories(disk, f"{entry.path}/modules")
        elif entry.kind is FileKind.DIRECTORY:
            yield from _find_git_directories(disk, entry.path)
