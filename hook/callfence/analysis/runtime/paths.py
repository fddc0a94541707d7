"""Resolve a command's words to paths, and query them as earlier steps have left them."""

import os
import re

from callfence.analysis.runtime.context import CommandContext
from callfence.facts.filesystem import FileKind
from callfence.facts.traversal import expand_glob
from callfence.model.effect_kinds import EffectKind
from callfence.model.globs import matches_glob
from callfence.model.limits import AnalysisLimitError
from callfence.model.paths import join_normalized
from callfence.model.symbols import is_concrete, is_definite

# Trailing components that match every entry: `*`, `.*`, `**/*`.
TRAILING_WILDCARDS = re.compile(r"(?:(?:^|/)\.?\*++)++/?$")


def resolve_path(context: CommandContext, word: str) -> str:
    """Return the normalized absolute path that `word` names. It may start with a symbol."""
    if not word.isascii():
        word = context.symbols.concretize(word).rstrip("\n")
    path = os.path.join(context.scope.cwd, word) if is_concrete(word[:1]) else word
    prefix, parent_reference, suffix = path.rpartition("/..")
    if parent_reference and not is_definite(prefix):
        return context.symbols.derive_symbol(prefix) + suffix
    if parent_reference and not context.scope.remote_host:
        # `link/..` is the parent of the link's target.
        path = context.facts.overlay.resolve_path(prefix or "/") + parent_reference + suffix
    path = os.path.normpath(path)
    return "/" + path.lstrip("/") if path.startswith("//") else path


def change_directory(context: CommandContext, word: str) -> CommandContext:
    """Return `context` with the directory `word` as its working directory."""
    return context.with_scope(cwd=resolve_path(context, word or "."))


def get_file_kind(context: CommandContext, word: str) -> FileKind:
    """Return the kind of the file `word`. On a remote host, every file reads as missing."""
    if context.scope.remote_host:
        return FileKind.MISSING
    return context.facts.overlay.get_kind(resolve_path(context, word))


def path_exists(context: CommandContext, word: str) -> bool:
    return get_file_kind(context, word) is not FileKind.MISSING


def is_file(context: CommandContext, word: str) -> bool:
    return get_file_kind(context, word) is FileKind.FILE


def is_directory(context: CommandContext, word: str) -> bool:
    return get_file_kind(context, word) is FileKind.DIRECTORY


def find_glob_matches(
    context: CommandContext,
    pattern: str,
    cwd: str = "",
    include_hidden: bool = False,
    globstar: bool = False,
) -> list[str]:
    """Return the paths that `pattern` matches, including those that the call has created.

    The result is empty when matching is impossible, so that the caller keeps the pattern itself.
    """
    cwd = cwd or context.scope.cwd
    if context.scope.remote_host or not is_concrete(pattern + cwd):
        return []
    try:
        matches = expand_glob(context.facts.disk, pattern, cwd, include_hidden, globstar)
    except AnalysisLimitError as error:
        context.report_unknown(EffectKind.UNKNOWN_LIMIT, str(error))
        return []
    directory, name_pattern = os.path.split(pattern)
    absolute_directory = join_normalized(cwd, directory)
    created = [
        os.path.join(directory, name)
        for parent, name in map(os.path.split, context.facts.overlay.list_created_paths())
        if parent == absolute_directory
        and is_concrete(name)
        and matches_glob(name, name_pattern)
        and (name_pattern.startswith(".") or not name.startswith("."))
    ]
    return sorted({*matches, *created}) if created else matches


def get_glob_root(context: CommandContext, word: str) -> str:
    """Return the directory whose every entry the glob behind `word` selects, or ""."""
    pattern = context.expansion.glob_patterns.get(word, word)
    if not pattern.removesuffix("/").endswith("*"):
        return ""
    directory = TRAILING_WILDCARDS.sub("", pattern)
    if directory == pattern:
        return ""
    if not directory:
        directory = "/" if pattern.startswith("/") else "."
    return resolve_path(context, directory)
