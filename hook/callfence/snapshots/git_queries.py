"""What snapshots ask git, apart from the status. Each query raises `UnknownFactError`."""

import os
import re
from collections.abc import Collection
from itertools import batched

from callfence.facts.filesystem import LocalFileSystem
from callfence.facts.git import REFTABLE_LIST, SUCCESS_OR_NOT_FOUND, GitRepository
from callfence.facts.git_cache import get_or_run_query
from callfence.facts.git_changes import parse_git_entry
from callfence.facts.git_history import RAW_DIFF_OPTIONS
from callfence.facts.git_index import INDEX_QUERY
from callfence.model.app_paths import AppPaths
from callfence.model.limits import Deadline
from callfence.model.unknown import require_known
from callfence.snapshots.records import STASH_REF_PREFIX, Version

CHECKED_FILE_TAG = "H"  # in `git ls-files -v`; a conflict has `M`
INDEX_ENTRY = re.compile(  # in the output of `INDEX_QUERY`
    r"^. \d+ (?P<blob_id>\w+) \d\t(?P<name>[^\0]*)\0[^\0]*?  size: (?P<size>\d+)", re.MULTILINE
)


def open_repository(root: str, app_paths: AppPaths, deadline: Deadline) -> GitRepository:
    return GitRepository(root, LocalFileSystem(), app_paths, deadline)


def query_tips(repository: GitRepository) -> dict[str, str]:
    """Return the commit of HEAD, of each branch and of each stash, by ref name."""

    def run_queries() -> str:
        query = ("show-ref", "--head", "--heads")
        output = require_known(repository.run_query(*query, success_codes=SUCCESS_OR_NOT_FOUND))
        # As a pattern, the ref need not exist. Without a wildcard, git would append `/*`.
        query = ("rev-list", "--walk-reflogs", "--glob=refs/stas[h]")
        stashes = require_known(repository.run_query(*query)).split()
        return output + "".join(f"{commit} {STASH_REF_PREFIX}{commit}\n" for commit in stashes)

    def list_dependencies(_output: str) -> list[str]:
        common_dir = repository.common_dir
        # git replaces a loose ref by renaming a file, which changes its directory.
        branch_dirs = [path for path, _, _ in os.walk(f"{common_dir}/refs/heads")]
        names = ("packed-refs", "refs", "logs/refs/stash", REFTABLE_LIST)
        head_paths = (f"{repository.git_dir}/{name}" for name in ("HEAD", REFTABLE_LIST))
        return [*branch_dirs, *head_paths, *(f"{common_dir}/{name}" for name in names)]

    output = get_or_run_query((repository.git_dir, "tips"), run_queries, list_dependencies)
    lines = require_known(output).split("\n")[:-1]
    return {name: commit for commit, name in (line.split(" ", 1) for line in lines)}


def list_unchecked_files(repository: GitRepository) -> list[str]:
    """Return the assume-unchanged and skip-worktree files, whose edits `git status` omits."""

    def run_query() -> str:
        lines = require_known(repository.run_query("ls-files", "-z", "-v")).split("\0")[:-1]
        paths = (f"{repository.root}/{line[2:]}" for line in lines if line[0] != CHECKED_FILE_TAG)
        return "".join(f"{path}\0" for path in paths if os.path.isfile(path))

    index_path = f"{repository.git_dir}/index"
    output = get_or_run_query((repository.git_dir, "unchecked"), run_query, lambda _: [index_path])
    return require_known(output).split("\0")[:-1]


def query_replaced_versions(
    repository: GitRepository, old_commit: str, new_commit: str
) -> dict[str, Version]:
    """Return the version in `old_commit` of each path that differs in `new_commit`."""
    query = ("diff-tree", *RAW_DIFF_OPTIONS, old_commit, new_commit, "--")
    versions = {}
    fields = require_known(repository.run_query(*query)).split("\0")[:-1]
    for metadata, name in batched(fields, 2, strict=True):
        old_mode, _, old_blob_id, _, _ = metadata.removeprefix(":").split()
        versions[f"{repository.root}/{name}"] = Version(*parse_git_entry(old_mode, old_blob_id))
    return versions


def query_object_sizes(repository: GitRepository, object_ids: Collection[str]) -> dict[str, int]:
    """Return the size of each of `object_ids` that the repository has."""
    input_text = "".join(f"{object_id}\n" for object_id in object_ids)
    query = ("cat-file", "--batch-check=%(objectname) %(objectsize)")  # or `<id> missing`
    lines = require_known(repository.run_query(*query, input_text=input_text)).splitlines()
    return {name: int(size) for name, size in map(str.split, lines) if size.isdecimal()}


def query_ignored_paths(repository: GitRepository, paths: Collection[str]) -> set[str]:
    """Return those of `paths` that are untracked and ignored, whether or not they exist."""
    # `check-ignore` rejects literal pathspecs; an absolute path cannot be read as pathspec magic.
    query = ("--no-literal-pathspecs", "check-ignore", "-z", "--stdin")
    input_text = "".join(f"{path}\0" for path in paths)
    output = repository.run_query(*query, input_text=input_text, success_codes=SUCCESS_OR_NOT_FOUND)
    return set(require_known(output).split("\0")[:-1])


def query_resolved_ids(repository: GitRepository, revisions: Collection[str]) -> set[str]:
    """Return the object ids of those `revisions`, such as `COMMIT:PATH`, that exist."""
    input_text = "".join(f"{revision}\n" for revision in revisions)
    output = repository.run_query("cat-file", "--batch-check=%(objectname)", input_text=input_text)
    return {line for line in require_known(output).split("\n") if line.isalnum()}


def read_blob_bytes(repository: GitRepository, blob_id: str) -> bytes:
    return require_known(repository.runner.run_binary_query("cat-file", "blob", blob_id))


def query_checkout_sizes(repository: GitRepository) -> dict[tuple[str, str], int]:
    """Return the size that each file had on disk when git last read it, by path and blob id."""
    entries = INDEX_ENTRY.finditer(require_known(repository.run_query(*INDEX_QUERY)))
    return {
        (f"{repository.root}/{entry['name']}", entry["blob_id"]): int(entry["size"])
        for entry in entries
    }


def read_checkout_bytes(
    repository: GitRepository, blob_id: str, path: str, expected_size: int | None
) -> bytes | None:
    """Return the clean file at `path`, or None if that needs a filter program.

    A clean file may have other line endings than a checkout writes; `expected_size` tells which.
    """
    name = os.path.relpath(path, repository.root)
    output = require_known(repository.run_query("check-attr", "-z", "filter", "--", name))
    if output.split("\0")[2] not in ("unspecified", "unset"):
        return None
    filter_keys = [key for key in require_known(repository.config) if key.startswith("filter.")]
    query = ("cat-file", "--filters", f"--path={name}", blob_id)
    content = require_known(
        repository.runner.run_binary_query(*query, cleared_config_keys=filter_keys)
    )
    lf_content = content.replace(b"\r\n", b"\n")
    candidates = (content, lf_content, lf_content.replace(b"\n", b"\r\n"))
    return next((item for item in candidates if len(item) == expected_size), content)
