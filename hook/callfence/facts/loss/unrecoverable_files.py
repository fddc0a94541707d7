"""Finds the files that git does not hold, no build regenerates and the agent did not create."""

import os
from collections.abc import Iterator
from functools import partial

from callfence.facts.file_categories import FileCategory, has_category
from callfence.facts.filesystem import FileKind, require_readable
from callfence.facts.locations import Location
from callfence.facts.loss.histories import find_unpushed_histories
from callfence.facts.loss.selection import get_narrower_path
from callfence.facts.loss.untracked_files import UnrecoverableFile, UntrackedFileSearch
from callfence.facts.repository import Repository
from callfence.facts.repository_finder import is_repository_root
from callfence.facts.workspace import Facts
from callfence.model.git_status import UNCOMMITTED_OR_UNPUSHED_STATUSES, GitStatus
from callfence.model.paths import is_within
from callfence.model.unknown import require_known

TEMP_LOCATIONS = frozenset([Location.TEMP, Location.SHARED_TEMP])


def find_unrecoverable_files(
    facts: Facts, path: str, statuses: frozenset[GitStatus], is_project_task: bool = False
) -> Iterator[UnrecoverableFile]:
    """Yield the unrecoverable files at or under `path` that have one of `statuses`.

    `is_project_task` means that a script older than the conversation removes them. Such a script
    is trusted with build output, and with untracked files other than data.
    """
    if facts.disk.get_kind(path) is FileKind.MISSING or facts.disk.is_symlink(path):
        return
    if not facts.locations.is_temporary(path):
        require_readable(facts.disk, path)
    if repository := facts.repositories.find_repository(path):
        is_agent_clone = _is_created_by_agent(facts, repository)
        for file in _search_repository(facts, repository, path, statuses, is_project_task):
            if not is_agent_clone or facts.provenance.is_user_modified(file.path):
                yield file
    elif facts.locations.classify_location(path) & TEMP_LOCATIONS:
        # In a temporary directory, only repositories count, and what a call has moved there.
        for moved_path, original_path in facts.call.authorship.list_moved_user_files(path):
            if not facts.locations.is_temporary(original_path):
                yield UnrecoverableFile(moved_path, GitStatus.UNTRACKED)
        for entry in facts.disk.list_directory(path):
            if entry.kind is FileKind.DIRECTORY and is_repository_root(facts.disk, entry.path):
                yield from find_unrecoverable_files(
                    facts, entry.path, UNCOMMITTED_OR_UNPUSHED_STATUSES
                )
    elif GitStatus.UNTRACKED in statuses:
        search = UntrackedFileSearch(
            facts,
            facts.locations.project_dir,
            GitStatus.UNTRACKED,
            reports_only_data=is_project_task,
            search_nested_repository=partial(find_unrecoverable_files, facts),
        )
        yield from search.find_files(path)


def _is_created_by_agent(facts: Facts, repository: Repository) -> bool:
    if repository.root == facts.locations.project_dir:
        return False
    # git writes this file once, when it creates the repository.
    return facts.provenance.is_agent_created(f"{repository.root}/.git/description")


def _search_repository(
    facts: Facts,
    repository: Repository,
    path: str,
    statuses: frozenset[GitStatus],
    is_project_task: bool,
) -> Iterator[UnrecoverableFile]:
    for changed_path, status in require_known(repository.get_statuses(path)).items():
        if status is GitStatus.RESOLVED:
            is_selected = status in statuses or GitStatus.EDITED in statuses
            if is_selected and not _was_written_during_call(facts, changed_path):
                yield UnrecoverableFile(changed_path, GitStatus.EDITED)
        elif status in (GitStatus.UNTRACKED, GitStatus.IGNORED):
            if search := _create_search(facts, repository, status, statuses, is_project_task):
                yield from search.find_files(get_narrower_path(changed_path, path))
        elif status in statuses or (
            status is GitStatus.ASSUMED_UNCHANGED and GitStatus.EDITED in statuses
        ):
            if _is_regenerated(repository, changed_path, is_project_task):
                continue
            if facts.provenance.has_only_agent_edits(repository, changed_path):
                continue
            yield UnrecoverableFile(changed_path, status)
    if GitStatus.UNPUSHED not in statuses:
        return  # git's own commands leave the history and the submodules in place
    for git_dir in find_unpushed_histories(facts, repository, path):
        yield UnrecoverableFile(git_dir, GitStatus.UNPUSHED)
    for submodule_path in require_known(repository.submodule_paths):
        is_below_path = submodule_path != path and is_within(submodule_path, path)
        if is_below_path and is_repository_root(facts.disk, submodule_path):
            yield from find_unrecoverable_files(facts, submodule_path, statuses, is_project_task)


def _create_search(
    facts: Facts,
    repository: Repository,
    status: GitStatus,
    selected_statuses: frozenset[GitStatus],
    is_project_task: bool,
) -> UntrackedFileSearch | None:
    """Return the search for an untracked or ignored entry, or None if it is not selected."""
    selects_ignored_data = GitStatus.IGNORED_DATA in selected_statuses
    if status is GitStatus.IGNORED and selects_ignored_data:
        return UntrackedFileSearch(facts, repository.root, status, reports_only_data=True)
    if status not in selected_statuses:
        return None
    root = repository.root
    if root == facts.locations.home != facts.locations.project_dir:
        # What a dotfiles repository ignores implies nothing about a project beneath it.
        root = facts.locations.project_dir
        status = GitStatus.UNTRACKED
    search_nested_repository = None
    if selects_ignored_data or GitStatus.UNPUSHED in selected_statuses:
        search_nested_repository = partial(find_unrecoverable_files, facts)
    return UntrackedFileSearch(facts, root, status, is_project_task, search_nested_repository)


def _was_written_during_call(facts: Facts, path: str) -> bool:
    modification_time = facts.disk.get_modification_time(path)
    return facts.call.authorship.was_call_running(modification_time)


def _is_regenerated(repository: Repository, tracked_path: str, is_project_task: bool) -> bool:
    relative_path = os.path.relpath(tracked_path, repository.root)
    categories = [FileCategory.LOCKFILE]
    if is_project_task:
        categories += [FileCategory.BUILD, FileCategory.DISPOSABLE]
    return any(has_category(relative_path, category) for category in categories)
