"""The worker is a private cache that starts and exits automatically, and changes no verdict."""

import os
import select
import shutil
import signal
import socket
import stat
import time
from concurrent.futures import as_completed
from contextlib import chdir

import pytest

from callfence.agents.registrations import HOOK_TIMEOUT_SECONDS
from callfence.model.limits import DECISION_TIMEOUT_SECONDS
from callfence.worker import socket_client
from callfence.worker.handler import REQUEST_TIMEOUT_SECONDS
from callfence.worker.socket_client import HEARTBEAT_TIMEOUT_SECONDS
from callfence.worker.supervisor import get_worker_status, stop_workers
from support.installation import FAULT_INJECTION_SOURCE, Installation, wait_until

DENIED_COMMAND = "git reset --hard"
WORKER_DISABLED_FILES = {"~/.claude/callfence.toml": "worker = false\n"}


@pytest.mark.parametrize("event", ["PreToolUse", "SessionStart"])
def test_the_first_event_starts_a_worker(installation, event):
    assert installation.send_call("ls", hook_event_name=event).exit_code == 0
    assert len(installation.list_worker_pids()) == 1


def test_the_worker_and_the_fallback_respond_identically(installation, workspace):
    commands = "ls", DENIED_COMMAND, "cat .env", "rm -rf $(cat list)", "rm notes.md é\udcff\0"
    workspace.write_files(WORKER_DISABLED_FILES)
    fallback_results = [installation.send_call(command) for command in commands]
    assert not installation.list_sockets()
    (workspace.home / ".claude/callfence.toml").unlink()
    installation.start_worker()
    initial_count = installation.get_call_count()
    assert [installation.send_call(command) for command in commands] == fallback_results
    assert installation.get_call_count() == initial_count + len(commands)
    assert {"pass", "deny"} <= {result.verdict for result in fallback_results}


def test_the_socket_directory_is_private(installation):
    (installation.state_dir / "workers").mkdir(0o777, parents=True)
    installation.start_worker()
    assert stat.S_IMODE((installation.state_dir / "workers").stat().st_mode) == 0o700


def test_each_end_refuses_another_user(monkeypatch):
    connection, peer = socket.socketpair()
    with connection, peer:
        socket_client.check_peer_user(connection)
        monkeypatch.setattr(socket_client.posix, "geteuid", lambda: os.getuid() + 1)
        with pytest.raises(PermissionError):
            socket_client.check_peer_user(connection)


def test_concurrent_calls_start_one_worker(installation):
    futures = [installation.submit_call("ls") for _ in range(8)]
    assert {call.result().verdict for call in futures} == {"pass"}
    wait_until(lambda: len(installation.list_worker_pids()) == 1)
    assert len(installation.list_sockets()) == 1


def test_two_installations_have_separate_workers(installation, workspace, tmp_path):
    other = Installation(workspace, tmp_path / "other")
    assert installation.send_call("ls").verdict == other.send_call("ls").verdict == "pass"
    assert len(installation.list_worker_pids()) == len(other.list_worker_pids()) == 1
    stop_workers(workspace.app_paths)
    wait_until(lambda: not installation.list_worker_pids() + other.list_worker_pids())


def test_status_and_stop(workspace):
    assert get_worker_status(workspace.app_paths) is None
    workspace.run_cli("hook", input=workspace.create_payload("ls").decode())
    wait_until(lambda: get_worker_status(workspace.app_paths))
    assert 0 < get_worker_status(workspace.app_paths).peak_memory_megabytes < 100
    initial_cwd = os.getcwd()
    stop_workers(workspace.app_paths)
    assert get_worker_status(workspace.app_paths) is None
    assert os.getcwd() == initial_cwd


def test_the_worker_holds_none_of_the_clients_pipes(installation, workspace):
    reader, writer = os.pipe()
    installation.run_client(workspace.create_payload("ls"), pass_fds=[writer])
    os.close(writer)
    assert select.select([reader], [], [], 60)[0]
    assert os.read(reader, 1) == b""
    assert installation.list_worker_pids()


def move_package_away(installation):
    installation.package_dir.rename(installation.package_dir.with_name("old"))


EXIT_TRIGGERS = {
    "socket removed": lambda installation: installation.list_sockets()[0].unlink(),
    "code edited": lambda installation: installation.append_source("model/effects.py", "\n"),
    "rules edited": lambda installation: installation.append_source("rules/credentials.toml", "\n"),
    "uninstalled": move_package_away,
    "disabled": lambda installation: installation.workspace.write_files(WORKER_DISABLED_FILES),
}


@pytest.mark.parametrize("trigger", EXIT_TRIGGERS)
def test_the_worker_exits(installation, trigger):
    installation.start_worker()
    EXIT_TRIGGERS[trigger](installation)
    wait_until(lambda: not installation.list_worker_pids())


@pytest.mark.parametrize("limit", ["IDLE_TIMEOUT_SECONDS", "MAX_MEMORY_MEGABYTES"])
def test_the_worker_exits_past_a_limit(installation, limit):
    installation.set_constant("worker/server.py", limit, 1)
    assert installation.send_call("ls").verdict == "pass"
    wait_until(lambda: not installation.list_worker_pids())
    assert (installation.state_dir / "workers").is_dir()
    assert not installation.list_sockets()


def test_a_home_deleted_at_once_stays_deleted(installation, workspace):
    assert installation.send_call(DENIED_COMMAND).verdict == "deny"
    shutil.rmtree(workspace.home)
    wait_until(lambda: not installation.list_worker_pids())
    assert not workspace.home.exists()


def test_an_upgrade_applies_from_the_next_call(installation):
    old_pid = installation.start_worker()
    move_package_away(installation)
    # The old worker may recreate the directory to save bytecode.
    shutil.copytree(socket_client.PACKAGE_DIR, installation.package_dir, dirs_exist_ok=True)
    installation.append_source(
        "hook.py", "\nhandle_event = lambda *_: HookResponse(2, '', 'upgraded')\n"
    )
    assert installation.send_call("ls") == (2, "", "upgraded")
    wait_until(lambda: len(pids := installation.list_worker_pids()) == 1 and old_pid not in pids)


@pytest.mark.parametrize(
    ("directory", "expects_worker"),
    [("~/.claude", False), ("~/managed", False), (".claude", True)],
)
def test_only_user_and_managed_policy_disable_the_worker(
    installation, workspace, directory, expects_worker
):
    workspace.write_files({f"{directory}/callfence.toml": "worker = false\n"})
    assert installation.send_call("ls").verdict == "pass"
    assert bool(installation.list_worker_pids()) == expects_worker


@pytest.mark.parametrize(
    ("file", "text"),
    [
        ("~/.claude/callfence.toml", 'hard_deny = ["$defaults", "Bash(%s)"]'),
        (".claude/settings.json", '{"permissions": {"deny": ["Bash(%s)"]}}'),
    ],
)
def test_an_edit_applies_from_the_next_call(installation, workspace, file, text):
    pid = installation.start_worker()
    for denied, other in [("ls", "id"), ("id", "ls")]:  # the same size and date each time
        workspace.write_files({file: text % denied})
        assert installation.send_call(denied).verdict == "deny"
        assert installation.send_call(other).verdict == "pass"
    assert installation.list_worker_pids() == [pid]


def test_nothing_leaks_between_calls(installation, workspace):
    workspace.write_files({"~/other/.claude/callfence.toml": 'hard_deny = ["Bash(id)"]'})
    other_dir = str(workspace.home / "other")
    other_env = workspace.env | {"CLAUDE_PROJECT_DIR": other_dir, "OUT": "/"}

    def get_other_project_verdict(command):
        stdin = workspace.create_payload(command, cwd=other_dir)
        return installation.run_client(stdin, env=other_env, cwd=other_dir).verdict

    installation.start_worker()
    assert get_other_project_verdict("id") == "deny"
    assert installation.send_call("id").verdict == "pass"
    result_without_variable = installation.send_call('rm -rf "$OUT"')
    assert get_other_project_verdict('rm -rf "$OUT"') == "deny"
    assert installation.send_call('rm -rf "$OUT"') == result_without_variable


def test_a_slow_call_is_waited_for_and_delays_no_other(installation, workspace):
    installation.append_source("hook.py", FAULT_INJECTION_SOURCE)
    pid = installation.start_worker()
    slow_call = installation.submit_call(DENIED_COMMAND, session_id="wait")
    wait_until((workspace.home / "waiting").exists)
    initial_count = installation.get_call_count()
    assert installation.send_call("ls").verdict == "pass"
    assert installation.get_call_count() == initial_count + 1
    time.sleep(HEARTBEAT_TIMEOUT_SECONDS * 1.5)
    (workspace.home / "resume").touch()
    assert slow_call.result().verdict == "deny"
    assert (workspace.home / "waiting").read_text().split() == [str(pid)]


@pytest.mark.parametrize("fault", [signal.SIGKILL, signal.SIGSTOP])
@pytest.mark.parametrize("mid_call", [False, True])
def test_a_dead_or_unresponsive_worker_is_replaced(installation, workspace, fault, mid_call):
    installation.append_source("hook.py", FAULT_INJECTION_SOURCE)
    pid = installation.start_worker()
    if not mid_call:
        os.kill(pid, fault)
    call = installation.submit_call(DENIED_COMMAND, session_id="wait", tool_use_id="toolu_1")
    try:
        wait_until((workspace.home / "waiting").exists)  # by now the record is written
        if mid_call:
            os.kill(pid, fault)
        (workspace.home / "resume").touch()
        assert call.result().verdict == "deny"
        assert installation.start_worker() != pid
    finally:
        if fault == signal.SIGSTOP:
            os.kill(pid, signal.SIGCONT)
    wait_until(lambda: pid not in installation.list_worker_pids())
    assert len(installation.read_log_records()) == 1


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("hang", "no answer after"), ("hang in C", "no answer after"), ("crash", "crashed")],
)
def test_a_hang_or_crash_asks_with_the_cause(installation, fault, cause):
    installation.append_source("hook.py", FAULT_INJECTION_SOURCE)
    installation.set_constant("worker/handler.py", "REQUEST_TIMEOUT_SECONDS", 2)
    pid = installation.start_worker()
    result = installation.send_call("ls", session_id=fault)
    assert result.verdict == "ask"
    assert cause in result.reason
    wait_until(lambda: pid not in installation.list_worker_pids())


def test_a_client_with_another_protocol_version_replaces_the_worker(installation):
    old_pid = installation.start_worker()
    installation.set_constant(
        "worker/socket_client.py", "PROTOCOL_VERSION", socket_client.PROTOCOL_VERSION + 1
    )
    assert installation.send_call(DENIED_COMMAND).verdict == "deny"
    wait_until(lambda: len(pids := installation.list_worker_pids()) == 1 and old_pid not in pids)


def test_a_request_with_an_unknown_version_gets_no_response(installation):
    installation.start_worker()
    message = (socket_client.PROTOCOL_VERSION + 1, socket_client.STATUS_REQUEST_TYPE, None)
    with chdir("/"), pytest.raises(EOFError):
        socket_client.exchange_messages(str(installation.list_sockets()[0]), message)
    assert not installation.list_sockets()


def test_every_deadline_ends_before_the_registered_one():
    assert DECISION_TIMEOUT_SECONDS < REQUEST_TIMEOUT_SECONDS
    worker_seconds = REQUEST_TIMEOUT_SECONDS + HEARTBEAT_TIMEOUT_SECONDS
    assert worker_seconds + REQUEST_TIMEOUT_SECONDS < HOOK_TIMEOUT_SECONDS


def test_a_large_event_bypasses_the_worker(installation):
    installation.start_worker()
    initial_count = installation.get_call_count()
    padding = "x" * socket_client.MAX_EVENT_BYTES
    assert installation.send_call(f"{DENIED_COMMAND} # {padding}").verdict == "deny"
    assert installation.get_call_count() == initial_count


def test_64_calls_at_once_with_a_kill_and_a_rotation(installation):
    installation.set_constant("audit/store.py", "MAX_LOG_FILE_BYTES", 8_000)
    pid = installation.start_worker()
    expected = {f"toolu_{n}": "deny" if n % 4 else "pass" for n in range(64)}
    commands = {"deny": DENIED_COMMAND, "pass": "git status"}
    calls = {
        installation.submit_call(commands[verdict], tool_use_id=name): name
        for name, verdict in expected.items()
    }
    for count, _ in enumerate(as_completed(calls)):
        if count == 40 and pid in installation.list_worker_pids():
            os.kill(pid, signal.SIGKILL)
    assert {name: call.result().verdict for call, name in calls.items()} == expected
    logged_ids = sorted(record["call"] for record in installation.read_log_records())
    assert logged_ids == sorted(name for name in expected if expected[name] == "deny")
    assert len(list(installation.state_dir.glob("*.jsonl*"))) > 1
