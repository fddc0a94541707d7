"""The files that decide whether an agent other than Claude Code runs callfence.

Every call that changes a file consults this module, so it recognizes them by name, and imports an
agent's formats only to classify a change to one of them.
"""

import os
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from callfence.agents import config_dirs
from callfence.model.app_paths import AppPaths
from callfence.model.paths import fold_path_case
from callfence.model.rules import Layer
from callfence.policy.agent_settings import (
    ParsedSettings,
    ProtectedFile,
    ProtectedPath,
    SettingsFile,
)
from callfence.policy.tampering import Tampering
lazy from callfence.agents.codex import settings as codex
lazy from callfence.agents.copilot import settings as copilot
lazy from callfence.agents.cursor import settings as cursor
lazy from callfence.agents.gemini import settings as gemini
lazy from callfence.agents.opencode import settings as opencode

type Item = ProtectedFile | ProtectedPath


def _create_files(names: str, classify_change: Callable[[str, str], Tampering]) -> list[Item]:
    return [ProtectedFile(name, classify_change) for name in names.split()]


# Paths are relative to a configuration directory. The lambdas defer the imports.
CODEX_CONFIG_NAMES = "config.toml requirements.toml managed_config.toml"
CODEX_CONFIGS = _create_files(
    CODEX_CONFIG_NAMES, lambda *texts: codex.classify_config_change(*texts)
)
CODEX_ITEMS = (
    *CODEX_CONFIGS,
    ProtectedFile("hooks.json", lambda *texts: codex.classify_hooks_change(*texts)),
    ProtectedPath("sessions"),
)
GEMINI_ITEMS = (
    *_create_files(
        "settings.json system-defaults.json", lambda *texts: gemini.classify_settings_change(*texts)
    ),
    ProtectedFile("trustedFolders.json", lambda *texts: gemini.classify_trust_change(*texts)),
    ProtectedPath("tmp", exempt_pattern=re.compile(r"(?![^/]*/chats/)")),
)
COPILOT_ITEMS = (
    *_create_files(
        "settings.json config.json", lambda *texts: copilot.classify_settings_change(*texts)
    ),
    ProtectedPath("hooks/callfence.json"),
    ProtectedPath("session-state", exempt_pattern=re.compile(r"(?![^/]*/events\.jsonl/)")),
)
GITHUB_ITEMS = (
    *_create_files(
        "copilot/settings.json copilot/settings.local.json",
        lambda *texts: copilot.classify_settings_change(*texts),
    ),
    ProtectedPath("hooks/callfence.json"),
)
OPENCODE_CONFIGS = _create_files(
    "opencode.json opencode.jsonc", lambda *texts: opencode.classify_config_change(*texts)
)
OPENCODE_PLUGIN_PATH = "plugins/callfence.js"
OPENCODE_ITEMS = (
    *OPENCODE_CONFIGS,
    ProtectedPath(OPENCODE_PLUGIN_PATH),
)
# Another plugin can change a call's arguments after callfence's has checked them.
OPENCODE_PLUGIN_DIRS = (
    ProtectedPath("plugins", Tampering.UNCLEAR),
    ProtectedPath("plugin", Tampering.UNCLEAR),
)
CURSOR_ITEMS = (ProtectedFile("hooks.json", lambda *texts: cursor.classify_hooks_change(*texts)),)

ITEMS_BY_DIRECTORY_SUFFIX: Mapping[str, tuple[Item, ...]] = frozendict(
    {
        "/.codex": CODEX_ITEMS,
        "/etc/codex": CODEX_ITEMS,
        "/.gemini": GEMINI_ITEMS,
        "/etc/gemini-cli": GEMINI_ITEMS,
        "/.copilot": COPILOT_ITEMS,
        "/.github": GITHUB_ITEMS,
        "/.opencode": OPENCODE_ITEMS,
        "/.config/opencode": OPENCODE_ITEMS,
        "/etc/opencode": OPENCODE_ITEMS,
        "/.cursor": CURSOR_ITEMS,
        "/etc/cursor": CURSOR_ITEMS,
    }
)
CODEX_PROFILE_SUFFIX = ".config.toml"  # `codex --profile NAME` adds `NAME.config.toml`


class UserDirectory(NamedTuple):
    get_path: Callable[[str, Mapping[str, str]], str]
    items: tuple[Item, ...]


USER_DIRECTORIES = (
    UserDirectory(config_dirs.get_codex_dir, CODEX_ITEMS),
    UserDirectory(config_dirs.get_gemini_dir, GEMINI_ITEMS),
    UserDirectory(config_dirs.get_copilot_dir, COPILOT_ITEMS),
    UserDirectory(config_dirs.get_opencode_dir, OPENCODE_ITEMS),
    UserDirectory(config_dirs.get_cursor_dir, CURSOR_ITEMS),
)


class OtherAgentSettings:
    """The `AgentSettings` of these agents. callfence imports no rules from their files."""

    def list_protected_paths(self, app_paths: AppPaths, env: Mapping[str, str]) -> list[Item]:
        """List the user's existing directories, whose files may be links to other names."""
        return [
            item
            for get_path, items in USER_DIRECTORIES
            for directory in {get_path(app_paths.home, {}), get_path(app_paths.home, env)}
            if directory.startswith("/") and os.access(directory, os.F_OK)
            for item in _resolve_items(directory, items)
        ]

    def infer_settings_files(
        self,
        path: str,
        app_paths: AppPaths,
        env: Mapping[str, str],
        resolve_path: Callable[[str], str],
    ) -> list[Item]:
        key = f"{fold_path_case(path)}/"
        inferred: list[Item] = []
        for suffix, items in ITEMS_BY_DIRECTORY_SUFFIX.items():
            if (index := key.rfind(f"{suffix}/")) >= 0:
                config_dir = path[: index + len(suffix)]
                inferred += _resolve_items(config_dir, items)
                if items is OPENCODE_ITEMS and _has_opencode_plugin(config_dir, app_paths, env):
                    inferred += _resolve_items(config_dir, OPENCODE_PLUGIN_DIRS)
        directory, name = os.path.split(key.removesuffix("/"))
        inferred += [item._replace(path=path) for item in OPENCODE_CONFIGS if item.path == name]
        if name.endswith(CODEX_PROFILE_SUFFIX) and directory.endswith("/.codex"):
            inferred.append(CODEX_CONFIGS[0]._replace(path=path))
        return inferred

    def list_settings_files(self, app_paths: AppPaths, project_dir: str) -> list[SettingsFile]:
        return []

    def parse_settings(self, text: str, layer: Layer) -> ParsedSettings:
        return ParsedSettings()

    def compare_settings(self, old_text: str, new_text: str) -> Tampering:
        return Tampering.UNCLEAR

    def list_project_variable_names(self, app_paths: AppPaths, project_dir: str) -> list[str]:
        return []


def _has_opencode_plugin(config_dir: str, app_paths: AppPaths, env: Mapping[str, str]) -> bool:
    directories = (config_dir, config_dirs.get_opencode_dir(app_paths.home, env))
    return any(os.path.lexists(f"{path}/{OPENCODE_PLUGIN_PATH}") for path in directories)


def _resolve_items(directory: str, items: tuple[Item, ...]) -> list[Item]:
    return [item._replace(path=f"{directory}/{item.path}") for item in items]
