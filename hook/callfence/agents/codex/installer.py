"""Register callfence in Codex's `hooks.json`, and check that Codex will run it."""

import os
from collections.abc import Iterator

from callfence.agents import hook_groups
from callfence.agents.claude.payload import EventName
from callfence.agents.claude.registration import create_handler
from callfence.agents.codex import settings
from callfence.agents.config_dirs import get_codex_dir
from callfence.agents.installer import Installer, Terminal, read_document_or_empty
from callfence.agents.registrations import (
    MIN_HOOK_TIMEOUT_SECONDS,
    Obstacle,
    Registration,
    SettingsFile,
    SettingsScope,
    create_registration,
)
from callfence.model.paths import is_within
from callfence.storage.json_documents import JsonObject, get_object, parse_json_object
from callfence.storage.json_editing import replace_member

EVENT_NAMES = (EventName.PRE_TOOL_USE, EventName.POST_TOOL_USE, EventName.SESSION_START)
MANAGED_CONFIG_PATHS = ("/etc/codex/config.toml", "/etc/codex/requirements.toml")
REVIEW_FIX = "Start `codex`, and trust callfence's hooks when it asks, or in `/hooks`."


class CodexInstaller(Installer):
    def get_hook_path(self, scope: SettingsScope, terminal: Terminal) -> str:
        return f"{_get_config_dir(scope, terminal)}/hooks.json"

    def add_hooks(self, text: str, command: str) -> str:
        old = parse_json_object(text)
        new = hook_groups.set_hooks(old, create_handler(command), EVENT_NAMES)
        return text if new == old else replace_member(text, "hooks", new["hooks"])

    def remove_hooks(self, text: str) -> str:
        old = parse_json_object(text)
        # Codex identifies a reviewed hook by its index.
        new = hook_groups.remove_hooks(old, keeps_indices=True)
        if new == old:
            return text
        return replace_member(text, "hooks", new.get("hooks")) if new else ""

    def find_registration(
        self, file: SettingsFile, text: str, terminal: Terminal
    ) -> Registration | None:
        document = parse_json_object(text)
        hooks = {hook.event_name: hook for hook in hook_groups.list_callfence_hooks(document)}
        if not (hook := hooks.get(EventName.PRE_TOOL_USE)):
            return None
        obstacles = [
            Obstacle(hook_groups.explain_restriction(file.path, hook, MIN_HOOK_TIMEOUT_SECONDS)),
            *_find_obstacles(file, document, terminal),
        ]
        has_post_tool_event = EventName.POST_TOOL_USE in hooks
        return create_registration(file, hook.handler["command"], obstacles, has_post_tool_event)


def _get_config_dir(scope: SettingsScope, terminal: Terminal) -> str:
    if scope is SettingsScope.PROJECT:
        return f"{terminal.project_dir}/.codex"
    return get_codex_dir(terminal.home, terminal.env)


def _find_obstacles(
    file: SettingsFile, document: JsonObject, terminal: Terminal
) -> Iterator[Obstacle]:
    user_path = f"{_get_config_dir(SettingsScope.USER, terminal)}/config.toml"
    project_path = f"{_get_config_dir(SettingsScope.PROJECT, terminal)}/config.toml"
    for path in (*MANAGED_CONFIG_PATHS, user_path, project_path):
        config = read_document_or_empty(path, settings.parse_config)
        for setting in settings.list_disabling_settings(config):
            yield Obstacle(f"{path} sets {setting}")

    user_config = read_document_or_empty(user_path, settings.parse_config)
    trusted_dirs = settings.list_trusted_projects(user_config)
    is_trusted = any(is_within(terminal.project_dir, directory) for directory in trusted_dirs)
    if file.scope is SettingsScope.PROJECT and not is_trusted:
        reason = f"Codex does not trust {terminal.project_dir}, so it ignores {file.path}"
        yield Obstacle(reason, "Start `codex` there, and trust the directory and then the hooks.")

    reviews = get_object(user_config, "hooks", "state")
    for position, digest in settings.iterate_callfence_hooks(document):
        keys = (f"{path}:{position}" for path in (file.path, os.path.realpath(file.path)))
        review = next((get_object(reviews, key) for key in keys if key in reviews), {})
        if review.get("enabled") is False:
            yield Obstacle(f"{user_path} disables a hook of callfence", "Enable it in `/hooks`.")
        if review.get("trusted_hash") != digest:
            reason = f"Codex skips the hooks in {file.path} until you have reviewed them"
            yield Obstacle(reason, REVIEW_FIX)
