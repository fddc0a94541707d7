"""Time a call's pre- and post-tool events together, against cc-safety-net's single hook.

npm install --prefix PEERS cc-safety-net@2.4.5
python bench/snapshots.py PEERS
"""

import argparse
import os
import random
import statistics
import time
from pathlib import Path

from callfence.snapshots.database import get_store_size, open_store
from harness import ScratchHome, create_post_payload, create_scratch_home
from process import PEER, list_hook_commands

READ_ONLY_COMMAND = "git status --short && grep -rn TODO src | head -20"
UNKNOWN_COMMAND = "mytool --run"
DIRTY_FILE_COUNT = 20
SOURCE_TEXT = "EDITED = True\n" * 300
FILES_PER_DIRECTORY = 100
HOME_FILE_COUNT = 200_000
HUGE_FILE_BYTES = 5 * 10**9
THINKING_SECONDS = 0.2  # between two calls; a model takes longer


def write_tree(home: ScratchHome, file_count: int) -> list[str]:
    names = [f"lib/{index // FILES_PER_DIRECTORY}/{index}.py" for index in range(file_count)]
    for name in names:
        home.write_file(name, f"NAME = {name!r}\n")
    return names


def populate_repository(home: ScratchHome, file_count: int) -> None:
    names = write_tree(home, file_count)
    time.sleep(1)  # git rereads a file that is as new as its index
    home.commit_all()
    for name in random.sample(names, DIRTY_FILE_COUNT):
        home.write_file(name, SOURCE_TEXT)


def populate_home_directory(home: ScratchHome) -> None:
    home.project_dir = home.path
    home.env["CLAUDE_PROJECT_DIR"] = str(home.path)
    write_tree(home, HOME_FILE_COUNT)
    with open(home.path / "huge.bin", "wb") as file:
        file.truncate(HUGE_FILE_BYTES)
    os.mkfifo(home.path / "pipe")
    (home.path / "loop").symlink_to("loop")


def time_both_events(home: ScratchHome, command: str) -> float:
    """The unknown program is simulated by a change to one dirty file."""
    pre_payload = home.create_payload(command)
    post_payload = create_post_payload(pre_payload)
    pre_ms, pre_verdict = home.time_command(home.hook_command, pre_payload)
    if command == UNKNOWN_COMMAND:
        home.write_file("src/app.py", f"{SOURCE_TEXT}SEED = {random.random()}\n")
    post_ms, post_verdict = home.time_command(home.hook_command, post_payload)
    if (pre_verdict, post_verdict) != ("pass", "pass"):
        raise SystemExit(f"{command}: expected no objection, got {pre_verdict}, {post_verdict}.")
    return pre_ms + post_ms


def print_row(title: str, home: ScratchHome, command: str, peers: Path, run_count: int) -> None:
    peer_command = list_hook_commands(home, peers)[PEER]
    first_ms = time_both_events(home, command)
    own_times, peer_times = [], []
    for _ in range(run_count):
        time.sleep(THINKING_SECONDS)
        peer_times.append(home.time_command(peer_command, home.create_payload(command))[0])
        own_times.append(time_both_events(home, command))
    own_ms, peer_ms = statistics.median(own_times), statistics.median(peer_times)
    with open_store(home.app_paths) as database:
        kilobytes = get_store_size(database) // 1000
    cells = [f"{first_ms:.0f}", f"{own_ms:.1f}", f"{peer_ms:.1f}", f"{own_ms / peer_ms:.2f}x"]
    print(f"| {title} | {' | '.join(cells)} | {kilobytes} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("peers", type=Path)
    parser.add_argument("--runs", type=int, default=50)
    parser.add_argument("--small", action="store_true", help="skip the two large trees")
    args = parser.parse_args()
    peers = args.peers.resolve()
    random.seed(0)
    print(f"| Call | First, ms | Median, ms | {PEER}, ms | Ratio | Store, kB |\n{'|---' * 6}|")
    for file_count in (2_000,) if args.small else (2_000, 100_000):
        with create_scratch_home() as home:
            populate_repository(home, file_count)
            home.start_worker()
            print_row(
                f"Unknown program, {file_count:,} files", home, UNKNOWN_COMMAND, peers, args.runs
            )
            print_row(f"Read-only, {file_count:,} files", home, READ_ONLY_COMMAND, peers, args.runs)
    if not args.small:
        with create_scratch_home() as home:
            populate_home_directory(home)
            home.start_worker()
            title = f"Unknown program, home directory with {HOME_FILE_COUNT:,} files"
            print_row(title, home, UNKNOWN_COMMAND, peers, args.runs)


if __name__ == "__main__":
    main()
