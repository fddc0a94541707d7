"""Derives from a call's predicted effects what its snapshot must cover."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from callfence.facts.file_categories import FileCategory, has_category
from callfence.facts.loss.selection import parse_path_selection
from callfence.model.decision import Decision
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import Effect, MoveEffect
from callfence.model.paths import is_within, iterate_parents
from callfence.model.symbols import is_concrete
from callfence.model.tool_call import ToolCall
from callfence.snapshots.records import Scope, Skipped
from callfence.snapshots.triggers import (
    has_file_target,
    has_unpredicted_changes,
    opens_snapshot_store,
)

MAX_ROOTS = 16  # each costs a `git status` or a directory walk
STASH_APPLYING_COMMANDS = ("git stash pop", "git stash apply", "git stash branch")
# If the target of one of these cannot be saved, the call asks.
TREE_DESTROYING_KINDS = frozenset([EffectKind.DELETE, EffectKind.GIT_DISCARD])
FILE_DESTROYING_KINDS = TREE_DESTROYING_KINDS | {
    EffectKind.WRITE_REPLACE,
    EffectKind.WRITE_EDIT,
    EffectKind.WRITE_LINK,
    EffectKind.DB_DESTROY,
}
EXPENDABLE_CATEGORIES = (FileCategory.CACHE, FileCategory.DISPOSABLE)
SHARED_ROOT_REASON = "a home, system or temporary directory gets predicted targets only"
ROOT_COUNT_REASON = f"over the limit of {MAX_ROOTS} repositories and directories"


class EndangeredPath(NamedTuple):
    """An existing file or directory whose content the call is predicted to destroy."""

    path: str
    effect: Effect

    def overlaps_skipped(self, skipped: Skipped) -> bool:
        if self.effect.kind is EffectKind.GIT_DISCARD and not skipped.is_tracked:
            return False
        if is_within(skipped.path, self.path):
            return True
        # A file is saved wherever it is, but a directory only as part of a listing.
        is_unlisted = is_within(self.path, skipped.path) and skipped.reason != SHARED_ROOT_REASON
        return is_unlisted and os.path.isdir(self.path)


class SnapshotPlan(NamedTuple):
    scope: Scope
    endangered_paths: tuple[EndangeredPath, ...]
    skipped: tuple[Skipped, ...]

    def find_unsaved_target(
        self, skipped: Iterable[Skipped]
    ) -> tuple[EndangeredPath, Skipped] | None:
        """Return the first of `skipped` that holds content which the call would destroy."""
        for item in skipped:
            for target in self.endangered_paths:
                if target.overlaps_skipped(item):
                    return target, item
        return None


def plan_snapshot(call: ToolCall, decision: Decision) -> SnapshotPlan:
    effects = decision.effects
    home = os.path.realpath(call.app_paths.home)
    paths_by_effect = {
        effect: _resolve_targets(effect) for effect in effects if has_file_target(effect)
    }
    targets = {path for paths in paths_by_effect.values() for path in paths}
    tree_targets = sorted(filter(os.path.isdir, targets))
    directories = list(tree_targets)
    unpredicted_effects = list(filter(has_unpredicted_changes, effects))
    if unpredicted_effects:
        working_dirs = _list_working_dirs(call, unpredicted_effects, home)
        # A program may create a whole tree at a path that does not exist yet.
        missing_targets = sorted(path for path in targets if not os.path.lexists(path))
        directories = [*working_dirs, *tree_targets, *missing_targets]
    roots, skipped = _select_roots(directories, home)
    # Nobody was told about an audited finding, so its loss is reported like an unpredicted one.
    reported_effects = {finding.effect for finding in decision.findings if not finding.is_audited}
    scope = Scope(
        roots=roots,
        targets=frozenset(targets),
        reported_paths=tuple(
            {path for effect in reported_effects for path in paths_by_effect.get(effect, ())}
        ),
        needs_full_listing=bool(tree_targets),
        applies_stash=any(effect.command.name in STASH_APPLYING_COMMANDS for effect in effects),
        drops_stash=any(effect.kind is EffectKind.GIT_DROP_STASH for effect in effects),
        opens_store=any(opens_snapshot_store(effect.command) for effect in effects),
    )
    lossless_effects = set(decision.lossless_effects)
    endangered_paths = tuple(
        EndangeredPath(path, effect)
        for effect, paths in paths_by_effect.items()
        if effect not in lossless_effects
        for path in paths
        if _destroys_content(effect, path) and not _is_expendable(path, call.project_dir, home)
    )
    return SnapshotPlan(scope, endangered_paths, skipped)


def _destroys_content(effect: Effect, path: str) -> bool:
    """A directory that a pattern only searches is not itself at stake."""
    if os.path.isdir(path) and not os.path.islink(path):
        return (
            effect.kind in TREE_DESTROYING_KINDS
            and is_concrete(effect.target)
            and os.path.lexists(effect.target)
        )
    return effect.kind in FILE_DESTROYING_KINDS and os.path.lexists(path)


def _resolve_targets(effect: Effect) -> set[str]:
    """Return the paths that `effect` changes. For a pattern, that is the directory it searches."""
    names = [effect.target]
    if isinstance(effect, MoveEffect) and effect.destination:
        names.append(effect.destination)
    paths = set()
    for name in names:
        is_literal = is_concrete(name) and os.path.lexists(name)
        path = name if is_literal else parse_path_selection(name).base_path
        if path.startswith("/") and is_concrete(path) and "\0" not in path:
            directory, base_name = os.path.split(path)
            paths.add(os.path.normpath(os.path.join(os.path.realpath(directory), base_name)))
            if effect.kind not in (EffectKind.DELETE, EffectKind.MOVE, EffectKind.WRITE_LINK):
                paths.add(os.path.realpath(path))
    return paths


def _list_working_dirs(call: ToolCall, effects: Sequence[Effect], home: str) -> Iterator[str]:
    """Yield the project, and each other repository in which a program runs."""
    yield from map(os.path.realpath, dict.fromkeys([call.project_dir, call.cwd]))
    for cwd in dict.fromkeys(effect.command.cwd for effect in effects):
        is_other_dir = cwd != call.cwd and is_concrete(cwd) and "\0" not in cwd
        if is_other_dir and (root := _find_repository_root(os.path.realpath(cwd), home)):
            yield root


def _select_roots(
    directories: Iterable[str], home: str
) -> tuple[tuple[str, ...], tuple[Skipped, ...]]:
    roots: list[str] = []
    skipped: dict[str, Skipped] = {}
    for directory in dict.fromkeys(directories):
        repository_root = _find_repository_root(directory, home)
        root = repository_root or directory
        if root in roots or (not repository_root and any(is_within(root, item) for item in roots)):
            continue
        if _is_shared_directory(root, home):
            skipped[root] = Skipped(root, SHARED_ROOT_REASON, is_tracked=True)
        elif len(roots) >= MAX_ROOTS:
            skipped[root] = Skipped(root, ROOT_COUNT_REASON, is_tracked=True)
        elif not roots or repository_root or not has_category(root, FileCategory.CACHE, home):
            roots.append(root)
    return tuple(roots), tuple(skipped.values())


def _find_repository_root(path: str, home: str) -> str:
    """Return the innermost repository at or above `path`, unless it is the home's own."""
    for directory in (path, *iterate_parents(path)):
        if is_within(home, directory):
            break
        if os.path.lexists(f"{directory}/.git"):
            return directory
    return ""


def _is_shared_directory(path: str, home: str) -> bool:
    parent = os.path.dirname(path)
    is_temp_root = has_category(path, FileCategory.TEMP) and not has_category(
        parent, FileCategory.TEMP
    )
    return (
        is_within(home, path)
        or is_temp_root
        or has_category(path, FileCategory.SYSTEM)
        or has_category(path, FileCategory.HOME)
    )


def _is_expendable(path: str, project_dir: str, home: str) -> bool:
    is_users = is_within(path, home) or is_within(path, os.path.realpath(project_dir))
    if not is_users and has_category(path, FileCategory.TEMP):
        return True
    name = os.path.basename(path)
    return any(has_category(name, category) for category in EXPENDABLE_CATEGORIES)
