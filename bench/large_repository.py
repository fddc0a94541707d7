"""Time `git stash -u && git clean -fd` against `git status`, in a large scratch repository."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.workspace import Workspace

COMMAND = "git stash -u && git clean -fd"
DIRECTORY_COUNT = 520
ROUND_COUNT = 7


def create_repository(workspace, tracked_count, untracked_count):
    workspace.project_dir.mkdir()
    workspace.run_git("init", "-q")
    write_files(workspace, "tracked", tracked_count)
    time.sleep(1)  # git rechecks the content of files that are as new as its index
    workspace.run_git("add", ".")
    workspace.run_git("-c", "gc.auto=0", "commit", "-qm", "Add files")
    write_files(workspace, "untracked", untracked_count)


def write_files(workspace, prefix, count):
    for index in range(count):
        path = workspace.project_dir / f"module{index % DIRECTORY_COUNT}/{prefix}{index}.py"
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"{prefix} = True\n")


def measure_seconds(function, *args):
    start = time.perf_counter()
    function(*args)
    return time.perf_counter() - start


def report_timings(tracked_count=52_000, untracked_count=5_000):
    with tempfile.TemporaryDirectory() as home:
        workspace = Workspace(Path(home).resolve())
        create_repository(workspace, tracked_count, untracked_count)
        print(f"{COMMAND}: {workspace.get_verdict(COMMAND)}")
        rounds = [
            (
                measure_seconds(workspace.run_git, "status"),
                measure_seconds(workspace.get_verdict, COMMAND),
            )
            for _ in range(ROUND_COUNT)
        ]
    git_seconds, decision_seconds = map(statistics.median, zip(*rounds, strict=True))
    ratio = decision_seconds / git_seconds
    print(f"git status {git_seconds:.3f} s, decision {decision_seconds:.3f} s, ratio {ratio:.2f}")


if __name__ == "__main__":
    report_timings(*map(int, sys.argv[1:]))
