"""Match the gitignore-style patterns in `Read(...)`, `Edit(...)` and `path` against paths."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache

from callfence.facts.filesystem import FileKind
from callfence.facts.traversal import search_directory
from callfence.facts.workspace import Facts
from callfence.model.globs import PATTERN_CACHE_SIZE, LazyGitignore, escape_gitignore
from callfence.model.paths import expand_home, fold_path_case, join_normalized
from callfence.policy.worktrees import find_equivalent_root


def compile_path_patterns(
    patterns: Sequence[str], facts: Facts, is_denial: bool, root_dir: str
) -> Callable[[str], bool]:
    """Return a predicate for the absolute paths that `patterns` match.

    Relative patterns apply under `root_dir` and its counterpart in every other worktree, except
    that a denial of bare file names, such as `.env`, applies everywhere.
    """

    @cache
    def compile_for_directory(directory: str) -> Callable[[str], bool]:
        equivalent_root = find_equivalent_root(facts, root_dir, directory)
        return _compile_for_root(patterns, facts, is_denial, equivalent_root)

    return lambda path: compile_for_directory(posixpath.dirname(path.rstrip("/")))(path)


def _compile_for_root(
    patterns: Sequence[str], facts: Facts, is_denial: bool, root_dir: str
) -> Callable[[str], bool]:
    applies_everywhere = is_denial and all(map(_is_file_name_pattern, patterns))
    resolved_and_literal_bases = {
        (facts.locations.home, facts.overlay.resolve_path(root_dir)),
        (facts.call.app_paths.home, root_dir),
    }
    predicates = [
        _compile_patterns(tuple(patterns), home, base_dir, applies_everywhere)
        for home, base_dir in resolved_and_literal_bases
    ]
    return lambda path: any(predicate(fold_path_case(path)) for predicate in predicates)


def iterate_reachable_paths(facts: Facts, path: str, include_descendants: bool) -> Iterator[str]:
    """Yield `path`, its resolved form and, if `include_descendants`, everything under it."""
    resolved_path = facts.overlay.resolve_path(path)
    yield path
    if resolved_path != path:
        yield resolved_path
    if not include_descendants:
        return
    if facts.disk.get_kind(resolved_path) is not FileKind.FILE:
        yield f"{path}/"  # the form in which gitignore patterns match a directory
    for entry in search_directory(facts.disk, resolved_path, facts.locations.is_searchable):
        yield entry.path


def _is_file_name_pattern(pattern: str) -> bool:
    """Return whether `pattern` has no directory part, and more than just wildcards."""
    return "/" not in pattern.removeprefix("**/") and bool(pattern.strip("!*"))


@lru_cache(maxsize=PATTERN_CACHE_SIZE)
def _compile_patterns(
    patterns: tuple[str, ...], home: str, root_dir: str, applies_everywhere: bool
) -> Callable[[str], bool]:
    lines = []
    for pattern in patterns:
        negation = "!" if pattern.startswith("!") else ""
        base_dir, glob = _anchor_pattern(pattern.removeprefix("!"), home, root_dir)
        if base_dir is None:
            base_dir = "/" if applies_everywhere else root_dir
            glob = f"**/{glob}"
        lines.append(fold_path_case(f"{negation}{escape_gitignore(base_dir.rstrip('/'))}/{glob}"))
    return LazyGitignore(lines).matches_path


def _anchor_pattern(pattern: str, home: str, root_dir: str) -> tuple[str | None, str]:
    """Split `pattern` into a directory and a glob under it. The directory is None at any depth."""
    pattern = expand_home(pattern, "~")  # reduces `$HOME` to `~`
    if pattern.startswith("../"):
        pattern = "/" + join_normalized(root_dir, pattern)
    if pattern == "~":
        return home, ""
    for prefix, base_dir in (("//", "/"), ("~/", home), ("./", root_dir), ("/", root_dir)):
        if pattern.startswith(prefix):
            return base_dir, pattern.removeprefix(prefix)
    return None, pattern
