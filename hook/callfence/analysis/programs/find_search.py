"""Compute the paths for which a `find` expression runs an action."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from callfence.analysis.programs.find_expression import PRUNE_ACTION, Token, find_reached_actions
from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.paths import is_file, path_exists, resolve_path
from callfence.facts.filesystem import FileKind
from callfence.facts.locations import Location
from callfence.facts.secret_files import SECRET_PATH_HINT, is_secret_file
from callfence.facts.traversal import search_directory
from callfence.model.globs import matches_glob
from callfence.model.paths import is_within

MAX_LISTED_PATHS = 300  # more results are represented by their name patterns
MAX_DEPTH = 999  # larger values of `-mindepth` and `-maxdepth` are ignored
SINGLE_CHARACTER_WILDCARD = re.compile(r"\?|\[.[^]]*]")
UNMATCHED_NAME = "\x01"  # a file name that only a bare wildcard matches


@dataclass(frozen=True, slots=True)
class FileSearch:
    context: CommandContext
    roots: Sequence[str]
    tokens: Sequence[Token]

    def find_paths(self, action: Token) -> list[str]:
        """Return the paths that reach `action`. A glob stands for those that are not traversed."""
        return [path for root in self.roots for path in self._find_paths_under(root, action)]

    def _find_paths_under(self, root: str, action: Token) -> list[str]:
        context = self.context
        root_path = resolve_path(context, root)
        name_patterns = self._find_name_patterns(root, action)
        globs = [os.path.join(root, pattern) for pattern in name_patterns]
        if not self._is_in_project(root_path):
            return [root] if is_file(context, root_path) else self._widen_globs(root, name_patterns)
        paths = self._walk_tree(root, root_path, action)
        if len(paths) > MAX_LISTED_PATHS:
            return self._summarize_paths(paths, self._widen_globs(root, name_patterns))
        if paths or name_patterns == ["*"]:
            return paths
        return globs  # a match may lie in a directory that is not traversed

    def _widen_globs(self, root: str, name_patterns: list[str]) -> list[str]:
        """Return globs that cover the names at any depth, with `*` as their only wildcard."""
        patterns = [SINGLE_CHARACTER_WILDCARD.sub("*", pattern) for pattern in name_patterns]
        globs = [os.path.join(root, pattern) for pattern in patterns]
        if self._get_depth_option("-maxdepth", default=MAX_DEPTH) <= 1:
            return globs
        anchored_patterns = [pattern for pattern in patterns if not pattern.startswith("*")]
        subdirectories = self._list_subdirectory_globs(root)
        return [
            *globs,
            *(f"{glob}/{name}" for glob in subdirectories for name in anchored_patterns),
        ]

    def _list_subdirectory_globs(self, root: str) -> list[str]:
        """Of the many directories in /tmp, only the project's is known to be the user's work."""
        locations = self.context.facts.locations
        root_path = self.context.facts.overlay.resolve_path(resolve_path(self.context, root))
        if Location.SHARED_TEMP not in locations.classify_location(root_path):
            return [os.path.join(root, "*")]
        project_dir = locations.project_dir
        return [project_dir, f"{project_dir}/*"] if is_within(project_dir, root_path) else []

    def _summarize_paths(self, paths: list[str], globs: list[str]) -> list[str]:
        """Return `globs`, and the `paths` that they do not cover or that hold secrets."""

        def is_significant(path: str) -> bool:
            if not any(matches_glob(path, glob) for glob in globs):
                return True
            return bool(SECRET_PATH_HINT.search(path)) and is_secret_file(
                self.context.facts, resolve_path(self.context, path)
            )

        return [*globs, *filter(is_significant, paths)]

    def _is_in_project(self, path: str) -> bool:
        if not path_exists(self.context, path):
            return False
        facts = self.context.facts
        locations = facts.locations.classify_location(facts.overlay.resolve_path(path))
        return Location.PROJECT in locations

    def _find_name_patterns(self, root: str, action: Token) -> list[str]:
        """Return the globs of which a name must match one to reach `action`; `*` for any name."""

        def reaches_action(name: str) -> bool:
            return any(
                action in find_reached_actions(self.tokens, f"{root}/{name}", is_directory)
                for is_directory in (False, True)
            )

        # A glob serves as a sample name that matches itself, unless it has a bracket expression.
        patterns = [
            value
            for name, value in self.tokens
            if name in ("-name", "-iname")
            and value != "*"
            and ("[" in value or reaches_action(value))
        ]
        tests_whole_path = any(token.name.endswith(("path", "regex")) for token in self.tokens)
        if reaches_action(UNMATCHED_NAME) or (tests_whole_path and not patterns):
            return ["*"]
        return patterns

    def _walk_tree(self, root: str, root_path: str, action: Token) -> list[str]:
        """Traverse `root_path`, and return the results as `find` prints them: under `root`."""
        facts = self.context.facts
        min_depth = self._get_depth_option("-mindepth", default=0)
        max_depth = self._get_depth_option("-maxdepth", default=MAX_DEPTH)
        results: list[str] = []
        entered_directories: set[str] = set()

        def visit_path(path: str, is_directory: bool) -> None:
            suffix = path[len(root_path) :]
            printed_path = root.rstrip("/") + suffix
            depth = suffix.count("/")
            reached_actions = find_reached_actions(self.tokens, printed_path, is_directory)
            if action in reached_actions and depth >= min_depth:
                results.append(printed_path or "/")
            if not is_directory or PRUNE_ACTION in reached_actions or depth >= max_depth:
                return
            if depth == 0 or facts.locations.is_searchable(path):
                entered_directories.add(path)
            elif action in find_reached_actions(self.tokens, f"{printed_path}/x", False):
                results.append(f"{printed_path}/*")  # an arbitrary file in it reaches the action

        visit_path(root_path, facts.disk.get_kind(root_path) is FileKind.DIRECTORY)
        if entered_directories:
            entries = search_directory(facts.disk, root_path, entered_directories.__contains__)
            for entry in entries:
                visit_path(entry.path, entry.kind is FileKind.DIRECTORY)
        return results

    def _get_depth_option(self, option: str, default: int) -> int:
        for name, value in reversed(self.tokens):
            if name == option and value.isdecimal() and len(value) <= len(str(MAX_DEPTH)):
                return int(value)
        return default
