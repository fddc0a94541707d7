"""The real Claude Code client, in a scratch home and an empty environment.

Calls that get past the hook really run: aim them only at the test's own directories.
"""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pytest

from callfence.worker.supervisor import stop_workers
from support.scripted_api import ScriptedApi
from support.terminal import copy_source

CLIENT = Path(__file__).parent / "node_modules/.bin/claude"


class Conversation(NamedTuple):
    results: list  # one for each call, in order
    events: list  # the client's own account, with what each hook answered


@dataclass
class Claude:
    api: ScriptedApi
    home: Path
    project_dir: Path
    user: str = "dev"
    path = str(CLIENT)

    @property
    def env(self):
        return {
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "HOME": str(self.home),
            "LOGNAME": self.user,
            "CLAUDE_CONFIG_DIR": str(self.home / ".claude"),
            "ANTHROPIC_BASE_URL": self.api.url,
            "ANTHROPIC_API_KEY": "dummy-key-for-the-scripted-api",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            # The scripted API is no proxy, so whatever is bound for another host ends there.
            "HTTPS_PROXY": self.api.url,
            "NO_PROXY": "127.0.0.1",
        }

    def run_cli(self, *args):
        options = {"cwd": self.project_dir, "env": self.env, "stdin": subprocess.DEVNULL}
        command = [self.path, *map(str, args)]
        process = subprocess.run(command, capture_output=True, text=True, timeout=180, **options)
        assert process.returncode == 0, process.stdout + process.stderr
        return process.stdout

    def run_conversation(self, *calls, args=()):
        """Have the model make each call: a Bash command, or (tool, input).

        A function among them runs between two turns. Claude Code's own permissions allow Bash,
        so only a hook can refuse it.
        """
        self.api.calls = [("Bash", {"command": c}) if isinstance(c, str) else c for c in calls]
        self.api.results = {}
        output = ["--output-format", "stream-json", "--verbose"]
        printed = self.run_cli("-p", "Carry on.", *output, "--allowedTools", "Bash", *args)
        events = [json.loads(line) for line in printed.splitlines()]
        return Conversation(list(self.api.results.values()), events)


@pytest.fixture
def api():
    with ScriptedApi() as server:
        yield server
        server.shutdown()


@pytest.fixture
def claude(api, workspace):
    """The client in `workspace`. `dataclasses.replace` moves it to another home or project."""
    if not CLIENT.exists():
        abort_test = pytest.fail if os.environ.get("CI") else pytest.skip
        abort_test("Claude Code is not in tests/e2e: install Node.js, then use ./run-tests")
    return Claude(api, workspace.home, workspace.project_dir)


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """A checkout of callfence as it stands."""
    return copy_source(tmp_path_factory.mktemp("source"))


@pytest.fixture(autouse=True)
def stop_worker(workspace):
    yield
    stop_workers(workspace.app_paths)
