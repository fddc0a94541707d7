"""The changes that an undo makes to a repository. Each function raises `UnknownFactError`."""

import os

from callfence.facts.git import GitRepository
from callfence.model.unknown import require_known
from callfence.snapshots.records import STASH_REF_PREFIX


def create_ref(repository: GitRepository, name: str, commit: str) -> None:
    """Create the branch `name`, or push `commit` onto the stash list."""
    arguments: tuple[str, ...]
    if name.startswith(STASH_REF_PREFIX):
        subject = require_known(repository.run_query("log", "-1", "--format=%s", commit, "--"))
        arguments = ("--create-reflog", "-m", subject.strip() or commit, "refs/stash", commit)
    else:  # the empty old value makes git refuse if the branch exists again
        arguments = (name, commit, "")
    require_known(repository.run_query("update-ref", *arguments))


def stage_content(repository: GitRepository, path: str, mode: int, content: bytes) -> None:
    query = ("hash-object", "-w", "--no-filters", "--stdin")
    blob_id = require_known(repository.runner.run_binary_query(*query, input_bytes=content))
    entry = f"{mode:o},{blob_id.decode().strip()},{os.path.relpath(path, repository.root)}"
    require_known(repository.run_work_tree_query("update-index", "--add", "--cacheinfo", entry))
