"""Time the registered command as a whole process, interleaved with its peers and bare Python.

npm install --prefix PEERS cc-safety-net@2.4.5
uv venv PEERS/nah && uv pip install -p PEERS/nah nah==0.11.0    # optional
python bench/process.py PEERS
"""

import argparse
import random
import shlex
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from pathlib import Path

from callfence.worker.supervisor import stop_workers
from harness import ScratchHome, create_scratch_home, get_median_and_p99

PEER = "cc-safety-net"
COLD = "No worker yet"
COLD_WITH_POLICY = "No worker yet, with a policy file"
EVERYDAY_SCRIPT = "git status --short && grep -rn TODO src | head -20"
POLICY = 'soft_deny = ["$defaults", "Never run `make deploy`", "Edit(/migrations/**)"]\n'
BURST_CALL_COUNT = 64
BURST_RUN_COUNT = 5
TEXT = "".join(f"Line {n:03} of some plain notes, kept for later on.\n" for n in range(104))


def list_hook_commands(home: ScratchHome, peers: Path) -> dict[str, str]:
    script = peers / "node_modules/cc-safety-net/dist/bin/cc-safety-net.js"
    commands = {
        "callfence": home.hook_command,
        PEER: shlex.join(["node", str(script), "hook", "--coding-cli"]),
        "bare Python": shlex.join([sys.executable, "-I", "-S", "-c", "pass"]),
    }
    if (nah := peers / "nah/bin/nah").exists():
        commands["nah"] = shlex.join([str(nah), "_claude-hook"])
    return commands


def create_rows(home: ScratchHome) -> dict[str, tuple[str | dict, str, str]]:
    """Each row's call, tool, and the verdict that shows the right work was timed."""
    file = {"file_path": str(home.project_dir / "src/app.py")}
    return {
        "Bash": (EVERYDAY_SCRIPT, "Bash", "pass"),
        "Read": (file, "Read", "pass"),
        "Edit": (file | {"old_string": "new", "new_string": "newer"}, "Edit", "pass"),
        "5 KB here-document": (f"cat > notes.txt <<'END'\n{TEXT}END", "Bash", "pass"),
        "Denial with git facts": ("git reset --hard", "Bash", "deny"),
        COLD: (EVERYDAY_SCRIPT, "Bash", "pass"),
        COLD_WITH_POLICY: (EVERYDAY_SCRIPT, "Bash", "pass"),
    }


def measure_row(
    home: ScratchHome, commands: dict[str, str], row: str, runs: int
) -> dict[str, list[float]]:
    call, tool, expected = create_rows(home)[row]
    times: dict[str, list[float]] = {name: [] for name in commands}
    if row == COLD_WITH_POLICY:
        home.write_file("../.claude/callfence.toml", POLICY)
    for _ in range(runs + 1):
        for name in random.sample(list(commands), len(commands)):
            if row in (COLD, COLD_WITH_POLICY):
                stop_workers(home.app_paths)
            elapsed_ms, verdict = home.time_command(commands[name], home.create_payload(call, tool))
            if name in ("callfence", PEER) and verdict != expected:
                raise SystemExit(f"{row}: {name} gave {verdict}, not {expected}.")
            times[name].append(elapsed_ms)
    return {name: samples[1:] for name, samples in times.items()}  # the first run fills caches


def measure_burst(home: ScratchHome) -> float:
    """Return the milliseconds until each of `BURST_CALL_COUNT` simultaneous calls has ended."""
    payloads = [home.create_payload(EVERYDAY_SCRIPT) for _ in range(BURST_CALL_COUNT)]
    start_time = time.perf_counter()
    with ThreadPoolExecutor(BURST_CALL_COUNT) as executor:
        results = list(executor.map(home.time_command, repeat(home.hook_command), payloads))
    if verdicts := {verdict for _, verdict in results} - {"pass"}:
        raise SystemExit(f"Simultaneous calls gave {verdicts}, not pass.")
    return (time.perf_counter() - start_time) * 1000


def compare_bursts(home: ScratchHome) -> str:
    warm_times, cold_times = [], []
    for _ in range(BURST_RUN_COUNT):
        stop_workers(home.app_paths)
        cold_times.append(measure_burst(home))
        home.start_worker()
        warm_times.append(measure_burst(home))
    warm_ms, cold_ms = statistics.median(warm_times), statistics.median(cold_times)
    return (
        f"{BURST_CALL_COUNT} simultaneous calls: {warm_ms:.0f} ms with a worker, "
        f"{cold_ms:.0f} ms with none yet ({cold_ms / warm_ms:.1f}x)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("peers", type=Path)
    parser.add_argument("--runs", type=int, default=200)
    args = parser.parse_args()
    random.seed(0)
    with create_scratch_home() as home:
        commands = list_hook_commands(home, args.peers.resolve())
        home.start_worker()
        print("| Call, in ms: median (p99) |", *(f"{name} |" for name in commands), end=" ")
        print(f"callfence / {PEER}'s median |\n" + "|---" * (len(commands) + 2) + "|")
        for row in create_rows(home):
            times = measure_row(home, commands, row, args.runs)
            figures = {name: get_median_and_p99(samples) for name, samples in times.items()}
            cells = [f"{median:.1f} ({p99:.1f}) |" for median, p99 in figures.values()]
            median, p99 = (own_ms / figures[PEER][0] for own_ms in figures["callfence"])
            print(f"| {row} |", *cells, f"{median:.2f}x ({p99:.2f}x) |", flush=True)
        print(f"\n{compare_bursts(home)}")


if __name__ == "__main__":
    main()
