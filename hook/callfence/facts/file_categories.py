"""Classification of a path by its name alone, with the patterns in rules/files.toml."""

import re
from enum import StrEnum
from functools import cache, lru_cache

from callfence.storage.resources import load_resource

# PATH_MAX on Linux. It bounds the matching time for a path that could not exist.
MAX_PATH_LENGTH = 4096
HOME_PATTERN_CACHE_SIZE = 16


class FileCategory(StrEnum):
    """The value is the key in rules/files.toml, which documents each category."""

    SECRET = "secret"
    POSSIBLE_SECRET = "possible-secret"
    PUBLIC = "public"
    DATABASE = "database"
    STARTUP = "startup"
    SECURITY = "security"
    DEVICE = "device"
    SYSTEM = "system"
    HOME = "home"
    TEMP = "temp"
    CACHE = "cache"
    BUILD = "build"
    SCRATCH = "scratch"
    DEPENDENCIES = "dependencies"
    MANIFEST = "manifest"
    DISPOSABLE = "disposable"
    LOCKFILE = "lockfile"
    GENERATED = "generated"
    DATA = "data"
    DATASET = "dataset"
    IRREPLACEABLE = "irreplaceable"
    DOCUMENT = "document"
    TOOL_STATE = "tool-state"
    RUNTIME_STATE = "runtime-state"
    AGENT_NOTES = "agent-notes"
    TEST = "test"
    GIT_HISTORY = "git-history"
    GIT_HOOK = "git-hook"


def has_category(path: str, category: FileCategory, home: str = "") -> bool:
    """Return whether `path`, absolute or relative to a project, belongs to `category`.

    Patterns that start with `~/` apply only if `home` is given, and then to every user's home.
    """
    if home:
        path = _compile_home_prefix(home).sub("~", path)
    path = path[:MAX_PATH_LENGTH]
    if path.startswith("/private/"):  # where macOS keeps /etc, /tmp and /var
        path = path.removeprefix("/private")
    return _compile_category(category).match(path.casefold()) is not None


@lru_cache(maxsize=HOME_PATTERN_CACHE_SIZE)
def _compile_home_prefix(home: str) -> re.Pattern[str]:
    return re.compile(f"^(?:{re.escape(home)}|/home/[^/]+|/Users/[^/]+|/root)(?=/)")


@cache
def _compile_category(category: FileCategory) -> re.Pattern[str]:
    """The result matches case-folded paths. `re.IGNORECASE` makes compiling much slower."""
    anchored_regexes, unanchored_regexes = [], []
    for pattern in load_resource("files")[category].casefold().split():
        if pattern.startswith(("/", "~")):
            anchored_regexes.append(_translate_pattern(pattern))
        else:
            unanchored_regexes.append(_translate_pattern(pattern))
    never_matches = "(?!)"
    anchored = "|".join(anchored_regexes) or never_matches
    unanchored = "|".join(unanchored_regexes) or never_matches
    return re.compile(f"(?:{anchored})|(?s:.*/)?(?:{unanchored})")


def _translate_pattern(pattern: str) -> str:
    regex = re.escape(pattern.removesuffix("/")).replace(r"\*", "[^/]*").replace(r"\?", "[^/]")
    includes_descendants = pattern.endswith("/")
    return regex + ("(?![^/])" if includes_descendants else r"\Z")
