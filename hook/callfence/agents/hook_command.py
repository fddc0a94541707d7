"""Build and recognize the commands that an agent runs as callfence's hook.

Each command is shell text, because old clients silently drop `args`. They also ignore `onFailure`
and let a call proceed on any exit code but 2, so the shell turns a failed launch into that code.
Users' settings contain this text: changing a template makes their registrations unrecognizable.
"""

import json
import os
import re
import shlex
import sys
from itertools import pairwise
from typing import NamedTuple

from callfence.agents.adapter import AgentName
from callfence.model.app_paths import AppPaths
from callfence.storage.json_documents import JsonObject, get_strings
from callfence.storage.resources import PACKAGE_DIR

CLIENT_PATH = os.path.abspath(os.path.join(PACKAGE_DIR, "client.py"))
LAUNCHER_DIR = ".local/share/callfence"  # relative to each user's home
AGENT_OPTION = "--agent"
# In the order of the `AppPaths` fields after `home`.
PATH_OPTIONS = ("--config-dir", "--state-dir", "--managed-dir", "--claude")
INTERPRETER_OPTIONS = ("-I", "-S")

# `exec` would save a fork, but miss an interpreter that starts and then fails to load a library.
# Exit code 2 is a denial, unless it is Python's own code for a missing script.
DIRECT_TEMPLATE = (
    "{invocation} || {{ [ $? = 2 ] && [ -r {client} ] || echo {message} >&2; exit 2; }}"
)
RUN_LAUNCHER = '[ -r "$HOME/{launcher}" ] && . "$HOME/{launcher}"; '
SHARED_TEMPLATE = RUN_LAUNCHER + "echo {message} >&2; exit 2"
# One command serves every event, and shows its notice only at the start of a session.
OPTIONAL_TEMPLATE = RUN_LAUNCHER + (
    """grep -q '"hook_event_name": *"SessionStart"' && printf %s {message}; exit 0"""
)
PLUGIN_COMMANDS = (
    '. "${CLAUDE_PLUGIN_ROOT}/.claude-plugin/hook.sh"',
    '. "${CLAUDE_PLUGIN_ROOT}/.claude-plugin/start.sh"',
)
# Shell words with no operator and no command substitution.
PLAIN_WORDS = r"""(?:[\w@%+=:,./~ -]|\$(?=\w)|'[^']*'|"(?:[^"`$\\]|\$(?!\())*")+"""


class Installation(NamedTuple):
    python_path: str
    client_path: str


CURRENT_INSTALLATION = Installation(sys.executable, CLIENT_PATH)


def get_launcher_path(agent: AgentName = AgentName.CLAUDE) -> str:
    """Return the file, relative to a user's home, that holds that user's direct command."""
    suffix = "" if agent is AgentName.CLAUDE else f"-{agent}"
    return f"{LAUNCHER_DIR}/hook{suffix}.sh"


def build_direct_command(
    app_paths: AppPaths,
    repair_command: str,
    agent: AgentName = AgentName.CLAUDE,
    installation: Installation = CURRENT_INSTALLATION,
) -> str:
    """Return the command that runs `installation`.

    It passes non-default `app_paths` as options, because a call's environment must not select them.
    """
    words = [installation.python_path, *INTERPRETER_OPTIONS, installation.client_path]
    if agent is not AgentName.CLAUDE:
        words += [AGENT_OPTION, agent]
    default_paths = AppPaths.from_home(app_paths.home)
    for option, path, default in zip(PATH_OPTIONS, app_paths[1:], default_paths[1:], strict=True):
        if path != default:
            words += [option, os.path.abspath(path)]
    message = f"callfence could not start. The user can repair it with: {repair_command}"
    return DIRECT_TEMPLATE.format(
        invocation=shlex.join(words),
        client=shlex.quote(installation.client_path),
        message=shlex.quote(message),
    )


def build_shared_command(
    repository_url: str = "", agent: AgentName = AgentName.CLAUDE, is_optional: bool = False
) -> str:
    """Return a command that runs the current user's installation, so a project can commit it.

    For a user who has none, it blocks every call, or with `is_optional` only shows a notice.
    """
    message = (
        f"This project {'uses' if is_optional else 'needs'} callfence, which is not set up for "
        f"this user. To get it, the user clones {repository_url or 'the callfence repository'} "
        "and runs ./install.sh there."
    )
    if is_optional:
        message = json.dumps({"systemMessage": f"{message} Until then, no call is checked."})
    template = OPTIONAL_TEMPLATE if is_optional else SHARED_TEMPLATE
    return template.format(launcher=get_launcher_path(agent), message=shlex.quote(message))


def parse_app_paths(command: str, home: str) -> AppPaths:
    """Return the paths that the direct `command` passes to the hook."""
    next_words = dict(pairwise(shlex.split(command)))
    return AppPaths.from_home(home, *(next_words.get(option, "") for option in PATH_OPTIONS))


def is_shared_command(command: str) -> bool:
    templates = (SHARED_TEMPLATE, OPTIONAL_TEMPLATE)
    return any(_match_template(template, command) for template in templates)


def is_callfence_handler(handler: JsonObject) -> bool:
    """Return whether `handler` runs callfence and nothing else, unlike `callfence hook || true`."""
    command = handler.get("command")
    if handler.get("type", "command") != "command" or not isinstance(command, str):
        return False
    if args := get_strings(handler, "args"):
        return _is_hook_invocation([command, *args])
    if command in PLUGIN_COMMANDS or is_shared_command(command):
        return True
    direct_match = _match_template(DIRECT_TEMPLATE, command)
    invocation = direct_match["invocation"] if direct_match else command
    if not re.fullmatch(PLAIN_WORDS, invocation):
        return False
    return _is_hook_invocation(shlex.split(invocation))


def _match_template(template: str, command: str) -> re.Match[str] | None:
    """Match `command` against `template`, with plain words in each of its fields."""
    fields = {"invocation": "INVOCATION", "client": "WORDS", "message": "WORDS"}
    pattern = re.escape(template.format(**fields, launcher=f"{LAUNCHER_DIR}/hookSUFFIX.sh"))
    pattern = pattern.replace("SUFFIX", "(?:-[a-z]+)?")
    pattern = pattern.replace("INVOCATION", f"(?P<invocation>{PLAIN_WORDS})")
    return re.fullmatch(pattern.replace("WORDS", PLAIN_WORDS), command)


def _is_hook_invocation(words: list[str]) -> bool:
    match [word for word in words if word not in INTERPRETER_OPTIONS]:
        case [program, "hook", *arguments]:
            is_callfence = os.path.basename(program) == "callfence"
        case [program, "-m", "callfence", "hook", *arguments]:
            is_callfence = "python" in program
        case [program, script, *arguments]:
            is_callfence = "python" in program and script.endswith("/callfence/client.py")
        case _:
            return False
    option_names = arguments[::2]
    return is_callfence and all(name in (*PATH_OPTIONS, AGENT_OPTION) for name in option_names)
