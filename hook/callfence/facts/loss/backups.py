"""Whether an earlier step of the call saves a file in a copy, archive, patch, stash or commit."""

from collections.abc import Sequence

from callfence.facts.loss.earlier_steps import list_scanned_changes
from callfence.facts.loss.selection import get_selected_statuses
from callfence.facts.loss.untracked_files import UnrecoverableFile
from callfence.facts.pathspecs import is_excluded_by_pathspec
from callfence.facts.workspace import Facts
from callfence.model.command import Command
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import Effect, WorkTreeEffect, WriteEffect
from callfence.model.git_status import UNSTAGED_STATUSES, GitStatus
from callfence.model.paths import is_within
from callfence.model.taint import RepositoryScope, TaintKind

INDEX_SAVING_KINDS = frozenset([EffectKind.GIT_COMMIT, EffectKind.GIT_AMEND, EffectKind.GIT_STASH])


def is_backed_up(facts: Facts, file: UnrecoverableFile, effect: Effect) -> bool:
    """Return whether a step that always precedes `effect` saves `file`, and none undoes that."""
    changes = facts.effect_log.local_changes  # any later one may destroy the backup
    for index, change in enumerate(list_scanned_changes(facts)):
        if not change.command.always_precedes(effect.command):
            continue
        if is_excluded_by_pathspec(change.command, file.path):
            continue
        if change.command.name == "git mv" and effect.kind is EffectKind.GIT_DISCARD:
            continue  # the new name is tracked too, so it is discarded as well
        if isinstance(change, WriteEffect):
            backup_path = _get_backup_path(facts, file, change)
            if backup_path and _is_backup_retained(backup_path, changes[index + 1 :]):
                return True
        elif (
            isinstance(change, WorkTreeEffect)
            and _is_selected_by_git(facts, file, change)
            and _is_retained_by_git(change, changes[index + 1 :], effect)
        ):
            return True
    return False


def _get_backup_path(facts: Facts, file: UnrecoverableFile, write: WriteEffect) -> str | None:
    """Return the path of the copy, archive or patch in which `write` stores `file`, if it does."""
    if write.kind is EffectKind.WRITE_LINK or file.status is GitStatus.UNKNOWN:
        return None
    if write.source_path:
        source_path = facts.overlay.resolve_path(write.source_path)
        if is_within(file.path, source_path):
            return write.target + file.path[len(source_path) :]

    scopes = {source.scope for source in write.taint_sources}
    is_edited = file.status is GitStatus.EDITED
    if is_edited and RepositoryScope.COMPLETE_DIFF in scopes:
        return write.target
    is_partial_patch = is_edited and RepositoryScope.PARTIAL_DIFF in scopes
    if is_partial_patch or _creates_complete_archive(write.command):
        for source in write.taint_sources:
            if source.kind is not TaintKind.FILE:
                continue
            if is_within(file.path, facts.overlay.resolve_path(source.name)):
                return write.target
    return None


def _creates_complete_archive(command: Command) -> bool:
    if "--exclude" in command.options:
        return False
    return command.name == "tar" or (command.name == "zip" and "-r" in command.options)


def _is_backup_retained(backup_path: str, later_changes: Sequence[Effect]) -> bool:
    """Return whether the backup outlasts the call, or is copied elsewhere before it is removed."""
    for change in later_changes:
        is_replacement = change.kind is EffectKind.WRITE_REPLACE
        source_path = change.source_path if isinstance(change, WriteEffect) else ""
        if is_replacement and source_path and is_within(backup_path, source_path):
            return True
        is_destructive = is_replacement or change.kind is EffectKind.DELETE
        if is_destructive and is_within(backup_path, change.target):
            return False
    return True


def _is_selected_by_git(facts: Facts, file: UnrecoverableFile, change: WorkTreeEffect) -> bool:
    if file.status not in change.git_statuses:
        return False
    directory = facts.overlay.resolve_path(change.target)
    if not is_within(file.path, directory):
        return False
    # git does not descend into a nested repository.
    find_repository = facts.repositories.find_repository
    return find_repository(file.path) is find_repository(directory)


def _is_retained_by_git(change: Effect, later_changes: Sequence[Effect], effect: Effect) -> bool:
    """Return whether git still holds what `change` stashed or staged once `effect` has happened."""
    intervening_kinds = {
        later.kind for later in later_changes if later.command.order < effect.command.order
    }
    if change.kind is EffectKind.GIT_STASH:
        return EffectKind.GIT_DROP_STASH not in intervening_kinds
    if change.kind is EffectKind.GIT_ADD:
        keeps_index = get_selected_statuses(effect) == UNSTAGED_STATUSES
        return keeps_index or not intervening_kinds.isdisjoint(INDEX_SAVING_KINDS)
    return False
