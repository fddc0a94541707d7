"""When a snapshot is taken, what it reports, and its limits and failures."""

import json
import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from callfence.snapshots import listing, recorder
from callfence.snapshots.database import get_database_path, get_store_size, open_store
from callfence.snapshots.rescanner import RESCANNER
from support.sessions import UNKNOWN_PROGRAM

POLICY = "~/.claude/callfence.toml"
FUNCTION = "def add(left,right):\n  return left+right\n"


def write_settings(workspace, text):
    workspace.write_files({POLICY: f"[snapshots]\n{text}\n"})


def list_snapshots(run_cli):
    return json.loads(run_cli("snapshots", "--json"))


def test_read_only_and_denied_calls_take_no_snapshot(workspace, agent):
    for command in ("git status && grep -rn TODO src | head", "ls > /dev/null", "sleep 1"):
        with agent.run_call(command):
            pass
    with agent.run_call({"file_path": "README.md"}, "Read"):
        pass
    agent.send_event("PreToolUse", "git reset --hard")
    assert not os.path.exists(workspace.app_paths.snapshot_dir)


def test_store_is_private(workspace, agent):
    agent.write_files({"notes.md": None})
    directory = Path(workspace.app_paths.snapshot_dir)
    assert {path.stat().st_mode & 0o077 for path in (directory, *directory.iterdir())} == {0}


@pytest.mark.parametrize(
    "files",
    [
        {"notes.md": None},
        {"notes.md": ""},
        {"notes.md": "Generated output\n"},
        {".env": "API_TOKEN=changeme\n"},
        {"src/app.py": "print('old')\n"},
        {"data/customers.csv": None},
    ],
)
def test_unpredicted_destruction_is_reported_and_logged(agent, run_cli, files):
    response = agent.write_files(files).after
    [snapshot], [name] = list_snapshots(run_cli), files
    for notice in (response["systemMessage"], response["hookSpecificOutput"]["additionalContext"]):
        assert name in notice and f"callfence undo {snapshot['id']}" in notice
    [record] = json.loads(run_cli("log", "--json"))
    assert (record["event"], record["snapshot"]) == ("loss", snapshot["id"])


@pytest.mark.parametrize(
    "files",
    [
        {"draft.py": "def add(left, right):\n    return left + right\n"},
        {"draft.py": FUNCTION.replace("add", "sum_of")},
        {"draft.py": None, "moved.py": FUNCTION},
        {"README.md": None, "src/util.py": ""},
        {"dist/bundle.js": None, "node_modules/left/index.js": ""},
        {"scratch.txt": None},
    ],
)
def test_edits_and_recoverable_changes_are_silent(workspace, agent, files):
    workspace.write_files({"draft.py": FUNCTION})
    agent.write_files({"scratch.txt": "the agent's own\n"})
    assert agent.write_files(files).after == {}


def test_replacing_the_agents_part_of_a_file_is_silent(agent):
    agent.write_files({"notes.md": "Kept nowhere else.\n" + "generated line\n" * 50})
    assert agent.write_files({"notes.md": "Kept nowhere else.\nOther output\n"}).after == {}


def test_stash_is_silent_but_hidden_reset_is_not(workspace, agent):
    with agent.run_call() as result:
        workspace.run_git("stash", "-u")
    assert result.after == {}
    workspace.run_git("stash", "pop")
    workspace.run_git("add", "src")
    with agent.run_call() as result:
        workspace.run_git("reset", "--hard")
    assert "src/app.py" in result.after["systemMessage"]


@pytest.mark.parametrize("has_call_ids", [True, False])
def test_duplicate_and_unpaired_events(agent, project, run_cli, has_call_ids):
    agent.has_call_ids = has_call_ids
    fields = agent.create_fields()
    assert agent.send_event("PostToolUse", UNKNOWN_PROGRAM, **fields) == {}
    for _ in range(2):
        agent.send_event("PreToolUse", UNKNOWN_PROGRAM, **fields)
    (project / "notes.md").unlink()
    responses = [agent.send_event("PostToolUse", UNKNOWN_PROGRAM, **fields) for _ in range(3)]
    assert list(map(bool, responses)) == [True, False, False]
    assert len(list_snapshots(run_cli)) == 1


def test_edit_while_call_awaits_approval_is_the_users(agent, project, run_cli, monkeypatch):
    monkeypatch.setattr(recorder, "MAX_EVENT_DELAY_SECONDS", 0)
    fields = agent.create_fields()
    agent.send_event("PreToolUse", UNKNOWN_PROGRAM, **fields)
    (project / "mine.txt").write_text("the user's\n")
    time.sleep(0.1)
    (project / "notes.md").unlink()
    removal_time = project.stat().st_ctime
    fields["duration_ms"] = (time.time() - removal_time + 0.05) * 1000
    agent.send_event("PostToolUse", UNKNOWN_PROGRAM, **fields)
    assert agent.get_verdicts("rm mine.txt") == "deny"
    run_cli("undo", "notes.md", "--yes")
    assert (project / "mine.txt").exists() and (project / "notes.md").exists()


def test_special_and_oversize_entries_are_skipped(workspace, agent, project, run_cli, monkeypatch):
    monkeypatch.setattr(listing, "MAX_DIRECTORY_ENTRIES", 20)
    workspace.write_files({f"many/{index}.txt": "text\n" for index in range(30)})
    with open(project / "huge.bin", "wb") as file:
        file.truncate(5 * 10**9)
    os.mkfifo(project / "data/pipe")
    (project / "loop").symlink_to("loop")
    result = agent.write_files({"notes.md": None, "many/0.txt": "edited\n", "huge.bin": None})
    assert result.before == {} and '"huge.bin" (not saved)' in result.after["systemMessage"]
    [snapshot] = list_snapshots(run_cli)
    assert {Path(item["path"]).name for item in snapshot["skipped"]} == {"many", "huge.bin"}
    assert "huge.bin: not saved" in run_cli("undo", "--yes", exit_code=1)
    assert (project / "notes.md").exists() and (project / "many/0.txt").exists()


def test_home_directory_gets_predicted_targets_only(workspace, agent, run_cli):
    home = workspace.home
    with agent.run_call("mytool >> Documents/letter.txt", cwd=str(home)):
        (home / "Documents/letter.txt").write_text("")
        (home / ".bashrc").write_text("changed\n")
    [snapshot] = list_snapshots(run_cli)
    assert [file["path"] for file in snapshot["files"]] == [f"{home}/Documents/letter.txt"]
    assert [item["path"] for item in snapshot["skipped"]] == [str(home)]


def test_call_asks_if_its_target_cannot_be_saved(workspace, agent):
    workspace.write_files({"data.txt": "x" * 2000, POLICY: ""})
    write_settings(workspace, "max_file_mb = 0.001")
    output = agent.send_event("PreToolUse", "sed -i s/x/y/ data.txt")["hookSpecificOutput"]
    assert output["permissionDecision"] == "ask"
    assert "data.txt (over the limit of 0.001 MB for a file)" in output["permissionDecisionReason"]
    for command in (
        UNKNOWN_PROGRAM,
        'sed -i s/x/y/ "src/../$(pick)"',
        "echo more >> data.txt",
        "git checkout README.md",
    ):
        assert agent.send_event("PreToolUse", command) == {}


@pytest.mark.parametrize("fault", ["damaged", "newer format", "not a directory"])
def test_store_failure_is_reported_and_changes_no_denial(workspace, agent, run_cli, fault):
    path = Path(get_database_path(workspace.app_paths))
    path.parent.mkdir(parents=True)
    if fault == "damaged":
        path.write_bytes(b"junk" * 2000)
    elif fault == "newer format":
        with closing(sqlite3.connect(path)) as database:
            database.execute("PRAGMA user_version = 99")
    else:
        path.parent.rmdir()
        path.parent.touch()

    def get_response(command):
        output = agent.send_event("PreToolUse", command, **agent.fields)
        verdict = output.get("hookSpecificOutput", {}).get("permissionDecision", "pass")
        return verdict, "could not take" in output.get("systemMessage", "")

    assert get_response("rm notes.md") == ("deny", False)
    assert get_response(UNKNOWN_PROGRAM) == ("pass", True)
    assert get_response("sed -i s/a/b/ notes.md") == ("ask", True)
    if fault != "not a directory":
        assert "FAIL  snapshots" in run_cli("doctor", exit_code=1)
        run_cli("snapshots", "--purge")
        assert get_response("sed -i s/a/b/ notes.md") == ("pass", False)


def test_store_stays_within_its_size_limit(workspace, agent, project, run_cli):
    write_settings(workspace, "max_store_mb = 1")
    for _ in range(15):
        previous_content = os.urandom(100_000)
        (project / "blob.bin").write_bytes(previous_content)
        agent.write_files({"blob.bin": None})
        with open_store(workspace.app_paths) as database:
            assert get_store_size(database) <= 1_000_000
    assert 3 <= len(list_snapshots(run_cli)) < 10
    run_cli("undo", "--yes")
    assert (project / "blob.bin").read_bytes() == previous_content


def test_snapshots_expire(workspace, agent, run_cli, monkeypatch):
    agent.write_files({"notes.md": None})
    get_time = time.time
    monkeypatch.setattr(time, "time", lambda: get_time() + 8 * 86_400)
    agent.write_files({})
    assert list_snapshots(run_cli) == []


def test_only_user_or_managed_policy_configures_snapshots(workspace, agent, run_cli):
    workspace.write_files({".claude/callfence.toml": "[snapshots]\nenabled = false\n"})
    assert workspace.load_policy().snapshot_settings.enabled
    edit = {"file_path": str(workspace.home / POLICY[2:]), "content": "snapshots.enabled = false"}
    assert workspace.get_verdict(edit, "Write") == "deny"
    write_settings(workspace, "enabled = false\nretention = '2m'\nmax_file_mb = -1")
    assert "max_file_mb must be above 0" in str(workspace.load_policy().diagnostics)
    assert agent.write_files({"notes.md": None}).after == {}
    assert "off, by policy" in run_cli("doctor", exit_code=1)
    workspace.write_files({"~/managed/callfence.toml": "[snapshots]\nenabled = true\n"})
    settings = workspace.load_policy().snapshot_settings
    assert (settings.enabled, settings.retention, settings.max_file_mb) == (True, 120, 100)


def test_large_repository_is_listed_between_calls(agent, project, run_cli, monkeypatch):
    monkeypatch.setattr(recorder, "MIN_LARGE_INDEX_BYTES", 0)
    monkeypatch.setattr(RESCANNER, "is_running", True)
    agent.write_files({})
    with monkeypatch.context() as patch:
        patch.delattr(recorder, "list_root")
        result = agent.write_files({"notes.md": "", "README.md": None, "new.txt": "new\n"})
    assert result.before == {} and "notes.md" in result.after["systemMessage"]
    [snapshot] = list_snapshots(run_cli)
    names = [Path(file["path"]).name for file in snapshot["files"]]
    assert names == ["README.md", "new.txt", "notes.md"]
    assert agent.get_verdicts("rm new.txt") == "pass"
