"""Register callfence in a hook file of its own, and check that Copilot CLI will run it."""

from collections.abc import Iterator

from callfence.agents.config_dirs import get_copilot_dir
from callfence.agents.copilot import settings
from callfence.agents.hook_command import is_callfence_handler
from callfence.agents.installer import Installer, Terminal, read_document_or_empty
from callfence.agents.registrations import (
    HOOK_TIMEOUT_SECONDS,
    Obstacle,
    Registration,
    SettingsFile,
    SettingsScope,
    create_registration,
)
from callfence.model.paths import is_within
from callfence.storage.json_documents import get_objects, parse_json_object
from callfence.storage.json_editing import format_json_like, parse_commented_json

EVENT_NAMES = ("preToolUse", "postToolUse", "postToolUseFailure", "sessionStart")
USER_SETTINGS_NAMES = ("settings.json", "config.json")
PROJECT_SETTINGS_PATHS = (
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
)


class CopilotInstaller(Installer):
    def get_hook_path(self, scope: SettingsScope, terminal: Terminal) -> str:
        if scope is SettingsScope.PROJECT:
            return f"{terminal.project_dir}/.github/hooks/callfence.json"
        return f"{get_copilot_dir(terminal.home, terminal.env)}/hooks/callfence.json"

    def add_hooks(self, text: str, command: str) -> str:
        handler = {"type": "command", "bash": command, "timeoutSec": HOOK_TIMEOUT_SECONDS}
        hooks = {name: [handler] for name in EVENT_NAMES}
        return format_json_like({"version": 1, "hooks": hooks}, text)

    def find_registration(
        self, file: SettingsFile, text: str, terminal: Terminal
    ) -> Registration | None:
        document = parse_json_object(text)
        for handler in get_objects(document, "hooks", "preToolUse"):
            command = handler.get("bash")
            if isinstance(command, str) and is_callfence_handler({"command": command}):
                obstacles = list(_find_obstacles(file, terminal))
                if document != parse_json_object(self.add_hooks("", command)):
                    obstacles.append(Obstacle.for_edited_file(file))
                return create_registration(file, command, obstacles)
        return None


def _find_obstacles(file: SettingsFile, terminal: Terminal) -> Iterator[Obstacle]:
    user_dir = get_copilot_dir(terminal.home, terminal.env)
    user_paths = [f"{user_dir}/{name}" for name in USER_SETTINGS_NAMES]
    project_paths = [f"{terminal.project_dir}/{path}" for path in PROJECT_SETTINGS_PATHS]
    documents = {
        path: read_document_or_empty(path, parse_commented_json)
        for path in user_paths + project_paths
    }
    for path, document in documents.items():
        if settings.disables_hooks(document):
            yield Obstacle(f'{path} sets "disableAllHooks": true')
    is_trusted = terminal.env.get("COPILOT_ALLOW_ALL") == "true" or any(
        is_within(terminal.project_dir, directory)
        for path in user_paths
        for directory in settings.list_trusted_directories(documents[path])
    )
    if file.scope is SettingsScope.PROJECT and not is_trusted:
        reason = f"Copilot CLI does not trust {terminal.project_dir}, so it ignores {file.path}"
        yield Obstacle(reason, "Start `copilot` there, and trust the directory permanently.")
