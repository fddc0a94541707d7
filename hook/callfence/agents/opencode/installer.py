"""Write callfence's plugin, and check that OpenCode will load it."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from callfence.agents.config_dirs import get_opencode_dir
from callfence.agents.installer import Installer, Terminal, read_document_or_empty
from callfence.agents.opencode import settings
from callfence.agents.registrations import (
    Obstacle,
    Registration,
    SettingsFile,
    SettingsScope,
    create_registration,
)
from callfence.storage.json_editing import parse_commented_json

TEMPLATE_PATH = Path(__file__).with_name("plugin.js")
COMMAND_LITERAL = re.compile(r'(?m)(?<=^const COMMAND = )".*"(?=;)')
CONFIG_NAMES = ("opencode.json", "opencode.jsonc")


class OpenCodeInstaller(Installer):
    def get_hook_path(self, scope: SettingsScope, terminal: Terminal) -> str:
        return f"{_get_config_dir(scope, terminal)}/plugins/callfence.js"

    def add_hooks(self, text: str, command: str) -> str:
        template = TEMPLATE_PATH.read_text(encoding="utf-8")
        return COMMAND_LITERAL.sub(lambda _: json.dumps(command), template)

    def find_registration(
        self, file: SettingsFile, text: str, terminal: Terminal
    ) -> Registration | None:
        if not text:
            return None
        command = ""
        if literal := COMMAND_LITERAL.search(text):
            with suppress(ValueError):
                command = json.loads(literal[0])
        obstacles = list(_find_obstacles(terminal))
        # OpenCode skips a plugin with a syntax error, and shows no warning.
        if text.splitlines() != self.add_hooks("", command).splitlines():
            obstacles.append(Obstacle.for_edited_file(file))
        return create_registration(file, command, obstacles)


def _get_config_dir(scope: SettingsScope, terminal: Terminal) -> str:
    if scope is SettingsScope.PROJECT:
        return f"{terminal.project_dir}/.opencode"
    return get_opencode_dir(terminal.home, terminal.env)


def _find_obstacles(terminal: Terminal) -> Iterator[Obstacle]:
    if terminal.env.get("OPENCODE_PURE", "").lower() in ("1", "true"):
        reason = "this terminal sets OPENCODE_PURE, which switches plugins off"
        yield Obstacle(reason, "Unset it before you start `opencode`.")
    user_dir = _get_config_dir(SettingsScope.USER, terminal)
    project_config_dir = _get_config_dir(SettingsScope.PROJECT, terminal)
    for directory in (user_dir, terminal.project_dir, project_config_dir):
        for path in (f"{directory}/{name}" for name in CONFIG_NAMES):
            if settings.disables_plugin(read_document_or_empty(path, parse_commented_json)):
                yield Obstacle(f'{path} lists the plugin "-{settings.PLUGIN_ID}"')
