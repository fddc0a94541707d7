"""Claude Code's settings as policy sees them: the implementation of `AgentSettings`."""

import os
import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from callfence.agents.claude import settings
from callfence.agents.registrations import SettingsScope
from callfence.model.app_paths import AppPaths
from callfence.model.paths import fold_path_case
from callfence.model.rules import Layer, Tier
from callfence.policy.agent_settings import (
    EntrySyntax,
    NativeEntry,
    ParsedSettings,
    ProtectedPath,
    SettingsFile,
)
from callfence.policy.diagnostics import DocumentError
from callfence.policy.near_misses import iterate_misspelled_keys
from callfence.policy.tampering import Tampering
from callfence.storage.json_documents import (
    get_object,
    get_strings,
    get_value,
    parse_json_object,
    read_json_object,
)
lazy from callfence.agents.claude.settings_diff import classify_settings_change


class RuleList(NamedTuple):
    key_path: tuple[str, str]
    tier: Tier
    syntax: EntrySyntax


PERMISSION_LISTS = (
    RuleList(("permissions", "deny"), Tier.HARD_DENY, EntrySyntax.PATTERN),
    RuleList(("permissions", "ask"), Tier.ASK, EntrySyntax.PATTERN),
)
AUTO_MODE_LISTS = (
    RuleList(("autoMode", "hard_deny"), Tier.HARD_DENY, EntrySyntax.FREE_TEXT),
    RuleList(("autoMode", "soft_deny"), Tier.SOFT_DENY, EntrySyntax.FREE_TEXT),
    RuleList(("autoMode", "allow"), Tier.ALLOW, EntrySyntax.FREE_TEXT),
)
LAYERS_BY_SCOPE = frozendict(
    {
        SettingsScope.MANAGED: Layer.MANAGED,
        SettingsScope.USER: Layer.USER,
        SettingsScope.PROJECT: Layer.PROJECT,
        SettingsScope.LOCAL: Layer.PROJECT,
    }
)
PROJECT_SETTINGS_NAMES = ("settings.json", "settings.local.json")
# Relative to `projects/`, which also holds the transcripts. The agent maintains these files.
MEMORY_DIRECTORY = re.compile(r"[^/]*/memory/")


class ClaudeSettings:
    """`AgentSettings` documents each method."""

    def list_settings_files(self, app_paths: AppPaths, project_dir: str) -> list[SettingsFile]:
        files = []
        for file in settings.list_settings_files(app_paths, project_dir):
            pattern_root = app_paths.config_dir if file.scope is SettingsScope.USER else ""
            files.append(SettingsFile(LAYERS_BY_SCOPE[file.scope], file.path, pattern_root))
        return files

    def parse_settings(self, text: str, layer: Layer) -> ParsedSettings:
        document = parse_json_object(text)
        rule_lists: list[RuleList] = [*PERMISSION_LISTS]
        judge_context = []
        if layer is not Layer.PROJECT:  # Claude Code ignores `autoMode` in a project's files
            rule_lists += AUTO_MODE_LISTS
            descriptions = get_strings(document, "autoMode", "environment")
            judge_context = [line for line in descriptions if line != settings.DEFAULTS_ENTRY]
        entries: list[NativeEntry] = []
        errors = []
        for key_path, tier, syntax in rule_lists:
            strings = get_strings(document, *key_path)
            if get_value(document, *key_path) not in (None, strings):
                message = f"{'.'.join(key_path)} must be a list of texts"
                errors.append(DocumentError(key_path, message, tier is not Tier.ALLOW))
            stripped = (string.strip() for string in strings)
            entries += [NativeEntry(tier, entry, syntax, key_path) for entry in stripped if entry]
        auto_mode_keys = [key for (_, key), _tier, _syntax in AUTO_MODE_LISTS]
        errors += iterate_misspelled_keys(
            get_object(document, "autoMode"), ("autoMode",), auto_mode_keys
        )
        return ParsedSettings(entries, errors, judge_context)

    def compare_settings(self, old_text: str, new_text: str) -> Tampering:
        return classify_settings_change(old_text, new_text)

    def list_protected_paths(
        self, app_paths: AppPaths, env: Mapping[str, str]
    ) -> list[ProtectedPath | SettingsFile]:
        config_dir = app_paths.config_dir
        return [
            ProtectedPath(f"{config_dir}/hooks", Tampering.UNCLEAR),
            ProtectedPath(f"{config_dir}/plugins/installed_plugins.json", Tampering.UNCLEAR),
            SettingsFile(Layer.MANAGED, settings.get_managed_registration_path(app_paths)),
            ProtectedPath(f"{config_dir}/projects", exempt_pattern=MEMORY_DIRECTORY),
            ProtectedPath(f"{config_dir}/plugins/cache/{settings.PLUGIN_NAME}"),
            ProtectedPath(f"{config_dir}/plugins/marketplaces/{settings.PLUGIN_NAME}"),
        ]

    def infer_settings_files(
        self,
        path: str,
        app_paths: AppPaths,
        env: Mapping[str, str],
        resolve_path: Callable[[str], str],
    ) -> list[SettingsFile]:
        parent = os.path.dirname(path)
        files = [
            SettingsFile(Layer.PROJECT, f"{directory}/{name}")
            for directory in (path, parent)
            if _normalize_path(directory).endswith("/.claude")
            for name in PROJECT_SETTINGS_NAMES
        ]
        if _normalize_path(path).endswith(".json"):
            drop_in_dir = resolve_path(settings.get_drop_in_dir(app_paths))
            if _normalize_path(parent) == _normalize_path(drop_in_dir):
                files.append(SettingsFile(Layer.MANAGED, path))
        return files

    def list_project_variable_names(self, app_paths: AppPaths, project_dir: str) -> set[str]:
        """Raises `ConfigFileError` if one of the project's files is invalid."""
        names: set[str] = set()
        for file in self.list_settings_files(app_paths, project_dir):
            if file.layer is Layer.PROJECT:
                names.update(get_object(read_json_object(file.path), "env"))
        return names


def _normalize_path(path: str) -> str:
    return fold_path_case(path).rstrip("/")
