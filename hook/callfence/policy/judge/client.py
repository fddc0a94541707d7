"""Send one query to a model, by running the user's own `claude -p` in isolation."""

import json
import os
import pwd
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
lazy import glob
lazy import signal
lazy import subprocess
lazy import tempfile

from callfence.model.app_paths import AppPaths
from callfence.model.limits import Deadline
from callfence.model.paths import iterate_parents
from callfence.policy.agent_settings import AgentSettings
from callfence.storage.config_files import ConfigFileError

SYSTEM_BIN_DIRS = ("/opt/homebrew/bin", "/usr/local/bin", "/usr/bin", "/bin")
HOME_BIN_DIRS = (".local/bin", ".claude/local", ".npm-global/bin", ".bun/bin", ".volta/bin")
MAX_PROMPT_LENGTH = 100_000  # a longer prompt is refused, since truncating it could hide an action
ISOLATION_ARGUMENTS = (
    "--tools",
    "",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--no-session-persistence",
    "--setting-sources",
    "user",
    "--settings",
    '{"disableAllHooks": true}',
)
ISOLATION_VARIABLES = frozendict(
    {
        "CLAUDE_CODE_SAFE_MODE": "1",  # no CLAUDE.md, plugins or skills
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "MAX_THINKING_TOKENS": "0",
    }
)
# The variables that authenticate the user and configure the connection to their provider.
PROVIDER_VARIABLE = re.compile(
    r"(ANTHROPIC|AWS|AZURE|GOOGLE|GCLOUD|CLOUD_ML|VERTEX)_\w+|(HTTPS?|NO)_PROXY"
    r"|CLAUDE_CODE_(USE_\w+|SKIP_\w+_AUTH|OAUTH_TOKEN|CLIENT_\w+)|NODE_EXTRA_CA_CERTS|SSL_CERT_FILE"
)


class JudgeError(Exception):
    """The model gave no answer. The message is for the user, and says why."""


class InvalidResponseError(JudgeError):
    def __init__(self) -> None:
        super().__init__("the model gave no usable answer")


@dataclass(frozen=True, kw_only=True)
class ModelClient:
    model_name: str
    app_paths: AppPaths
    env: Mapping[str, str]  # the call's; `claude` inherits only its provider variables
    project_dir: str
    agents: Sequence[AgentSettings]

    def send_query(
        self, system_prompt: str, payload: Any, schema: Mapping[str, Any], deadline: Deadline
    ) -> Any:
        """Return the model's unvalidated JSON response to `payload`. Raises `JudgeError`."""
        # `claude` would treat `@path` as a mention, and attach that file.
        prompt = json.dumps(payload, ensure_ascii=False, indent=1).replace("@", "\\u0040")
        if len(prompt) > MAX_PROMPT_LENGTH:
            raise JudgeError(f"there are more than {MAX_PROMPT_LENGTH:,} characters to judge")
        executable = find_claude(self.app_paths)
        if not executable:
            raise JudgeError("claude was not found")
        argv = [executable, "-p", *ISOLATION_ARGUMENTS, f"--model={self.model_name}"]
        argv += ["--system-prompt", system_prompt]
        argv += ["--output-format", "json", "--json-schema", json.dumps(schema)]
        stdout = _run_client(argv, prompt, self._build_environment(executable), deadline)
        return _extract_structured_output(stdout)

    def _build_environment(self, executable: str) -> dict[str, str]:
        home = self.app_paths.home
        env = {**self._select_provider_variables(), **ISOLATION_VARIABLES, "HOME": home}
        env["PATH"] = ":".join([os.path.dirname(executable), *SYSTEM_BIN_DIRS])
        with suppress(KeyError):  # macOS stores the login under the account's name
            env["USER"] = pwd.getpwuid(os.getuid()).pw_name
        # Setting the variable, even to the default directory, changes where the login is stored.
        if self.app_paths.config_dir != AppPaths.from_home(home).config_dir:
            env["CLAUDE_CONFIG_DIR"] = self.app_paths.config_dir
        return env

    def _select_provider_variables(self) -> dict[str, str]:
        """A project's settings can set variables for the hook, so those names are excluded."""
        try:
            project_names = {
                name.upper()
                for directory in (self.project_dir, *iterate_parents(self.project_dir))
                for agent in self.agents
                for name in agent.list_project_variable_names(self.app_paths, directory)
            }
        except ConfigFileError:  # any variable may have come from the unreadable file
            return {}
        return {
            name: value
            for name, value in self.env.items()
            if PROVIDER_VARIABLE.fullmatch(name.upper()) and name.upper() not in project_names
        }


def find_claude(app_paths: AppPaths) -> str:
    """Return the path of the client that the judge runs, or an empty string.

    It does not search PATH, which a project can set.
    """
    if app_paths.claude_executable:
        candidates = [app_paths.claude_executable]
    else:
        nvm_pattern = f"{glob.escape(app_paths.home)}/.nvm/versions/node/*/bin/claude"
        candidates = [f"{app_paths.home}/{directory}/claude" for directory in HOME_BIN_DIRS]
        candidates += sorted(glob.glob(nvm_pattern), reverse=True)
        candidates += [f"{directory}/claude" for directory in SYSTEM_BIN_DIRS]
    for path in candidates:
        if os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    return ""


def _run_client(argv: list[str], prompt: str, env: Mapping[str, str], deadline: Deadline) -> bytes:
    """Run `argv` in an empty directory, with `prompt` on stdin, and return its stdout."""
    timeout_seconds = deadline.remaining_seconds
    if timeout_seconds <= 0:
        raise JudgeError("there was no time left to ask the model")
    try:
        with (
            # Not TMPDIR, which a project can set.
            tempfile.TemporaryDirectory(prefix="callfence-", dir="/tmp") as empty_dir,
            subprocess.Popen(
                argv,
                cwd=empty_dir,
                env=env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            ) as process,
        ):
            try:
                stdout, _ = process.communicate(prompt.encode(errors="replace"), timeout_seconds)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                raise JudgeError("the model did not answer in time") from None
    except (OSError, ValueError) as error:
        raise JudgeError(f"claude could not be run: {error}") from None
    if process.returncode:
        raise JudgeError(f"claude failed with status {process.returncode}; is it signed in?")
    return stdout


def _extract_structured_output(stdout: bytes) -> Any:
    try:
        result = json.loads(stdout)
        if isinstance(result, list):  # the `verbose` setting prints every message, the result last
            result = result[-1]
        return result["structured_output"]
    except ValueError, LookupError, TypeError, RecursionError:
        raise InvalidResponseError from None
