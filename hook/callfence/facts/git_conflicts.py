"""Separates what a stopped merge wrote, which git can reproduce, from later resolutions."""

from collections.abc import Mapping

from callfence.facts.filesystem import FileSystem
from callfence.facts.git_history import list_changed_files
from callfence.facts.repository import Repository
from callfence.model.git_status import GitStatus
from callfence.model.unknown import require_known

# A merge writes its files within this time of recording that it has stopped.
MERGE_DURATION_SECONDS = 5
# `git am` and `git rebase --apply` write this file before they merge, rather than after.
PATCH_STATE_FILE = "rebase-apply/patch"
# With reftable, the `*_HEAD` of a cherry-pick or revert is not a file, but MERGE_MSG is.
CONFLICT_STATE_FILES = (
    "MERGE_HEAD",
    "MERGE_MSG",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "rebase-merge/stopped-sha",
    PATCH_STATE_FILE,
)
MERGE_RESULT_REF = "AUTO_MERGE"  # the tree as the merge wrote it, with its conflict markers
CONFLICT_MARKER = "<<<<<<< "


def classify_merged_files(
    repository: Repository, disk: FileSystem, statuses: Mapping[str, GitStatus]
) -> dict[str, GitStatus]:
    """Return `CONFLICT` or `RESOLVED` for each of `statuses` that a merge may have written."""
    stop_time = repository.conflict_time

    def is_merged(path: str, status: GitStatus) -> bool:
        if status is GitStatus.STAGED and stop_time:
            return disk.get_modification_time(path) > stop_time - MERGE_DURATION_SECONDS
        return status is GitStatus.CONFLICT

    paths = [path for path, status in statuses.items() if is_merged(path, status)]
    if not paths:
        return {}
    if disk.path_exists(f"{repository.git_dir}/{PATCH_STATE_FILE}"):
        unedited_paths = _find_patch_output(repository, disk, paths, statuses)
    elif require_known(repository.has_revision(MERGE_RESULT_REF)):
        unedited_paths = _find_merge_output(repository, paths)
    else:  # an older git, another merge strategy, or a commit since
        unedited_paths = {
            path
            for path in paths
            if 0 <= stop_time - disk.get_modification_time(path) < MERGE_DURATION_SECONDS
        }
    return {
        path: GitStatus.CONFLICT if path in unedited_paths else GitStatus.RESOLVED for path in paths
    }


def _find_merge_output(repository: Repository, paths: list[str]) -> set[str]:
    """Return the `paths` whose content is the merge's result, or that of HEAD."""
    changes = list_changed_files(repository, "diff-tree", "HEAD", MERGE_RESULT_REF, "--")
    reproducible_ids = {file.path: (file.old_blob_id, file.new_blob_id) for file in changes}
    edited_paths = set()
    for path, blob_id in require_known(repository.hash_files(paths)).items():
        if path in reproducible_ids:
            is_reproducible = blob_id in reproducible_ids[path]
        else:  # such as a binary file in conflict, which the merge leaves as it is in HEAD
            entry = require_known(repository.run_query("ls-tree", "HEAD", "--", path))
            is_reproducible = blob_id in entry
        if not is_reproducible:
            edited_paths.add(path)
    return set(paths) - edited_paths


def _find_patch_output(
    repository: Repository, disk: FileSystem, paths: list[str], statuses: Mapping[str, GitStatus]
) -> set[str]:
    """Return the `paths` that were written with the patch, and show no sign of a resolution."""
    listing = require_known(repository.run_query("ls-files", "-z", "--resolve-undo"))
    names = (entry.partition("\t")[2] for entry in listing.split("\0"))
    resolved_paths = {f"{repository.root}/{name}" for name in names}
    end_time = repository.conflict_time + MERGE_DURATION_SECONDS

    def is_unresolved(path: str) -> bool:
        if statuses[path] is GitStatus.CONFLICT:
            return CONFLICT_MARKER in (disk.read_text(path) or "")
        return path not in resolved_paths

    return {
        path
        for path in paths
        if disk.get_modification_time(path) < end_time and is_unresolved(path)
    }
