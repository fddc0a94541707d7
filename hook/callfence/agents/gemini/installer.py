"""Register callfence in Gemini CLI's `settings.json`, and check that the client will run it."""

from collections.abc import Iterator

from callfence.agents import hook_groups
from callfence.agents.config_dirs import get_gemini_dir
from callfence.agents.gemini import settings
from callfence.agents.gemini.adapter import EventName
from callfence.agents.installer import Installer, Terminal, read_document_or_empty
from callfence.agents.registrations import (
    HOOK_TIMEOUT_SECONDS,
    MILLISECONDS_PER_SECOND,
    MIN_HOOK_TIMEOUT_SECONDS,
    Obstacle,
    Registration,
    SettingsFile,
    SettingsScope,
    create_registration,
)
from callfence.storage.json_editing import parse_commented_json, replace_member

SYSTEM_SETTINGS_PATH = "/etc/gemini-cli/settings.json"
TRUST_FIX = "Start `gemini` there, and trust the directory when it asks, or in `/permissions`."


class GeminiInstaller(Installer):
    def get_hook_path(self, scope: SettingsScope, terminal: Terminal) -> str:
        if scope is SettingsScope.PROJECT:
            return f"{terminal.project_dir}/.gemini/settings.json"
        return f"{get_gemini_dir(terminal.home, terminal.env)}/settings.json"

    def add_hooks(self, text: str, command: str) -> str:
        handler = {
            "type": "command",
            "name": settings.HOOK_NAME,
            "command": command,
            "timeout": HOOK_TIMEOUT_SECONDS * MILLISECONDS_PER_SECOND,
        }
        old = parse_commented_json(text)
        new = hook_groups.set_hooks(old, handler, list(EventName))
        return text if new == old else replace_member(text, "hooks", new["hooks"])

    def remove_hooks(self, text: str) -> str:
        old = parse_commented_json(text)
        new = hook_groups.remove_hooks(old)
        return text if new == old else replace_member(text, "hooks", new.get("hooks"))

    def find_registration(
        self, file: SettingsFile, text: str, terminal: Terminal
    ) -> Registration | None:
        document = parse_commented_json(text)
        hooks = {hook.event_name: hook for hook in hook_groups.list_callfence_hooks(document)}
        if not (hook := hooks.get(EventName.BEFORE_TOOL)):
            return None
        min_timeout = MIN_HOOK_TIMEOUT_SECONDS * MILLISECONDS_PER_SECOND
        obstacles = [
            Obstacle(hook_groups.explain_restriction(file.path, hook, min_timeout)),
            *self._find_obstacles(terminal),
        ]
        has_post_tool_event = EventName.AFTER_TOOL in hooks
        return create_registration(file, hook.handler["command"], obstacles, has_post_tool_event)

    def _find_obstacles(self, terminal: Terminal) -> Iterator[Obstacle]:
        user_path = self.get_hook_path(SettingsScope.USER, terminal)
        project_path = self.get_hook_path(SettingsScope.PROJECT, terminal)
        documents = {
            path: read_document_or_empty(path, parse_commented_json)
            for path in (SYSTEM_SETTINGS_PATH, user_path, project_path)
        }
        for path, document in documents.items():
            for setting in settings.list_disabling_settings(document):
                yield Obstacle(f"{path} sets {setting}")
        is_trust_required = all(
            settings.is_trust_required(documents[path])
            for path in (SYSTEM_SETTINGS_PATH, user_path)
        )
        if not _is_project_trusted(terminal, is_trust_required):
            reason = f"Gemini CLI does not trust {terminal.project_dir}, so it runs no hooks there"
            yield Obstacle(reason, TRUST_FIX)


def _is_project_trusted(terminal: Terminal, is_trust_required: bool) -> bool:
    env = terminal.env
    if env.get("GEMINI_RESTRICTED_MODE") == "true":
        return False
    if (value := env.get("GEMINI_CLI_TRUST_WORKSPACE")) in ("true", "false"):
        return value == "true"
    default_path = f"{get_gemini_dir(terminal.home, env)}/trustedFolders.json"
    path = env.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or default_path
    trust_levels = read_document_or_empty(path, parse_commented_json)
    return not is_trust_required or settings.is_directory_trusted(
        terminal.project_dir, trust_levels
    )
