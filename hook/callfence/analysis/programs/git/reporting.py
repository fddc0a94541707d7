"""Report the effects that several git subcommands have."""

from collections.abc import Sequence

from callfence.analysis.programs.git.context import GitContext
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import DeleteEffect, RefEffect, WorkTreeEffect
from callfence.model.git_status import TRACKED_STATUSES, GitStatus
from callfence.model.paths import is_within

INDEXED_STATUSES = frozenset([GitStatus.STAGED, GitStatus.RESOLVED])


def discard_changes(
    git: GitContext,
    pathspecs: Sequence[str] = (),
    statuses: frozenset[GitStatus] = TRACKED_STATUSES,
) -> None:
    """Report the loss of the files with `statuses` under `pathspecs`, or in the whole work tree."""
    paths = git.resolve_pathspecs(pathspecs) or [git.root]
    if git.submodule_paths and _recurses_into_submodules(git):
        paths += find_submodules_under(git, paths)
    for path in paths:
        report_discard(git, path, statuses)


def discard_staged_changes(git: GitContext) -> None:
    """Report what `git reset --merge` loses: staged changes and resolutions, but no other edits."""
    discard_changes(git, statuses=INDEXED_STATUSES)
    for change in list(git.facts.effect_log.local_changes):
        is_staging = change.kind is EffectKind.GIT_ADD and is_within(change.target, git.root)
        if is_staging and isinstance(change, WorkTreeEffect):
            report_discard(git, change.target, change.git_statuses)


def discard_unnoticed_edits(git: GitContext, pathspecs: Sequence[str]) -> None:
    """Report the loss of edits to files marked assume-unchanged, which git treats as clean."""
    if git.repository and git.resolve_fact(git.repository.has_assumed_unchanged_files, False):
        discard_changes(git, pathspecs, frozenset([GitStatus.ASSUMED_UNCHANGED]))


def find_submodules_under(git: GitContext, directories: Sequence[str]) -> list[str]:
    return [
        submodule
        for submodule in git.submodule_paths
        if any(is_within(submodule, directory) for directory in directories)
    ]


def report_discard(git: GitContext, path: str, statuses: frozenset[GitStatus]) -> None:
    effect = WorkTreeEffect(
        EffectKind.GIT_DISCARD, git.context.command, path, is_recursive=True, git_statuses=statuses
    )
    git.context.add_effect(effect)


def report_delete(
    git: GitContext, path: str, statuses: frozenset[GitStatus], is_recursive: bool = True
) -> None:
    """Report a delete of `path` that can lose only the files with `statuses`."""
    effect = DeleteEffect(
        EffectKind.DELETE,
        git.context.command,
        path,
        is_recursive=is_recursive,
        git_statuses=statuses,
    )
    git.context.add_effect(effect)


def report_branch_reset(
    git: GitContext, branch: str, new_revision: str, work_tree: str = ""
) -> None:
    """Report that `branch` moves to `new_revision`. An empty `new_revision` deletes it."""
    effect = RefEffect(
        EffectKind.GIT_DROP_BRANCH,
        git.context.command,
        branch,
        repository_root=work_tree or git.root,
        new_revision=new_revision,
    )
    git.context.add_effect(effect)


def report_stash_drop(git: GitContext, stash: str = "") -> None:
    """Report that `stash` is dropped. An empty `stash` stands for all of them."""
    git.context.add_effect(
        RefEffect(EffectKind.GIT_DROP_STASH, git.context.command, stash, repository_root=git.root)
    )


def _recurses_into_submodules(git: GitContext) -> bool:
    if git.args.has_option("--recurse-submodules"):
        return True
    return git.is_config_enabled("submodule.recurse")
