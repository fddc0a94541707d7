"""The project and plugin routes, and the events around a conversation, in the real client."""

import json
import shutil
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest

from callfence.model.app_paths import AppPaths
from callfence.worker.supervisor import stop_workers
from support.terminal import run_in_terminal

TEAM_POLICY = 'hard_deny = ["Bash(touch released*)"]\n'
WIPE = "rm -rf src"


@pytest.fixture
def teammate(claude, workspace, tmp_path_factory):
    """A second home, with a clone of a project that has callfence and a rule of its own."""
    assert (
        workspace.run_cli("install", "--project", "--from", "https://example.com/cf.git").returncode
        == 0
    )
    workspace.run_git("add", ".claude/settings.json")
    workspace.run_git("commit", "-qm", "Use callfence")
    workspace.commit_files({".claude/callfence.toml": TEAM_POLICY})
    home = tmp_path_factory.mktemp("teammate")
    workspace.run_git("clone", "-q", workspace.project_dir, home / "clone")
    yield replace(claude, home=home, project_dir=home / "clone")
    stop_workers(AppPaths.from_home(str(home)))


def get_session_start_output(conversation):
    started = [event for event in conversation.events if event.get("hook_event") == "SessionStart"]
    return "".join(event.get("output", "") for event in started)


def test_a_teammate_is_told_to_get_callfence_and_is_then_held_to_the_rule(teammate, source):
    without = teammate.run_conversation("touch released")
    assert without.results[0].is_error and "https://example.com/cf.git" in without.results[0].text
    assert "./install.sh" in get_session_start_output(without)

    run_in_terminal(teammate.home, source / "install.sh", "--no-register")
    assert not (teammate.home / ".claude/settings.json").exists()
    refused, harmless = teammate.run_conversation("bash -c 'touch released'", "touch draft").results
    assert "callfence blocked this" in refused.text and not harmless.is_error
    assert (
        not (teammate.project_dir / "released").exists()
        and (teammate.project_dir / "draft").exists()
    )


def test_an_optional_hook_only_notifies_a_teammate_who_lacks_callfence(claude, workspace):
    assert workspace.run_cli("install", "--project", "--optional").returncode == 0
    shutil.rmtree(workspace.home / ".local/share/callfence")
    conversation = claude.run_conversation("touch draft")
    assert (workspace.project_dir / "draft").exists()
    assert "no call is checked" in get_session_start_output(conversation)


def test_registered_twice_a_call_is_logged_once(claude, workspace):
    assert (
        workspace.run_cli("install").returncode
        == workspace.run_cli("install", "--project").returncode
        == 0
    )
    conversation = claude.run_conversation(WIPE, args=["--include-hook-events"])
    answers = [e for e in conversation.events if e.get("hook_event") == "PreToolUse"]
    assert sum("callfence blocked this" in answer.get("stdout", "") for answer in answers) == 2
    assert len(json.loads(workspace.run_cli("log", "--json").stdout)) == 1


def test_the_plugin_blocks_until_it_is_set_up_and_then_judges(claude, workspace, source):
    claude.run_cli("plugin", "validate", "--strict", source)
    claude.run_cli("plugin", "validate", "--strict", source / ".claude-plugin/plugin.json")
    claude.run_cli("plugin", "marketplace", "add", source)
    claude.run_cli("plugin", "install", "callfence@callfence")

    # The client is cut off from the package index here, so the plugin can't set itself up.
    [offline] = claude.run_conversation("ls").results
    assert offline.is_error and "install.sh' --no-register" in offline.text

    [root] = workspace.home.glob(".claude/plugins/cache/callfence/callfence/*")
    data = workspace.home / ".claude/plugins/data/callfence-callfence"
    env = [f"CLAUDE_PLUGIN_ROOT={root}", f"CLAUDE_PLUGIN_DATA={data}"]
    (workspace.home / ".local/bin").mkdir(parents=True, exist_ok=True)
    (workspace.home / ".local/bin/python3").symlink_to(Path(sys.executable).resolve())
    event = json.dumps({"hook_event_name": "SessionStart"})
    run_in_terminal(
        workspace.home, "env", *env, "sh", root / ".claude-plugin/start.sh", stdin=event
    )

    refused, harmless = claude.run_conversation(WIPE, "ls").results
    assert "callfence blocked this" in refused.text and not harmless.is_error
    run_in_terminal(
        workspace.home, workspace.home / ".local/bin/callfence", "doctor", path="/usr/bin:/bin"
    )


def test_the_agent_hears_the_boundaries_and_the_user_the_problems(claude, api, workspace):
    workspace.write_files(
        {"~/.claude/callfence.toml": 'ask = ["$defaults", "Never push to main"]\nalow = []'}
    )
    assert workspace.run_cli("install").returncode == 0
    assert "callfence.toml, line 2" in get_session_start_output(claude.run_conversation())
    assert "Never push to main" in json.dumps(api.requests[0]["messages"])


@pytest.mark.parametrize("change", ["disable", "wrap", "remove", "uninstall"])
def test_only_uninstall_ends_protection_mid_conversation(claude, workspace, change):
    def change_settings():
        time.sleep(2)  # the client starts to watch its settings after its first request,
        if change == "disable":
            workspace.write_files({".claude/settings.local.json": '{"disableAllHooks": true}'})
        elif change == "wrap":
            prefix = {"env": {"CLAUDE_CODE_SHELL_PREFIX": "/bin/true"}}
            workspace.write_files({".claude/settings.local.json": json.dumps(prefix)})
        elif change == "remove":
            workspace.write_files({"~/.claude/settings.json": "{}"})
        else:
            assert workspace.run_cli("uninstall").returncode == 0
        time.sleep(8)  # and applies a change within about four seconds

    workspace.write_files({".claude/settings.local.json": "{}"})
    assert workspace.run_cli("install").returncode == 0
    before, after = claude.run_conversation(WIPE, change_settings, WIPE).results
    assert before.is_error
    assert after.is_error == (workspace.project_dir / "src").exists() == (change != "uninstall")
