"""Apply a project's relative paths in every worktree of its repository."""

import posixpath

from callfence.facts.workspace import Facts
from callfence.model.paths import join_normalized


def find_equivalent_root(facts: Facts, root_dir: str, directory: str) -> str:
    """Return the counterpart of `root_dir` in the worktree that contains `directory`.

    Return `root_dir` itself unless `directory` is in another worktree of the same repository.
    """
    worktree = facts.repositories.find_repository(directory)
    if worktree is None:
        return root_dir
    resolved_root_dir = facts.overlay.resolve_path(root_dir)
    project = facts.repositories.find_repository(resolved_root_dir)
    if project is None or project.root == worktree.root:
        return root_dir
    common_dirs = {facts.overlay.resolve_path(each.common_dir) for each in (project, worktree)}
    if len(common_dirs) > 1:
        return root_dir
    return join_normalized(worktree.root, posixpath.relpath(resolved_root_dir, project.root))
