"""`install`, `uninstall` and `doctor` for the agents other than Claude Code."""

import os
from collections.abc import Callable

import click

from callfence.agents.adapter import AgentName
from callfence.agents.installer import Terminal
from callfence.agents.installers import INSTALLERS, list_unregistered_agents
from callfence.agents.registrations import Registration, SettingsFile, SettingsScope
from callfence.agents.registry import get_adapter
from callfence.cli.context import find_project_dir, require_project_config_dir
from callfence.cli.output import exit_with_error
from callfence.health import format_install_command
from callfence.model.app_paths import AppPaths
from callfence.storage.config_files import ConfigFileError, read_config_text

agent_option = click.option(
    "--agent",
    type=click.Choice([AgentName.CLAUDE, *INSTALLERS], case_sensitive=False),
    default=AgentName.CLAUDE.value,
    show_default=True,
    help="The coding agent whose settings to change.",
)


def get_terminal(app_paths: AppPaths) -> Terminal:
    return Terminal(app_paths.home, find_project_dir(), os.environ)


def select_hook_file(
    agent: AgentName, app_paths: AppPaths, *, project: bool, managed: bool
) -> SettingsFile:
    """Return the file for the `--project` option. Exit if `--managed` is set."""
    if managed:
        exit_with_error(f"--managed supports only Claude Code, not --agent {agent}")
    if project:
        require_project_config_dir()
    scope = SettingsScope.PROJECT if project else SettingsScope.USER
    return SettingsFile(scope, INSTALLERS[agent].get_hook_path(scope, get_terminal(app_paths)))


def transform_hook_file(file: SettingsFile, transform: Callable[[str], str]) -> tuple[str, str]:
    """Return the text of `file`, and what `transform` makes of it. Exit if it is invalid."""
    try:
        old_text = read_config_text(file.path) or ""
        return old_text, transform(old_text)
    except ConfigFileError as error:
        exit_with_error(f"{file.path}, {error}. Nothing was changed.")


def list_agent_registrations(agent: AgentName, app_paths: AppPaths) -> list[Registration]:
    return list(INSTALLERS[agent].iterate_registrations(get_terminal(app_paths)))


def describe_unregistered_agents(app_paths: AppPaths) -> dict[AgentName, str]:
    """Return advice for each agent on the PATH that callfence does not protect."""
    adapters = map(get_adapter, list_unregistered_agents(get_terminal(app_paths)))
    return {
        adapter.name: f"{adapter.display_name} is installed, but not protected. "
        f"Run `{format_install_command(adapter)}`."
        for adapter in adapters
    }
