"""A private copy of callfence that runs as Claude Code runs it. A test may break or upgrade it."""

import json
import re
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

from callfence.worker import socket_client
from callfence.worker.supervisor import WorkerStatus

WAIT_TIMEOUT_SECONDS = 60  # only keeps a failing test from hanging
CLIENT_TIMEOUT_SECONDS = 120
MAX_CONCURRENT_CALLS = 64

# Appended to the copy's hook.py. A call's session id selects the fault.
FAULT_INJECTION_SOURCE = """
def handle_event(stdin, env, cwd, app_paths, agent, original=handle_event):
    import ctypes, os, time
    if b'"crash"' in stdin:
        os.kill(os.getpid(), 9)
    if b'"hang in C"' in stdin:
        ctypes.PyDLL(None).sleep(600)
    if b'"hang"' in stdin:
        time.sleep(600)
    response = original(stdin, env, cwd, app_paths, agent)
    if b'"wait"' in stdin:
        with open(app_paths.home + "/waiting", "a") as file:
            print(os.getpid(), file=file)
        while not os.path.exists(app_paths.home + "/resume"):
            time.sleep(0.01)
    return response
"""


class ClientResult(NamedTuple):
    exit_code: int
    stdout: str
    stderr: str

    @property
    def hook_output(self):
        return json.loads(self.stdout or "{}").get("hookSpecificOutput", {})

    @property
    def verdict(self):
        verdict = self.hook_output.get("permissionDecision", "pass")
        assert self.exit_code == (2 if verdict == "deny" else 0), self
        return verdict

    @property
    def reason(self):
        return self.hook_output["permissionDecisionReason"]


class Installation:
    def __init__(self, workspace, directory):
        self.workspace = workspace
        self.package_dir = directory / "callfence"
        self.state_dir = Path(workspace.app_paths.state_dir)
        self._executor = ThreadPoolExecutor(MAX_CONCURRENT_CALLS)
        shutil.copytree(socket_client.PACKAGE_DIR, self.package_dir)

    def append_source(self, relative_path, text):
        with open(self.package_dir / relative_path, "a") as file:
            file.write(text)

    def set_constant(self, relative_path, name, value):
        path = self.package_dir / relative_path
        text, count = re.subn(f"(?m)^{name} = .*", f"{name} = {value}", path.read_text())
        assert count == 1
        path.write_text(text)

    def run_client(self, stdin, *args, **options):
        """Return once every process has closed the client's pipes."""
        command = [sys.executable, "-I", "-S", self.package_dir / "client.py"]
        command += ["--managed-dir", self.workspace.app_paths.managed_dir]
        command += ["--state-dir", self.state_dir, *args]
        options = {"cwd": self.workspace.project_dir, "env": self.workspace.env} | options
        process = subprocess.run(
            command, input=stdin, capture_output=True, timeout=CLIENT_TIMEOUT_SECONDS, **options
        )
        return ClientResult(process.returncode, process.stdout.decode(), process.stderr.decode())

    def send_call(self, command, **fields):
        return self.run_client(self.workspace.create_payload(command, **fields))

    def submit_call(self, command, **fields):
        """Send the call from another thread, and return its future."""
        return self._executor.submit(self.send_call, command, **fields)

    def start_worker(self):
        """Wait until a worker has answered a call, and return its process id."""
        wait_until(lambda: self.send_call("ls") == (0, "", "") and self.get_call_count())
        return self.get_worker_status().pid

    def list_sockets(self):
        return list(self.state_dir.glob("workers/*"))

    def get_worker_status(self):
        try:
            with chdir("/"):  # undoes the socket client's change of directory
                socket_path = str(self.list_sockets()[0])
                fields = socket_client.send_request(socket_path, socket_client.STATUS_REQUEST_TYPE)
        except OSError, EOFError, IndexError:
            return None
        return WorkerStatus(*fields)

    def get_call_count(self):
        status = self.get_worker_status()
        return status.call_count if status else 0

    def list_worker_pids(self):
        """Return this copy's running workers, whether or not they still have a socket."""
        listing = subprocess.check_output(["ps", "-Aww", "-o", "pid=,args="], text=True)
        marker = f"main() {self.package_dir.parent} "
        return [int(line.split()[0]) for line in listing.splitlines() if marker in line]

    def read_log_records(self):
        paths = [path for path in self.state_dir.glob("*.jsonl*") if path.is_file()]
        return [json.loads(line) for path in paths for line in path.read_text().splitlines()]


def wait_until(condition):
    deadline = time.monotonic() + WAIT_TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
