"""Time the engine in this process over a file of calls, then watch the worker's memory.

The file is JSON Lines, gzipped or not, with `tool_name` and `tool_input` on each line.
`/home/dev` in a call stands for the scratch home.
"""

import argparse
import gzip
import itertools
import json
import os
import time
from collections.abc import Callable

from callfence.agents.claude.payload import parse_tool_call
from callfence.agents.registry import load_policy
from callfence.engine import decide
from callfence.hook import handle_event
from callfence.worker.socket_client import EVENT_REQUEST_TYPE, get_socket_path, send_request
from callfence.worker.supervisor import get_worker_status
from harness import ScratchHome, create_post_payload, create_scratch_home, get_median_and_p99

Call = tuple[dict, str]


def read_calls(path: str, home: ScratchHome) -> list[Call]:
    with (gzip.open if path.endswith(".gz") else open)(path, "rt") as file:
        lines = [json.loads(line.replace("/home/dev", str(home.path))) for line in file]
    return [(line["tool_input"], line["tool_name"]) for line in lines]


def report_times(
    name: str, calls: list[Call], time_call: Callable[[Call], float], slowest: int
) -> None:
    times = [time_call(call) * 1000 for call in calls]
    median, p99 = get_median_and_p99(times)
    print(f"{name}: {len(calls):,} calls, median {median:.3f} ms, p99 {p99:.2f} ms")
    for index in sorted(range(len(calls)), key=times.__getitem__, reverse=True)[:slowest]:
        print(f"  {times[index]:7.1f} ms  {ascii(calls[index])[:150]}")


def time_engine(home: ScratchHome, calls: list[Call], slowest: int) -> None:
    project = str(home.project_dir)
    policy = load_policy(home.app_paths, project)

    def time_decision(call: Call) -> float:
        event = json.loads(home.create_payload(*call))
        tool_call = parse_tool_call(event, home.env, project, home.app_paths)
        start_time = time.perf_counter()
        decide(tool_call, policy)
        return time.perf_counter() - start_time

    def time_event(call: Call) -> float:
        stdin = home.create_payload(*call)
        post_payload = create_post_payload(stdin)
        start_time = time.perf_counter()
        for payload in (stdin, post_payload):
            handle_event(payload, home.env, project, home.app_paths)
        return time.perf_counter() - start_time

    report_times("decide", calls, time_decision, slowest)
    report_times("both events, with snapshots, masking and the log", calls, time_event, 0)


def watch_memory(home: ScratchHome, calls: list[Call], total: int) -> None:
    home.start_worker()
    socket_path = get_socket_path(home.app_paths.state_dir)
    env = {os.fsencode(name): os.fsencode(value) for name, value in home.env.items()}
    for count, call in zip(range(1, total + 1), itertools.cycle(calls)):
        pre_payload = home.create_payload(*call)
        for payload in (pre_payload, create_post_payload(pre_payload)):
            request = payload, env, str(home.project_dir), tuple(home.app_paths), ""
            send_request(socket_path, EVENT_REQUEST_TYPE, request)
        if count % max(total // 10, 1) == 0:
            print(get_worker_status(home.app_paths), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--every", type=int, default=1, help="take only every Nth line")
    parser.add_argument("--slowest", type=int, default=0, help="show the N slowest calls")
    parser.add_argument("--worker-calls", type=int, default=20_000)
    args = parser.parse_args()
    with create_scratch_home() as home:
        calls = read_calls(args.file, home)[:: args.every]
        time_engine(home, calls, args.slowest)
        watch_memory(home, calls, args.worker_calls)


if __name__ == "__main__":
    main()
