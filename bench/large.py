"""Time the large cases at their stated size and at ten times that, and each command's start.

The full run writes a million files and a 2 GB transcript. `--scale 0.01` is a quick look.
"""

import argparse
import json
import resource
import shlex
import sys
from collections.abc import Callable
from pathlib import Path

from callfence.audit.store import get_log_path
from callfence.cli.app import SUBCOMMANDS
from harness import ScratchHome, create_scratch_home

Call = tuple[str | dict, str]


def create_long_command(home: ScratchHome, size: int) -> Call:
    return "".join(f"echo step {n:09}\n" for n in range(size // 20)), "Bash"


def create_long_here_document(home: ScratchHome, size: int) -> Call:
    return "cat > notes.txt <<'END'\n" + "Some plain notes.\n" * (size // 18) + "END", "Bash"


def create_long_write(home: ScratchHome, size: int) -> Call:
    content = "total = total + 1\n" * (size // 18)
    return {"file_path": str(home.project_dir / "src/big.py"), "content": content}, "Write"


def create_many_rules(home: ScratchHome, size: int) -> Call:
    kinds = "Bash(tool{} deploy *)", "Edit(/area{}/**)", "Never run `tool{} wipe`"
    rules = [kinds[n % 3].format(n) for n in range(size)]
    home.write_file(
        "../.claude/callfence.toml", f"soft_deny = {json.dumps(['$defaults', *rules])}\n"
    )
    return "git status --short && ls src > files.txt", "Bash"


def create_edited_rules(home: ScratchHome, size: int) -> Call:
    """The worker has already read all of the rules but one."""
    call = create_many_rules(home, size - 1)
    home.time_command(home.hook_command, home.create_payload(*call))
    return create_many_rules(home, size)


def create_big_repository(home: ScratchHome, size: int) -> Call:
    for n in range(size):
        home.write_file(f"src/part{n // 100}/file{n}.py", "pass\n")
    home.commit_all()
    home.write_file("src/app.py", "print('newer')\n")
    return "git reset --hard", "Bash"


def create_node_modules(home: ScratchHome, size: int) -> Call:
    for n in range(size):
        home.write_file(f"node_modules/package{n // 30}/file{n}.js", "0\n")
    return "rm -rf node_modules", "Bash"


def create_long_transcript(home: ScratchHome, size: int) -> Call:
    """The user's only words are at the far end."""
    row = {"type": "user", "timestamp": "2026-01-01T00:00:00Z"}
    typed = {"origin": {"kind": "human"}, "message": {"role": "user", "content": "Fix the tests."}}
    content = [{"type": "tool_result", "tool_use_id": "toolu_0", "content": "output " * 500}]
    result = json.dumps(row | {"message": {"role": "user", "content": content}}) + "\n"
    with open(home.path / "transcript.jsonl", "w") as file:
        file.write(json.dumps(row | typed) + "\n")
        file.writelines(result for _ in range(size // len(result)))
    return "git reset --hard", "Bash"


CASES: dict[str, tuple[Callable[[ScratchHome, int], Call], int]] = {
    "long_command": (create_long_command, 1_000_000),
    "long_here_document": (create_long_here_document, 1_000_000),
    "long_write": (create_long_write, 10_000_000),
    "many_rules": (create_many_rules, 1_000),
    "edited_rules": (create_edited_rules, 1_000),
    "big_repository": (create_big_repository, 100_000),
    "node_modules": (create_node_modules, 30_000),
    "long_transcript": (create_long_transcript, 200_000_000),
}


def measure_case(case: Callable[[ScratchHome, int], Call], size: int) -> str:
    with create_scratch_home() as home:
        home.start_worker()
        call = case(home, size)
        (first, verdict), *later = (
            home.time_command(home.hook_command, home.create_payload(*call)) for _ in range(4)
        )
    return f"{size:,} | {first:.0f} | {min(later)[0]:.0f} | {verdict}"


def format_cli_command(*words: str) -> str:
    return shlex.join([sys.executable, "-m", "callfence", *words])


def measure_long_log(size: int) -> None:
    """One real record, many times over, in a file that is never rotated."""
    with create_scratch_home() as home:
        home.time_command(home.hook_command, home.create_payload("git reset --hard"))
        log = Path(get_log_path(home.app_paths.state_dir))
        record = json.loads(log.read_text())
        with log.open("w") as file:
            for n in range(size):
                print(json.dumps(record | {"id": f"{n:x}", "session": f"s{n // 50}"}), file=file)
        for name in ("log", "report"):
            elapsed_ms, outcome = home.time_command(format_cli_command(name))
            peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024
            print(f"{name}, {size:,} records: {elapsed_ms:.0f} ms, at most {peak} MB, {outcome}")


def measure_critique(size: int) -> None:
    with create_scratch_home() as home:
        create_many_rules(home, size)
        elapsed_ms, outcome = home.time_command(format_cli_command("critique"))
    print(f"critique, {size:,} rules: {elapsed_ms:.0f} ms, {outcome}", flush=True)


def main() -> None:
    names = [*CASES, "commands", "critique", "long_log"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--scale", type=float, default=1)
    args = parser.parse_args()
    if "long_log" in args.only:  # first, while no other child has set the peak of memory
        measure_long_log(int(1_000_000 * args.scale))
    if "critique" in args.only:
        for rule_count in (100, 1_000, 10_000):
            measure_critique(int(rule_count * args.scale))
    print(
        "| Case | Size | First call, ms | Best of the next three | Verdict |\n" + "|---" * 5 + "|"
    )
    for name, (create_case, size) in CASES.items():
        if name not in args.only:
            continue
        for factor in (1, 10):
            figures = measure_case(create_case, int(size * factor * args.scale))
            print(f"| {name} | {figures} |", flush=True)
    if "commands" in args.only:
        print("\n| Command | Start, ms: best of five |\n|---|---|")
        with create_scratch_home() as home:
            for name in SUBCOMMANDS:
                elapsed_ms, outcome = min(
                    home.time_command(format_cli_command(name, "--help")) for _ in range(5)
                )
                print(f"| {name} --help | {elapsed_ms:.0f}{'' if outcome == 'pass' else outcome} |")


if __name__ == "__main__":
    main()
