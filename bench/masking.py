"""Measure output masking: its cost per event, how that scales, and what it masks in real text.

npm install --prefix PEERS cc-safety-net@2.4.5
python bench/masking.py event PEERS     # 30 KB of output, interleaved with cc-safety-net's hook
python bench/masking.py scaling         # 10 KB to 10 MB, in this process
python bench/masking.py hits DIRECTORY...   # lists every mask in each project's text files
"""

import argparse
import json
import os
import random
import statistics
import string
import time
from collections.abc import Iterator
from pathlib import Path

from callfence.agents.claude.payload import parse_tool_call
from callfence.facts.filesystem import LocalFileSystem
from callfence.facts.known_secrets import load_known_secrets
from callfence.hook import handle_event
from callfence.secrets.masking import find_masks
from callfence.storage.resources import PACKAGE_DIR
from harness import ScratchHome, create_post_payload, create_scratch_home, get_median_and_p99
from process import PEER, list_hook_commands

COMMAND = "./build.sh"
EVENT_OUTPUT_LENGTH = 30_000
SCALING_LENGTHS = (10_000, 100_000, 1_000_000, 10_000_000)
KNOWN_SECRET_COUNT = 20
EXCERPT_LENGTH = 40  # on each side of a hit


def generate_key(length: int = 32) -> str:
    return "".join(random.choices(string.ascii_letters + string.digits, k=length))


def write_secrets(home: ScratchHome) -> str:
    """Write an env file of secrets, and return one of them."""
    keys = [generate_key() for _ in range(KNOWN_SECRET_COUNT)]
    lines = [f"SERVICE_{index}_TOKEN={key}\n" for index, key in enumerate(keys)]
    home.write_file(".env", "".join(lines))
    return keys[0]


def create_samples(secret: str) -> dict[str, str]:
    """Return texts by name. Each is repeated or cut to the length that is measured."""
    source = "".join(path.read_text() for path in sorted(Path(PACKAGE_DIR).rglob("*.py")))
    lock_file = "".join(
        f'"resolved": "https://registry.example/{generate_key(8)}.tgz",\n'
        f'"integrity": "sha512-{generate_key(86)}==",\n'
        for _ in range(5000)
    )
    return {
        "Source code": source,
        "Lock file": lock_file,
        "A secret every 30 KB": f"{secret}\n{source[:EVENT_OUTPUT_LENGTH]}",
    }


def create_event(home: ScratchHome, sample: str, length: int) -> bytes:
    stdout = (sample * (length // len(sample) + 1))[:length]
    return create_post_payload(home.create_payload(COMMAND), stdout)


def measure_event(home: ScratchHome, peers: Path, run_count: int) -> None:
    commands = list_hook_commands(home, peers)
    samples = create_samples(write_secrets(home))
    home.start_worker()
    print(f"| 30 KB of output, in ms: median (p99) | callfence | {PEER}, before a call | Ratio |")
    print("|---|---|---|---|")
    for name, sample in samples.items():
        own_times, peer_times = [], []
        for _ in range(run_count):
            event = create_event(home, sample, EVENT_OUTPUT_LENGTH)
            own_times.append(home.time_command(commands["callfence"], event)[0])
            peer_times.append(home.time_command(commands[PEER], home.create_payload(COMMAND))[0])
        figures = [get_median_and_p99(own_times), get_median_and_p99(peer_times)]
        cells = [f"{median:.1f} ({p99:.1f}) |" for median, p99 in figures]
        print(f"| {name} |", *cells, f"{figures[0][0] / figures[1][0]:.2f}x |", flush=True)


def measure_scaling(home: ScratchHome, run_count: int) -> None:
    secret = write_secrets(home)
    print("| CPU time in ms |", *(f"{length // 1000:,} KB |" for length in SCALING_LENGTHS))
    print("|---" * (len(SCALING_LENGTHS) + 1) + "|")
    for name, sample in create_samples(secret).items():
        cells = []
        for length in SCALING_LENGTHS:
            times = []
            for _ in range(run_count):
                event = create_event(home, sample, length)
                start_time = time.process_time()
                response = handle_event(event, home.env, "/", home.app_paths)
                times.append((time.process_time() - start_time) * 1000)
                is_masked = "updatedToolOutput" in response.stdout
                if is_masked != (secret in sample) or secret in response.stdout:
                    raise SystemExit(f"{name}: unexpected response {response.stdout[:200]}")
            cells.append(f"{statistics.median(times):.1f} |")
        print(f"| {name} |", *cells, flush=True)


def iterate_text_files(directory: Path) -> Iterator[tuple[Path, str]]:
    disk = LocalFileSystem()
    for path in sorted(directory.rglob("*")):
        if ".git" not in path.parts and (text := disk.read_text(str(path))):
            yield path, text


def list_hits(home: ScratchHome, directories: list[Path]) -> None:
    """Mask each file as the output of a call in its project. Only a reader can tell a false hit."""
    rows = []
    for directory in map(Path.resolve, directories):
        env = home.env | {"CLAUDE_PROJECT_DIR": str(directory)}
        event = json.loads(home.create_payload(COMMAND)) | {"cwd": str(directory)}
        known_secrets = load_known_secrets(parse_tool_call(event, env, "/", home.app_paths))
        line_count = hit_count = 0
        for path, text in iterate_text_files(directory):
            line_count += text.count("\n")
            for (start, end), name, _ in find_masks(text, known_secrets):
                hit_count += 1
                location = f"{os.path.relpath(path)}:{text.count('\n', 0, start) + 1}"
                excerpt = text[
                    max(0, start - EXCERPT_LENGTH) : min(end, start + EXCERPT_LENGTH) + 15
                ]
                print(f"{location}: {name}: {excerpt!r}")
        rows.append(f"| {directory.name} | {line_count:,} | {hit_count} |")
    print("\n| Project | Lines | Masks |\n|---|--:|--:|", *rows, sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    subparsers = parser.add_subparsers(dest="measurement", required=True)
    event_parser = subparsers.add_parser("event")
    event_parser.add_argument("peers", type=Path)
    event_parser.add_argument("--runs", type=int, default=200)
    subparsers.add_parser("scaling").add_argument("--runs", type=int, default=5)
    subparsers.add_parser("hits").add_argument("directories", type=Path, nargs="+")
    args = parser.parse_args()
    random.seed(0)
    with create_scratch_home() as home:
        match args.measurement:
            case "event":
                measure_event(home, args.peers.resolve(), args.runs)
            case "scaling":
                measure_scaling(home, args.runs)
            case "hits":
                list_hits(home, args.directories)


if __name__ == "__main__":
    main()
