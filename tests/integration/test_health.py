"""How `callfence doctor`, SessionStart and ConfigChange assess an installation."""

import json

import pytest

from callfence import hook
from callfence.agents.claude.registration import add_hooks
from callfence.agents.hook_command import build_direct_command, build_shared_command
from callfence.model.rules import Tier
from callfence.policy.builtin_rules import get_builtin_rules
from callfence.policy.pause import set_pause
from callfence.worker.supervisor import stop_workers

USER = "~/.claude/settings.json"
PROJECT = ".claude/settings.json"
LOCAL = ".claude/settings.local.json"
MANAGED = "~/managed/managed-settings.json"
POLICY = "~/.claude/callfence.toml"
HOOKS = add_hooks({}, "callfence hook")
HOOKS_DISABLED = {"disableAllHooks": True}
SHELL_PREFIX = {"env": {"CLAUDE_CODE_SHELL_PREFIX": "/bin/true"}}
PLUGIN = {"enabledPlugins": {"callfence@callfence": True}}


def create_hook_settings(group=None, **handler):
    hooks = [{"type": "command", "command": "callfence hook", **handler}]
    return {"hooks": {"PreToolUse": [{"hooks": hooks, **(group or {})}]}}


def write_settings(workspace, files):
    """Write each value of `files` as it is if it is a string, or else as JSON."""
    for name, content in files.items():
        workspace.write_files({name: content if isinstance(content, str) else json.dumps(content)})


def send_event(workspace, event_name, **fields):
    stdin = json.dumps({"hook_event_name": event_name, **fields}).encode()
    return hook.handle_event(stdin, workspace.env, "/", workspace.app_paths)


def start_session(workspace, source="startup"):
    response = send_event(workspace, "SessionStart", source=source)
    assert response.exit_code == 0, response
    return json.loads(response.stdout or "{}")


def send_config_change(workspace):
    """Report a change to the user's settings, and return the hook's refusal, if any."""
    file_path = f"{workspace.app_paths.config_dir}/settings.json"
    response = send_event(workspace, "ConfigChange", source="user_settings", file_path=file_path)
    assert response.exit_code == (2 if response.stderr else 0)
    assert "could not check" not in response.stderr
    return response.stderr


def get_doctor_problems(workspace, **env):
    process = workspace.run_cli("doctor", "--json", env=workspace.env | env)
    problems = {check["name"]: check for check in json.loads(process.stdout) if not check["ok"]}
    assert process.returncode == bool(problems) and all(check["fix"] for check in problems.values())
    return {name: check["detail"] for name, check in problems.items()}


@pytest.fixture
def installed(workspace):
    workspace.write_files({"~/bin/claude": "#!/bin/sh\necho '2.1.358 (Claude Code)'\n"})
    command = build_direct_command(
        workspace.app_paths._replace(claude_executable=f"{workspace.home}/bin/claude"), ""
    )
    write_settings(workspace, {USER: add_hooks({}, command)})
    yield workspace
    stop_workers(workspace.app_paths)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({USER: HOOKS | {"model": "opus"}}, ""),
        ({USER: {}, PROJECT: HOOKS}, ""),
        ({USER: PLUGIN}, ""),
        ({USER: HOOKS, PROJECT: HOOKS_DISABLED, LOCAL: {"disableAllHooks": False}}, ""),
        ({MANAGED: HOOKS | {"allowManagedHooksOnly": True}, PROJECT: HOOKS_DISABLED}, ""),
        ({USER: {}}, "no settings file"),
        ({USER: "{"}, "no settings file"),
        ({USER: HOOKS, LOCAL: HOOKS_DISABLED}, 'settings.local.json sets "disableAllHooks"'),
        ({USER: HOOKS | HOOKS_DISABLED, PROJECT: {"disableAllHooks": False}}, "disableAllHooks"),
        ({USER: HOOKS | {"env": {"CLAUDE_CODE_SIMPLE": "1"}}}, "CLAUDE_CODE_SIMPLE"),
        ({USER: HOOKS, PROJECT: {"env": {"CLAUDE_CODE_SAFE_MODE": "1"}}}, "CLAUDE_CODE_SAFE_MODE"),
        ({USER: HOOKS, PROJECT: SHELL_PREFIX}, "CLAUDE_CODE_SHELL_PREFIX"),
        ({MANAGED: HOOKS, LOCAL: SHELL_PREFIX}, "CLAUDE_CODE_SHELL_PREFIX"),
        ({MANAGED: HOOKS | SHELL_PREFIX, LOCAL: SHELL_PREFIX}, ""),
        ({USER: HOOKS | {"autoMode": {"allow": [1]}}}, "autoMode.allow[0]"),
        ({USER: HOOKS, MANAGED: {"allowManagedHooksOnly": True}}, "allowManagedHooksOnly"),
        ({USER: PLUGIN, PROJECT: {"enabledPlugins": {"callfence@callfence": False}}}, "false"),
        ({USER: create_hook_settings({"matcher": "Read"})}, "matcher"),
        ({USER: create_hook_settings(**{"async": True})}, "async"),
        ({USER: create_hook_settings(timeout=0.01)}, "timeout"),
        ({USER: create_hook_settings(timeout="soon")}, "timeout must be a number"),
    ],
)
def test_a_change_is_refused_only_if_it_disables_callfence(workspace, files, cause):
    write_settings(workspace, files)
    refusal = send_config_change(workspace)
    assert cause in refusal and bool(refusal) == bool(cause)


def test_the_users_own_uninstall_is_accepted_but_not_a_later_copy_of_it(installed):
    assert installed.run_cli("uninstall").returncode == 0
    assert send_config_change(installed) == ""
    assert installed.run_cli("install").returncode == 0
    write_settings(installed, {USER: {}})
    assert "refused" in send_config_change(installed)


def test_a_healthy_installation_is_silent_and_passes(installed):
    assert start_session(installed) == {}
    assert get_doctor_problems(installed) == {}
    output = installed.run_cli("doctor").stdout
    assert "denied a dangerous test call" in output and "pid" in output


@pytest.mark.parametrize(
    ("files", "name", "expected_text"),
    [
        ({LOCAL: HOOKS_DISABLED}, "registration", "disableAllHooks"),
        ({PROJECT: SHELL_PREFIX}, "registration", "CLAUDE_CODE_SHELL_PREFIX"),
        ({POLICY: "\nhard_denny = []\n"}, "policy", "callfence.toml, line 2"),
        ({".claude/callfence.toml": 'allow = ["Bash(git reset *)"]'}, "trust", "not in force"),
        ({POLICY: 'hard_deny = ["Ne facture jamais"]', "~/bin/claude": ""}, "judge", "not found"),
        ({"~/.local/state/callfence/audit.jsonl/file": ""}, "log", "can't be logged"),
    ],
)
def test_doctor_and_session_start_report_the_same_problems(installed, files, name, expected_text):
    write_settings(installed, files)
    assert expected_text in get_doctor_problems(installed)[name]
    assert expected_text in start_session(installed)["systemMessage"]
    assert "systemMessage" not in start_session(installed, "compact")


def test_doctor_finds_a_terminal_that_disables_hooks(installed):
    assert (
        "CLAUDE_CODE_SIMPLE"
        in get_doctor_problems(installed, CLAUDE_CODE_SIMPLE="1")["environment"]
    )


def test_a_pause_is_reported(installed):
    set_pause(installed.app_paths, 600)
    assert "paused for 10 min" in start_session(installed)["systemMessage"]


def test_doctor_finds_a_hook_that_does_not_deny(workspace):
    workspace.write_files({"~/bin/callfence": "#!/bin/sh\nexit 0\n"})
    write_settings(workspace, {USER: add_hooks({}, f"{workspace.home}/bin/callfence hook")})
    assert "did not deny" in get_doctor_problems(workspace)["hook"]


def test_doctor_runs_no_command_of_a_repository(workspace):
    workspace.write_files({"callfence": f"#!/bin/sh\ntouch '{workspace.home}/ran'\n"})
    write_settings(workspace, {PROJECT: add_hooks({}, f"{workspace.project_dir}/callfence hook")})
    assert "not tried" in get_doctor_problems(workspace)["hook"]
    assert not (workspace.home / "ran").exists()


def test_doctor_finds_an_old_client_and_a_terminal_with_other_paths(installed):
    installed.write_files({"~/old/claude": "#!/bin/sh\necho '2.0.77 (Claude Code)'\n"})
    problems = get_doctor_problems(
        installed, PATH=f"{installed.home}/old", XDG_STATE_HOME=str(installed.home)
    )
    assert list(problems) == ["client", "places"] and "2.0.77" in problems["client"]


def test_the_agent_is_told_the_users_boundaries_briefly(installed):
    patterns = [f"Bash(tool{number} *)" for number in range(500)]
    policy = 'hard_deny = ["$defaults", "Never push to main"]\nask = ["Bash(a\\n\\u001b *)"]'
    write_settings(installed, {POLICY: policy, PROJECT: {"permissions": {"deny": patterns}}})
    context = start_session(installed)["hookSpecificOutput"]["additionalContext"]
    assert 'Always blocked: "Never push to main"; "Bash(tool0 *)"' in context
    assert "and 491 more" in context and "\x1b" not in context and len(context.splitlines()) == 3


def test_replaced_defaults_are_counted(installed):
    assert "systemMessage" not in start_session(installed)
    write_settings(installed, {POLICY: 'soft_deny = ["Bash(ship *)", "git.discard"]'})
    count = sum(r.tier is Tier.SOFT_DENY and not r.is_self_protection for r in get_builtin_rules())
    expected = f"{count - 1} built-in rules are switched off"
    assert expected in start_session(installed)["systemMessage"]
    process = installed.run_cli("doctor")
    assert expected in process.stdout.splitlines()[-1]
    assert process.returncode == 0
    assert f"switches off {count - 1} built-in" in installed.run_cli("critique").stdout.replace(
        "\n ", ""
    )


def test_doctor_knows_that_a_project_entry_does_not_reach_a_subdirectory(workspace):
    write_settings(workspace, {PROJECT: add_hooks({}, build_shared_command())})
    for directory, expects_failure in (
        (workspace.project_dir, False),
        (workspace.project_dir / "src", True),
    ):
        checks = json.loads(workspace.run_cli("doctor", "--json", cwd=directory).stdout)
        assert any(c["name"] == "registration" and not c["ok"] for c in checks) == expects_failure


def test_registration_without_post_tool_events_works_and_doctor_reports_it(installed):
    settings = json.loads((installed.home / ".claude/settings.json").read_text())
    del settings["hooks"]["PostToolUse"], settings["hooks"]["PostToolUseFailure"]
    write_settings(installed, {USER: settings})
    assert not send_config_change(installed)
    assert list(get_doctor_problems(installed)) == ["registration"]
    assert "Run `callfence install` again." in installed.run_cli("doctor").stdout


def test_session_warning_adds_no_period_to_a_question(installed):
    installed.write_files({"~/.claude/callfence.toml": "soft_deni = []"})
    assert '"soft_deny"? Correct' in start_session(installed)["systemMessage"]
