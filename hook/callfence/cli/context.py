"""What a subcommand derives from its working directory and environment."""

import os
import shutil
import sys
from contextlib import suppress

from callfence.agents.nesting import is_inside_agent_shell
from callfence.cli.output import exit_with_error
from callfence.model.app_paths import AppPaths
from callfence.model.paths import iterate_parents
lazy from callfence.audit.store import PRIVATE_DIRECTORY_MODE
lazy from callfence.model.tool_call import SHELL_POLICY_NAME, ToolCall, ToolLabel
lazy from callfence.policy.loader import enable_parse_cache

PROJECT_MARKERS = (".git", ".claude")


def _get_home() -> str:
    return os.path.normpath(os.path.expanduser("~"))


def get_app_paths() -> AppPaths:
    """Return the paths that this terminal's environment selects. `install` passes them on."""
    state_home = os.environ.get("XDG_STATE_HOME")
    return AppPaths.from_home(
        _get_home(),
        config_dir=os.environ.get("CLAUDE_CONFIG_DIR", ""),
        state_dir=f"{state_home}/callfence" if state_home else "",
        managed_dir=os.environ.get("CALLFENCE_MANAGED_DIR", ""),
        claude_executable=shutil.which("claude") or "",
    )


def get_working_dir() -> str:
    """A deleted directory has no path, but the shell still names it in `PWD`."""
    try:
        return os.getcwd()
    except FileNotFoundError:
        directory = os.environ.get("PWD", "")
        if not os.path.isabs(directory):
            exit_with_error("the working directory was deleted. Change to one that exists.")
        return os.path.realpath(directory)


def find_project_dir() -> str:
    """Return the nearest directory with one of `PROJECT_MARKERS`, or else the working directory."""
    cwd = get_working_dir()
    return next(filter(is_project_dir, (cwd, *iterate_parents(cwd))), cwd)


def is_project_dir(directory: str) -> bool:
    has_marker = any(os.path.exists(f"{directory}/{marker}") for marker in PROJECT_MARKERS)
    return has_marker and directory != _get_home()


def require_project_config_dir() -> str:
    """Return the directory of the project's settings and policy. Exit if it is the user's."""
    config_dir = f"{find_project_dir()}/.claude"
    if config_dir in (get_app_paths().config_dir, f"{_get_home()}/.claude"):
        exit_with_error("this is your home directory. Run it inside a project.")
    return config_dir


def is_inside_agent() -> bool:
    """Return whether the environment shows that an agent's shell started this process."""
    return is_inside_agent_shell(os.environ)


def require_outside_agent(subcommand: str) -> None:
    """Exit if an agent's shell started this process, since only the user may run `subcommand`."""
    if is_inside_agent():
        exit_with_error(f"run `callfence {subcommand}` in your own terminal, outside any agent.")


def require_user_terminal(subcommand: str) -> None:
    """Exit unless a person typed `subcommand`: no agent started it, and its input is a terminal."""
    require_outside_agent(subcommand)
    if not sys.stdin.isatty():
        exit_with_error(f"`callfence {subcommand}` works only when typed in your own terminal.")


def enable_policy_cache() -> None:
    """Reuse parsed policy files, as a hook call without a worker does."""
    app_paths = get_app_paths()
    with suppress(OSError):
        # Under `sudo`, it would create a state directory that the user's hook cannot write to.
        if os.stat(app_paths.home).st_uid == os.geteuid():
            if not os.path.isdir(app_paths.state_dir):
                os.makedirs(app_paths.state_dir, PRIVATE_DIRECTORY_MODE)
            enable_parse_cache(app_paths.state_dir)


def create_base_call() -> ToolCall:
    """Return a call with no operations, in the context that an agent started here would have."""
    return ToolCall(
        operations=(),
        label=ToolLabel(SHELL_POLICY_NAME),
        cwd=get_working_dir(),
        project_dir=find_project_dir(),
        app_paths=get_app_paths(),
        env=dict(os.environ),
    )
