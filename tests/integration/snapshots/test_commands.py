"""`callfence undo` and `callfence snapshots`, after calls that the test simulates."""

import json
import os
import re
import shutil
import time

import pytest

from callfence.snapshots import scanner
from callfence.snapshots.calls import CLOCK_TICK_SECONDS
from support.sessions import AgentSession
from support.trees import read_tree

POLICY = "~/.claude/callfence.toml"
AGENT_ENV = {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": "session-1"}


def list_snapshots(run_cli, *args):
    return json.loads(run_cli("snapshots", "--json", *args))


@pytest.mark.parametrize("post_event", ["PostToolUse", "PostToolUseFailure", None])
@pytest.mark.parametrize("has_call_ids", [True, False])
def test_undo_restores_bytes_modes_and_links(workspace, project, run_cli, post_event, has_call_ids):
    (project / "blob.bin").write_bytes(os.urandom(2_500_000))
    (project / os.fsdecode(b"caf\xe9\n*.txt")).write_bytes(b"\xef\xbb\xbfa\r\n")
    (project / "empty").touch()
    (project / "dist/dev.sqlite").write_text("rows\n")
    (project / "link").symlink_to("missing")
    (project / ".env").chmod(0o600)
    original_tree = read_tree(project)
    git_files = read_tree(project / ".git")
    with AgentSession(workspace, has_call_ids=has_call_ids).run_call(post_event=post_event):
        for name in os.listdir(project):
            if name not in (".git", "src", "node_modules", "dist", "data", "tests", ".gitignore"):
                (project / name).unlink()
        (project / "src/app.py").write_text("")
        (project / "dist/dev.sqlite").unlink()
        (project / "src/util.py").chmod(0o755)
        shutil.rmtree(project / "data")
        (project / "data").symlink_to("src")
        (project / "notes.md/deep").mkdir(parents=True)
        (project / "notes.md/deep/new.txt").write_text("new\n")
    destroyed_tree = read_tree(project)
    run_cli("undo", "--yes")
    assert read_tree(project) == original_tree
    assert read_tree(project / ".git") == git_files
    run_cli("undo", "--yes")
    assert read_tree(project) == destroyed_tree


def test_undo_previews_and_needs_confirmation(agent, project, run_cli):
    agent.write_files({"notes.md": None})
    for answer in ("", "n\n"):
        assert "restore  notes.md" in run_cli("undo", stdin=answer, exit_code=1)
        assert not (project / "notes.md").exists()
    run_cli("undo", stdin="y\n")
    assert (project / "notes.md").exists()


def test_later_changes_need_force_and_are_saved(agent, project, run_cli):
    agent.write_files({"notes.md": "agent\n", "src/app.py": "agent\n"})
    [snapshot] = list_snapshots(run_cli)
    (project / "notes.md").write_text("later\n")
    (project / "README.md").write_text("unrelated\n")
    assert "notes.md: has changed since" in run_cli("undo", "--yes", exit_code=1)
    assert (project / "src/app.py").read_text() == "agent\n"
    run_cli("undo", snapshot["id"][:5], "src", "--yes")
    assert (project / "src/app.py").read_text() == "print('newer')\n"
    run_cli("undo", snapshot["id"], "--yes", "--force")
    assert (project / "notes.md").read_text() == "Kept nowhere else.\n"
    run_cli("undo", "--yes")
    assert (project / "notes.md").read_text() == "later\n"
    assert (project / "README.md").read_text() == "unrelated\n"


def test_undo_since_spans_calls_but_keeps_edits_between_them(agent, project, run_cli):
    original_tree = read_tree(project)
    agent.write_files({"notes.md": "one\n", "a/b/new.txt": "new\n"})
    agent.write_files({"notes.md": "two\n", "README.md": None})
    run_cli("undo", "--since", "2h", "--yes")
    assert read_tree(project) == original_tree
    assert not (project / "a").exists()
    (project / "notes.md").write_text("the user's\n")
    agent.write_files({"notes.md": "three\n"})
    assert "has changed since" in run_cli("undo", "--since", "2h", "--yes", exit_code=1)


def test_undo_after_allowed_reset_restores_files_and_staged_version(workspace, agent, run_cli):
    workspace.write_files({POLICY: 'allow = ["Bash(git reset --hard)"]\n', "README.md": "staged\n"})
    workspace.run_git("add", "README.md")
    workspace.write_files({"README.md": "unstaged\n"})
    original_tree = read_tree(workspace.project_dir)
    assert agent.run_git("reset", "--hard").after == {}
    workspace.run_git("gc", "-q", "--prune=now")
    run_cli("undo", "--yes")
    assert read_tree(workspace.project_dir) == original_tree
    assert workspace.run_git("show", ":README.md") == "staged\n"


def test_undo_recreates_branch_and_stash(workspace, agent, run_cli):
    workspace.run_git("branch", "draft")
    workspace.commit_files({"later.txt": "later\n"})
    tips = workspace.run_git("rev-parse", "draft", "stash")
    old_head = workspace.run_git("rev-parse", "--short=12", "HEAD").strip()
    with agent.run_call():
        workspace.run_git("branch", "-D", "draft")
        workspace.run_git("stash", "drop")
        workspace.run_git("reset", "--keep", "HEAD~")
    assert f"branch topic at {old_head}: has moved" in run_cli("undo", "--yes", exit_code=1)
    assert workspace.run_git("rev-parse", "draft", "stash@{0}") == tips


def test_clean_file_is_restored_with_its_line_endings(workspace, agent, project, run_cli):
    workspace.commit_files({".gitattributes": "*.bat eol=crlf\n", "run.bat": "echo\r\n"})
    agent.write_files({"run.bat": None})
    run_cli("undo", "--yes")
    assert (project / "run.bat").read_bytes() == b"echo\r\n"


def test_file_tool_target_outside_project_is_saved(workspace, agent, run_cli):
    path = workspace.home / "Documents/letter.txt"
    with agent.run_call({"file_path": str(path), "old_string": "Dear", "new_string": "Hi"}, "Edit"):
        path.write_text("Hi reader\n")
    run_cli("undo", "--yes")
    assert path.read_text() == "Dear reader\n"


@pytest.mark.parametrize("layout", ["no repository", "nested repository", "assume-unchanged"])
def test_other_layouts_are_covered(workspace, agent, project, run_cli, layout):
    name = "src/app.py"
    if layout == "no repository":
        shutil.rmtree(project / ".git")
    elif layout == "nested repository":
        name = "library/draft.txt"
        workspace.run_git("init", "-q", "library")
        workspace.write_files({name: "draft\n"})
    else:
        workspace.run_git("update-index", "--assume-unchanged", name)
    original_text = (project / name).read_text()
    assert name in agent.write_files({name: None}).after["systemMessage"]
    run_cli("undo", "--yes")
    assert (project / name).read_text() == original_text


@pytest.mark.parametrize("is_recent", [False, True])
def test_renamed_directory_is_moved_back(agent, project, run_cli, monkeypatch, is_recent):
    monkeypatch.setattr(scanner, "was_changed_before", lambda *_: not is_recent)
    original_tree = read_tree(project)
    time.sleep(2 * CLOCK_TICK_SECONDS)  # so that `src` is older than the call
    with agent.run_call() as result:
        (project / "src").rename(project / "lib")
    assert result.after == {}
    run_cli("undo", "--yes")
    assert read_tree(project) == original_tree
    assert not (project / "lib").exists()


def test_declined_call_is_not_the_default(agent, project, run_cli):
    agent.write_files({"notes.md": None})
    with agent.run_call("other-tool", post_event=None):
        pass
    (project / "src/app.py").write_text("the user's\n")
    agent.write_files({"new.txt": "new\n"})
    run_cli("undo", "--yes")
    assert (project / "notes.md").exists()
    assert "may hold your own edits" in run_cli("undo", "--since", "1h", "--yes", exit_code=1)
    assert (project / "src/app.py").read_text() == "the user's\n"


def test_listing_filters_and_redacted_diff(workspace, agent, run_cli):
    token = "ghp_" + "aB3dE6gH9j" * 3 + "kL2mN5"
    agent.write_files({"new.txt": "new\n"})
    agent.write_files({".env": "MODE=plain\n", "notes.md": f"{token}\n"}, f"mytool --token {token}")
    AgentSession(workspace, "other").write_files({"README.md": None})
    assert len(list_snapshots(run_cli)) == 2
    assert len(list_snapshots(run_cli, "--all", "--project", ".", "--since", "1h")) == 3
    assert list_snapshots(run_cli, "--until", "1h") == []
    [snapshot] = list_snapshots(run_cli, "--session", "session")
    assert [os.path.basename(file["path"]) for file in snapshot["files"]] == [".env", "notes.md"]
    output = run_cli("snapshots") + run_cli("snapshots", snapshot["id"])
    assert re.search(r"removed +README.md", output)
    assert "-Kept nowhere else." in output and "-API_TOKEN=[redacted]" in output
    assert token not in output and "fake-" not in output
    assert "Kept nowhere" not in run_cli("snapshots", snapshot["id"], env=AGENT_ENV)
    assert "is not the id" in run_cli("snapshots", "zzz", exit_code=1)


def test_agent_may_undo_its_own_call(agent, project, run_cli):
    original_tree = read_tree(project)
    agent.write_files({"notes.md": None, ".env": "", "src/app.py": "", "new.txt": "new\n"})
    with agent.run_call("callfence undo --yes") as result:
        run_cli("undo", "--yes")
    assert (result.before, result.after) == ({}, {})
    assert read_tree(project) == original_tree
    assert agent.get_verdicts("rm notes.md", "git checkout src/app.py") == "deny deny"


@pytest.mark.parametrize("env", [AGENT_ENV, {}])
def test_agent_may_not_force_or_undo_other_calls(workspace, agent, run_cli, env):
    AgentSession(workspace, "other").write_files({"notes.md": None})
    [snapshot] = list_snapshots(run_cli)
    with agent.run_call("callfence undo --yes"):
        output = run_cli("undo", snapshot["id"], "--yes", env=env, exit_code=1)
        assert "only the calls of its own conversation" in output
        assert "only the user" in run_cli("undo", "--yes", "--force", env=env, exit_code=1)


@pytest.mark.parametrize(
    ("name", "old_text", "new_text"),
    [
        ("infra/main.tf", "old\n", "new\n"),
        (".claude/callfence.toml", "", 'hard_deny = ["Bash(shipit *)"]\n'),
    ],
)
def test_agent_may_not_restore_protected_file(workspace, agent, run_cli, name, old_text, new_text):
    workspace.write_files({POLICY: 'hard_deny = ["$defaults", "Edit(infra/**)"]\n', name: old_text})
    agent.write_files({name: new_text})
    assert "keeps the agent from writing" in run_cli("undo", "--yes", env=AGENT_ENV, exit_code=1)
    run_cli("undo", "--yes")
    assert (workspace.project_dir / name).read_text() == old_text


def test_agent_may_not_read_alter_or_purge_the_store(workspace, agent, run_cli):
    agent.write_files({"notes.md": None})
    store = "~/.local/state/callfence/snapshots"
    verdicts = agent.get_verdicts(
        f"sqlite3 {store}/store.sqlite 'select 1'",
        f"strings {store}/*",
        f"cp -r {store} /tmp/copy",
        f"rm {store}/store.sqlite",
        "callfence snapshots --purge",
        "callfence undo abcd --force",
    )
    assert verdicts == "deny deny deny deny deny deny"
    run_cli("snapshots", "--purge", env=AGENT_ENV, exit_code=1)
    run_cli("snapshots", "--purge")
    assert list_snapshots(run_cli) == []
