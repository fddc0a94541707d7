"""What the benchmarks share: a scratch home, and timers. Commands here are data, never run."""

import contextlib
import json
import os
import statistics
import subprocess
import tempfile
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

from callfence.agents.hook_command import build_direct_command
from callfence.model.app_paths import AppPaths
from callfence.worker.supervisor import get_worker_status, stop_workers


class ScratchHome:
    """A home that holds the repository `app`, with uncommitted work in it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.project_dir = path / "app"
        self.app_paths = AppPaths.from_home(str(path), managed_dir=str(path / "managed"))
        self.env = {
            "HOME": str(path),
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "CLAUDE_PROJECT_DIR": str(self.project_dir),
            "CALLFENCE_MANAGED_DIR": self.app_paths.managed_dir,
        }
        self.hook_command = build_direct_command(self.app_paths, "./install.sh")
        self.write_file(".gitignore", "node_modules/\n")
        self.write_file("src/app.py", "print('old')\n")
        self.run_git("init", "-qb", "topic")
        self.commit_all()
        self.write_file("src/app.py", "print('new')\n")

    def write_file(self, name: str, text: str) -> None:
        (self.project_dir / name).parent.mkdir(parents=True, exist_ok=True)
        (self.project_dir / name).write_text(text)

    def run_git(self, *args: str) -> None:
        settings = ["-c", "user.name=Bench", "-c", "user.email=b@example.com", "-c", "gc.auto=0"]
        subprocess.run(["git", *settings, *args], cwd=self.project_dir, env=self.env, check=True)

    def commit_all(self) -> None:
        self.run_git("add", "-A")
        self.run_git("commit", "-qm", "Add files")

    def create_payload(self, call: str | dict, tool: str = "Bash") -> bytes:
        event = {
            "hook_event_name": "PreToolUse",
            "session_id": "bench",
            "transcript_path": str(self.path / "transcript.jsonl"),
            "cwd": str(self.project_dir),
            "permission_mode": "default",
            "tool_name": tool,
            "tool_input": {"command": call} if isinstance(call, str) else call,
            "tool_use_id": f"toolu_{uuid.uuid4().hex}",
        }
        return json.dumps(event).encode()

    def time_command(self, command: str, stdin: bytes = b"") -> tuple[float, str]:
        """Run a hook through `sh`, as Claude Code does. Returns milliseconds and the verdict."""
        options = {"cwd": self.project_dir, "env": self.env, "capture_output": True}
        start_time = time.perf_counter()
        process = subprocess.run(["/bin/sh", "-c", command], input=stdin, **options)
        elapsed_ms = (time.perf_counter() - start_time) * 1000
        for verdict in ("deny", "ask"):
            if f'"{verdict}"'.encode() in process.stdout:
                return elapsed_ms, verdict
        return elapsed_ms, f"exit {process.returncode}" if process.returncode else "pass"

    def start_worker(self) -> None:
        """Start the worker, and give it time to load its libraries."""
        self.time_command(self.hook_command, self.create_payload("true"))
        time.sleep(2)
        if not get_worker_status(self.app_paths):
            raise SystemExit("The worker is not running. Was callfence's source edited just now?")


@contextlib.contextmanager
def create_scratch_home() -> Iterator[ScratchHome]:
    """It is made in the real home, because guards treat a temp directory as disposable."""
    with tempfile.TemporaryDirectory(prefix="callfence-bench-", dir=Path.home()) as path:
        home = ScratchHome(Path(path))
        try:
            yield home
        finally:
            stop_workers(home.app_paths)


def create_post_payload(pre_payload: bytes, stdout: str = "All done.\n") -> bytes:
    """Return the event that follows `pre_payload` once its call has run."""
    response = {"stdout": stdout, "stderr": "", "interrupted": False}
    fields = {"hook_event_name": "PostToolUse", "tool_response": response}
    return json.dumps(json.loads(pre_payload) | fields).encode()


def get_median_and_p99(times: list[float]) -> tuple[float, float]:
    return statistics.median(times), sorted(times)[len(times) * 99 // 100]
