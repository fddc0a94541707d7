"""What policy needs from a coding agent's own settings. Each agent's adapter implements it.

Policy imports the agent's native rules and protects the agent's files from tampering, but knows
neither their paths nor their formats.
"""

import re
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple, Protocol

from callfence.model.app_paths import AppPaths
from callfence.model.rules import Layer, Tier
from callfence.policy.diagnostics import DocumentError, KeyPath
from callfence.policy.tampering import Tampering


class SettingsFile(NamedTuple):
    layer: Layer
    path: str
    pattern_root: str = ""  # the directory that `/x` means in its patterns, if not the project


class EntrySyntax(Enum):
    # Must be a pattern such as `Bash(git push *)`. The agent itself skips a malformed one, and
    # applies a `Bash(...)` pattern only to the call, so it spares scripts that predate the call.
    PATTERN = auto()
    # A sentence. Text in pattern syntax is matched as a pattern, but never skips a prompt.
    FREE_TEXT = auto()


class NativeEntry(NamedTuple):
    """One rule from an agent's settings, translated into callfence's policy syntax."""

    tier: Tier
    text: str  # stripped and not empty; the loader skips "$defaults"
    syntax: EntrySyntax
    key_path: KeyPath  # of the list that holds it, for diagnostics


class ParsedSettings(NamedTuple):
    entries: Sequence[NativeEntry] = ()
    errors: Sequence[DocumentError] = ()
    judge_context: Sequence[str] = ()  # the user's description of their environment


class ProtectedPath(NamedTuple):
    """A file or directory that is protected as a whole, whatever content a change gives it."""

    path: str
    tampering: Tampering = Tampering.WEAKENS  # the classification of any change in it
    # Exempts a descendant if it matches the start of the relative path, which ends in "/".
    exempt_pattern: re.Pattern[str] | None = None


class ProtectedFile(NamedTuple):
    """A file that holds no rules, but whose content can keep an agent from running callfence."""

    path: str
    # Takes the old and the new text. Raises `ConfigFileError` if either is invalid.
    classify_change: Callable[[str, str], Tampering]


type ProtectedEntry = ProtectedPath | ProtectedFile | SettingsFile


class AgentSettings(Hashable, Protocol):
    """An implementation must be stateless: it is part of the policy cache's key."""

    def list_settings_files(self, app_paths: AppPaths, project_dir: str) -> Sequence[SettingsFile]:
        """Return every settings file that applies in `project_dir`, whether or not it exists."""

    def parse_settings(self, text: str, layer: Layer) -> ParsedSettings:
        """Return the rules in one file's `text`. Raises `ConfigFileError` for invalid syntax."""

    def compare_settings(self, old_text: str, new_text: str) -> Tampering:
        """Classify the replacement of one file's text. The texts differ; a missing file is ""."""

    def list_protected_paths(
        self, app_paths: AppPaths, env: Mapping[str, str]
    ) -> Sequence[ProtectedEntry]:
        """Return what to protect besides `list_settings_files`: hooks, plugins and histories.

        A `SettingsFile` is one that may not exist yet. Its changes go to `compare_settings`.
        The call's `env` may add paths, but never removes one.
        """

    def infer_settings_files(
        self,
        path: str,
        app_paths: AppPaths,
        env: Mapping[str, str],
        resolve_path: Callable[[str], str],
    ) -> Sequence[ProtectedEntry]:
        """Return the settings files that, judging by its name, `path` is, contains or is beside.

        This covers other projects' files and new managed files. `path` is absolute and may be
        symbolic; compare it through `fold_path_case`. `resolve_path` follows symbolic links.
        """

    def list_project_variable_names(self, app_paths: AppPaths, project_dir: str) -> Collection[str]:
        """Return the uppercase names of the variables set for `project_dir` or its parents.

        The judge does not inherit them, since a repository could use them to redirect it.
        Raises `ConfigFileError` if one of the project's settings files can't be read.
        """
