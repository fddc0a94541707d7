"""Which files an effect selects: by a path that may be partly unknown, and by git status."""

import os
from typing import NamedTuple

from callfence.facts.file_categories import FileCategory, has_category
from callfence.model.effects import DeleteEffect, Effect, WorkTreeEffect
from callfence.model.git_status import GitStatus
from callfence.model.symbols import ANY_NUMBER, GENERATED, SYMBOL_PATTERN, is_concrete, is_definite

MATCH_ALL = "*"


class PathSelection(NamedTuple):
    base_path: str  # the longest known prefix of the path; empty if none of it is known
    pattern: str  # a glob for the absolute paths at or under `base_path` that may be meant


def parse_path_selection(path: str) -> PathSelection:
    """Split `path`, in which each `*` and each symbol may stand for any text."""
    if "*" not in path and (is_concrete(path) or is_generated_temp_path(path)):
        return PathSelection(path, MATCH_ALL)
    wildcard_path = SYMBOL_PATTERN.sub("*", path)
    known_prefix = wildcard_path.partition("*")[0]
    return PathSelection(os.path.dirname(known_prefix), wildcard_path.replace("[", "[[]"))


def get_selected_statuses(effect: Effect) -> frozenset[GitStatus] | None:
    """Return the statuses to which git restricts `effect`, or None if it is not restricted."""
    if isinstance(effect, DeleteEffect):
        return effect.git_statuses
    if isinstance(effect, WorkTreeEffect):
        return effect.git_statuses or None
    return None


def get_narrower_path(first_path: str, second_path: str) -> str:
    """Of two paths of which one contains the other, return the contained one."""
    return max(first_path, second_path, key=len)


def is_generated_temp_path(path: str) -> bool:
    """A name such as `/tmp/build.$$` is new, so it must not be widened to match other files."""
    is_generated = GENERATED in path and ANY_NUMBER not in path and is_definite(path)
    return is_generated and has_category(path, FileCategory.TEMP)
