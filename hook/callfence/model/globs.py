"""Every wildcard syntax that callfence matches: shell globs, policy wildcards and gitignore."""

import fnmatch
import re
import sys
from collections.abc import Callable, Iterable
from functools import lru_cache

lazy import pathspec

PATTERN_CACHE_SIZE = 8192
GITIGNORE_ESCAPE_OR_CLASS = re.compile(r"[\\\[]")
GITIGNORE_LITERAL = re.compile(r"[^*?/\s]+")


@lru_cache(maxsize=PATTERN_CACHE_SIZE)
def compile_glob(pattern: str) -> re.Pattern[str]:
    """Compile a shell glob into an unanchored regular expression. `*` also matches `/`."""
    return re.compile(fnmatch.translate(pattern.replace("[^", "[!")).removesuffix(r"\z"))


def matches_glob(text: str, pattern: str) -> bool:
    """Return whether the shell glob `pattern` matches all of `text`, case-sensitively."""
    return compile_glob(pattern).fullmatch(text) is not None


def escape_glob(text: str) -> str:
    """Return a shell glob that matches only `text`."""
    return re.sub(r"[*?\[\\]", r"[\g<0>]", text)


@lru_cache(maxsize=PATTERN_CACHE_SIZE)
def _compile_wildcard(pattern: str) -> re.Pattern[str]:
    glob = re.sub(r"[\[?]", r"[\g<0>]", pattern)
    return re.compile("|".join(map(fnmatch.translate, {glob, glob.removesuffix(" *")})))


def matches_wildcard(text: str, pattern: str) -> bool:
    """Match a `Bash(...)` pattern: only `*` is special, and a final ` *` also matches nothing."""
    return _compile_wildcard(pattern).match(text) is not None


def compile_gitignore(lines: Iterable[str]) -> Callable[[str], bool]:
    """Return a predicate for the paths that these gitignore `lines` match.

    A path is relative to the directory of the ignore file, and ends in `/` if it is a directory.
    """
    return pathspec.PathSpec.from_lines("gitignore", lines, backend="simple").match_file


class LazyGitignore:
    """Like `compile_gitignore`, but it compiles only once a path has the literal parts of a line.

    Compiling takes far longer than that test, and most rules of a large policy never pass it.
    """

    __slots__ = ("_lines", "_literals_by_line", "_predicate")

    def __init__(self, lines: Iterable[str]) -> None:
        self._lines = tuple(lines)
        self._literals_by_line = tuple(
            _list_literals(line) for line in self._lines if not line.startswith("!")
        )
        self._predicate: Callable[[str], bool] | None = None

    def matches_path(self, path: str) -> bool:
        if not any(all(text in path for text in literals) for literals in self._literals_by_line):
            return False
        self._predicate = self._predicate or compile_gitignore(self._lines)
        return self._predicate(path)


def _list_literals(line: str) -> tuple[str, ...]:
    """They are interned, because the lines of a policy share the names of their directories."""
    if GITIGNORE_ESCAPE_OR_CLASS.search(line):
        return ()
    return tuple(map(sys.intern, GITIGNORE_LITERAL.findall(line)))


def escape_gitignore(text: str) -> str:
    """Return a gitignore pattern fragment that matches only `text`."""
    return re.sub(r"[*?\[\\]", r"\\\g<0>", text)
