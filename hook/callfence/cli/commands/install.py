"""`callfence install`: register the hook in an agent's settings, and change nothing else."""

import importlib.metadata
import json
import os
import shlex
import sys
import tempfile
from contextlib import suppress
from urllib.parse import unquote

import click

from callfence.agents.adapter import AgentName
from callfence.agents.claude import registration
from callfence.agents.claude.payload import EventName
from callfence.agents.claude.settings import (
    SHELL_PREFIX_VARIABLE,
    list_settings_files,
)
from callfence.agents.claude.version import get_client_version
from callfence.agents.hook_command import (
    CURRENT_INSTALLATION,
    Installation,
    build_direct_command,
    build_shared_command,
    get_launcher_path,
)
from callfence.agents.installer import is_json_with_byte_order_mark
from callfence.agents.installers import INSTALLERS
from callfence.agents.registrations import SettingsFile, SettingsScope
from callfence.agents.registry import get_adapter
from callfence.cli import agent_setup
from callfence.cli.agent_setup import agent_option
from callfence.cli.context import find_project_dir, get_app_paths
from callfence.cli.disk_caches import compile_disk_caches
from callfence.cli.git_setup import record_git_executable
from callfence.cli.output import exit_with_error, print_json, print_text
from callfence.cli.settings_editor import (
    EMPTY_SHELL_PREFIX_ENV,
    managed_scope_option,
    project_scope_option,
    select_settings_file,
    write_settings_text,
)
from callfence.health import check_hook_command
from callfence.model.app_paths import AppPaths
from callfence.model.paths import is_within
from callfence.session import get_uninstall_record_path
from callfence.storage.config_files import write_atomically
from callfence.storage.json_documents import (
    JsonObject,
    get_value,
    parse_json_object,
    read_json_object_or_empty,
)
from callfence.storage.json_editing import format_json_like
from callfence.worker.supervisor import stop_workers

LAUNCHER_TEMPLATE = (
    "# Projects and the plugin run callfence through this file.\n{command}\nexit 0\n"
)


GENERIC_REPAIR_COMMAND = "callfence's install.sh"
MANAGED_PREFIX = "/usr/local"  # as in install.sh


@click.command()
@agent_option
@project_scope_option
@managed_scope_option
@click.option(
    "--print", "print_only", is_flag=True, help="Print the hook entries, and change nothing."
)
@click.option(
    "--from",
    "repository_url",
    default="",
    metavar="URL",
    help="With --project: where teammates can clone callfence.",
)
@click.option(
    "--optional",
    "is_optional",
    is_flag=True,
    help="With --project: notify teammates who lack callfence, instead of blocking them.",
)
@click.option(
    "--no-register",
    "skip_registration",
    is_flag=True,
    help="Change no settings: run only where a project or the plugin registers callfence.",
)
def install_hook(
    agent: AgentName,
    project: bool,
    managed: bool,
    print_only: bool,
    repository_url: str,
    is_optional: bool,
    skip_registration: bool,
) -> None:
    """Register callfence in an agent's settings: your own, a project's, or the managed ones."""
    app_paths = get_app_paths()
    if (is_optional or repository_url) and not project:
        exit_with_error(f"{'--optional' if is_optional else '--from'} needs --project")
    if skip_registration and (project or managed or print_only):
        exit_with_error("--no-register cannot be combined with --project, --managed or --print")
    if agent is AgentName.CLAUDE:
        file = select_settings_file(app_paths, project=project, managed=managed)
    else:
        file = agent_setup.select_hook_file(agent, app_paths, project=project, managed=managed)
    direct_command = _build_direct_command(agent, file.scope, app_paths, print_only)
    command = (
        build_shared_command(repository_url, agent, is_optional) if project else direct_command
    )
    if print_only:
        _print_entries(agent, file.scope, command, app_paths)
        return
    new_text = "" if skip_registration else _add_to_file(agent, file, command, app_paths)

    compile_disk_caches(include_libraries=managed)
    _verify_hook_command(agent, direct_command)
    if not managed:
        _activate_for_user(app_paths)
        record_git_executable(app_paths, find_project_dir())
    if skip_registration:
        print_text("Projects and the plugin that register callfence now use this installation.")
    elif new_text:
        write_settings_text(file, new_text, app_paths)
        print_text(f"Registered in {file.path}", "green")
    else:
        print_text(f"Already registered in {file.path}", "green")
    if file.scope is SettingsScope.USER:
        for advice in agent_setup.describe_unregistered_agents(app_paths).values():
            print_text(advice, "yellow")
    if not skip_registration:
        _print_scope_advice(file.scope, app_paths, repository_url)
        _report_obstacles(agent, file, app_paths)


def _print_entries(
    agent: AgentName, scope: SettingsScope, command: str, app_paths: AppPaths
) -> None:
    if agent is AgentName.CLAUDE:
        print_json(_add_registration({}, command, scope, app_paths))
    else:
        print_text(INSTALLERS[agent].add_hooks("", command).rstrip())


def _add_to_file(agent: AgentName, file: SettingsFile, command: str, app_paths: AppPaths) -> str:
    """Return the text of `file` with `command` registered, or "" if it already is."""

    def add_hooks(text: str) -> str:
        if agent is not AgentName.CLAUDE:
            return INSTALLERS[agent].add_hooks(text, command)
        old_settings = parse_json_object(text)
        if ignored_reason := registration.explain_ignored_file(file, old_settings):
            exit_with_error(f"{ignored_reason}. Nothing was changed.")
        new_settings = _add_registration(old_settings, command, file.scope, app_paths)
        return text if new_settings == old_settings else format_json_like(new_settings, text)

    old_text, new_text = agent_setup.transform_hook_file(file, add_hooks)
    if agent is not AgentName.CLAUDE and is_json_with_byte_order_mark(file.path):
        return new_text  # which has no such mark
    return "" if new_text == old_text else new_text


def _build_direct_command(
    agent: AgentName, scope: SettingsScope, app_paths: AppPaths, print_only: bool = False
) -> str:
    repair_command = _find_installer_command()
    if scope is not SettingsScope.MANAGED:
        return build_direct_command(app_paths, repair_command, agent)
    # Every user runs the managed command, so it must not name the administrator's directories.
    default_paths = AppPaths.from_home(app_paths.home, managed_dir=app_paths.managed_dir)
    installation = CURRENT_INSTALLATION
    if print_only and _is_personal_installation(app_paths):
        installation, repair_command = _get_managed_installation(), GENERIC_REPAIR_COMMAND
    return build_direct_command(default_paths, f"{repair_command} --managed", agent, installation)


def _is_personal_installation(app_paths: AppPaths) -> bool:
    home_dirs = (app_paths.home, os.path.realpath(app_paths.home))
    return any(is_within(path, home) for path in CURRENT_INSTALLATION for home in home_dirs)


def _get_managed_installation() -> Installation:
    """Return the paths that `install.sh --managed` creates with this version of Python."""
    venv_dir = f"{os.environ.get('CALLFENCE_PREFIX') or MANAGED_PREFIX}/share/callfence/venv"
    library_dir = f"{venv_dir}/lib/python{sys.version_info.major}.{sys.version_info.minor}"
    return Installation(
        f"{venv_dir}/bin/python", f"{library_dir}/site-packages/callfence/client.py"
    )


def _find_installer_command() -> str:
    """Return the command that runs install.sh in the checkout that this was installed from."""
    origin = importlib.metadata.distribution("callfence").read_text("direct_url.json")
    checkout_url = json.loads(origin or "{}").get("url", "")
    script_path = f"{unquote(checkout_url).removeprefix('file://')}/install.sh"
    if os.path.isfile(script_path):
        return f"sh {shlex.quote(script_path)}"
    return GENERIC_REPAIR_COMMAND


def _add_registration(
    settings: JsonObject, command: str, scope: SettingsScope, app_paths: AppPaths
) -> JsonObject:
    settings = registration.add_hooks(settings, command, _select_event_names(scope, app_paths))
    if scope is SettingsScope.MANAGED and not _has_managed_shell_prefix(app_paths):
        return {"env": dict(EMPTY_SHELL_PREFIX_ENV)} | settings
    return settings


def _select_event_names(scope: SettingsScope, app_paths: AppPaths) -> tuple[EventName, ...]:
    """Return the events that every client which reads the settings of `scope` supports."""
    if scope is SettingsScope.PROJECT:
        return registration.list_supported_event_names(registration.MIN_PROJECT_CLIENT_VERSION)
    if scope is SettingsScope.USER:
        version = get_client_version(app_paths.claude_executable)
        return registration.list_supported_event_names(version)
    return registration.ALL_EVENT_NAMES


def _has_managed_shell_prefix(app_paths: AppPaths) -> bool:
    return any(
        get_value(read_json_object_or_empty(file.path), "env", SHELL_PREFIX_VARIABLE)
        for file in list_settings_files(app_paths, project_dir="")
        if file.scope is SettingsScope.MANAGED
    )


def _verify_hook_command(agent: AgentName, command: str) -> None:
    """Exit unless `command` works. Once registered, a broken command would block every call."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary_home:
        check = check_hook_command(get_adapter(agent), command, temporary_home)
        stop_workers(AppPaths.from_home(temporary_home))
    if not check.is_ok:
        exit_with_error(f"the hook {check.detail}\nNothing was changed.")
    print_text(f"The hook {check.detail}.")


def _activate_for_user(app_paths: AppPaths) -> None:
    """Point the user's launchers at this installation, and forget any earlier uninstall."""
    for name in (AgentName.CLAUDE, *INSTALLERS):
        command = _build_direct_command(name, SettingsScope.USER, app_paths)
        launcher = LAUNCHER_TEMPLATE.format(command=command)
        write_atomically(f"{app_paths.home}/{get_launcher_path(name)}", launcher.encode())
    with suppress(OSError):
        os.unlink(get_uninstall_record_path(app_paths))


def _print_scope_advice(scope: SettingsScope, app_paths: AppPaths, repository_url: str) -> None:
    if scope is SettingsScope.PROJECT:
        hint = "" if repository_url else " With `--from URL`, they are told where."
        print_text(f"Commit that file. Teammates who lack callfence are told to get it.{hint}")
    if scope is SettingsScope.MANAGED and _is_personal_installation(app_paths):
        warning = "This installation is in your home directory. Use `install.sh --managed`."
        print_text(warning, "yellow")


def _report_obstacles(agent: AgentName, file: SettingsFile, app_paths: AppPaths) -> None:
    """Another agent's obstacle is not an error: Codex, for one, always needs a review first."""
    if agent is AgentName.CLAUDE:
        for entry in registration.list_registrations(app_paths, find_project_dir()):
            if entry.file == file and entry.disabled_reason:
                exit_with_error(f"Claude Code won't run it here while {entry.disabled_reason}")
        return
    for entry in agent_setup.list_agent_registrations(agent, app_paths):
        if entry.file == file and entry.disabled_reason:
            print_text(f"Not active yet: {entry.disabled_reason}. {entry.fix}", "yellow")
