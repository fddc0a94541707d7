"""Queries about commits and trees. Each raises `UnknownFactError` if git cannot answer."""

from collections.abc import Sequence
from itertools import batched
from typing import NamedTuple

from callfence.facts.repository import Repository
from callfence.model.unknown import require_known

AUTHOR_TIME_FORMAT = "%at"
COMMITTER_TIME_FORMAT = "%ct"
# A branch with more unshared commits than this counts as the user's, without checking each one.
MAX_LISTED_COMMITS = 1_000
# How far back a squashed or rebased copy of a branch is searched for. Past it, there is none.
MAX_COMPARED_COMMITS = 200
RAW_DIFF_OPTIONS = ("-r", "-z", "--raw", "--no-abbrev", "--no-renames")
# Without context lines, a patch keeps its id when it is applied next to other changes.
PATCH_OPTIONS = ("-U0", "--binary", "--no-renames", "--no-ext-diff", "--no-textconv", "--no-color")


class ChangedFile(NamedTuple):
    path: str
    old_blob_id: str
    new_blob_id: str


def list_changed_files(repository: Repository, *args: str) -> list[ChangedFile]:
    """Return the files that `git args` lists, where `args` is a `diff-tree` or `diff-index`."""
    subcommand, *arguments = args
    output = require_known(repository.run_query(subcommand, *RAW_DIFF_OPTIONS, *arguments))
    files = []
    for metadata, name in batched(output.split("\0")[:-1], 2, strict=True):
        _old_mode, _new_mode, old_blob_id, new_blob_id, _status = metadata.split()
        files.append(ChangedFile(f"{repository.root}/{name}", old_blob_id, new_blob_id))
    return files


def list_commit_times(
    repository: Repository, *revisions: str, time_format: str = COMMITTER_TIME_FORMAT
) -> list[int]:
    """Return the times of the newest `MAX_LISTED_COMMITS` commits that `revisions` select."""
    options = (f"--format={time_format}", "--encoding=UTF-8", f"--max-count={MAX_LISTED_COMMITS}")
    output = require_known(repository.run_query("log", *options, *revisions))
    return [int(timestamp) for timestamp in output.split()]


def has_unpushed_commits(repository: Repository) -> bool:
    query = ("rev-list", "--max-count=1", "--all", "--not", "--remotes")
    return bool(require_known(repository.run_query(*query)))


def find_merge_base(repository: Repository, first: str, second: str) -> str | None:
    output = repository.run_query(
        "merge-base", "--end-of-options", first, second, success_codes=(0, 1)
    )
    return require_known(output).strip() or None


def has_equivalent_commits(repository: Repository, tip: str, other_refs: Sequence[str]) -> bool:
    """Return whether `other_refs` hold the changes that only `tip` reaches, squashed or rebased."""
    unshared = (tip, "--not", *other_refs, "--")
    commits = require_known(repository.run_query("rev-list", "--boundary", *unshared)).split()
    base = next((commit[1:] for commit in commits if commit.startswith("-")), None)
    if base is None or len(commits) > MAX_COMPARED_COMMITS:
        return False
    paths = [file.path for file in list_changed_files(repository, "diff-tree", base, tip, "--")]
    if not paths:
        return False
    log = ("log", "--format=commit %H", "--encoding=UTF-8", "--full-diff", *PATCH_OPTIONS)
    # A squashed copy changes every one of `paths`, and a rebased commit at least one.
    newer_commits = (f"--max-count={MAX_COMPARED_COMMITS}", *other_refs, f"^{tip}")
    kept_ids = _compute_patch_ids(repository, *log, *newer_commits, "--", *paths)
    if not kept_ids:
        return False
    squashed_ids = _compute_patch_ids(repository, "diff-tree", *PATCH_OPTIONS, base, tip, "--")
    if not kept_ids.isdisjoint(squashed_ids):
        return True
    commit_ids = _compute_patch_ids(repository, *log, *unshared)
    return bool(commit_ids) and commit_ids <= kept_ids


def _compute_patch_ids(repository: Repository, *patch_query: str) -> set[str]:
    patches = require_known(repository.run_query(*patch_query))
    output = require_known(repository.run_query("patch-id", "--stable", input_text=patches))
    return {line.split()[0] for line in output.splitlines()}
