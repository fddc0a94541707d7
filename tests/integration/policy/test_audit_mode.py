"""What audit mode covers, who may set it, and who is told about it."""

import json

import pytest

from callfence.policy.pause import set_pause
from support.sessions import AgentSession

MANAGED = "~/managed/callfence.toml"
USER = "~/.claude/callfence.toml"
PROJECT = ".claude/callfence.toml"
AUDIT = 'mode = "audit"\n'
ENFORCE = 'mode = "enforce"\n'
NO_SHIP = 'hard_deny = ["$defaults", "Bash(ship *)"]\n'
SHIP_RULE = '[[rule]]\nid = "ship"\ntier = "soft_deny"\nmatch = { command = "ship *" }\n'
RESET = "git reset --hard"
WIPE = "rm -rf ~"


@pytest.mark.parametrize(
    ("files", "call", "expected"),
    [
        ({PROJECT: AUDIT + NO_SHIP}, "ship", "pass"),
        ({PROJECT: SHIP_RULE + AUDIT}, "ship", "pass"),
        ({PROJECT: AUDIT + SHIP_RULE + ENFORCE}, "ship", "deny"),
        ({PROJECT: AUDIT + 'ask = ["Never run `ship`"]'}, "ship", "pass"),
        ({PROJECT: AUDIT}, RESET, "deny"),
        ({PROJECT: AUDIT + 'hard_deny = ["git.*"]'}, RESET, "deny"),
        ({PROJECT: AUDIT + SHIP_RULE.replace('"ship"', '"git.discard"')}, RESET, "deny"),
        ({PROJECT: AUDIT + NO_SHIP, USER: NO_SHIP}, "ship", "deny"),
        ({USER: SHIP_RULE + AUDIT}, RESET, "deny"),
        ({USER: AUDIT}, RESET, "pass"),
        ({USER: AUDIT + 'hard_deny = ["$defaults", "git.*"]'}, RESET, "pass"),
        ({USER: AUDIT}, WIPE, "deny"),
        ({USER: AUDIT + 'soft_deny = ["*.*"]'}, WIPE, "deny"),
        ({USER: AUDIT}, "callfence pause 1h", "deny"),
        ({USER: AUDIT}, "echo 'unclosed", "ask"),
        ({USER: AUDIT, PROJECT: NO_SHIP}, "ship", "deny"),
        ({USER: AUDIT, MANAGED: NO_SHIP}, "ship", "deny"),
        ({USER: AUDIT, MANAGED: 'soft_deny = ["$defaults", "git.*"]'}, RESET, "deny"),
        ({USER: AUDIT + 'soft_deny = ["git.*"]', MANAGED: ENFORCE}, RESET, "deny"),
        ({MANAGED: AUDIT}, RESET, "pass"),
        ({MANAGED: AUDIT, USER: ENFORCE}, RESET, "deny"),
        ({MANAGED: AUDIT, USER: NO_SHIP}, "ship", "deny"),
        ({USER: 'mode = "adit"'}, RESET, "deny"),
        ({USER: AUDIT + NO_SHIP + 'allow = ["Bash(ship)"]'}, "ship", "pass"),
        # The judge must still be consulted, and there is none.
        ({PROJECT: AUDIT + NO_SHIP, USER: 'ask = ["Never upset the auditors"]'}, "ship", "ask"),
        ({USER: AUDIT + 'ask = ["Never upset the auditors"]'}, "ship", "pass"),
    ],
)
def test_coverage(workspace, files, call, expected):
    workspace.write_files(files)
    assert workspace.get_verdict(call) == expected


def test_an_invalid_mode_is_explained(workspace):
    workspace.write_files({USER: '\nmode = "adit"'})
    [diagnostic] = workspace.load_policy().diagnostics
    assert str(diagnostic).endswith('line 2: unknown mode "adit"; did you mean "audit"?')


def test_only_what_would_be_stopped_counts_as_audited(workspace):
    workspace.write_files({USER: AUDIT})
    assert workspace.decide_call(RESET).findings[0].is_audited
    set_pause(workspace.app_paths, 60)
    assert not workspace.decide_call(RESET).findings[0].is_audited


def test_the_agent_learns_nothing_and_the_log_has_the_verdict(workspace):
    workspace.write_files({USER: AUDIT})
    session = AgentSession(workspace)
    assert session.send_event("PreToolUse", "cat .env", **session.create_fields()) == {}
    [record] = json.loads(workspace.run_cli("log", "--json").stdout)
    assert (record["verdict"], record["would_be"], record["lifted_by"]) == ("pass", "deny", "audit")


def test_an_audited_loss_can_be_undone(workspace):
    workspace.write_files({USER: AUDIT})
    AgentSession(workspace).write_files({"notes.md": None}, call="rm notes.md")
    assert workspace.run_cli("undo", "--yes").returncode == 0
    assert (workspace.project_dir / "notes.md").exists()


def test_the_user_is_told_and_the_agent_is_not(workspace):
    workspace.write_files({PROJECT: AUDIT + NO_SHIP})
    output = AgentSession(workspace).send_event("SessionStart", "", source="startup")
    assert "audit mode is on" in output.pop("systemMessage")
    assert "ship" not in json.dumps(output)
    checks = json.loads(workspace.run_cli("doctor", "--json").stdout)
    assert [check["ok"] for check in checks if "audit mode is on" in check["detail"]] == [True]
    assert "[audit] Bash(ship *)" in workspace.run_cli("rules").stdout
    assert "would deny, but is in audit mode" in workspace.run_cli("check", "ship").stdout


@pytest.mark.parametrize("name", [USER, PROJECT])
@pytest.mark.parametrize(
    ("old_text", "new_text", "expected"),
    [
        ("", AUDIT, "deny"),
        ("", SHIP_RULE + AUDIT, "deny"),
        (SHIP_RULE, SHIP_RULE + AUDIT, "deny"),
        (AUDIT + SHIP_RULE + ENFORCE, AUDIT + SHIP_RULE, "deny"),
        (AUDIT, AUDIT + NO_SHIP, "pass"),
        (AUDIT + NO_SHIP, NO_SHIP, "pass"),
        (SHIP_RULE + AUDIT, SHIP_RULE, "pass"),
    ],
)
def test_the_agent_cannot_set_it(workspace, name, old_text, new_text, expected):
    workspace.write_files({name: old_text})
    path = workspace.home / name[2:] if name == USER else workspace.project_dir / name
    edit = {"file_path": str(path), "old_string": old_text, "new_string": new_text}
    assert workspace.get_verdict(edit, "Edit") == expected
