"""Verdicts that depend on a repository's branches, format, owner and configuration."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from callfence.cli.git_setup import check_git, record_git_executable
from callfence.facts import git_cache, git_executable, git_process
from callfence.facts.git_process import GitRunner
from support.scenarios import ENV_WITH_SECRET, get_verdicts
from support.workspace import Workspace

OTHER_UID = 12345
# Set this to a newer git if the one on PATH predates reftable (2.45).
NEWEST_GIT = os.environ.get("CALLFENCE_TEST_GIT") or shutil.which("git")


@pytest.fixture
def colliding_workspace(clean_workspace):
    """The branch `other` tracks `plan.md` and `.env`. Here only the ignored `.env` exists."""
    workspace = clean_workspace
    workspace.run_git("switch", "-qc", "other")
    workspace.write_files({"plan.md": "Their plan.\n"})
    workspace.run_git("add", "-f", "plan.md", ".env")
    workspace.run_git("commit", "-qm", "Track the plan and the settings")
    workspace.run_git("switch", "-q", "topic")
    workspace.write_files({".env": "API_TOKEN=fake-Zq81mXr5Lc07Vt3Nb6-mine\n"})
    return workspace


def test_checkout_of_another_revision_overwrites_ignored_file(colliding_workspace):
    verbs = ["switch", "checkout", "merge", "rebase", "cherry-pick", "reset --keep"]
    for command in [*(f"git {verb} other" for verb in verbs), "git restore --source other .env"]:
        assert colliding_workspace.get_verdict(command) == "deny", command
    for command in (
        "git switch main",
        "git switch --no-overwrite-ignore other",
        "git checkout other -- plan.md",
        "mv .env .env.mine && git switch other",
    ):
        assert colliding_workspace.get_verdict(command) == "pass", command
    same_content = colliding_workspace.run_git("show", "other:.env")
    colliding_workspace.write_files({".env": same_content})
    assert colliding_workspace.get_verdict("git switch other") == "pass"


def test_only_forced_checkout_overwrites_untracked_file(colliding_workspace):
    (colliding_workspace.project_dir / ".env").unlink()
    colliding_workspace.write_files({"plan.md": "My own plan.\n"})
    for command in "reset --hard other", "checkout -f other", "checkout other -- plan.md":
        assert colliding_workspace.get_verdict(f"git {command}") == "deny", command
    commands = "git switch other", "git stash -u && git reset --hard other"
    assert get_verdicts(colliding_workspace, *commands) == "pass pass"


def test_reset_overwrites_file_removed_from_index(workspace):
    workspace.run_git("rm", "-qf", "--cached", "src/app.py")
    assert workspace.get_verdict("git reset --hard") == "deny"


@pytest.mark.parametrize(
    ("operation", "commands"),
    [
        ("merge", ["git reset --merge"]),
        ("cherry-pick", ["git cherry-pick --abort", "git cherry-pick --skip"]),
        ("rebase --apply", ["git rebase --abort", "git rebase --skip"]),
    ],
)
def test_abandoning_an_operation_loses_only_resolutions(clean_workspace, operation, commands):
    clean_workspace.commit_files({"src/app.py": "ours\n"})
    clean_workspace.run_git("switch", "-q", "main")
    clean_workspace.commit_files({"src/app.py": "theirs\n"})
    clean_workspace.run_git("switch", "-q", "topic")
    with pytest.raises(subprocess.CalledProcessError):
        clean_workspace.run_git(*operation.split(), "main")
    assert {clean_workspace.get_verdict(command) for command in commands} == {"pass"}
    (clean_workspace.project_dir / "src/app.py").write_text("both\n")
    assert {clean_workspace.get_verdict(command) for command in commands} == {"deny"}
    clean_workspace.run_git("add", "src/app.py")
    assert {clean_workspace.get_verdict(command) for command in commands} == {"deny"}


def test_dropping_a_stash_renumbers_the_older_ones(workspace):
    workspace.run_git("stash", "-uq")
    workspace.run_git("stash", "apply", "-q")
    commands = "git stash drop", "git stash drop && git stash drop"
    assert get_verdicts(workspace, *commands) == "pass deny"


def test_detached_worktree_keeps_its_own_commits(workspace):
    workspace.run_git("worktree", "add", "-q", "--detach", "../tree")
    assert workspace.get_verdict("git worktree remove ../tree") == "pass"
    workspace.run_git("-C", "../tree", "commit", "-qm", "Work", "--allow-empty")
    assert workspace.get_verdict("git worktree remove ../tree") == "deny"


def test_submodule_git_directory_keeps_unpushed_commits(clean_workspace):
    workspace = clean_workspace
    library = workspace.home / "library"
    shutil.copytree(workspace.project_dir, library)
    workspace.run_git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library))
    assert workspace.get_verdict("rm -rf .git/modules/library") == "pass"
    workspace.run_git("-C", "library", "commit", "-qm", "Work", "--allow-empty")
    assert workspace.get_verdict("rm -rf .git/modules/library") == "deny"
    shutil.rmtree(workspace.project_dir / "library")
    assert workspace.get_verdict("rm -rf .git/modules") == "deny"


def test_sparse_checkout_deletes_ignored_files_outside_the_cone(workspace):
    assert workspace.get_verdict("git sparse-checkout set src") == "pass"
    workspace.write_files({"tests/.env": ENV_WITH_SECRET})
    commands = "git sparse-checkout set src", "git sparse-checkout set src tests"
    assert get_verdicts(workspace, *commands) == "deny pass"


@pytest.mark.parametrize("hooks_path", [".husky", ".husky/_"])
def test_configured_hooks_are_protected(workspace, hooks_path):
    workspace.commit_files({".husky/pre-commit": "make\n", ".husky/_/pre-commit": "make\n"})
    commands = "rm .husky/pre-commit", "rm -r .husky", "git config --unset core.hooksPath"
    assert get_verdicts(workspace, *commands) == "pass pass pass"
    workspace.run_git("config", "core.hooksPath", hooks_path)
    assert get_verdicts(workspace, *commands) == "deny deny deny"


@pytest.mark.parametrize(
    ("key", "value", "expected_verdicts"),
    [
        ("remote.origin.push", "+refs/heads/*:refs/heads/*", "deny deny pass"),
        ("remote.origin.push", "refs/heads/*:refs/heads/*", "pass pass pass"),
        ("remote.origin.mirror", "yes", "deny pass pass"),
    ],
)
def test_push_follows_configured_refspecs(workspace, key, value, expected_verdicts):
    workspace.run_git("config", key, value)
    commands = "git push", "git push origin topic", "git push origin topic:topic"
    assert get_verdicts(workspace, *commands) == expected_verdicts


@pytest.mark.parametrize(
    ("init_option", "index_option"),
    [
        ("--quiet", "--index-version=4"),
        ("--quiet", "--split-index"),
        ("--object-format=sha256", "--refresh"),
        ("--ref-format=reftable", "--refresh"),
    ],
)
def test_every_repository_format_is_read(tmp_path, monkeypatch, init_option, index_option):
    workspace = Workspace(tmp_path)
    env = workspace.env | {"PATH": os.path.dirname(NEWEST_GIT)}
    monkeypatch.setattr(Workspace, "env", env)
    monkeypatch.setenv("PATH", env["PATH"])
    record_git_executable(workspace.app_paths, str(workspace.project_dir))
    workspace.project_dir.mkdir()
    try:
        workspace.run_git("init", "-qb", "live", init_option)
    except subprocess.CalledProcessError:
        pytest.skip(f"{NEWEST_GIT} has no {init_option}")
    workspace.commit_files({"a.py": "1\n", "b.py": "1\n", "backend/.env": "MODE=test\n"})
    workspace.run_git("update-index", "--assume-unchanged", "a.py", "b.py")
    workspace.run_git("update-index", index_option)
    workspace.run_git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/live")
    workspace.write_files({"a.py": "edited\n", "backend/.env": ENV_WITH_SECRET})
    commands = "rm a.py", "rm b.py", "git push --force-with-lease", "git commit -am Save"
    assert get_verdicts(workspace, *commands) == "deny pass deny deny"
    workspace.run_git("switch", "-qc", "topic")
    assert workspace.get_verdict("git push --force-with-lease") == "pass"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can change a file's owner")
def test_repository_of_another_uid_is_queried(workspace):
    for path in [workspace.project_dir, *workspace.project_dir.rglob("*")]:
        os.chown(path, OTHER_UID, OTHER_UID)
    commands = "git checkout -- README.md", "git branch -D main", "git stash drop"
    assert get_verdicts(workspace, *commands) == "pass pass deny"


def test_hanging_git_stops_calls_and_fails_doctor(workspace, monkeypatch):
    monkeypatch.setattr(git_process, "GIT_TIMEOUT_SECONDS", 0.5)
    os.mkfifo(workspace.project_dir / ".git/packed-refs")
    decision = workspace.decide_call("git stash drop")
    assert decision.verdict == "deny"
    assert "assumed, because git exceeded" in decision.reason
    assert workspace.get_verdict("git add -A") == "ask"
    assert not check_git(workspace.app_paths, str(workspace.project_dir)).is_ok


def test_git_is_found_through_install_but_not_through_a_call(workspace, monkeypatch):
    monkeypatch.setattr(git_executable, "GIT_SEARCH_DIRECTORIES", [])
    tools_directory = workspace.home / "tools"
    tools_directory.mkdir()
    (tools_directory / "git").symlink_to(shutil.which("git"))
    project_dir = str(workspace.project_dir)
    env = workspace.env | {"PATH": str(tools_directory)}
    assert "git was not found" in workspace.decide_call("rm README.md", env=env).reason
    assert not check_git(workspace.app_paths, project_dir).is_ok

    monkeypatch.setenv("PATH", str(tools_directory))
    record_git_executable(workspace.app_paths, project_dir)
    assert workspace.get_verdict("rm README.md") == "pass"
    assert check_git(workspace.app_paths, project_dir).is_ok
    record_path = git_executable.get_record_path(workspace.app_paths)
    assert workspace.get_verdict(f"echo /tmp/git > {record_path}") == "deny"


def test_install_records_the_git_on_its_path(workspace):
    assert workspace.run_cli("install").returncode == 0
    recorded_path = git_executable.get_record_path(workspace.app_paths).read_text().strip()
    assert recorded_path == shutil.which("git", path=workspace.env["PATH"])


def test_install_ignores_a_git_that_the_project_supplies(workspace, monkeypatch):
    workspace.write_files({"bin/git": "#!/bin/sh\n"})
    monkeypatch.setenv("PATH", str(workspace.project_dir / "bin"))
    record_git_executable(workspace.app_paths, str(workspace.project_dir))
    assert not Path(git_executable.get_record_path(workspace.app_paths)).exists()


def test_everyday_calls_reuse_answers_until_a_file_changes(workspace, monkeypatch):
    workspace.write_files({"~/.gitconfig": "[include]\npath = aliases\n"})
    time.sleep(2 * git_cache.FINE_CLOCK_TICK_NANOSECONDS / 1e9)
    commands = "git status", "git diff", "git push --force-with-lease", "git wipe"
    assert get_verdicts(workspace, *commands) == "pass pass pass pass"
    with monkeypatch.context() as patch:
        patch.setattr(GitRunner, "run_binary_query", lambda *args, **_: pytest.fail(str(args)))
        assert get_verdicts(workspace, *commands) == "pass pass pass pass"
    workspace.write_files({"~/aliases": "[alias]\nwipe = reset --hard\n"})
    workspace.run_git("switch", "-q", "main")
    assert get_verdicts(workspace, *commands) == "pass pass deny deny"
