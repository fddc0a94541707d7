"""Claude Code's settings files: their locations, their hooks, and what disables hooks."""

import json
import os
from typing import Any, NamedTuple

from callfence.agents.registrations import SettingsFile, SettingsScope
from callfence.model.app_paths import AppPaths
from callfence.model.paths import iterate_parents
from callfence.storage.json_documents import JsonObject, get_object

PLUGIN_NAME = "callfence"
DEFAULTS_ENTRY = "$defaults"  # in an `autoMode` list, stands for the entries built into the client
DISABLE_ALL_HOOKS_KEY = "disableAllHooks"
MANAGED_HOOKS_ONLY_KEY = "allowManagedHooksOnly"
SHELL_PREFIX_VARIABLE = "CLAUDE_CODE_SHELL_PREFIX"  # names a program that runs instead of each hook
# Set by `--bare` and `--safe-mode`, which run no hooks.
NO_HOOKS_VARIABLES = ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE")
TRUE_VARIABLE_VALUES = ("1", "true", "yes", "on")


class HookSwitch(NamedTuple):
    """A setting that can prevent callfence from running."""

    name: str
    value: Any
    disables_hook: bool

    @property
    def description(self) -> str:
        return f'"{self.name}": {json.dumps(self.value)}'


def get_drop_in_dir(app_paths: AppPaths) -> str:
    return f"{app_paths.managed_dir}/managed-settings.d"


def get_managed_registration_path(app_paths: AppPaths) -> str:
    """Return the drop-in file that `callfence install --managed` writes."""
    return f"{get_drop_in_dir(app_paths)}/callfence.json"


def list_settings_files(app_paths: AppPaths, project_dir: str) -> list[SettingsFile]:
    """Return each file that applies, existing or not. A later file overrides an earlier one."""
    project_config_dir = f"{project_dir}/.claude"
    files = [SettingsFile(SettingsScope.USER, f"{app_paths.config_dir}/settings.json")]
    if project_config_dir != app_paths.config_dir:
        files.append(SettingsFile(SettingsScope.PROJECT, f"{project_config_dir}/settings.json"))
    for directory in dict.fromkeys([project_dir, _find_checkout_root(project_dir, app_paths.home)]):
        files.append(SettingsFile(SettingsScope.LOCAL, f"{directory}/.claude/settings.local.json"))
    managed_paths = [f"{app_paths.managed_dir}/managed-settings.json", *_list_drop_ins(app_paths)]
    return files + [SettingsFile(SettingsScope.MANAGED, path) for path in managed_paths]


def _find_checkout_root(project_dir: str, home: str) -> str:
    """Started in a subdirectory, Claude Code also reads the local settings of the repository."""
    for directory in (project_dir, *iterate_parents(project_dir)):
        if directory == home:
            break
        if os.path.lexists(f"{directory}/.git"):
            return directory
    return project_dir


def _list_drop_ins(app_paths: AppPaths) -> list[str]:
    directory = get_drop_in_dir(app_paths)
    try:
        names = os.listdir(directory)
    except OSError:
        return []
    return [f"{directory}/{name}" for name in sorted(names) if name.endswith(".json")]


def get_plugin_entries(document: JsonObject) -> JsonObject:
    """Return callfence's entries in `enabledPlugins`, whose keys are `plugin@marketplace`."""
    entries = get_object(document, "enabledPlugins")
    return {name: entries[name] for name in entries if name.partition("@")[0] == PLUGIN_NAME}


def list_enabled_plugins(document: JsonObject) -> list[str]:
    """Return the names under which `document` enables callfence's plugin."""
    return [name for name, value in get_plugin_entries(document).items() if value is True]


def get_hook_switches(document: JsonObject) -> dict[str, HookSwitch]:
    """Return the switches that `document` sets, by name, including those that enable hooks."""
    switches = []
    for key in (DISABLE_ALL_HOOKS_KEY, MANAGED_HOOKS_ONLY_KEY):
        value = document.get(key)
        switches.append(HookSwitch(key, value, disables_hook=value is True))
    env = get_object(document, "env")
    prefix = env.get(SHELL_PREFIX_VARIABLE)
    switches.append(HookSwitch(SHELL_PREFIX_VARIABLE, prefix, disables_hook=prefix != ""))
    for name in NO_HOOKS_VARIABLES:
        is_true = str(env.get(name)).strip().lower() in TRUE_VARIABLE_VALUES
        switches.append(HookSwitch(name, env.get(name), disables_hook=is_true))
    for name, value in get_plugin_entries(document).items():
        switches.append(HookSwitch(name, value, disables_hook=value is not True))
    return {switch.name: switch for switch in switches if switch.value is not None}


def list_disabling_settings(document: JsonObject) -> list[str]:
    """Return a description of each setting in `document` that prevents callfence from running."""
    switches = get_hook_switches(document).values()
    return [switch.description for switch in switches if switch.disables_hook]
