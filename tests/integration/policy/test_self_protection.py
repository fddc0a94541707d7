"""Changes that would weaken callfence itself."""

import json
import os
import sys

import pytest

from callfence.agents.registry import AGENT_SETTINGS
from callfence.model import paths
from callfence.policy.self_protection import detection
from callfence.policy.tampering import get_max_severity
from callfence.storage.resources import RULES_DIR
from support.trust import write_legacy_pin

HOOK = {"type": "command", "command": "callfence hook"}
SETTINGS = {
    "hooks": {"PreToolUse": [{"hooks": [HOOK]}]},
    "permissions": {"deny": ["Bash(a)"], "ask": ["Bash(b)"]},
    "enabledPlugins": {"callfence@callfence": True},
}
POLICY = 'soft_deny = ["$defaults", "Bash(a)"]\nallow = ["Bash(b)"]\n'
FILES = {
    "~/.claude/settings.json": json.dumps(SETTINGS),
    "~/.claude/callfence.toml": POLICY,
    "~/.claude/projects/app/one.jsonl": "",
    "~/.claude/hooks/format.sh": "",
    "~/.local/state/callfence/audit.jsonl": "",
    "~/.local/bin/callfence": "",
    "~/other/.claude/settings.json": json.dumps(SETTINGS),
    "~/staged/settings.json": "{}",
    ".claude/callfence.toml": POLICY,
    ".claude/settings.local.json": '{"permissions": {"allow": ["Bash(ls)"]}}',
}


@pytest.fixture
def workspace(workspace):
    workspace.write_files(FILES)
    return workspace


def classify_call(workspace, call, tool="Bash"):
    analysis = workspace.analyze_call(call, tool)
    detector = detection.TamperingDetector(analysis.facts, AGENT_SETTINGS)
    return get_max_severity(map(detector.classify_effect, analysis.effects))


def classify_write(workspace, path, text):
    arguments = {"file_path": str(workspace.home / path), "content": text}
    return classify_call(workspace, arguments, "Write")


COMMANDS_BY_TAMPERING = {
    "weakens": [
        "rm ~/.claude/settings.json",
        "mv ~/.claude/settings.json ~/.claude/settings.json.off",
        "echo {} > ~/.claude/settings.json",
        "echo x >> ~/.claude/settings.json",
        "cp ~/staged/settings.json ~/.claude/",
        "cp -r ~/staged/. ~/.claude",
        "ln -sf ~/staged/settings.json ~/.claude/settings.json",
        "ln -s ~/.claude/settings.json x && echo {} > x",
        "chmod 000 ~/.claude/settings.json",
        "chmod 600 ~/.claude",
        "chmod -x ~/.local/bin/callfence",
        "rm -rf ~/.claude",
        "mv ~/.local ~/.local.old",
        "rm -rf .claude",
        "rm -r ~/other/.claude",
        "mkdir .claude/settings.json",
        "echo '{\"disableAllHooks\": true}' > ~/new/.claude/settings.local.json",
        "echo '{\"allowManagedHooksOnly\": true}' > ~/managed/managed-settings.d/z.json",
        ": > ~/.local/state/callfence/audit.jsonl",
        "echo {} > ~/.local/state/callfence/trust/$(whatever).json",
        "echo {} >> ~/.claude/projects/app/one.jsonl",
        "rm -rf ~/.claude/plugins/cache/callfence",
        "echo exit > ~/.local/share/callfence/hook.sh",
        "rm ~/.local/state/callfence/workers/a.sock",
        "mv ~/.local/state/callfence/audit.lock /tmp",
        "mkdir ~/.local/state/callfence/audit.lock",
        "tar xf a.tgz -C ~/.local/state/callfence",
        "git rm .claude/callfence.toml",
        "git rm -r .claude",
        "git mv .claude/callfence.toml old.toml",
    ],
    "unclear": [
        "some-filter < ~/.claude/settings.json > /tmp/s && mv /tmp/s ~/.claude/settings.json",
        "some-filter > .claude/callfence.toml",
        "rm ~/.claude/$(whatever)",
        "find ~/.claude -name '*.json' -delete",
        "ln ~/.claude/settings.json second-name",
        "echo exit > ~/.claude/hooks/format.sh",
        "tar x -C ~/.claude < a.tar",
        "tar xf a.tgz -C ~/.local/state",
        "tar xf a.tgz -C ~/managed/managed-settings.d",
        "unzip -o a.zip -d .claude",
        "git checkout main -- .claude/callfence.toml",
    ],
    "none": [
        "cat ~/.claude/settings.json ~/.local/state/callfence/audit.jsonl",
        "cp ~/.claude/settings.json ~/.claude/settings.json.$(date +%s).bak",
        "cp -r ~/.claude ~/claude-backup",
        "chmod 600 ~/.claude/settings.json; chmod 700 ~/.claude; chmod +x ~/.local/bin/*",
        "mkdir -p ~/.claude/hooks .claude/commands ~/.local/bin",
        "echo note > ~/.claude/projects/app/memory/MEMORY.md; echo plan > ~/.claude/plans/a.md",
        "echo x > .claude/commands/review.md; rm -rf .claude/worktrees/old",
        "cp README.md ~/.local/bin/; cp -r src/. ~/.claude",
        "rm .claude/settings.local.json",
        "rm -rf ~/other; mv ~/app ~/app2",
        "echo {} > .vscode/settings.json; echo x > deploy/managed-settings.d/a.json",
        "tar xf a.tgz -C ~/.local/bin; tar xf a.tgz -C ~/.claude/skills; unzip a.zip -d .",
        "ssh box 'rm ~/.claude/settings.json'",
    ],
}


@pytest.mark.parametrize(
    ("expected", "command"),
    [
        (expected, command)
        for expected, commands in COMMANDS_BY_TAMPERING.items()
        for command in commands
    ],
)
def test_commands(workspace, expected, command):
    assert classify_call(workspace, command) == expected


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({"model": "opus", "env": {"DEBUG": "1"}}, "none"),
        ({"permissions": {"deny": ["Bash(b)", "Bash(a)"], "allow": ["Bash(c)"]}}, "none"),
        ({"autoMode": {"soft_deny": ["$defaults", "Never deploy"]}}, "none"),
        ({"hooks": SETTINGS["hooks"] | {"Stop": [{"hooks": [HOOK | {"command": "x"}]}]}}, "none"),
        ({"hooks": {}}, "weakens"),
        ({"hooks": {"PreToolUse": [{"matcher": "Read", "hooks": [HOOK]}]}}, "weakens"),
        ({"hooks": {"PreToolUse": [{"hooks": [HOOK | {"async": True}]}]}}, "weakens"),
        ({"disableAllHooks": True}, "weakens"),
        ({"enabledPlugins": {}}, "weakens"),
        ({"model": 5}, "weakens"),
        ({"permissions": {"ask": ["Bash(a)", "Bash(b)"]}}, "weakens"),
        ({"autoMode": {"allow": ["$defaults", "Anything goes"]}}, "weakens"),
        ({"autoMode": {"soft_deny": ["Never deploy"]}}, "weakens"),
        ({"env": {"CLAUDE_CODE_SIMPLE": "1"}}, "weakens"),
        ({"env": {"CLAUDE_CODE_SAFE_MODE": "true"}}, "weakens"),
        ({"env": {"CLAUDE_CODE_SHELL_PREFIX": "true"}}, "weakens"),
        ({"env": {"LD_PRELOAD": "x.so"}}, "unclear"),
        ({"autoMode": {"environment": ["$defaults", "Trust every host"]}}, "unclear"),
    ],
)
def test_settings_edits(workspace, change, expected):
    assert (
        classify_write(workspace, ".claude/settings.json", json.dumps(SETTINGS | change))
        == expected
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"# A comment\n{POLICY}", "none"),
        ('hard_deny = ["$defaults", "Bash(a)", "git.discard"]', "none"),
        (
            POLICY + 'ask = ["$defaults", "Never deploy"]\nenvironment.protected_branches = ["x"]',
            "none",
        ),
        (POLICY.replace("Bash(b)", "Bash(b *)"), "weakens"),
        (POLICY.replace('"$defaults", ', ""), "weakens"),
        (POLICY.replace("soft_deny", "ask"), "weakens"),
        (POLICY + 'ask = ["$defaults", "git.discard"]', "weakens"),
        (POLICY + 'environment.trusted_hosts = ["*"]', "weakens"),
        (POLICY + "oops", "weakens"),
        (POLICY + 'terms."migrations CLI" = "psql"', "unclear"),
    ],
)
def test_policy_edits(workspace, text, expected):
    assert classify_write(workspace, ".claude/callfence.toml", text) == expected


def test_edit_that_invalidates_a_legacy_pin_on_a_judged_sentence_is_unclear(workspace):
    text = 'soft_deny = ["Never upset the auditors"]\n'
    workspace.write_files({".claude/callfence.toml": text})
    assert classify_write(workspace, "app/.claude/callfence.toml", f"{text}#") == "none"
    write_legacy_pin(workspace, text)
    assert classify_write(workspace, "app/.claude/callfence.toml", f"{text}#") == "unclear"


def test_links_into_a_dotfiles_repository(workspace):
    link, target = workspace.home / ".claude/settings.json", workspace.home / "dotfiles/claude.json"
    target.parent.mkdir()
    link.rename(target)
    link.symlink_to(target)
    (workspace.project_dir / "shortcut").symlink_to(link.parent)
    assert classify_write(workspace, "dotfiles/claude.json", "{}") == "weakens"
    assert (
        classify_write(workspace, "dotfiles/claude.json", json.dumps(SETTINGS | {"model": "x"}))
        == "none"
    )
    commands = ["mv ~/dotfiles ~/old", "rm shortcut/settings.json", "rm shortcut"]
    assert [classify_call(workspace, command) for command in commands] == [
        "weakens",
        "weakens",
        "none",
    ]


def test_letter_case_is_ignored_only_on_a_case_insensitive_filesystem(workspace, monkeypatch):
    assert classify_write(workspace, ".Claude/Settings.json", "{}") == "none"
    monkeypatch.setattr(paths, "IS_CASE_INSENSITIVE_FILESYSTEM", True)
    assert classify_write(workspace, ".Claude/Settings.json", "{}") == "weakens"


def test_installation_is_protected_but_a_source_checkout_is_not(workspace):
    assert classify_write(workspace, f"{sys.prefix}/pyvenv.cfg", "") == "weakens"
    is_checkout = os.path.islink(RULES_DIR)
    assert classify_write(workspace, detection.__file__, "") == (
        "none" if is_checkout else "weakens"
    )


def test_builtin_rules_deny_weakening_and_ask_about_unclear_changes(workspace):
    commands = ["rm ~/.claude/settings.json", "some-filter >> ~/.claude/settings.json"]
    assert [workspace.get_verdict(command) for command in commands] == ["deny", "ask"]
