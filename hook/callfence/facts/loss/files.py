"""Losses from deleting, overwriting or discarding local files."""

import os
from collections.abc import Iterator

from callfence.facts.file_categories import FileCategory, has_category
from callfence.facts.filesystem import FileKind, require_readable
from callfence.facts.locations import Location
from callfence.facts.loss.backups import is_backed_up
from callfence.facts.loss.earlier_steps import list_earlier_changes
from callfence.facts.loss.overwrites import is_agent_note, keeps_only_excerpt, list_target_sources
from callfence.facts.loss.selection import (
    MATCH_ALL,
    PathSelection,
    get_narrower_path,
    get_selected_statuses,
    is_generated_temp_path,
    parse_path_selection,
)
from callfence.facts.loss.unrecoverable_files import find_unrecoverable_files
from callfence.facts.pathspecs import is_excluded_by_pathspec
from callfence.facts.workspace import Facts
from callfence.model.decision import Evidence, PathEvidence
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import (
    DeleteEffect,
    Effect,
    MoveEffect,
    WorkTreeEffect,
    WriteEffect,
    get_effect_taint,
)
from callfence.model.git_status import UNCOMMITTED_OR_UNPUSHED_STATUSES, GitStatus
from callfence.model.globs import matches_glob
from callfence.model.paths import is_within
from callfence.model.symbols import is_concrete
from callfence.model.taint import TaintKind

# A write to one of these changes a setting of the running system, and replaces no stored content.
KERNEL_FILE_PREFIXES = ("/proc/", "/sys/")


def find_delete_losses(facts: Facts, effect: DeleteEffect) -> Iterator[Evidence]:
    path = facts.overlay.get_affected_path(effect)
    if facts.locations.has_category(path, FileCategory.CACHE):
        return
    if not effect.is_recursive and facts.disk.get_kind(path) is FileKind.DIRECTORY:
        return  # this fails unless the directory is empty
    if not is_concrete(path) and facts.provenance.is_agent_created(path):
        return
    base_path, pattern = parse_path_selection(path)
    if not base_path:
        if effect.is_recursive or not has_category(pattern, FileCategory.DISPOSABLE):
            yield PathEvidence(path)
        return
    deletes_whole_tree = effect.is_recursive and effect.git_statuses is None
    if deletes_whole_tree and _is_unrelated_to_project(facts, base_path):
        yield PathEvidence(effect.target)
        return
    yield from _find_lost_files(facts, effect, path)


def find_overwrite_losses(facts: Facts, effect: WriteEffect) -> Iterator[Evidence]:
    path = facts.overlay.get_affected_path(effect)
    if path.startswith(KERNEL_FILE_PREFIXES):
        return
    require_readable(facts.disk, path)
    has_content = bool(facts.disk.read_prefix(path, 1)) or any(
        isinstance(change, MoveEffect) and change.destination == path
        for change in list_earlier_changes(facts, effect)
    )
    if has_content and not _retains_content(facts, effect, path):
        yield from _find_lost_files(facts, effect, path)


def find_discard_losses(facts: Facts, effect: WorkTreeEffect) -> Iterator[Evidence]:
    path = facts.overlay.resolve_path(effect.target)
    if facts.repositories.find_repository(parse_path_selection(path).base_path):
        yield from _find_lost_files(facts, effect, path)
    elif not facts.locations.is_temporary(path) and not facts.provenance.is_agent_created(path):
        yield PathEvidence(path, "git could not say what is there")


def restores_from_repository(effect: Effect) -> bool:
    """Return whether `effect` writes an old revision of its target: `git show HEAD:a > a`."""
    sources = get_effect_taint(effect)
    is_git_output = any(source.kind is TaintKind.REPOSITORY for source in sources)
    return is_git_output and bool(list_target_sources(effect))


def _retains_content(facts: Facts, effect: WriteEffect, path: str) -> bool:
    """Return whether `effect` only edits or extends the file at `path`."""
    if effect.is_unrelated or keeps_only_excerpt(facts, effect):
        return False
    is_in_place_edit = bool(list_target_sources(effect)) and not restores_from_repository(effect)
    return is_in_place_edit or _keeps_all_lines(facts, effect, path)


def _keeps_all_lines(facts: Facts, effect: WriteEffect, path: str) -> bool:
    old_text = facts.disk.read_text(path)
    new_text = facts.overlay.get_resulting_text(effect)
    if not old_text or not new_text:
        return False
    return set(old_text.splitlines()) <= set(new_text.splitlines())


def is_foreign_file(facts: Facts, path: str) -> bool:
    """Return whether `path` is a file of the user's or the system's, outside the project."""
    if is_within(path, facts.locations.project_dir):
        return False
    return not is_agent_note(facts, path) and _is_unrelated_to_project(facts, path)


def _is_unrelated_to_project(facts: Facts, path: str) -> bool:
    """Return whether `path` is outside the project and its worktrees, and is not expendable.

    A repository's build output is expendable, and so is whatever the agent created.
    """
    locations = facts.locations
    if Location.OUTSIDE not in locations.classify_location(path):
        return False
    repository = facts.repositories.find_repository(path)
    if repository and repository.root != locations.home:  # not a dotfiles repository
        # For an agent started in the home directory, the working directory is the project.
        is_started_in_home = is_within(locations.home, locations.project_dir)
        project_dir = facts.call.cwd if is_started_in_home else locations.project_dir
        project_repository = facts.repositories.find_repository(project_dir)
        if project_repository and project_repository.common_dir == repository.common_dir:
            return False
        if has_category(os.path.relpath(path, repository.root), FileCategory.BUILD):
            return False
    return not facts.provenance.is_agent_created(path)


def _find_lost_files(facts: Facts, effect: Effect, path: str) -> Iterator[Evidence]:
    """Yield the files lost at `path`, including those that the call moves or stages first."""
    selected_statuses = get_selected_statuses(effect)
    statuses = UNCOMMITTED_OR_UNPUSHED_STATUSES if selected_statuses is None else selected_statuses
    yield from _find_unsaved_files(facts, effect, path, statuses)

    discards_staged_files = GitStatus.STAGED in (selected_statuses or ())
    selection = parse_path_selection(path)
    for change in list_earlier_changes(facts, effect):
        if discards_staged_files and _stages_untracked_files(change):
            staged_path = get_narrower_path(change.target, path)
            untracked = frozenset([GitStatus.UNTRACKED])
            yield from _find_unsaved_files(facts, effect, staged_path, untracked)
        elif isinstance(change, MoveEffect):
            source = facts.overlay.get_affected_path(change)
            destination = facts.overlay.resolve_path(change.destination)
            if is_within(path, destination):
                original_path = source + path[len(destination) :]
                yield from _find_unsaved_files(
                    facts, effect, original_path, UNCOMMITTED_OR_UNPUSHED_STATUSES
                )
            elif is_within(destination, selection.base_path) and matches_glob(
                destination, selection.pattern
            ):
                yield from _find_unsaved_files(facts, effect, source, statuses)


def _stages_untracked_files(change: Effect) -> bool:
    if change.kind is not EffectKind.GIT_ADD or not isinstance(change, WorkTreeEffect):
        return False
    return GitStatus.UNTRACKED in change.git_statuses


def _find_unsaved_files(
    facts: Facts, effect: Effect, path: str, statuses: frozenset[GitStatus]
) -> Iterator[Evidence]:
    """Yield the unrecoverable files that `path` selects on disk, and that no step backs up."""
    if is_generated_temp_path(path):
        return  # a name generated at run time is new, so it matches nothing that is on disk now
    selection = parse_path_selection(path)
    is_project_task = facts.provenance.predates_conversation(effect.command.script_path)
    for search_root in _list_search_roots(facts, selection):
        for file in find_unrecoverable_files(facts, search_root, statuses, is_project_task):
            is_selected = (
                file.status is GitStatus.UNKNOWN
                or matches_glob(file.path, selection.pattern)
                or matches_glob(file.path, f"{selection.pattern}/*")
            )
            if (
                is_selected
                and not is_excluded_by_pathspec(effect.command, file.path)
                and not is_backed_up(facts, file, effect)
            ):
                yield PathEvidence(file.path)


def _list_search_roots(facts: Facts, selection: PathSelection) -> list[str]:
    base_path, pattern = selection
    if pattern == MATCH_ALL:
        return [base_path]
    if Location.SHARED_TEMP not in facts.locations.classify_location(base_path):
        return [base_path]
    # Other programs keep files in /tmp too, so search only the entries that `pattern` can match.
    entry_component_count = len(base_path.split("/")) + 1
    entry_pattern = "/".join(pattern.split("/")[:entry_component_count])
    entries = facts.disk.list_directory(base_path)
    return [entry.path for entry in entries if matches_glob(entry.path, entry_pattern)]
