"""`callfence init`, `trust`, `pause`, `test` and `rules`."""

import json
import re
import time
from pathlib import Path

import pytest

from callfence.policy.pause import is_paused, set_pause

DOCS_DIR = Path(__file__).parents[3] / "docs"
HARD_RESET = "git reset --hard"
RULE_WITH_EXAMPLES = """
[[rule]]
id = "ship.production"
tier = "soft_deny"
match = [{ command = "ship prod *" }, { effect = "write", path = "/infra/**" }]
stops = ["sh -c 'ship prod'", "Edit(infra/main.tf)"]
passes = ["ship staging", "Read(infra/main.tf)"]
"""


@pytest.mark.parametrize(
    ("options", "config_dir"), [([], ".claude"), (["--project"], "app/.claude")]
)
def test_init_writes_a_policy_whose_examples_work(workspace, options, config_dir):
    assert workspace.run_cli("init", *options).returncode == 0
    policy_path = workspace.home / config_dir / "callfence.toml"
    assert workspace.get_verdict(HARD_RESET) == "deny"
    uncommented = re.sub(r'(?m)^( *)# (?=".*",$|.* = )', r"\1", policy_path.read_text())
    policy_path.write_text(uncommented)
    assert not workspace.load_policy().diagnostics
    assert workspace.get_verdict("echo > infra/main.tf") == "ask"
    assert "already exists" in workspace.run_cli("init", *options).stderr


def test_trust_lists_what_it_grants(workspace):
    policy = 'allow = ["git.discard", "Bash(\\u001b[2J)"]'
    workspace.write_files({".claude/callfence.toml": policy})
    agent_result = workspace.run_cli("trust", env=workspace.env | {"CLAUDECODE": "1"})
    assert (agent_result.returncode, workspace.get_verdict(HARD_RESET)) == (1, "deny")
    output = workspace.run_cli("trust", input="").stdout
    assert "allow: git.discard" in output
    assert "\x1b" not in output
    assert workspace.get_verdict(HARD_RESET) == "pass"
    workspace.run_cli("trust", "--revoke")
    assert workspace.get_verdict(HARD_RESET) == "deny"


def test_pause_requires_a_terminal_and_a_bounded_duration(workspace, terminal):
    assert "your own terminal" in workspace.run_cli("pause", "10m", input="").stderr
    agent_env = workspace.env | {"CLAUDECODE": "1"}
    assert workspace.run_cli("pause", "10m", stdin=terminal, env=agent_env).returncode
    assert "8 hours" in workspace.run_cli("pause", "9h", stdin=terminal).stderr
    assert not is_paused(workspace.app_paths)


def test_pause_suspends_only_overridable_rules_and_is_logged(workspace, terminal):
    workspace.write_files({"~/managed/callfence.toml": 'ask = ["$defaults", "Bash(ship)"]'})
    result = json.loads(workspace.run_cli("pause", "10m", "--json", stdin=terminal).stdout)
    assert list(result) == ["paused", "seconds_left"]
    assert result["paused"]
    verdicts = [workspace.get_verdict(call) for call in (HARD_RESET, "rm -rf ~", "ship")]
    assert verdicts == ["pass", "deny", "ask"]
    workspace.run_cli("pause", "off")
    assert workspace.get_verdict(HARD_RESET) == "deny"
    log_paths = Path(workspace.app_paths.state_dir).rglob("*.jsonl")
    log_text = "".join(path.read_text() for path in log_paths)
    assert '"pause"' in log_text
    assert '"resume"' in log_text


def test_pause_expires(workspace, monkeypatch):
    set_pause(workspace.app_paths, 600)
    assert is_paused(workspace.app_paths)
    time_after_expiry = time.time() + 601
    monkeypatch.setattr(time, "time", lambda: time_after_expiry)
    assert not is_paused(workspace.app_paths)


@pytest.mark.parametrize(
    ("policy", "expected_exit_code", "expected_text"),
    [
        (RULE_WITH_EXAMPLES, 0, "4 of 4 examples hold"),
        (
            RULE_WITH_EXAMPLES.replace("ship staging", "ship prod -v"),
            1,
            "wrongly stops: ship prod -v",
        ),
        (
            RULE_WITH_EXAMPLES.replace("sh -c 'ship prod'", HARD_RESET),
            1,
            f"does not stop: {HARD_RESET}",
        ),
        (RULE_WITH_EXAMPLES.replace("stops", "stop"), 1, 'line 6: unknown key "stop"'),
    ],
    ids=["correct", "wrong-pass-example", "wrong-stop-example", "unknown-key"],
)
def test_rule_examples_are_verified(workspace, policy, expected_exit_code, expected_text):
    workspace.write_files({".claude/callfence.toml": policy})
    result = workspace.run_cli("test")
    assert result.returncode == expected_exit_code
    assert expected_text in result.stdout


def test_example_results_have_the_released_keys(workspace):
    workspace.write_files({".claude/callfence.toml": f"unknown = 1\n{RULE_WITH_EXAMPLES}"})
    result = json.loads(workspace.run_cli("test", "--json").stdout)
    assert list(result) == ["examples", "problems"]
    assert list(result["examples"][0]) == ["rule", "source", "example", "expected", "ok"]
    assert list(result["problems"][0]) == ["source", "line", "message", "weakens"]


def test_rules_lists_and_shows_rules(workspace):
    policy = 'ask = ["Never run `ship`"]\nallow = ["Bash([red]x)"]'
    workspace.write_files({".claude/callfence.toml": policy})
    listing = workspace.run_cli("rules").stdout
    assert re.search(r"git\.discard +soft_deny +built-in", listing)
    assert re.search(r"ask +project +Never run `ship`\n +→ Asks before", listing)
    assert re.search(r"Bash\(\[red\]x\)\n +→ Not in force", listing)
    assert 'effect = "git.discard"' in workspace.run_cli("rules", "git.discard").stdout
    assert 'did you mean "git.discard"' in workspace.run_cli("rules", "git.discrad").stderr
    records = json.loads(workspace.run_cli("rules", "project.*", "--json").stdout)
    states = [(record["tier"], record["in_force"]) for record in records]
    assert states == [("ask", True), ("allow", False)]


def test_serialized_rule_has_the_released_keys(shared_workspace):
    [record] = json.loads(shared_workspace.run_cli("rules", "git.discard", "--json").stdout)
    assert list(record) == [
        *("id", "tier", "match", "unless", "reason", "instead", "phrases", "stops", "passes"),
        *("layer", "source", "form", "text", "reading", "question", "imported", "environment"),
        "in_force",
        "route",
        "mode",
    ]
    assert list(record["environment"]) == ["protected_branches", "trusted_hosts", "root"]


@pytest.mark.parametrize(
    ("command", "file_name"),
    [("rules --markdown", "rules.md"), ("init --schema", "callfence.schema.json")],
)
def test_generated_files_are_current(shared_workspace, command, file_name):
    output = shared_workspace.run_cli(*command.split()).stdout
    is_current = output == (DOCS_DIR / file_name).read_text()
    assert is_current, f"run: callfence {command} > docs/{file_name}"


def test_documented_policies_load_and_their_examples_hold(workspace):
    for policy in re.findall(r"```toml\n(.*?)```", (DOCS_DIR / "policy.md").read_text(), re.DOTALL):
        workspace.write_files({"~/.claude/callfence.toml": policy})
        result = workspace.run_cli("test")
        assert result.returncode == 0, result.stdout


@pytest.mark.parametrize("name", ["snapshots", "programs", "masking"])
def test_term_may_have_the_name_of_a_key_that_takes_no_text(workspace, name):
    policy = f'ask = ["$defaults", "Never edit the {name}"]\n[terms]\n{name} = "tests/golden/"\n'
    workspace.write_files({"~/.claude/callfence.toml": policy})
    verdicts = [workspace.get_verdict(f"echo > tests/{path}") for path in ("golden/a", "a")]
    assert verdicts == ["ask", "pass"]
