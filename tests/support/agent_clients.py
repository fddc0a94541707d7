"""The real Codex, Gemini CLI, Copilot CLI and OpenCode, in a scratch home and an empty environment.

Their own permission prompts are off, so only a hook can refuse a call. Calls that get past the
hook really run: aim them only at the test's own directories.
"""

import json
import os
import pty
import select
import shutil
import signal
import subprocess
import termios
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from callfence.agents.codex.settings import iterate_callfence_hooks
from support.scripted_models import ScriptedCall, ScriptedModels
from support.workspace import Workspace

MODULES_DIR = Path(__file__).parents[1] / "e2e/node_modules"
CLIENT_TIMEOUT_SECONDS = 240  # only keeps a failing test from hanging
API_KEY = "dummy-key-for-the-scripted-api"
MODEL = "gpt-5.5"  # clients give this model a patch tool
CURSOR_POSITION_QUERY = b"\x1b[6n"


@dataclass
class Client:
    workspace: Workspace
    api: ScriptedModels

    def install_hook(self, *options):
        process = self.workspace.run_cli("install", "--agent", self.agent, *options)
        assert process.returncode == 0, process.stderr

    def create_shell_call(self, command):
        return ScriptedCall(self.shell_tool, {"command": command, "description": "A test."})

    def run_headless(self, *calls, prompt="Carry on."):
        """Have the model make `calls`, and return the text that it got for each."""
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
        with self._start_process(self.get_headless_args(prompt), calls, **options) as process:
            output, _ = process.communicate(timeout=CLIENT_TIMEOUT_SECONDS)
        assert (process.returncode, self.api.calls) == (0, []), output
        return list(self.api.results.values())

    def run_interactive(self, *calls, prompt):
        """Like `run_headless`, but in a terminal."""
        controller, terminal = pty.openpty()
        termios.tcsetwinsize(terminal, (40, 120))
        deadline = time.monotonic() + CLIENT_TIMEOUT_SECONDS
        screen = b""
        args = self.get_interactive_args(prompt)
        with self._start_process(args, calls, stdin=terminal, stdout=terminal) as process:
            while len(self.api.results) < len(calls):
                assert process.poll() is None and time.monotonic() < deadline, screen[-3000:]
                if select.select([controller], [], [], 0.1)[0]:
                    screen += (chunk := os.read(controller, 65536))
                    if CURSOR_POSITION_QUERY in chunk:
                        os.write(controller, b"\x1b[1;1R")
        os.close(controller)
        os.close(terminal)
        return list(self.api.results.values())

    @contextmanager
    def _start_process(self, args, calls, **options):
        self.api.calls = [self.create_shell_call(c) if isinstance(c, str) else c for c in calls]
        self.api.results = {}
        env = {
            "PATH": f"{Path(shutil.which('node')).parent}:/usr/local/bin:/usr/bin:/bin",
            "HOME": str(self.workspace.home),
            "TERM": "xterm-256color",
            # The scripted API is no proxy, so whatever is bound for another host ends there.
            "HTTPS_PROXY": self.api.url,
            "NO_PROXY": "127.0.0.1,localhost",
        }
        process = subprocess.Popen(
            [MODULES_DIR / self.executable, *args],
            cwd=self.workspace.project_dir,
            env=env | self.get_env(),
            stderr=subprocess.STDOUT,
            start_new_session=True,
            **options,
        )
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()


class Codex(Client):
    agent = "codex"
    executable = ".bin/codex"

    def install_hook(self, *options):
        """Also record the review, with the digests that `callfence doctor` expects."""
        super().install_hook(*options)
        root = self.workspace.project_dir if "--project" in options else self.workspace.home
        path = root / ".codex/hooks.json"
        tables = [
            f'[hooks.state."{path}:{position}"]\ntrusted_hash = "{digest}"'
            for position, digest in iterate_callfence_hooks(json.loads(path.read_text()))
        ]
        tables.append(f'[projects."{self.workspace.project_dir}"]\ntrust_level = "trusted"')
        tables.append(f'[notice.model_migrations]\n"{MODEL}" = "gpt-6-sol"')
        self.workspace.write_files({"~/.codex/config.toml": "\n".join(tables)})

    def create_shell_call(self, command):
        return ScriptedCall("exec_command", {"cmd": command, "yield_time_ms": 30_000})

    def create_patch_call(self, patch):
        return ScriptedCall("apply_patch", patch)

    def get_env(self):
        return {"SCRIPTED_API_KEY": API_KEY}

    def get_headless_args(self, prompt):
        return ["exec", prompt, *self._get_model_args()]

    def get_interactive_args(self, prompt):
        return ["--no-daemon", prompt, *self._get_model_args()]

    def _get_model_args(self):
        provider = f'{{name="scripted",base_url="{self.api.url}/v1",env_key="SCRIPTED_API_KEY"}}'
        return [
            *("--model", MODEL, "--sandbox", "danger-full-access"),
            *("--config", 'model_provider="scripted"'),
            *("--config", f"model_providers.scripted={provider}"),
        ]


class Gemini(Client):
    agent = "gemini"
    executable = ".bin/gemini"
    shell_tool = "run_shell_command"
    model_args = ("--model", "gemini-2.5-pro", "--approval-mode", "yolo")

    def install_hook(self, *options):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
        }
        trust_levels = {str(self.workspace.project_dir): "TRUST_FOLDER"}
        self.workspace.write_files(
            {
                "~/.gemini/settings.json": f"// A comment.\n{json.dumps(settings)}",
                "~/.gemini/trustedFolders.json": json.dumps(trust_levels),
            }
        )
        super().install_hook(*options)

    def create_patch_call(self, patch):
        """Gemini CLI has no patch tool."""
        return self.create_shell_call(f"apply_patch <<'END'\n{patch}END")

    def get_env(self):
        return {"GEMINI_API_KEY": API_KEY, "GOOGLE_GEMINI_BASE_URL": self.api.url}

    def get_headless_args(self, prompt):
        return ["--prompt", prompt, *self.model_args]

    def get_interactive_args(self, prompt):
        return ["--prompt-interactive", prompt, *self.model_args]


class Copilot(Client):
    agent = "copilot"
    executable = ".bin/copilot"
    shell_tool = "bash"
    model_args = ("--model", MODEL, "--allow-all")

    def create_patch_call(self, patch):
        return ScriptedCall("apply_patch", patch)

    def add_mcp_server(self, name, command):
        server = {"type": "local", "command": command[0], "args": command[1:], "tools": ["*"]}
        config = {"mcpServers": {name: server}}
        self.workspace.write_files({"~/.copilot/mcp-config.json": json.dumps(config)})

    def create_mcp_call(self, server, tool):
        return ScriptedCall(f"{server}-{tool}", {})

    def get_env(self):
        return {
            "COPILOT_ALLOW_ALL": "true",  # trusts the project
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{self.api.url}/v1",
            "COPILOT_PROVIDER_API_KEY": API_KEY,
            "COPILOT_PROVIDER_WIRE_API": "responses",
        }

    def get_headless_args(self, prompt):
        return ["--prompt", prompt, *self.model_args]

    def get_interactive_args(self, prompt):
        return ["--interactive", prompt, *self.model_args]


class CopilotWithClaudeHooks(Copilot):
    def install_hook(self, *options):
        assert self.workspace.run_cli("install", "--project").returncode == 0


class OpenCode(Client):
    agent = "opencode"
    executable = "opencode-ai/bin/opencode.exe"
    shell_tool = "bash"
    patch_tool = "apply_patch"
    model_args = ("--model", f"scripted/{MODEL}", "--auto")

    def create_patch_call(self, patch):
        return ScriptedCall(self.patch_tool, {"patchText": patch})

    def add_mcp_server(self, name, command):
        config = {"mcp": {name: {"type": "local", "command": command}}}
        self.workspace.write_files({"opencode.json": json.dumps(config)})

    def create_mcp_call(self, server, tool):
        return ScriptedCall(f"{server}_{tool}", {})

    def get_env(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.api.url}/v1", "apiKey": API_KEY},
            "models": {MODEL: {"tool_call": True}},
        }
        config = {"provider": {"scripted": provider}, "enabled_providers": ["scripted"]}
        return {
            "OPENCODE_CONFIG_CONTENT": json.dumps(config),
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "npm_config_offline": "true",  # startup waits for an npm install
        }

    def get_headless_args(self, prompt):
        return ["run", prompt, *self.model_args]

    def get_interactive_args(self, prompt):
        return ["--prompt", prompt, *self.model_args]


class OpenCode2(OpenCode):
    executable = "@opencode/cli/bin/opencode.exe"
    shell_tool = "shell"
    patch_tool = "patch"

    def create_mcp_call(self, server, tool):
        return ScriptedCall("execute", {"code": f"return await tools[{server!r}].{tool}({{}})"})

    def get_headless_args(self, prompt):
        return ["run", "--standalone", prompt, *self.model_args]
