"""Relate resolved pathspecs, which may have wildcards, to the paths that `git status` lists."""

import os

from callfence.facts.workspace import Facts
from callfence.model.globs import matches_glob


def get_base_directory(facts: Facts, pathspec: str) -> str:
    """Return the real path of the part of `pathspec` that has no wildcard."""
    prefix, wildcard, _ = pathspec.partition("*")
    return facts.overlay.resolve_path(os.path.dirname(prefix) if wildcard else pathspec)


def matches_pathspec(path: str, pathspec: str) -> bool:
    """Brackets may be a character class, or part of a directory's name: `app/[id]/*`."""
    return matches_glob(path, pathspec) or matches_glob(path, pathspec.replace("[", "[[]"))


def clamp_to_directory(status_path: str, directory: str) -> str:
    """Return `status_path`, or `directory` if git lists one of its ancestors as a single entry."""
    return max(status_path, directory, key=len)
