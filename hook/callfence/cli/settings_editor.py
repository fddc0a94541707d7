"""Select, read and rewrite the settings file that `install` and `uninstall` change."""

import os
import time
from pathlib import Path

import click

from callfence.agents.claude.settings import (
    SHELL_PREFIX_VARIABLE,
    get_managed_registration_path,
)
from callfence.agents.registrations import SettingsFile, SettingsScope
from callfence.cli.context import require_project_config_dir
from callfence.cli.output import exit_with_error, print_text
from callfence.model.app_paths import AppPaths
from callfence.storage.config_files import ConfigFileError, read_config_text, write_atomically
from callfence.storage.json_documents import JsonObject, read_json_object
from callfence.storage.json_editing import format_json_like

# As the managed `env`, this stops a project from substituting another program for the hook.
EMPTY_SHELL_PREFIX_ENV = frozendict({SHELL_PREFIX_VARIABLE: ""})
USER_SETTINGS_MODE = 0o600
SHARED_SETTINGS_MODE = 0o644

project_scope_option = click.option(
    "--project", is_flag=True, help="Use this project's shared settings instead of your own."
)
managed_scope_option = click.option(
    "--managed", is_flag=True, help="Use the managed settings, for every user. Needs root."
)


def select_settings_file(app_paths: AppPaths, *, project: bool, managed: bool) -> SettingsFile:
    """Return the file for the `--project` and `--managed` options. Exit if both are set."""
    if project and managed:
        exit_with_error("choose one of --project and --managed")
    if managed:
        return SettingsFile(SettingsScope.MANAGED, get_managed_registration_path(app_paths))
    if project:
        return SettingsFile(SettingsScope.PROJECT, f"{require_project_config_dir()}/settings.json")
    return SettingsFile(SettingsScope.USER, f"{app_paths.config_dir}/settings.json")


def read_settings(file: SettingsFile) -> JsonObject:
    """Return the content of `file`, empty if it is missing. Exit if it is invalid."""
    try:
        return read_json_object(file.path)
    except ConfigFileError as error:
        exit_with_error(f"{file.path}, {error}. Nothing was changed.")


def write_settings(file: SettingsFile, document: JsonObject, app_paths: AppPaths) -> None:
    """Back up `file`, then replace it with `document` in the same indentation and line endings."""
    old_text = read_config_text(file.path) or ""
    write_settings_text(file, format_json_like(document, old_text), app_paths)


def write_settings_text(file: SettingsFile, text: str, app_paths: AppPaths) -> None:
    """Back up `file`, then replace it with `text`, or delete it if `text` is empty."""
    path = Path(file.path)
    if old_content := path.read_bytes() if path.exists() else b"":
        _write_backup(file, old_content, app_paths)
    if not text and not path.is_symlink():
        path.unlink(missing_ok=True)
        return
    mode = USER_SETTINGS_MODE if file.scope is SettingsScope.USER else SHARED_SETTINGS_MODE
    # A lone surrogate becomes a JSON escape.
    write_atomically(file.path, text.encode(errors="backslashreplace"), mode)


def _write_backup(file: SettingsFile, content: bytes, app_paths: AppPaths) -> None:
    path = Path(file.path)
    backup_dir = path.parent
    # A backup inside the project would get committed, and callfence's own file needs none nearby.
    if file.scope is SettingsScope.PROJECT or (
        path.stem == "callfence" and file.scope is SettingsScope.USER
    ):
        backup_dir = Path(app_paths.state_dir, "backups")
    backup_path = backup_dir / f"{path.name}.{time.strftime('%Y%m%d-%H%M%S')}.{os.getpid()}.bak"
    write_atomically(str(backup_path), content)
    print_text(f"Kept the old file as {backup_path}")
