"""Combines the changes of some calls into the steps that reverse them."""

from collections.abc import Iterable, Sequence
from enum import Enum
from itertools import pairwise
from typing import NamedTuple

from callfence.model.paths import is_within
from callfence.snapshots.records import Area, Author, Change, Version


class Obstacle(Enum):
    """Why a step is not applied as it is. The value is shown after its path."""

    CHANGED_SINCE = "has changed since"
    POSSIBLY_USERS = "may hold your own edits, so it needs --force"
    UNSAVED = "not saved"
    BRANCH_MOVED = "has moved; `git reset` or `git branch -f` moves it back"

    @property
    def is_forceable(self) -> bool:
        return self in (Obstacle.CHANGED_SINCE, Obstacle.POSSIBLY_USERS)


class UndoStep(NamedTuple):
    area: Area
    path: str
    root: str
    before: Version  # what the step restores
    after: Version  # what the calls left
    obstacle: Obstacle | None = None
    moved_path: str = ""  # where a call moved `before`, if that is too large to have been saved

    @property
    def is_possible(self) -> bool:
        return self.obstacle is None or self.obstacle.is_forceable


def combine_changes(changes: Iterable[Change], trusts_unconfirmed: bool = True) -> list[UndoStep]:
    """Return one step for each path with a net change. A new commit or stash needs no step."""
    changes_by_key: dict[tuple[Area, str, str], list[Change]] = {}
    for change in sorted(changes, key=lambda change: change.sequence):
        if change.area is Area.FILE or change.is_lossy:
            repository_root = "" if change.area is Area.FILE else change.root
            key = change.area, repository_root, change.path
            changes_by_key.setdefault(key, []).append(change)
    steps = []
    for history in sorted(changes_by_key.values(), key=lambda history: _get_order(history[0])):
        first, last = history[0], history[-1]
        obstacle = None
        if any(earlier.after != later.before for earlier, later in pairwise(history)):
            obstacle = Obstacle.CHANGED_SINCE
        elif not trusts_unconfirmed and any(item.author is Author.UNCONFIRMED for item in history):
            obstacle = Obstacle.POSSIBLY_USERS
        if first.before != last.after:
            steps.append(
                UndoStep(first.area, first.path, first.root, first.before, last.after, obstacle)
            )
    return steps


def _get_order(change: Change) -> tuple[Area, int, str]:
    """A scan records stashes newest first, and they must be pushed oldest first."""
    return change.area, -change.sequence if change.is_stash_removal else 0, change.path


def select_changes(changes: Iterable[Change], paths: Sequence[str]) -> list[Change]:
    """Return the changes at or under `paths`. With no `paths`, return all but the user's."""
    if not paths:
        return [change for change in changes if change.author is not Author.USER]
    return [
        change
        for change in changes
        if any(is_within(change.path, path) for path in paths)
        and (change.author is not Author.USER or change.path in paths)
    ]
