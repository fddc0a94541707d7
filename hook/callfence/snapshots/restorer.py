"""Checks and applies undo steps. Each file is replaced atomically, so a rerun completes an undo."""

import os
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress

from callfence.facts.git import GitRepository
from callfence.facts.git_changes import query_work_tree_changes
from callfence.model.app_paths import AppPaths
from callfence.model.limits import Deadline
from callfence.model.unknown import UnknownFactError
from callfence.snapshots import file_writer, git_writer
from callfence.snapshots.case_aliases import find_case_aliases
from callfence.snapshots.content import (
    compute_content_id,
    has_symlink_parent,
    is_content_saved,
    iterate_saved_chunks,
    matches_disk,
)
from callfence.snapshots.database import Database
from callfence.snapshots.git_queries import (
    open_repository,
    query_checkout_sizes,
    query_object_sizes,
    query_tips,
    read_blob_bytes,
    read_checkout_bytes,
)
from callfence.snapshots.records import ABSENT, Area, Version
from callfence.snapshots.undo_plan import Obstacle, UndoStep


class Restorer:
    """Serves one command. `check_steps` must precede `is_unchanged` and `apply_steps`."""

    def __init__(self, database: Database, app_paths: AppPaths) -> None:
        self._database = database
        self._app_paths = app_paths
        self._case_aliases: set[str] = set()
        self._checkout_sizes_by_root: dict[str, dict[tuple[str, str], int]] = {}

    def check_steps(self, steps: Sequence[UndoStep]) -> list[UndoStep]:
        """Return the steps that still have something to restore, with their obstacles."""
        self._case_aliases = find_case_aliases([step.path for step in steps])
        # A path with another unsaved version to restore is excluded: a move would overwrite it.
        moved_paths = {
            step.after.content_id: step.path
            for step in steps
            if step.after.is_unsaved and not step.before.is_unsaved and self.is_unchanged(step)
        }
        return [
            self._check_step(step._replace(moved_path=moved_paths.get(step.before.content_id, "")))
            for step in steps
            if not self._is_restored(step)
        ]

    def is_unchanged(self, step: UndoStep) -> bool:
        """Return whether the subject of `step` is still as its calls left it."""
        return self._matches_version(step, step.after)

    def apply_steps(self, steps: Sequence[UndoStep], start_time: float) -> dict[str, str]:
        """Return the error of each path that failed. `start_time` is that of the undone calls."""
        renamed_paths = _list_paths_in_renamed_directories(steps)
        moved_paths = {step.moved_path for step in steps}
        errors = {}
        for step in _order_steps(steps):
            if step.path in moved_paths and matches_disk(step.path, step.after):
                errors[step.path] = "it is the only copy of a file that was not moved back"
                continue
            try:
                self._apply_step(step, start_time)
            except OSError as error:
                errors[step.path] = error.strerror or str(error)
            except UnknownFactError as error:
                errors[step.path] = str(error)
        for path in renamed_paths:  # a renamed directory keeps its birth time, so any age counts
            file_writer.remove_empty_parents(path)
        return errors

    def read_chunks(self, step: UndoStep, version: Version) -> Iterable[bytes] | None:
        """Return the content of `version`, from the store or else from git; None if it is lost."""
        if is_content_saved(self._database, version.content_id):
            return iterate_saved_chunks(self._database, version.content_id)
        content = self._read_from_git(step, version)
        return None if content is None else [content]

    def _read_from_git(self, step: UndoStep, version: Version) -> bytes | None:
        if version.is_unsaved or not version.content_id or not step.root:
            return None
        repository = self._open_repository(step)
        with suppress(UnknownFactError):
            if step.area is Area.INDEX or stat.S_ISLNK(version.mode):
                return read_blob_bytes(repository, version.content_id)
            if step.root not in self._checkout_sizes_by_root:
                self._checkout_sizes_by_root[step.root] = query_checkout_sizes(repository)
            size = self._checkout_sizes_by_root[step.root].get((step.path, version.content_id))
            return read_checkout_bytes(repository, version.content_id, step.path, size)
        return None

    def _open_repository(self, step: UndoStep) -> GitRepository:
        return open_repository(step.root, self._app_paths, Deadline.from_now())

    def _check_step(self, step: UndoStep) -> UndoStep:
        if not self._is_available(step):
            return step._replace(obstacle=Obstacle.UNSAVED)
        if step.area is Area.REF:  # it is only ever created, which overwrites nothing
            obstacle = None if self._matches_version(step, ABSENT) else Obstacle.BRANCH_MOVED
            return step._replace(after=ABSENT, obstacle=obstacle)
        return step if self.is_unchanged(step) else step._replace(obstacle=Obstacle.CHANGED_SINCE)

    def _is_restored(self, step: UndoStep) -> bool:
        if self._matches_version(step, step.before):
            return True
        if step.area is not Area.FILE or self.is_unchanged(step):
            return False
        # A clean file is recorded by its blob, whose line endings may differ from the file's.
        content = self._read_from_git(step, step.before)
        return content is not None and self._matches_version(
            step, Version(step.before.mode, compute_content_id(content))
        )

    def _matches_version(self, step: UndoStep, version: Version) -> bool:
        with suppress(UnknownFactError):
            match step.area:
                case Area.FILE if step.path in self._case_aliases:
                    return version == ABSENT
                case Area.FILE:
                    return matches_disk(step.path, version)
                case Area.REF:
                    tips = query_tips(self._open_repository(step))
                    return tips.get(step.path, "") == version.content_id
                case Area.INDEX:
                    changes = query_work_tree_changes(self._open_repository(step))
                    change = changes.tracked.get(step.path)
                    if change and Version(*change.staged) == version:
                        return True
                    return version == ABSENT and not (change and change.is_staged_only)
        return False

    def _is_available(self, step: UndoStep) -> bool:
        version = step.before
        if not version.content_id:
            return not version.exists or version.is_directory
        if step.area is not Area.REF:
            return bool(step.moved_path) or self.read_chunks(step, version) is not None
        with suppress(UnknownFactError):
            return bool(query_object_sizes(self._open_repository(step), [version.content_id]))
        return False

    def _apply_step(self, step: UndoStep, start_time: float) -> None:
        if step.area is Area.REF:
            if not self._is_restored(step):  # linked worktrees each have a step for a shared ref
                repository = self._open_repository(step)
                git_writer.create_ref(repository, step.path, step.before.content_id)
        elif step.moved_path:
            file_writer.move_file(step.moved_path, step.path, step.before.mode)
        elif not step.before.exists:
            file_writer.remove_path(step.path)
            file_writer.remove_empty_parents(step.path, created_after=start_time)
        elif step.before.is_directory:
            file_writer.restore_directory(step.path, step.before.mode)
        elif (chunks := self.read_chunks(step, step.before)) is None:
            raise OSError("its content is no longer in the store")
        elif step.area is Area.INDEX:
            repository = self._open_repository(step)
            git_writer.stage_content(repository, step.path, step.before.mode, b"".join(chunks))
        else:
            file_writer.replace_file(step.path, step.before.mode, chunks)


def _order_steps(steps: Sequence[UndoStep]) -> list[UndoStep]:
    """Removals precede writes, deepest first: a file and a directory may have swapped."""
    moves = [step for step in steps if step.moved_path]
    removals = [step for step in steps if not step.before.exists]
    writes = [step for step in steps if step.before.exists and not step.moved_path]
    return [*moves, *sorted(removals, key=lambda step: step.path, reverse=True), *writes]


def _list_paths_in_renamed_directories(steps: Sequence[UndoStep]) -> list[str]:
    """Return the new files that are named like a file whose directory no longer exists."""
    moved_names = {
        os.path.basename(step.path)
        for step in steps
        if step.area is Area.FILE
        and (has_symlink_parent(step.path) or not os.path.isdir(os.path.dirname(step.path)))
    }
    return [
        step.path
        for step in steps
        if not step.before.exists and os.path.basename(step.path) in moved_names
    ]
