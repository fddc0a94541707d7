"""Finds the files outside the index that lie where another revision has its own.

Each function raises `UnknownFactError` if git cannot answer.
"""

from itertools import product

from callfence.facts.filesystem import FileKind, FileSystem
from callfence.facts.git_history import ChangedFile, find_merge_base, list_changed_files
from callfence.facts.repository import Repository
from callfence.model.git_status import GitStatus
from callfence.model.paths import iterate_parents
from callfence.model.unknown import Unknown, UnknownCause, UnknownFactError, require_known

# Pairs of a branch and a path that are looked up when the branch is known only at run time.
MAX_LOOKUPS = 100_000


def find_collisions(
    repository: Repository, disk: FileSystem, revision: str, base: str = ""
) -> list[str]:
    """Return the paths that checking out `revision` replaces with other content.

    With `base`, only the files that `revision` has changed since it forked from `base` count.
    """
    candidates = (revision, f"origin/{revision}")  # `git switch NAME` also finds a remote branch
    for candidate in candidates:
        if require_known(repository.has_revision(candidate)):
            files = _list_files_outside_index(repository, candidate)
            if base and _find_occupied_paths(repository, disk, files):
                files = _select_changed_files(repository, files, base, candidate)
            return _find_occupied_paths(repository, disk, files)
    return []


def find_possible_collisions(repository: Repository, disk: FileSystem) -> list[str]:
    """Return the paths that checking out some branch replaces with other content."""
    statuses = require_known(repository.get_reported_statuses(repository.root))
    names = [
        path.removeprefix(f"{repository.root}/")
        for path, status in statuses.items()
        if status in (GitStatus.UNTRACKED, GitStatus.IGNORED) and "\n" not in path
    ]
    tips = set(require_known(repository.run_query("rev-parse", "--branches", "--remotes")).split())
    if len(tips) * len(names) > MAX_LOOKUPS:
        raise UnknownFactError(Unknown(UnknownCause.SYMBOLIC, "the revision is unknown"))
    lookups = list(product(tips, names))
    lines = "".join(f"{tip}:{name}\n" for tip, name in lookups)
    output = require_known(
        repository.run_query("cat-file", "--batch-check=found", input_text=lines)
    )
    answers = zip(lookups, output.split("\n")[:-1], strict=True)
    colliding_tips = {tip for (tip, _name), answer in answers if answer == "found"}
    return sorted(
        {path for tip in colliding_tips for path in find_collisions(repository, disk, tip)}
    )


def _list_files_outside_index(repository: Repository, revision: str) -> list[ChangedFile]:
    options = ("--cached", "-R", "--diff-filter=A", "--ignore-submodules=all", "--end-of-options")
    return list_changed_files(repository, "diff-index", *options, revision, "--")


def _select_changed_files(
    repository: Repository, files: list[ChangedFile], base: str, revision: str
) -> list[ChangedFile]:
    has_base = require_known(repository.has_revision(base))
    fork_point = find_merge_base(repository, base, revision) if has_base else None
    if fork_point is None:
        return files
    changes = list_changed_files(repository, "diff-tree", fork_point, revision, "--")
    changed_paths = {change.path for change in changes}
    return [file for file in files if file.path in changed_paths]


def _find_occupied_paths(
    repository: Repository, disk: FileSystem, files: list[ChangedFile]
) -> list[str]:
    blob_ids = require_known(repository.hash_files(file.path for file in files))
    paths = []
    for file in files:
        if disk.entry_exists(file.path):
            if blob_ids.get(file.path) != file.new_blob_id:
                paths.append(file.path)
            continue
        # A file may be in the way of a directory.
        ancestor = next(filter(disk.entry_exists, iterate_parents(file.path)), repository.root)
        if disk.get_kind(ancestor) is FileKind.FILE:
            paths.append(ancestor)
    return list(dict.fromkeys(paths))
