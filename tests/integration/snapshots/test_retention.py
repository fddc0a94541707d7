"""A cleanup keeps the content that any remaining call needs."""

import time

import pytest

from callfence.snapshots.database import open_store
from support.sessions import AgentSession
from support.workspace import SECONDS_PER_DAY


@pytest.fixture
def advance_clock(monkeypatch):
    def add_days(day_count):
        get_time = time.time
        monkeypatch.setattr(time, "time", lambda: get_time() + day_count * SECONDS_PER_DAY)

    return add_days


def test_content_shared_with_an_expired_project_is_kept(
    workspace, agent, project, run_cli, advance_clock
):
    workspace.write_files({"~/other/copy.md": "Kept nowhere else.\n"})
    with agent.run_call(cwd=str(workspace.home / "other")):
        (workspace.home / "other/copy.md").unlink()
    advance_clock(5)
    agent.write_files({"notes.md": None})
    advance_clock(5)
    agent.write_files({})
    run_cli("undo", "--yes", "notes.md")
    assert (project / "notes.md").read_text() == "Kept nowhere else.\n"


def test_target_of_a_running_call_is_kept(workspace, agent, run_cli, advance_clock):
    path = workspace.home / "Documents/letter.txt"
    edit = {"file_path": str(path), "old_string": "Dear", "new_string": "Hi"}
    time.sleep(0.1)  # makes the file's stamp reliable
    with agent.run_call(edit, "Edit"):
        pass
    advance_clock(6.99)
    with agent.run_call(edit, "Edit"):
        advance_clock(0.02)
        with open_store(workspace.app_paths) as database:
            database.execute("DELETE FROM maintenance")  # makes a cleanup due
        AgentSession(workspace, "other").write_files({})
        path.write_text("Hi reader\n")
    run_cli("undo", "--yes", str(path))
    assert path.read_text() == "Dear reader\n"


def test_call_approved_after_hours_still_owns_its_changes(
    workspace, agent, project, run_cli, advance_clock
):
    with agent.run_call() as result:
        advance_clock(0.5)
        AgentSession(workspace, "other").write_files({})
        (project / "notes.md").unlink()
    assert "notes.md" in result.after["systemMessage"]
    run_cli("undo", "--yes")
    assert (project / "notes.md").exists()
