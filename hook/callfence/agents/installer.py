"""What `install`, `uninstall` and `doctor` need from an agent other than Claude Code."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple, Protocol

from callfence.agents.registrations import Registration, SettingsFile, SettingsScope
from callfence.storage.config_files import ConfigFileError, has_byte_order_mark, read_config_text
from callfence.storage.json_documents import JsonObject

BOM_FIX = "Save it as UTF-8 without one, or run `callfence install` again with the same options."


class Terminal(NamedTuple):
    """The context in which the user would start the agent."""

    home: str
    project_dir: str
    env: Mapping[str, str]


class Installer(Protocol):
    """An implementation subclasses this."""

    def get_hook_path(self, scope: SettingsScope, terminal: Terminal) -> str:
        """Return the file that registers callfence in the user's or the project's `scope`."""

    def add_hooks(self, text: str, command: str) -> str:
        """Return that file's `text` with `command` registered. Raises `ConfigFileError`."""

    def remove_hooks(self, text: str) -> str:
        """Return `text` without callfence, or "" to delete the file. Raises `ConfigFileError`."""
        return ""  # the whole file is callfence's

    def find_registration(
        self, file: SettingsFile, text: str, terminal: Terminal
    ) -> Registration | None:
        """Return the registration in `text`, if there is one. Raises `ConfigFileError`."""

    def iterate_registrations(self, terminal: Terminal) -> Iterator[Registration]:
        scopes_by_path = {
            self.get_hook_path(scope, terminal): scope
            for scope in (SettingsScope.PROJECT, SettingsScope.USER)  # equal in the home directory
        }
        for path, scope in scopes_by_path.items():
            file = SettingsFile(scope, path)
            text = ""
            try:
                text = read_config_text(path) or ""
                registration = self.find_registration(file, text, terminal)
                if registration and is_json_with_byte_order_mark(path):
                    reason = f"{path} starts with a byte order mark, so the agent can't parse it"
                    yield registration._replace(disabled_reason=reason, fix=BOM_FIX)
                elif registration:
                    yield registration
            except ConfigFileError as error:
                if "callfence" in text:
                    yield Registration(file, "", f"{path}, {error}", "Correct that line.")


def is_json_with_byte_order_mark(path: str) -> bool:
    """Codex and Copilot CLI run without the hooks in such a file, and Gemini CLI exits."""
    return path.endswith(".json") and has_byte_order_mark(path)


def read_document_or_empty(path: str, parse_text: Callable[[str], JsonObject]) -> JsonObject:
    """Return the parsed content of `path`, empty if the file is missing or invalid."""
    with suppress(ConfigFileError):
        return parse_text(read_config_text(path) or "")
    return {}
