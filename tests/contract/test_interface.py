"""The names that users of 0.1.0 depend on. `fixtures/interface.json` was recorded from it.

A release may add to each set, and may not remove from it.
"""

import json
import re
import sys
import tomllib
from pathlib import Path

import pytest

import callfence
from support.terminal import CHECKOUT_DIR

FIXTURES_DIR = Path(__file__).with_name("fixtures")
RELEASED = json.loads((FIXTURES_DIR / "interface.json").read_text())
LAUNCHER_COMMAND = (
    '[ -r "$HOME/.local/share/callfence/hook.sh" ] && . "$HOME/.local/share/callfence/hook.sh"; '
)


@pytest.fixture
def configured_workspace(workspace):
    """A workspace with policies, a log and a registration, so that every command has output."""
    workspace.write_files(
        {
            ".claude/callfence.toml": (FIXTURES_DIR / "callfence.toml").read_text(),
            "~/.claude/callfence.toml": 'soft_deny = ["$defaults", "Be careful"]\n',
            "~/.local/state/callfence/audit.jsonl": (FIXTURES_DIR / "audit.jsonl").read_text(),
        }
    )
    assert workspace.run_cli("install").returncode == 0
    return workspace


def read_json_output(workspace, *args):
    return json.loads(workspace.run_cli(*args, "--json").stdout)


def collect_keys(value):
    return set().union(*value) if isinstance(value, list) else set(value)


@pytest.mark.parametrize(("command", "options"), RELEASED["commands"].items())
def test_a_command_keeps_its_options(shared_workspace, command, options):
    env = shared_workspace.env | {"COLUMNS": "200"}
    process = shared_workspace.run_cli(command, "--help", env=env)
    assert process.returncode == 0
    assert set(options) <= set(re.findall(r"(?<![\w-])--?[\w-]+", process.stdout))


@pytest.mark.parametrize(("arguments", "keys"), RELEASED["json_keys"].items())
def test_json_output_keeps_its_keys(configured_workspace, arguments, keys):
    assert set(keys) <= collect_keys(read_json_output(configured_workspace, *arguments.split()))


@pytest.mark.parametrize(
    ("arguments", "exit_code"),
    [
        (["check", "ls"], 0),
        (["check", "git reset --hard"], 2),
        (["check", 'rm -rf "$BUILD_DIR"'], 3),
        (["check", "--no-such-option"], 1),
        (["doctor"], 1),  # nothing is registered
        (["critique"], 0),
        (["test"], 0),
        (["rules", "no.such-rule"], 1),
    ],
)
def test_exit_codes(workspace, arguments, exit_code):
    assert workspace.run_cli(*arguments).returncode == exit_code


def test_doctor_keeps_its_checks(configured_workspace):
    names = {check["name"] for check in read_json_output(configured_workspace, "doctor")}
    assert set(RELEASED["doctor_checks"]) <= names


def test_the_policy_schema_keeps_its_keys(shared_workspace):
    schema = json.loads(shared_workspace.run_cli("init", "--schema").stdout)
    tables = [set(table.get("properties", ())) for table in (schema, *schema["$defs"].values())]
    for name, keys in RELEASED["policy_keys"].items():
        assert any(set(keys) <= table for table in tables), name


def test_every_released_match_value_loads(workspace):
    tables = [
        f"{{ {key} = {json.dumps(values)} }}" for key, values in RELEASED["match_values"].items()
    ]
    policy = f'[[rule]]\nid = "all"\ntier = "ask"\nmatch = [{", ".join(tables)}]\n'
    workspace.write_files({"~/.claude/callfence.toml": policy})
    assert read_json_output(workspace, "test")["problems"] == []
    [rule] = read_json_output(workspace, "rules", "all")
    assert rule["match"] == [{key: values} for key, values in RELEASED["match_values"].items()]


def test_rules_keep_their_ids_and_tiers(configured_workspace):
    rules = read_json_output(configured_workspace, "rules")
    assert RELEASED["rule_tiers"].items() <= {(rule["id"], rule["tier"]) for rule in rules}
    assert RELEASED["generated_rule_ids"].items() <= {(rule["text"], rule["id"]) for rule in rules}


def test_the_registered_command_and_the_launcher(configured_workspace):
    home = configured_workspace.home
    settings = json.loads((home / ".claude/settings.json").read_text())
    [handler] = settings["hooks"]["PreToolUse"][0]["hooks"]
    client = Path(callfence.__file__).with_name("client.py")
    assert handler["command"].startswith(f"{sys.executable} -I -S {client} --managed-dir {home}/")
    assert handler["command"].endswith(">&2; exit 2; }")
    assert (handler["type"], handler["timeout"], handler["onFailure"]) == ("command", 60, "block")
    launcher = (home / ".local/share/callfence/hook.sh").read_text()
    assert launcher.endswith(f"\n{handler['command']}\nexit 0\n")


def test_a_project_registers_the_launcher(workspace):
    settings = json.loads(workspace.run_cli("install", "--project", "--print").stdout)
    assert settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].startswith(LAUNCHER_COMMAND)


def test_the_plugin_and_the_changelog_have_the_package_version():
    version = tomllib.loads((CHECKOUT_DIR / "pyproject.toml").read_text())["project"]["version"]
    plugin = json.loads((CHECKOUT_DIR / ".claude-plugin/plugin.json").read_text())
    assert plugin["version"] == version
    assert f"\n## {version}\n" in (CHECKOUT_DIR / "CHANGELOG.md").read_text()
