"""The store and the files stay consistent when a process is killed, or many run at once."""

import json
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from callfence.snapshots.database import open_store
from support.installation import Installation
from support.sessions import UNKNOWN_PROGRAM
from support.trees import read_tree

KILL_POINT_COUNT = 6
CONCURRENT_CALL_COUNT = 64
# Runs a hook event or a command. It kills itself before its Nth write, or else prints their count.
KILLED_PROCESS_SCRIPT = """
import atexit, os, sys
from callfence import hook
from callfence.cli.app import main
from callfence.cli.context import get_app_paths

remaining_count = int(sys.argv.pop(1))
writing_functions = ("replace", "unlink", "fchmod", "fsync", "writelines", "rmdir")
if sys.argv[1] == "hook":
    writing_functions = ("execute", "executescript")

def count_write(frame, event, function):
    global remaining_count
    if event == "c_call" and function.__name__ in writing_functions:
        remaining_count -= 1
        if remaining_count == 0:
            os.kill(os.getpid(), 9)

atexit.register(lambda: print(-remaining_count))
sys.setprofile(count_write)
if sys.argv[1] == "hook":
    hook.handle_event(sys.stdin.buffer.read(), os.environ, "/", get_app_paths())
else:
    main()
"""


def run_until_killed(workspace, kill_index, *args, stdin=b""):
    """With a `kill_index` of 0 the process completes, and this returns its number of writes."""
    command = [sys.executable, "-c", KILLED_PROCESS_SCRIPT, str(kill_index), *args]
    options = {"cwd": workspace.project_dir, "env": workspace.env, "capture_output": True}
    process = subprocess.run(command, input=stdin, **options)
    assert process.returncode in (0, -signal.SIGKILL if kill_index else 0), process.stderr
    with open_store(workspace.app_paths) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return 0 if kill_index else int(process.stdout.split()[-1])


def run_at_each_kill_point(run_round):
    write_count = run_round(0)
    assert write_count >= KILL_POINT_COUNT
    for point in range(1, KILL_POINT_COUNT + 1):
        run_round(write_count * point // KILL_POINT_COUNT)


def destroy_files(project):
    (project / "notes.md").unlink()
    (project / "src/app.py").write_text("")
    (project / ".env").write_text("destroyed\n")
    (project / "new.txt").write_text("new\n")


def test_killed_undo_leaves_whole_files_and_can_be_rerun(workspace, agent, project, run_cli):
    original_tree = read_tree(project)

    def run_round(kill_index):
        with agent.run_call():
            destroy_files(project)
        destroyed_tree = read_tree(project)
        write_count = run_until_killed(workspace, kill_index, "undo", "--yes")
        tree = read_tree(project)
        for name in original_tree | destroyed_tree:
            assert tree.get(name) in (original_tree.get(name), destroyed_tree.get(name))
        if tree != original_tree:
            run_cli("undo", "--yes")
        assert read_tree(project) == original_tree
        return write_count

    run_at_each_kill_point(run_round)


@pytest.mark.parametrize("killed_event", ["PreToolUse", "PostToolUse"])
def test_killed_scan_loses_nothing(workspace, agent, project, run_cli, killed_event):
    def run_round(kill_index):
        (project / "notes.md").write_bytes(os.urandom(100))
        original_tree = read_tree(project)
        fields = agent.create_fields()
        for event_name in ("PreToolUse", "PostToolUse"):
            if event_name == killed_event:
                stdin = workspace.create_payload(
                    UNKNOWN_PROGRAM, hook_event_name=event_name, **fields
                )
                write_count = run_until_killed(workspace, kill_index, "hook", stdin=stdin)
            agent.send_event(event_name, UNKNOWN_PROGRAM, **fields)  # as the client's fallback does
            if event_name == "PreToolUse":
                destroy_files(project)
        run_cli("undo", "--yes")
        assert read_tree(project) == original_tree
        return write_count

    run_at_each_kill_point(run_round)


def test_simultaneous_calls_of_two_conversations_lose_nothing(
    workspace, project, run_cli, tmp_path
):
    names = [f"drafts/{index}.txt" for index in range(CONCURRENT_CALL_COUNT)]
    workspace.write_files({name: f"draft {name}\n" for name in names})
    original_tree = read_tree(project)
    installation = Installation(workspace, tmp_path)
    installation.start_worker()
    barrier = threading.Barrier(len(names))

    def run_call(index):
        fields = {"session_id": f"session-{index % 2}", "tool_use_id": f"call-{index}"}
        barrier.wait()
        assert installation.send_call(UNKNOWN_PROGRAM, **fields) == (0, "", "")
        if index % 3:
            (project / names[index]).unlink()
        else:
            os.truncate(project / names[index], 0)
        result = installation.send_call(UNKNOWN_PROGRAM, hook_event_name="PostToolUse", **fields)
        assert "could not" not in result.stdout

    with ThreadPoolExecutor(len(names)) as executor:
        list(executor.map(run_call, range(len(names))))
    snapshots = json.loads(run_cli("snapshots", "--json", "-n", "0"))
    assert sum(len(snapshot["files"]) for snapshot in snapshots) == len(names)
    run_cli("undo", "--since", "1h", "--yes")
    assert read_tree(project) == original_tree
