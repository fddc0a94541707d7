"""Time an everyday call through each adapter as a whole process, interleaved with Claude Code's."""

import argparse
import random

from callfence.agents.adapter import AgentName
from callfence.agents.events import PROBE_SESSION_ID
from callfence.agents.hook_command import build_direct_command
from callfence.agents.registry import get_adapter
from callfence.worker.supervisor import stop_workers
from harness import ScratchHome, create_scratch_home, get_median_and_p99

EVERYDAY_SCRIPT = "git status --short && grep -rn TODO src | head -20"


def time_call(home: ScratchHome, agent: AgentName) -> float:
    event = get_adapter(agent).format_probe_event(EVERYDAY_SCRIPT, str(home.project_dir))
    stdin = event.replace(PROBE_SESSION_ID, "bench").encode()  # a probe would take no snapshot
    command = build_direct_command(home.app_paths, "./install.sh", agent)
    elapsed_ms, verdict = home.time_command(command, stdin)
    if verdict != "pass":
        raise SystemExit(f"{agent} gave {verdict}, not pass.")
    return elapsed_ms


def measure_medians(home: ScratchHome, run_count: int, has_worker: bool) -> dict[AgentName, float]:
    times: dict[AgentName, list[float]] = {agent: [] for agent in AgentName}
    for _ in range(run_count + 1):
        for agent in random.sample(list(AgentName), len(AgentName)):
            if not has_worker:
                stop_workers(home.app_paths)
            times[agent].append(time_call(home, agent))
    # The first run fills caches.
    return {agent: get_median_and_p99(samples[1:])[0] for agent, samples in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--cold-runs", type=int, default=30, help="runs that find no worker")
    args = parser.parse_args()
    random.seed(0)
    with create_scratch_home() as home:
        home.start_worker()
        columns = [
            measure_medians(home, args.runs, has_worker=True),
            measure_medians(home, args.cold_runs, has_worker=False),
        ]
    print("| Median in ms (ratio to Claude Code) | With a worker | No worker yet |\n|---|---|---|")
    for agent in AgentName:
        cells = [
            f"{medians[agent]:.1f} ({medians[agent] / medians[AgentName.CLAUDE]:.2f}x) |"
            for medians in columns
        ]
        print(f"| {get_adapter(agent).display_name} |", *cells)


if __name__ == "__main__":
    main()
