"""Writing the audit log from real decisions."""

import fcntl
import json
import os
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import pytest

from callfence.audit import store
from callfence.audit.log import record_call_event, record_decision, record_event
from callfence.audit.query import LocalLog, LogQuery
from callfence.audit.records import parse_record
from callfence.audit.serialization import LogEvent
from callfence.model.decision import Override, OverrideKind, Verdict
from callfence.storage import reverse_reader
from support.audit_records import create_summary, read_log

FORCE_PUSH = "git push --force origin main"
SECRET = "Zq8vT3wKd4"
FINDING_KEYS = [
    *("normal", "effect", "target", "rule", "rule_text", "tier", "layer", "lifted_by", "verdict")
]


def read_records(workspace):
    return read_log(workspace.app_paths.state_dir)


def log_call(workspace, tool_input, tool="Bash", **fields):
    call = workspace.create_call(tool_input, tool, **fields)
    record_decision(call, workspace.decide_call(tool_input, tool, **fields))


def test_each_stopped_call_has_one_private_record(workspace):
    log_call(workspace, "git status")
    log_call(workspace, f"{FORCE_PUSH}; rm -rf /", session_id="s1")
    [record] = read_records(workspace)
    assert (record["verdict"], record["tier"], record["session"]) == ("deny", "hard_deny", "s1")
    assert FORCE_PUSH in [other["normal"] for other in record["others"]]
    state_dir = workspace.app_paths.state_dir
    assert os.stat(store.get_log_path(state_dir)).st_mode & 0o777 == 0o600
    assert os.stat(state_dir).st_mode & 0o777 == 0o700


def test_record_has_the_released_keys_in_order(workspace):
    log_call(workspace, f"{FORCE_PUSH}; rm -rf /")
    [record] = read_records(workspace)
    assert list(record) == [
        *("version", "time", "event", "user", "host"),
        *("agent", "session", "call", "project", "cwd", "mode", "tool"),
        *("command", *FINDING_KEYS, "reason", "others", "id"),
    ]
    assert list(record["others"][0]) == FINDING_KEYS


@pytest.mark.parametrize(
    ("tool", "tool_input", "expected_command"),
    [
        ("Bash", FORCE_PUSH, FORCE_PUSH),
        ("PowerShell", "Remove-Item x", "Remove-Item x"),
        ("Read", {"file_path": "~/.ssh/id_ed25519"}, "Read(~/.ssh/id_ed25519)"),
        (
            "mcp__db__drop_database",
            {"name": "shop", "body": "text", "options": {"force": True}},
            'mcp__db__drop_database({"name": "shop", "body": "…", "options": "…"})',
        ),
    ],
)
def test_command_field_identifies_the_call(workspace, tool, tool_input, expected_command):
    log_call(workspace, tool_input, tool)
    [record] = read_records(workspace)
    assert (record["tool"], record["command"]) == (tool, expected_command)


def test_suggested_allow_entry_overrides_the_rule(workspace):
    log_call(workspace, "git reset --hard")
    overridden = read_records(workspace)[0] | {"verdict": "pass", "lifted_by": "request"}
    assert not create_summary([overridden] * 2)["suggestions"]
    [suggestion] = create_summary([overridden] * 3)["suggestions"]
    workspace.write_files({"~/.claude/callfence.toml": suggestion["line"]})
    log_call(workspace, "git reset --hard")
    record = read_records(workspace)[1]
    assert (record["verdict"], record["lifted_by"]) == ("pass", overridden["rule"])


@pytest.mark.parametrize(
    ("tool", "tool_input"),
    [
        ("Bash", f"P={SECRET}; mysql -p$P -e 'drop database shop'"),
        ("Bash", f"mysql --password 'two {SECRET}' -e 'drop database shop'"),
        ("Bash", f"git push -f https://me:{SECRET}@git.test/a.git main"),
        ("Bash", f"{FORCE_PUSH} # {'x' * 955} TOKEN={SECRET} {'x' * 9000} \ud800"),
        ("Write", {"file_path": "~/.ssh/authorized_keys", "content": SECRET}),
        ("mcp__db__drop_database", {"name": "shop", "password": SECRET}),
    ],
    ids=["variable", "option", "url", "truncation-point", "file-content", "mcp-argument"],
)
def test_no_secret_reaches_the_log(workspace, tool, tool_input):
    log_call(workspace, tool_input, tool)
    [record] = read_records(workspace)
    assert SECRET[:4] not in json.dumps(record)
    assert len(record["command"].encode()) < 2100


@pytest.mark.parametrize(
    ("changes", "expected_count"),
    [({}, 1), ({"tool_use_id": "b"}, 2), ({"session_id": "t"}, 2), ({"call": "x"}, 2)],
)
def test_duplicate_delivery_is_logged_once(workspace, changes, expected_count):
    arguments = {"call": FORCE_PUSH, "session_id": "s", "tool_use_id": "a"}
    decision = workspace.decide_call(FORCE_PUSH)
    record_decision(workspace.create_call(**arguments), decision)
    record_decision(workspace.create_call(**arguments | changes), decision)
    assert len(read_records(workspace)) == expected_count


def test_each_event_of_one_call_is_logged_once(workspace):
    call = workspace.create_call("./generate", session_id="session", tool_use_id="call")
    for event in (LogEvent.LOSS, LogEvent.MASK) * 2:
        record_call_event(call, event, command="./generate")
    assert [record["event"] for record in read_records(workspace)] == ["loss", "mask"]


def test_calls_without_an_id_are_each_logged(workspace):
    log_call(workspace, FORCE_PUSH)
    log_call(workspace, FORCE_PUSH)
    assert len(read_records(workspace)) == 2


def test_partial_line_does_not_corrupt_the_next_record(workspace):
    log_call(workspace, FORCE_PUSH, tool_use_id="a")
    log_path = store.get_log_path(workspace.app_paths.state_dir)
    os.truncate(log_path, os.path.getsize(log_path) - 2)
    assert not read_records(workspace)
    log_call(workspace, FORCE_PUSH, tool_use_id="a")
    assert len(read_records(workspace)) == 1


@pytest.mark.parametrize(
    "create_executor",
    [ThreadPoolExecutor, partial(ProcessPoolExecutor, mp_context=get_context("fork"))],
    ids=["threads", "processes"],
)
def test_concurrent_writers_across_rotations(workspace, monkeypatch, create_executor):
    monkeypatch.setattr(store, "MAX_LOG_FILE_BYTES", 20_000)
    monkeypatch.setattr(reverse_reader, "BLOCK_BYTES", 5000)
    state_dir = workspace.app_paths.state_dir
    follower = store.LogFollower(state_dir)
    # Each call is delivered twice.
    calls = [workspace.create_call(FORCE_PUSH, tool_use_id=str(index // 2)) for index in range(128)]
    with create_executor(8) as executor:
        decision = workspace.decide_call(FORCE_PUSH)
        list(executor.map(partial(record_decision, decision=decision), calls))
    records = read_records(workspace)
    assert sorted(int(record["call"]) for record in records) == list(range(64))
    newest_records = LocalLog(state_dir, LogQuery()).read_newest_first()
    assert [parse_record(record.line) for record in newest_records] == records[::-1]
    assert [json.loads(line) for line in follower.read_new_lines()] == records
    assert not list(follower.read_new_lines())
    assert Path(state_dir, "audit.000001.jsonl").exists()


def test_rotation_deletes_the_oldest_files(workspace, monkeypatch):
    monkeypatch.setattr(store, "MAX_LOG_FILE_BYTES", 1)
    for number in range(15):
        record_event(workspace.app_paths, LogEvent.PAUSE, number=number)
    assert [record["number"] for record in read_records(workspace)] == list(range(6, 15))


@pytest.mark.parametrize("create_entry", [os.mkfifo, os.mkdir, partial(os.symlink, "target")])
def test_log_that_is_not_a_regular_file_is_an_error(workspace, create_entry):
    os.makedirs(workspace.app_paths.state_dir)
    create_entry(store.get_log_path(workspace.app_paths.state_dir))
    with pytest.raises(OSError):
        record_event(workspace.app_paths, LogEvent.PAUSE)
    assert workspace.run_cli("log").stderr.startswith("callfence: ")


def test_held_lock_times_out(workspace, monkeypatch):
    monkeypatch.setattr(store, "LOCK_TIMEOUT_SECONDS", 0)
    record_event(workspace.app_paths, LogEvent.PAUSE)
    with open(f"{workspace.app_paths.state_dir}/audit.lock") as lock_file:
        fcntl.flock(lock_file, fcntl.LOCK_EX)
        with pytest.raises(TimeoutError):
            record_event(workspace.app_paths, LogEvent.PAUSE)


def test_record_names_the_person_and_the_words_of_the_rule(workspace):
    entry = f"Bash(shipit deploy --password {SECRET} *)"
    workspace.write_files({"~/.claude/callfence.toml": f'soft_deny = ["{entry}"]'})
    command = f"shipit deploy --password {SECRET} now"
    call = workspace.create_call(command, env={"USER": "alice"})
    record_decision(call, workspace.decide_call(command))
    [record] = read_records(workspace)
    assert (record["user"], record["agent"]) == ("alice", "claude")
    assert record["host"] == os.uname().nodename
    assert record["rule_text"] == "Bash(shipit deploy --password [redacted] *)"


def test_audited_finding_decides_the_record_among_overridden_ones(workspace):
    command = f"{FORCE_PUSH}; dropdb shop"
    decision = workspace.decide_call(command)
    *excepted_findings, last_finding = decision.findings
    findings = (
        *(replace(item, override=Override(OverrideKind.EXCEPTION)) for item in excepted_findings),
        replace(last_finding, override=Override(OverrideKind.AUDIT)),
    )
    overridden = replace(decision, verdict=Verdict.PASS, reason="", findings=findings)
    record_decision(workspace.create_call(command), overridden)
    [record] = read_records(workspace)
    assert (record["rule"], record["verdict"]) == (last_finding.rule.id, "pass")
    assert (record["lifted_by"], record["would_be"]) == ("audit", last_finding.verdict)
    assert record["others"][0]["lifted_by"] == "exception"
    assert "would_be" not in record["others"][0]
