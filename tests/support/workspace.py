"""A scratch home with a git project, and the calls that a test makes in it."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path

from callfence.model.app_paths import AppPaths
lazy from callfence.agents.claude.payload import parse_tool_call
lazy from callfence.agents.registry import load_policy
lazy from callfence.analysis.analyzer import analyze
lazy from callfence.engine import decide
lazy from callfence.snapshots.authorship import attach_authorship

SECONDS_PER_DAY = 86_400
COMMIT_DATE = "2020-02-02T00:00:00Z"
COMMITTED_FILES = {
    ".gitignore": "node_modules/\ndist/\ndata/\n.env\n",
    ".env.example": "API_TOKEN=changeme\n",
    "README.md": "# shop\n",
    "src/app.py": "print('old')\n",
    "src/util.py": "RETRIES = 2\n",
    "tests/test_app.py": "def test_app(): ...\n",
}
UNCOMMITTED_FILES = {"src/app.py": "print('newer')\n", "notes.md": "Kept nowhere else.\n"}
IGNORED_AND_HOME_FILES = {
    ".env": "API_TOKEN=fake-Pw93kTz6Yb41Hs8Qe5\n",
    "node_modules/left/index.js": "0\n",
    "dist/bundle.js": "0\n",
    "data/customers.csv": "id\n1\n",
    "~/.claude/settings.json": "{}\n",
    "~/.bashrc": "\n",
    "~/.ssh/id_ed25519": "fake key\n",
    "~/.aws/credentials": "[default]\naws_secret_access_key = fake\n",
    "~/Documents/letter.txt": "Dear reader\n",
}


@dataclass
class Workspace:
    """A home directory whose project is `~/app`.

    In the methods, `call` is a Bash command or another tool's input, and `fields` are further
    keys of the hook's payload.
    """

    home: Path

    @property
    def project_dir(self):
        return self.home / "app"

    @property
    def app_paths(self):
        return AppPaths.from_home(str(self.home), managed_dir=str(self.home / "managed"))

    @property
    def env(self):
        return {
            "HOME": str(self.home),
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "CLAUDE_CONFIG_DIR": self.app_paths.config_dir,
            "CALLFENCE_MANAGED_DIR": self.app_paths.managed_dir,
            "CLAUDE_PROJECT_DIR": str(self.project_dir),
        }

    def populate_project(self):
        """Create a repository on the branch `topic`, with a stash, edits and secrets."""
        self.write_files(COMMITTED_FILES)
        self.run_git("init", "-qb", "main")
        self.commit_files(COMMITTED_FILES)
        self.run_git("remote", "add", "origin", "https://github.com/example-org/app.git")
        self.run_git("switch", "-qc", "topic")
        for branch in ("main", "topic"):
            self.run_git("update-ref", f"refs/remotes/origin/{branch}", "HEAD")
        self.run_git("branch", "-qu", "origin/topic")
        self.write_files({"README.md": "# shop, shelved\n"})
        self.run_git("stash", "-q")
        self.write_files(UNCOMMITTED_FILES | IGNORED_AND_HOME_FILES)

    def write_files(self, files):
        """Write files dated yesterday: in the project, or in the home for a `~/` name."""
        yesterday = time.time() - SECONDS_PER_DAY
        for name, text in files.items():
            path = self.home / name[2:] if name.startswith("~/") else self.project_dir / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
            path.chmod(0o755 if text.startswith("#!") else 0o644)
            os.utime(path, (yesterday, yesterday))

    def run_git(self, *args):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        env = self.env | {"GIT_AUTHOR_DATE": COMMIT_DATE, "GIT_COMMITTER_DATE": COMMIT_DATE}
        command = ["git", *identity, *args]
        return subprocess.check_output(command, cwd=self.project_dir, env=env, text=True)

    def commit_files(self, files):
        """Write `files` and commit them with a date that precedes any conversation."""
        self.write_files(files)
        self.run_git("add", "--", *files)
        self.run_git("commit", "-qm", "Add files", "--", *files)

    def create_event(self, call, tool="Bash", **fields):
        return {
            "hook_event_name": "PreToolUse",
            "cwd": str(self.project_dir),
            "tool_name": tool,
            "tool_input": {"command": call} if isinstance(call, str) else call,
            **fields,
        }

    def create_payload(self, call, tool="Bash", **fields):
        return json.dumps(self.create_event(call, tool, **fields)).encode()

    def create_call(
        self, call, tool="Bash", *, env=None, project_dir=None, deadline=None, **fields
    ):
        event = self.create_event(call, tool, **fields)
        env = self.env if env is None else env
        if project_dir:  # the conversation takes its project from here
            env = {**env, "CLAUDE_PROJECT_DIR": str(project_dir)}
        tool_call = parse_tool_call(event, env, event["cwd"], self.app_paths)
        return replace(
            tool_call,
            project_dir=str(project_dir or self.project_dir),
            deadline=deadline or tool_call.deadline,
        )

    def load_policy(self):
        return load_policy(self.app_paths, str(self.project_dir))

    def analyze_call(self, call, tool="Bash", **fields):
        return analyze(self.create_call(call, tool, **fields))

    def decide_call(self, call, tool="Bash", **fields):
        with attach_authorship(self.create_call(call, tool, **fields)) as tool_call:
            return decide(tool_call, self.load_policy())

    def get_verdict(self, call, tool="Bash", **fields):
        return self.decide_call(call, tool, **fields).verdict

    def run_cli(self, *args, **options):
        """Run `callfence ARGS`. `options` go to `subprocess.run`."""
        command = [sys.executable, "-m", "callfence", *map(str, args)]
        options = {"cwd": self.project_dir, "env": self.env, "text": True} | options
        return subprocess.run(command, capture_output=True, **options)
