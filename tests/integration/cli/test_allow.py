"""`callfence allow`: timed exceptions."""

import json
import time

import pytest

from callfence.policy.timed_exceptions import add_exception

RESET = "git reset --hard"


def run_allow(workspace, terminal, *args, **options):
    return workspace.run_cli("allow", *args, stdin=terminal, **options)


def test_an_exception_is_listed_logged_and_revocable(workspace, terminal):
    assert "`callfence allow git.discard --for 1h`" in workspace.decide_call(RESET).reason
    assert run_allow(workspace, terminal, "git.discard", "--for", "8h").returncode == 0
    assert [workspace.get_verdict(call) for call in (RESET, "git stash drop")] == ["pass", "deny"]
    [listed] = json.loads(workspace.run_cli("allow", "--json").stdout)
    assert (listed["rule"], listed["project"]) == ("git.discard", str(workspace.project_dir))
    assert "allows git.discard here" in workspace.run_cli("doctor").stdout
    assert workspace.run_cli("allow", "git.discard", "--revoke").returncode == 0
    assert workspace.get_verdict(RESET) == "deny"
    records = json.loads(workspace.run_cli("log", "--json").stdout)
    assert [(record["event"], record["rule"]) for record in records] == [
        ("allow", "git.discard"),
        ("revoke", "git.discard"),
    ]


def test_an_exception_expires(workspace, monkeypatch):
    add_exception(workspace.app_paths, str(workspace.project_dir), "git.discard", 600)
    assert workspace.decide_call(RESET).findings[0].override.label == "exception"
    time_after_expiry = time.time() + 601
    monkeypatch.setattr(time, "time", lambda: time_after_expiry)
    assert workspace.get_verdict(RESET) == "deny"


def test_an_exception_covers_one_repository(workspace):
    workspace.write_files(
        {"~/.claude/callfence.toml": '[[rule]]\nid="ship"\ntier="ask"\nstops=["ship"]'}
    )
    workspace.run_git("worktree", "add", "-q", "../tree")
    workspace.run_git("clone", "-q", ".", "../app2")
    add_exception(workspace.app_paths, str(workspace.project_dir), "ship", 600)
    directories = [workspace.home / name for name in ("app/src", "tree", "app2")]
    verdicts = [
        workspace.get_verdict("ship", project_dir=path, cwd=str(path)) for path in directories
    ]
    assert verdicts == ["pass", "pass", "ask"]
    assert workspace.get_verdict("cd ../app2 && ship") == "ask"


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["git.discard", "--for", "2d"], "the maximum is 8 hours"),
        (["git.discard", "--for", "soon"], "is not a duration"),
        (["git.discard", "--for", "0s"], "at least 1s"),
        (["git.discard", "git.discart"], 'did you mean "git.discard"'),
        (["callfence.unclear"], "nothing overrides it"),
        (["git.stash-drop"], "is managed"),
        (["--for", "1h"], "RULE"),
    ],
)
def test_invalid_requests_grant_nothing(workspace, terminal, args, message):
    workspace.write_files(
        {"~/managed/callfence.toml": 'soft_deny = ["$defaults", "git.stash-drop"]'}
    )
    assert message in run_allow(workspace, terminal, *args).stderr
    assert workspace.get_verdict(RESET) == "deny"


def test_a_rule_that_becomes_managed_or_hard_is_not_overridden(workspace):
    add_exception(workspace.app_paths, str(workspace.project_dir), "git.discard", 600)
    for tier in ("soft_deny", "hard_deny"):
        workspace.write_files({"~/managed/callfence.toml": f'{tier} = ["git.discard"]'})
        decision = workspace.decide_call(RESET)
        assert decision.verdict == "deny"
        assert "callfence allow" not in decision.reason


def test_only_the_user_may_grant_one(workspace, terminal):
    agent_env = workspace.env | {"CLAUDECODE": "1"}
    assert "own terminal" in run_allow(workspace, terminal, "git.discard", env=agent_env).stderr
    assert "own terminal" in workspace.run_cli("allow", "git.discard", input="").stderr
    assert "home directory" in run_allow(workspace, terminal, "x.y", cwd=workspace.home).stderr
    assert workspace.get_verdict("script -qc 'callfence allow --for 1h git.discard'") == "deny"
    assert workspace.get_verdict(RESET) == "deny"
