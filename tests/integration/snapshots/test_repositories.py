"""Snapshots of submodules, linked worktrees, and repositories that are new, merging or deleted."""

import shutil
import subprocess

import pytest

from support.trees import read_tree


def create_nested_repository(workspace, name="library"):
    workspace.run_git("init", "-q", name)
    workspace.write_files({f"{name}/clean.txt": "clean\n", f"{name}/edited.txt": "committed\n"})
    workspace.run_git("-C", name, "add", "-A")
    workspace.run_git("-C", name, "commit", "-qm", "Add files")


def test_submodule_files_are_restored(workspace, agent, project, run_cli):
    create_nested_repository(workspace)
    workspace.run_git("submodule", "-q", "add", "./library", "library")
    workspace.run_git("submodule", "-q", "absorbgitdirs")
    workspace.write_files({"library/edited.txt": "the user's\n"})
    original_tree = read_tree(project)
    result = agent.write_files({"library/clean.txt": None, "library/edited.txt": None})
    assert '"library/edited.txt"' in result.after["systemMessage"]
    run_cli("undo", "--yes")
    assert read_tree(project) == original_tree


def test_linked_worktree_shares_branches_and_stashes(workspace, agent, project, run_cli):
    workspace.run_git("worktree", "add", "-q", "trees/second", "main")
    workspace.run_git("branch", "draft")
    workspace.write_files({"trees/second/src/app.py": "the user's\n"})
    original_tree, original_refs = read_tree(project), workspace.run_git("show-ref")
    with agent.run_call() as result:
        workspace.run_git("branch", "-qD", "draft")
        workspace.run_git("stash", "clear")
        workspace.run_git("-C", "trees/second", "reset", "-q", "--hard")
    assert result.after["systemMessage"].count("stash ") == 1
    run_cli("undo", "--yes")
    assert (read_tree(project), workspace.run_git("show-ref")) == (original_tree, original_refs)
    with agent.run_call() as result:
        workspace.run_git("stash", "pop", "-q")
    assert result.after == {}


def test_removing_a_clean_linked_worktree_is_silent(workspace, agent):
    workspace.run_git("worktree", "add", "-q", "trees/second", "main")
    with agent.run_call() as result:
        workspace.run_git("worktree", "remove", "trees/second")
    assert result.after == {}


def test_stashes_are_restored_in_order_with_their_messages(workspace, agent, run_cli):
    for index in range(4):
        workspace.write_files({"README.md": f"{index}\n"})
        workspace.run_git("stash", "push", "-qm", f"Draft {index}", "README.md")
    original_list = workspace.run_git("stash", "list")
    with agent.run_call():
        workspace.run_git("stash", "clear")
    run_cli("undo", "--yes")
    assert workspace.run_git("stash", "list") == original_list


def test_repository_without_commits(workspace, agent, project, run_cli):
    shutil.rmtree(project / ".git")
    workspace.run_git("init", "-q")
    workspace.run_git("add", "src")
    original_tree = read_tree(project)
    with agent.run_call() as result:
        workspace.run_git("reset", "-q", "--hard")
        workspace.run_git("clean", "-qf")
        workspace.run_git("gc", "-q", "--prune=now")
    assert "destroyed" in result.after["systemMessage"]
    run_cli("undo", "--yes")
    assert read_tree(project) == original_tree


def test_conflict_resolution_is_restored_after_an_abort(workspace, agent, project, run_cli):
    workspace.commit_files({"README.md": "ours\n"})
    workspace.run_git("switch", "-q", "main")
    workspace.commit_files({"README.md": "theirs\n"})
    with pytest.raises(subprocess.CalledProcessError):
        workspace.run_git("merge", "topic")
    workspace.write_files({"README.md": "resolved by hand\n"})
    with agent.run_call() as result:
        workspace.run_git("merge", "--abort")
        workspace.run_git("gc", "-q", "--prune=now")
    assert "README.md" in result.after["systemMessage"]
    run_cli("undo", "--yes")
    assert (project / "README.md").read_text() == "resolved by hand\n"


@pytest.mark.parametrize("is_reinitialized", [False, True])
def test_deleted_git_directory_is_reported(workspace, agent, project, run_cli, is_reinitialized):
    original_tree = read_tree(project)
    with agent.run_call() as result:
        shutil.rmtree(project / ".git")
        if is_reinitialized:
            workspace.run_git("init", "-q")
    assert 'deleted the git history in ".git"' in result.after["systemMessage"]
    assert "callfence undo" not in result.after["systemMessage"]
    assert ".git" in result.after["hookSpecificOutput"]["additionalContext"]
    assert ".git: not saved" in run_cli("undo", "--yes", exit_code=1)
    assert read_tree(project) == original_tree
    assert agent.write_files({}).after == {}


def test_uncommitted_files_of_a_deleted_project_are_restored(workspace, agent, project, run_cli):
    with agent.run_call() as result:
        shutil.rmtree(project)
    notice = result.after["systemMessage"]
    assert "git history" in notice
    snapshot_id = notice.partition("callfence undo ")[2].split()[0]
    run_cli("undo", snapshot_id, "--yes", env={"PWD": str(project)}, exit_code=1)
    assert (project / "notes.md").read_text() == "Kept nowhere else.\n"
    assert (project / "src/app.py").read_text() == "print('newer')\n"


def test_deleted_nested_repository_is_reported(workspace, agent, project):
    create_nested_repository(workspace)
    with agent.run_call() as result:
        (project / "library").rename(project / "moved")
    assert "git history" not in result.after.get("systemMessage", "")
    with agent.run_call() as result:
        shutil.rmtree(project / "moved")
    assert '"moved/.git"' in result.after["systemMessage"]


def test_deleting_the_agents_own_repository_is_silent(workspace, agent, project):
    with agent.run_call():
        create_nested_repository(workspace)
    with agent.run_call() as result:
        shutil.rmtree(project / "library")
    assert result.after == {}


def test_agent_restores_files_after_deleting_the_git_directory(agent, project, run_cli):
    with agent.run_call():
        shutil.rmtree(project / ".git")
        (project / "notes.md").unlink()
    with agent.run_call("callfence undo --yes"):
        assert ".git: not saved" in run_cli("undo", "--yes", exit_code=1)
    assert (project / "notes.md").exists()
