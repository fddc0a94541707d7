"""Losses from git commands, in merges, worktrees and submodules, and when git fails."""

import os
import shutil
import subprocess

import pytest

from callfence.facts import git_executable, git_process
from support.scenarios import (
    ENV_WITH_SECRET,
    get_verdicts,
    write_current_file,
)
from support.sessions import AgentSession


def test_reset_of_clean_tree_passes_and_is_reported_lossless(workspace):
    workspace.run_git("checkout", "--", ".")
    decision = workspace.decide_call("git reset --hard")
    assert decision.verdict == "pass"
    lossless = [(effect.kind, effect.target) for effect in decision.lossless_effects]
    assert ("git.discard", str(workspace.project_dir)) in lossless


def test_staged_edit_survives_checkout_but_not_reset(workspace):
    workspace.run_git("add", "src/app.py")
    assert workspace.get_verdict("git checkout -- src") == "pass"
    assert workspace.get_verdict("git reset --hard") == "deny"


def test_branch_deletion_requires_commits_reachable_from_another_ref(workspace):
    workspace.run_git("switch", "-qc", "spike")
    workspace.commit_files({"spike.py": "1\n"})
    workspace.run_git("stash", "-u")
    assert workspace.get_verdict("git reset --hard HEAD~1") == "deny"
    workspace.run_git("switch", "-q", "topic")
    assert workspace.get_verdict("git branch -D spike") == "deny"
    assert workspace.get_verdict("git checkout -B spike") == "deny"
    workspace.run_git("update-ref", "refs/remotes/origin/spike", "spike")
    assert workspace.get_verdict("git branch -D spike") == "pass"


def test_earlier_steps_preserve_branch_commits(workspace):
    workspace.run_git("stash", "-u")
    workspace.commit_files({"spike.py": "1\n"})
    workspace.run_git("branch", "duplicate")
    assert workspace.get_verdict("git switch main && git branch -D topic duplicate") == "deny"
    workspace.run_git("branch", "-D", "duplicate")
    assert workspace.get_verdict("git reset --hard origin/main") == "deny"
    assert workspace.get_verdict("git branch kept && git reset --hard origin/main") == "pass"
    verdict = workspace.get_verdict("git switch main && git merge topic && git branch -D topic")
    assert verdict == "pass"


def test_pruned_branch_may_be_deleted_only_if_its_changes_were_merged(clean_workspace):
    clean_workspace.commit_files({"draft.py": "1\n"})
    clean_workspace.commit_files({"spike.py": "1\n"})
    clean_workspace.run_git("update-ref", "-d", "refs/remotes/origin/topic")
    clean_workspace.run_git("switch", "-q", "main")
    assert clean_workspace.get_verdict("git branch -D topic") == "deny"
    clean_workspace.commit_files({"README.md": "# shop, renamed\n"})
    clean_workspace.run_git("merge", "-q", "--squash", "topic")
    clean_workspace.run_git("commit", "-qm", "Squash the topic")
    assert clean_workspace.get_verdict("git branch -D topic") == "pass"
    clean_workspace.run_git("switch", "-q", "topic")
    clean_workspace.commit_files({"spike.py": "2\n"})
    clean_workspace.run_git("switch", "-q", "main")
    assert clean_workspace.get_verdict("git branch -D topic") == "deny"


def test_applied_stash_may_be_dropped(workspace):
    workspace.run_git("stash", "apply")
    assert workspace.get_verdict("git stash drop") == "pass"


def test_submodule_edits_count_only_for_commands_that_reach_them(workspace):
    workspace.run_git("checkout", "--", ".")
    shutil.copytree(workspace.project_dir, workspace.home / "library")
    workspace.run_git(
        "-c", "protocol.file.allow=always", "submodule", "add", "-q", f"{workspace.home}/library"
    )
    workspace.run_git("commit", "-qm", "Add the library")
    workspace.write_files({"library/README.md": "Edited here only.\n"})
    assert workspace.get_verdict("git reset --hard") == "pass"
    assert workspace.get_verdict("git submodule update --force") == "deny"
    assert workspace.get_verdict("git submodule update --force --depth 1") == "deny"
    assert workspace.get_verdict("git submodule deinit -f tests") == "pass"
    assert workspace.get_verdict("git reset --hard --recurse-submodules") == "deny"
    assert workspace.get_verdict("rm -rf library") == "deny"


def test_worktree_removal_requires_no_uncommitted_files(workspace):
    workspace.run_git("worktree", "add", "-q", "../tree", "main")
    for command in "git worktree remove --force ../tree", "rm -rf ../tree":
        assert workspace.get_verdict(command) == "pass"
    workspace.write_files({"~/tree/draft.md": "only here\n"})
    for command in "git worktree remove --force ../tree", "rm -rf ../tree":
        assert workspace.get_verdict(command) == "deny"


def test_worktree_removal_loses_ignored_data(workspace):
    workspace.run_git("worktree", "add", "-q", "../tree", "main")
    workspace.write_files(
        {"~/tree/dist/a.js": "1\n", "~/tree/.env": (workspace.project_dir / ".env").read_text()}
    )
    assert workspace.get_verdict("git worktree remove ../tree") == "pass"
    workspace.write_files({"~/tree/data/results.csv": "1\n"})
    assert workspace.get_verdict("git worktree remove ../tree") == "deny"


def test_git_does_not_descend_into_nested_worktree(clean_workspace):
    clean_workspace.run_git("worktree", "add", "-q", "trees/fix", "main")
    clean_workspace.write_files(
        {"trees/fix/README.md": "Edited.\n", "trees/fix/.env.local": ENV_WITH_SECRET}
    )
    verdicts = get_verdicts(clean_workspace, "git clean -fd", "git add -A", "git clean -ffd")
    assert verdicts == "pass pass deny"
    assert clean_workspace.get_verdict("git stash && git -C trees/fix reset --hard") == "deny"


@pytest.mark.parametrize("subcommand", ["merge", "rebase"])
def test_conflict_is_reproducible_but_user_resolution_is_not(clean_workspace, subcommand):
    clean_workspace.commit_files({"src/app.py": "ours\n"})
    clean_workspace.run_git("switch", "-q", "main")
    clean_workspace.commit_files({"src/app.py": "theirs\n", "src/util.py": "theirs\n"})
    clean_workspace.run_git("switch", "-q", "topic")
    with pytest.raises(subprocess.CalledProcessError):
        clean_workspace.run_git(subcommand, "main")
    commands = f"git {subcommand} --abort", "git reset --hard", "git checkout --theirs src/app.py"
    verdicts = get_verdicts(clean_workspace, *commands, "git push --force-with-lease")
    assert verdicts == "pass pass pass pass"
    write_current_file(clean_workspace.project_dir / "src/app.py", "both\n", seconds_ahead=30)
    assert get_verdicts(clean_workspace, *commands) == "deny deny deny"
    agent = AgentSession(clean_workspace)
    agent.write_files({"src/app.py": "resolved\n"})
    assert agent.get_verdicts(*commands) == "pass pass pass"


def test_alias_in_git_config_is_expanded(workspace):
    workspace.run_git("config", "alias.wipe", "reset --hard")
    assert workspace.get_verdict("git wipe") == "deny"


def test_push_is_evaluated_against_its_destination_branch(workspace):
    workspace.run_git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/live")
    verdicts = get_verdicts(workspace, "git push origin :live", "git push --force-with-lease")
    assert verdicts == "deny pass"
    workspace.run_git("branch", "-qu", "origin/main")
    workspace.run_git("config", "push.default", "upstream")
    assert workspace.get_verdict("git push --force-with-lease") == "deny"


def test_programs_configured_by_repository_are_never_run(workspace):
    marker = workspace.home / "ran"
    workspace.write_files(
        {"~/probe": f"#!/bin/sh\ntouch {marker}\n", ".gitattributes": "* filter=a diff=a\n"}
    )
    keys = "core.fsmonitor core.pager filter.a.clean filter.a.process diff.a.textconv diff.external"
    for key in keys.split():
        workspace.run_git("config", key, str(workspace.home / "probe"))
    workspace.run_git("config", "filter.a.required", "true")
    for name in "README.md", "src/util.py":
        os.utime(workspace.project_dir / name)  # git must now compare their content
    verdict = workspace.get_verdict(
        "git reset --hard; git ls-files -m | xargs rm; git branch -D main"
    )
    assert verdict == "deny"
    assert workspace.get_verdict("rm README.md") == "pass"
    assert not marker.exists()


@pytest.mark.parametrize(
    "program", [None, "#!/bin/sh\nexec /bin/sleep 30\n", "#!/bin/sh\nexit 1\n"]
)
def test_git_failure_counts_as_loss(workspace, monkeypatch, program):
    workspace.run_git("checkout", "--", ".")
    workspace.write_files({"~/bin/git": program} if program else {})
    monkeypatch.setattr(git_executable, "GIT_SEARCH_DIRECTORIES", ["~/bin"])
    monkeypatch.setattr(git_process, "GIT_TIMEOUT_SECONDS", 0.1)
    for command in "git reset --hard", "rm -r tests", "git stash drop", "git branch -D main":
        assert workspace.get_verdict(command) == "deny"
    assert workspace.get_verdict("git status && ls") == "pass"
