"""`GitRunner` waits for git without polling, and ends all of a wrapper script at its timeout."""

import time

import pytest

from callfence.facts import git_process
from callfence.model.limits import Deadline


@pytest.fixture
def runner(workspace):
    root = str(workspace.project_dir)
    return git_process.GitRunner(root, f"{root}/.git", workspace.app_paths, Deadline.from_now())


def install_stand_in(workspace, runner, script):
    workspace.write_files({"~/git": f"#!/bin/sh\n{script}\n"})
    runner.executable = str(workspace.home / "git")


def test_exit_is_awaited_without_sleeping(workspace, runner, monkeypatch):
    install_stand_in(workspace, runner, "echo done; exec >&- 2>&-; sleep 0.05")
    sleep_durations = []
    monkeypatch.setattr(time, "sleep", sleep_durations.append)
    assert runner.run_query("status") == "done\n"
    assert sleep_durations == []


def test_timeout_applies_while_a_child_holds_the_pipes(workspace, runner, monkeypatch):
    marker_path = workspace.home / "finished"
    install_stand_in(workspace, runner, '(sleep 5; touch "$HOME/finished") & wait')
    monkeypatch.setattr(git_process, "GIT_TIMEOUT_SECONDS", 0.1)
    assert runner.run_query("status") is git_process.GIT_TIMED_OUT
    assert not marker_path.exists()
