"""`callfence uninstall`: remove the hook from an agent's settings, and change nothing else."""

import os
from contextlib import suppress

import click

from callfence.agents.adapter import AgentName
from callfence.agents.claude.registration import list_registrations
from callfence.agents.hook_groups import remove_hooks
from callfence.agents.installers import INSTALLERS
from callfence.agents.registrations import SettingsFile, SettingsScope
from callfence.cli import agent_setup
from callfence.cli.agent_setup import agent_option
from callfence.cli.context import find_project_dir, get_app_paths
from callfence.cli.output import print_text
from callfence.cli.settings_editor import (
    EMPTY_SHELL_PREFIX_ENV,
    managed_scope_option,
    project_scope_option,
    read_settings,
    select_settings_file,
    write_settings,
    write_settings_text,
)
from callfence.model.app_paths import AppPaths
from callfence.session import record_uninstall
from callfence.worker.supervisor import stop_workers

OTHER_SCOPES_ADVICE = "Use --project, --managed, or `claude plugin uninstall callfence@callfence`."


@click.command()
@agent_option
@project_scope_option
@managed_scope_option
def uninstall_hook(agent: AgentName, project: bool, managed: bool) -> None:
    """Remove callfence from an agent's settings, and stop its worker.

    Your policy, log and snapshots are kept.
    """
    app_paths = get_app_paths()
    if agent is AgentName.CLAUDE:
        _remove_from_claude(app_paths, project=project, managed=managed)
    else:
        file = agent_setup.select_hook_file(agent, app_paths, project=project, managed=managed)
        old_text, new_text = agent_setup.transform_hook_file(file, INSTALLERS[agent].remove_hooks)
        if new_text != old_text:
            write_settings_text(file, new_text, app_paths)
        _print_result(file, was_registered=new_text != old_text)
    stop_workers(app_paths)
    if os.path.isdir(app_paths.snapshot_dir):
        print_text(
            f"Copies of your files remain in {app_paths.snapshot_dir}. "
            "`callfence snapshots --purge` deletes them."
        )
    for name in INSTALLERS:
        for entry in agent_setup.list_agent_registrations(name, app_paths):
            scope_option = " --project" if entry.file.scope is SettingsScope.PROJECT else ""
            advice = f"Use `callfence uninstall --agent {name}{scope_option}`."
            print_text(f"callfence still runs through {entry.file.path}. {advice}", "yellow")


def _print_result(file: SettingsFile, was_registered: bool) -> None:
    print_text(f"Removed from {file.path}" if was_registered else f"Not registered in {file.path}")


def _remove_from_claude(app_paths: AppPaths, *, project: bool, managed: bool) -> None:
    file = select_settings_file(app_paths, project=project, managed=managed)
    old_settings = read_settings(file)
    new_settings = remove_hooks(old_settings)
    if managed and new_settings.get("env") == EMPTY_SHELL_PREFIX_ENV:
        del new_settings["env"]
    was_registered = new_settings != old_settings
    if was_registered:
        if not managed:  # a hook cannot refuse a change to the managed settings
            # Without the record, running conversations keep the hook until they end.
            with suppress(OSError):
                record_uninstall(file.path, new_settings, app_paths)
        write_settings(file, new_settings, app_paths)
    _print_result(file, was_registered)
    for entry in list_registrations(app_paths, find_project_dir()):
        print_text(
            f"callfence still runs through {entry.file.path}. {OTHER_SCOPES_ADVICE}", "yellow"
        )
