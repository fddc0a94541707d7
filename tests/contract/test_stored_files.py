"""Files that 0.1.0 wrote still open. The fixtures are its output, with `/home/dev` as the home."""

import hashlib
import json
import time
from pathlib import Path

FIXTURES_DIR = Path(__file__).with_name("fixtures")
STATE_DIR = "~/.local/state/callfence"


def read_fixture(name):
    return (FIXTURES_DIR / name).read_text()


def read_released_records():
    return [json.loads(line) for line in read_fixture("audit.jsonl").splitlines()]


def test_the_log_opens_whole(workspace):
    workspace.write_files({f"{STATE_DIR}/audit.jsonl": read_fixture("audit.jsonl")})
    assert json.loads(workspace.run_cli("log", "--json").stdout) == read_released_records()
    totals = json.loads(workspace.run_cli("report", "--json").stdout)["totals"]
    assert {"deny": 2, "ask": 1, "lifted": 1}.items() <= totals.items()


def test_a_new_record_has_the_released_fields_and_values(workspace):
    released = next(record for record in read_released_records() if record.get("call") == "call-0")
    payload = workspace.create_payload(
        released["command"], session_id=released["session"], tool_use_id=released["call"]
    )
    assert workspace.run_cli("hook", input=payload.decode()).returncode == 2
    log_text = workspace.run_cli("log", "--json").stdout.replace(str(workspace.home), "/home/dev")
    [record] = json.loads(log_text)
    assert released.keys() <= record.keys()
    for field in released.keys() - {"time", "reason"}:
        assert record[field] == released[field], field


def test_a_trust_pin_holds(workspace):
    workspace.write_files({".claude/callfence.toml": read_fixture("callfence.toml")})
    assert workspace.run_cli("check", "git stash drop").returncode == 2
    pin_name = hashlib.sha256(str(workspace.project_dir).encode()).hexdigest()[:32]
    pin = read_fixture("trust_pin.json").replace("/home/dev", str(workspace.home))
    workspace.write_files({f"{STATE_DIR}/trust/{pin_name}.json": pin})
    assert workspace.run_cli("check", "git stash drop").returncode == 0


def test_a_pause_holds_until_it_expires(workspace):
    for offset_seconds, exit_code in ((600, 0), (-1, 2)):
        pause = json.loads(read_fixture("pause.json")) | {"until": time.time() + offset_seconds}
        workspace.write_files({f"{STATE_DIR}/pause.json": json.dumps(pause)})
        assert workspace.run_cli("check", "git reset --hard").returncode == exit_code
