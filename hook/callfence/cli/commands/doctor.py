"""`callfence doctor`: check that the hook is registered, runs, and has a valid policy."""

import os
import sys
from collections.abc import Iterator, Sequence

import click

from callfence.agents.adapter import Adapter, AgentName
from callfence.agents.claude.registration import list_registrations
from callfence.agents.claude.settings import list_disabling_settings
from callfence.agents.claude.version import get_client_version
from callfence.agents.hook_command import (
    build_shared_command,
    is_shared_command,
    parse_app_paths,
)
from callfence.agents.installers import INSTALLERS
from callfence.agents.registrations import Registration, SettingsScope
from callfence.agents.registry import get_adapter, load_policy
from callfence.cli import agent_setup
from callfence.cli.context import find_project_dir, get_app_paths
from callfence.cli.git_setup import check_git
from callfence.cli.output import EXIT_FAILURE, json_option, print_json, print_text
from callfence.health import (
    DISABLED_DEFAULTS_CHECK,
    HealthCheck,
    check_hook_command,
    check_post_tool_events,
    check_registration,
    format_install_command,
    run_local_checks,
)
from callfence.model.app_paths import AppPaths
from callfence.policy.policy import Policy
from callfence.worker.supervisor import get_worker_status

MIN_VERSION_HONORING_ASK = (2, 1, 211)  # in earlier versions, auto mode could skip a hook's `ask`
MIN_VERSION_BLOCKING_ON_FAILURE = (2, 1, 295)


@click.command()
@json_option
def diagnose_installation(as_json: bool) -> None:
    """Check that callfence protects this project right now. Exits 1 on any problem."""
    # Two registrations of one installation give equal results.
    checks = list(dict.fromkeys(_run_checks(get_app_paths(), find_project_dir())))
    is_protected = all(check.is_ok for check in checks)
    if as_json:
        print_json([_serialize_check(check) for check in checks])
    else:
        for check in checks:
            _print_check(check)
        print_text(_format_conclusion(checks))
    if not is_protected:
        sys.exit(EXIT_FAILURE)


def _format_conclusion(checks: list[HealthCheck]) -> str:
    if not all(check.is_ok for check in checks):
        return "You may not be protected: see FAIL above."
    caveats = [check.detail for check in checks if check.name == DISABLED_DEFAULTS_CHECK]
    if any(check.name == "mode" for check in checks):
        caveats.append("the rules in audit mode stop nothing")
    return f"callfence works, but {', and '.join(caveats)}." if caveats else "You are protected."


def _serialize_check(check: HealthCheck) -> dict[str, object]:
    return {"ok": check.is_ok, "name": check.name, "detail": check.detail, "fix": check.fix}


def _print_check(check: HealthCheck) -> None:
    if check.is_notice:
        print_text(_format_row("note", check.name, check.detail), "yellow")
    elif check.is_ok:
        print_text(_format_row("ok", check.name, check.detail))
    else:
        print_text(_format_row("FAIL", check.name, check.detail), "red")
        print_text(_format_row("", "", check.fix))


def _format_row(status: str, name: str, text: str) -> str:
    return f"{status:<5} {name:<13} {text}"


def _run_checks(app_paths: AppPaths, project_dir: str) -> Iterator[HealthCheck]:
    registrations = list_registrations(app_paths, project_dir)
    other_agent_checks = [check for name in INSTALLERS for check in _check_agent(name, app_paths)]
    uses_only_other_agents = other_agent_checks and not (
        registrations or app_paths.claude_executable
    )
    if not uses_only_other_agents:
        yield from _check_claude(registrations, app_paths, project_dir)
    yield from other_agent_checks
    for name, advice in agent_setup.describe_unregistered_agents(app_paths).items():
        yield HealthCheck(name, advice, is_notice=True)
    for hook_paths in _list_hook_paths(registrations, app_paths.home):
        yield from _check_matching_paths(get_adapter(), hook_paths, app_paths)
        # The judge runs the client that the hook was given, not the one on this PATH.
        app_paths = app_paths._replace(claude_executable=hook_paths.claude_executable)
    policy = load_policy(app_paths, project_dir)
    yield check_git(app_paths, project_dir)
    yield from run_local_checks(policy, app_paths, project_dir)
    yield _check_worker(policy, app_paths)


def _check_agent(agent: AgentName, app_paths: AppPaths) -> Iterator[HealthCheck]:
    """Yield no check if callfence is not registered with `agent`."""
    if registrations := agent_setup.list_agent_registrations(agent, app_paths):
        adapter = get_adapter(agent)
        for check in _check_registrations(adapter, registrations, app_paths):
            yield check._replace(name=agent)
        for hook_paths in _list_hook_paths(registrations, app_paths.home):
            yield from _check_matching_paths(adapter, hook_paths, app_paths)


def _check_registrations(
    adapter: Adapter, registrations: Sequence[Registration], app_paths: AppPaths
) -> Iterator[HealthCheck]:
    yield check_registration(adapter, registrations)
    yield from check_post_tool_events(adapter, registrations)
    yield from _check_hook_commands(adapter, registrations, app_paths.home)


def _list_hook_paths(registrations: Sequence[Registration], home: str) -> list[AppPaths]:
    """Return the paths that each of the user's own enabled commands passes to the hook."""
    return [
        parse_app_paths(entry.command, home)
        for entry in registrations
        if entry.file.scope is SettingsScope.USER
        and not (entry.disabled_reason or is_shared_command(entry.command))
    ]


def _check_claude(
    registrations: Sequence[Registration], app_paths: AppPaths, project_dir: str
) -> Iterator[HealthCheck]:
    yield from _check_registrations(get_adapter(), registrations, app_paths)
    if registrations and not list_registrations(app_paths, os.getcwd()):
        detail = f"`claude` reads the settings of {project_dir} only when it is started there"
        yield HealthCheck("registration", detail, "Start it there, or run `callfence install`.")
    yield from _check_environment()
    yield _check_client_version(app_paths.claude_executable)


def _check_hook_commands(
    adapter: Adapter, registrations: Sequence[Registration], home: str
) -> Iterator[HealthCheck]:
    """Test each enabled registration's command, but never run text that a repository supplied."""
    commands = []
    for entry in registrations:
        if entry.disabled_reason:
            continue
        if is_shared_command(entry.command):
            commands.append(build_shared_command(agent=adapter.name))
        elif entry.file.scope in (SettingsScope.USER, SettingsScope.MANAGED):
            commands.append(entry.command)
        else:
            detail = f"the command in {entry.file.path} is the project's own, so it was not tried"
            fix = f"Use the one that `{format_install_command(adapter)} --project` writes."
            yield HealthCheck("hook", detail, fix)
    for command in dict.fromkeys(commands):
        yield check_hook_command(adapter, command, home)


def _check_environment() -> Iterator[HealthCheck]:
    for setting in list_disabling_settings({"env": dict(os.environ)}):
        detail = f"this terminal sets {setting}, which switches hooks off"
        yield HealthCheck("environment", detail, "Unset it before you start `claude`.")


def _check_matching_paths(
    adapter: Adapter, hook_paths: AppPaths, terminal_paths: AppPaths
) -> Iterator[HealthCheck]:
    """If the paths differ, `log`, `trust` and `pause` use files that the hook does not."""
    directory_pairs = [
        (hook_paths.config_dir, terminal_paths.config_dir),
        (hook_paths.state_dir, terminal_paths.state_dir),
    ]
    for hook_dir, terminal_dir in directory_pairs:
        if os.path.realpath(hook_dir) != os.path.realpath(terminal_dir):
            detail = f"the hook uses {hook_dir}, but this terminal uses {terminal_dir}"
            yield HealthCheck("places", detail, f"Run `{format_install_command(adapter)}`.")


def _check_client_version(claude_executable: str) -> HealthCheck:
    if not claude_executable:
        return HealthCheck("client", "`claude` is not on your PATH, so its version is unknown")
    version = get_client_version(claude_executable)
    if not version:
        detail = f"{claude_executable} reports no version"
        return HealthCheck("client", detail, "Reinstall Claude Code.")
    client = f"Claude Code {'.'.join(map(str, version))}"
    if version < MIN_VERSION_HONORING_ASK:
        return HealthCheck("client", f"{client} may skip a hook's `ask`", "Run `claude update`.")
    if version < MIN_VERSION_BLOCKING_ON_FAILURE:
        return HealthCheck("client", f"{client}, which lets a call through if a hook times out")
    return HealthCheck("client", client)


def _check_worker(policy: Policy, app_paths: AppPaths) -> HealthCheck:
    if status := get_worker_status(app_paths):
        detail = (
            f"pid {status.pid}, {status.peak_memory_megabytes} MB, "
            f"up for {status.uptime_seconds} s, calls: {status.call_count}"
        )
    elif policy.is_worker_enabled:
        detail = "starts with the next call"
    else:
        detail = "off, by policy"
    return HealthCheck("worker", detail)
