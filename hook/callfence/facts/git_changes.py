"""The uncommitted changes of a whole work tree, with their object ids."""

import os
from typing import NamedTuple

from callfence.facts.repository import Repository
from callfence.model.unknown import require_known

STATUS_QUERY = (
    "status",
    "--porcelain=v2",
    "-z",
    "--branch",
    "--no-ahead-behind",
    "--ignored=matching",
    "--untracked-files=normal",
    "--no-renames",
    "--ignore-submodules=all",
)
HEAD_HEADER = "# branch.oid "
UNBORN_HEAD = "(initial)"


class GitEntry(NamedTuple):
    """A path's entry in a tree or in the index."""

    mode: int = 0
    blob_id: str = ""  # empty if there is no entry


class TrackedChange(NamedTuple):
    committed: GitEntry
    staged: GitEntry
    is_staged_only: bool  # `staged` differs both from `committed` and from the work tree


class WorkTreeChanges(NamedTuple):
    """Paths are absolute. An untracked or ignored path may be a directory."""

    head: str  # empty before the first commit
    tracked: dict[str, TrackedChange]
    untracked: list[str]
    ignored: list[str]


def parse_git_entry(mode: str, blob_id: str) -> GitEntry:
    """Convert an octal `mode` and an id, which git prints as zeros for a missing entry."""
    return GitEntry(int(mode, 8), blob_id) if blob_id.strip("0") else GitEntry()


def query_work_tree_changes(repository: Repository) -> WorkTreeChanges:
    """Raises `UnknownFactError` if git cannot answer."""
    output = require_known(repository.run_work_tree_query(*STATUS_QUERY))
    changes = WorkTreeChanges("", {}, [], [])

    def get_path(name: str) -> str:
        return os.path.join(repository.root, name.rstrip("/"))

    for line in output.split("\0")[:-1]:
        match line[0]:
            case "?":
                changes.untracked.append(get_path(line[2:]))
            case "!":
                changes.ignored.append(get_path(line[2:]))
            case "1":
                _, code, _, head_mode, index_mode, _, head_id, index_id, name = line.split(" ", 8)
                committed = parse_git_entry(head_mode, head_id)
                staged = parse_git_entry(index_mode, index_id)
                is_staged_only = "." not in code and bool(staged.blob_id)
                changes.tracked[get_path(name)] = TrackedChange(committed, staged, is_staged_only)
            case "u":  # in a conflict, stage 2 is the version in HEAD
                _, _, _, _, our_mode, _, _, _, our_id, _, name = line.split(" ", 10)
                committed = parse_git_entry(our_mode, our_id)
                changes.tracked[get_path(name)] = TrackedChange(committed, committed, False)
            case "#" if line.startswith(HEAD_HEADER) and not line.endswith(UNBORN_HEAD):
                changes = changes._replace(head=line.removeprefix(HEAD_HEADER))
    return changes
