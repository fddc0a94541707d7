"""Which changes the arguments of `callfence undo` select."""

import pytest


def test_each_path_is_restored_from_its_own_latest_call(agent, project, run_cli):
    agent.write_files({"notes.md": None})
    agent.write_files({"src/app.py": None, "README.md": "changed\n"})
    assert "has changed missing.txt" in run_cli(
        "undo", "-y", "notes.md", "missing.txt", exit_code=1
    )
    assert not (project / "notes.md").exists()
    run_cli("undo", "-y", "notes.md", "src/app.py")
    assert (project / "notes.md").read_text() == "Kept nowhere else.\n"
    assert (project / "src/app.py").read_text() == "print('newer')\n"
    assert (project / "README.md").read_text() == "changed\n"


def test_restoring_a_directory_continues_a_partial_undo(agent, project, run_cli, monkeypatch):
    agent.write_files({"src/app.py": None, "src/util.py": None})
    monkeypatch.chdir(project / "src")
    run_cli("undo", "-y", "app.py")
    run_cli("undo", "-y", ".")
    assert sorted(path.name for path in (project / "src").iterdir()) == ["app.py", "util.py"]


@pytest.mark.parametrize(("name", "argument"), [("2024", "2024"), ("src/draft.py", "link/")])
def test_hexadecimal_name_and_linked_directory(workspace, agent, project, run_cli, name, argument):
    workspace.write_files({name: "draft\n"})
    (project / "link").symlink_to("src")
    agent.write_files({name: None})
    run_cli("undo", "-y", argument)
    assert (project / name).read_text() == "draft\n"


@pytest.mark.parametrize("has_later_call", [False, True])
def test_file_lost_between_calls_is_restored_by_name_only(agent, project, run_cli, has_later_call):
    agent.write_files({"README.md": "changed\n"})
    (project / "notes.md").unlink()
    (project / "src/app.py").write_text("print('edited by the user')\n")
    if has_later_call:
        assert agent.write_files({}).after == {}
    assert "notes.md" not in run_cli("snapshots")
    full_listing = run_cli("snapshots", "--all")
    assert "removed  notes.md" in full_listing
    assert "changed  src/app.py" in full_listing
    assert "notes.md" not in run_cli("undo", exit_code=1)
    assert "notes.md" not in run_cli("undo", "--since", "1h", exit_code=1)
    run_cli("undo", "-y", "notes.md")
    assert (project / "notes.md").read_text() == "Kept nowhere else.\n"
    assert (project / "src/app.py").read_text() == "print('edited by the user')\n"


def test_file_overwritten_between_calls_is_restored_by_its_own_name(agent, project, run_cli):
    agent.write_files({})
    (project / "src/app.py").write_text("by a background command\n")
    assert agent.write_files({}).after == {}
    for arguments in ((), ("--since", "1h"), ("src",), (".",)):
        assert "no recorded call" in run_cli("undo", "-y", *arguments, exit_code=1)
    run_cli("undo", "-y", "src/app.py", env={"CLAUDECODE": "1"}, exit_code=1)
    assert "overwritten between calls" in run_cli("undo", "-y", "src/app.py")
    assert (project / "src/app.py").read_text() == "print('newer')\n"


def test_overwrite_after_a_call_is_offered_but_not_chosen(agent, project, run_cli):
    agent.write_files({"notes.md": "by the agent\n"})
    (project / "notes.md").write_text("by a background command\n")
    output = run_cli("undo", "-y", "notes.md", exit_code=1)
    assert "notes.md: has changed since" in output
    run_cli(*output.partition("between calls: callfence ")[2].splitlines()[0].split(), "-y")
    assert (project / "notes.md").read_text() == "by the agent\n"
