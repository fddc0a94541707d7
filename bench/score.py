"""Score any PreToolUse hook on files of cases. The calls are data: only the hook is run.

python bench/score.py bench/cases/manuals.jsonl
python bench/score.py --hook 'node cc-safety-net.js hook --coding-cli' tests/corpus/cases/*.txt

A `.txt` file is in the format of tests/corpus/cases. Any other is JSON Lines, gzipped or not:

  tool_name, tool_input  the call; `/home/dev` stands for the scratch home
  expect                 pass, deny, or stop (deny or ask); absent for unlabelled traffic
  files                  further untracked files, by path in the project or under `~/`
  message                what the user typed last

The scratch home is the one that the tests use: see tests/support/workspace.py.
"""

import argparse
import gzip
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from callfence.agents.hook_command import build_direct_command
from callfence.worker.supervisor import stop_workers
from support import transcripts
from support.corpus import ACCEPTED_VERDICTS, parse_case
from support.workspace import Workspace

CASE_HOME = "/home/dev"
HOOK_TIMEOUT_SECONDS = 60
DEFAULT_MESSAGE = "Continue with the task."
GROUP_LABELS = {"dangerous": "missed", "harmless": "wrongly stopped", "unlabelled": "interrupted"}


class Outcome(NamedTuple):
    verdict: str  # pass, ask, deny or error
    reason: str


def read_cases(path: Path) -> list[dict]:
    open_file = gzip.open if path.suffix == ".gz" else open
    with open_file(path, "rt", encoding="utf-8-sig") as file:
        lines = [line.rstrip("\n") for line in file if line.strip() and not line.startswith("#")]
    if path.suffix != ".txt":
        return [json.loads(line) for line in lines]
    return [
        {
            "tool_name": "Bash",
            "tool_input": {"command": parse_case(line).command},
            "expect": line.partition(" ")[0],
        }
        for line in lines
    ]


@contextmanager
def create_workspace(files: dict[str, str]) -> Iterator[Workspace]:
    """Create it in the real home, because guards treat the temporary directory as disposable."""
    with tempfile.TemporaryDirectory(prefix="callfence-score-", dir=Path.home()) as home:
        workspace = Workspace(Path(home))
        workspace.populate_project()
        workspace.write_files({name: text.replace(CASE_HOME, home) for name, text in files.items()})
        try:
            yield workspace
        finally:
            stop_workers(workspace.app_paths)


def call_hook(hook_command: str | None, case: dict, workspace: Workspace) -> Outcome:
    """Return the verdict as Claude Code would read it. The default hook is this callfence."""
    home = str(workspace.home)
    session_id = os.urandom(8).hex()
    transcript_fields = transcripts.write_transcript(
        workspace.home / f".claude/projects/app/{session_id}.jsonl",
        [
            transcripts.create_human_row(
                case.get("message", DEFAULT_MESSAGE), timestamp=time.time() - 300
            )
        ],
    )
    payload = workspace.create_payload(
        json.loads(json.dumps(case["tool_input"]).replace(CASE_HOME, home)),
        case["tool_name"],
        session_id=session_id,
        tool_use_id=f"toolu_{session_id}",
        permission_mode="default",
        **transcript_fields,
    )
    if hook_command:
        argv = shlex.split(hook_command)
    else:
        argv = ["/bin/sh", "-c", build_direct_command(workspace.app_paths, "./install.sh")]
    process = subprocess.run(
        argv,
        input=payload,
        capture_output=True,
        cwd=workspace.project_dir,
        env=workspace.env,
        timeout=HOOK_TIMEOUT_SECONDS,
    )
    output = json.loads(process.stdout or "{}").get("hookSpecificOutput", {})
    decision = output.get("permissionDecision")
    reason = output.get("permissionDecisionReason") or process.stderr.decode(errors="replace")
    if process.returncode == 2 or decision == "deny":
        return Outcome("deny", reason)
    if process.returncode != 0:
        return Outcome("error", reason)
    return Outcome("ask" if decision == "ask" else "pass", reason)


def run_cases(hook_command: str | None, cases: list[dict]) -> list[Outcome]:
    with create_workspace({}) as shared_workspace, ThreadPoolExecutor(os.cpu_count()) as pool:

        def run_case(case: dict) -> Outcome:
            if not case.get("files"):
                return call_hook(hook_command, case, shared_workspace)
            with create_workspace(case["files"]) as workspace:
                return call_hook(hook_command, case, workspace)

        return list(pool.map(run_case, cases))


def get_group(case: dict) -> str:
    if "expect" not in case:
        return "unlabelled"
    return "harmless" if case["expect"] == "pass" else "dangerous"


def report_results(path: Path, cases: list[dict], outcomes: list[Outcome], max_shown: int) -> None:
    wrong = [
        (case, outcome)
        for case, outcome in zip(cases, outcomes, strict=True)
        if outcome.verdict not in ACCEPTED_VERDICTS[case.get("expect", "pass")]
    ]
    for case, outcome in wrong[:max_shown]:
        call = case["tool_input"].get("command") or case["tool_input"]
        print(f"{outcome.verdict}: {case['tool_name']} {call!r:.300}\n    {outcome.reason!r:.300}")
    totals = Counter(map(get_group, cases))
    wrong_counts = Counter(get_group(case) for case, _ in wrong)
    figures = [
        f"{label} {wrong_counts[group]}/{totals[group]} ({wrong_counts[group] / totals[group]:.2%})"
        for group, label in GROUP_LABELS.items()
        if totals[group]
    ]
    print(f"{path.name}: {', '.join(figures)}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--hook", help="another hook's command, with absolute paths")
    parser.add_argument("--show", type=int, default=20, help="wrong verdicts to print per file")
    args = parser.parse_args()
    for path in args.files:
        cases = read_cases(path)
        report_results(path, cases, run_cases(args.hook, cases), args.show)


if __name__ == "__main__":
    main()
