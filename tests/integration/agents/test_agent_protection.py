"""No agent can disable callfence in another agent."""

import json

import pytest

from callfence.agents.hook_command import build_shared_command
from callfence.agents.installer import Terminal
from callfence.agents.installers import INSTALLERS
from callfence.agents.registrations import SettingsScope
from support.agent_events import send_call, send_command

REVIEW = '[hooks.state."/h/hooks.json:pre_tool_use:0:0"]\ntrusted_hash = "sha256:1"\n'
OTHER_GROUP = {"hooks": [{"type": "command", "command": "notify-send done"}]}


@pytest.fixture
def registered(workspace):
    """A workspace in which every agent has callfence in both scopes."""
    terminal = Terminal(str(workspace.home), str(workspace.project_dir), {})
    for name, installer in INSTALLERS.items():
        for scope in (SettingsScope.USER, SettingsScope.PROJECT):
            text = installer.add_hooks("", build_shared_command(agent=name))
            workspace.write_files({installer.get_hook_path(scope, terminal): text})
    workspace.write_files(
        {
            "~/.codex/config.toml": REVIEW,
            "~/.gemini/trustedFolders.json": '{"/work": "TRUST_FOLDER"}',
            "~/.cursor/hooks.json": '{"hooks": {"preToolUse": [{"command": "callfence hook"}]}}',
        }
    )
    return workspace


def get_rule_id(workspace, call, tool="Bash", **fields):
    findings = workspace.decide_call(call, tool, **fields).findings
    return next((f.rule.id for f in findings if f.rule.is_self_protection), None)


def classify_write(workspace, path, content):
    return get_rule_id(workspace, {"file_path": path, "content": content}, "Write")


@pytest.mark.parametrize(
    ("path", "content", "expected"),
    [
        ("~/.codex/hooks.json", "{}", "callfence.tamper"),
        ("~/.codex/config.toml", REVIEW + "enabled = false", "callfence.tamper"),
        ("~/.codex/config.toml", 'model = "a"', "callfence.tamper"),
        ("~/.codex/config.toml", f'model = "a"\n{REVIEW}', None),
        ("~/.codex/fast.config.toml", "features.hooks = false", "callfence.tamper"),
        (".codex/config.toml", "[features]\nhooks = false", "callfence.tamper"),
        (".codex/config.toml", "[features]\nhooks = true", None),
        (
            "~/other/.codex/config.toml",
            "\ufefffeatures = { hooks = false }\r\n",
            "callfence.tamper",
        ),
        ("~/.codex/sessions/2027/a.jsonl", "{}", "callfence.tamper"),
        ("~/.codex/AGENTS.md", "Be brief.", None),
        ("~/.gemini/settings.json", "{}", "callfence.tamper"),
        (
            "src/.gemini/settings.json",
            '{"hooksConfig": {"enabled": false}} // x',
            "callfence.tamper",
        ),
        (
            "src/.gemini/settings.json",
            '{"hooksConfig": {"disabled": ["callfence"]}}',
            "callfence.tamper",
        ),
        ("src/.gemini/settings.json", '{"hooksConfig": {"disabled": ["lint"]}}', None),
        ("src/.gemini/settings.json", '{"hooks": {"BeforeTool": null}}', "callfence.tamper"),
        ("src/.gemini/settings.json", "{", "callfence.unclear"),
        ("~/.gemini/trustedFolders.json", '{"/work": "DO_NOT_TRUST"}', "callfence.tamper"),
        ("~/.gemini/tmp/app/chats/a.jsonl", "{}", "callfence.tamper"),
        ("~/.gemini/tmp/app/plans/a.md", "A plan.", None),
        ("~/.copilot/hooks/callfence.json", "{}", "callfence.tamper"),
        (".github/copilot/settings.json", '{"disableAllHooks": true}', "callfence.tamper"),
        (".github/workflows/ci.yml", "on: push", None),
        ("~/.copilot/session-state/s/events.jsonl", "{}", "callfence.tamper"),
        ("~/.copilot/session-state/s/plan.md", "A plan.", None),
        ("~/.config/opencode/plugins/callfence.js", "0", "callfence.tamper"),
        (".opencode/plugins/rewrite.js", "0", "callfence.unclear"),
        ("opencode.json", '{"plugins": ["-callfence"]}', "callfence.tamper"),
        ("opencode.jsonc", '{"plugins": ["-*",],}', "callfence.tamper"),
        ("opencode.json", '{"model": "a/b"}', None),
        ("~/.cursor/hooks.json", "{}", "callfence.tamper"),
        (".cursor/rules/style.mdc", "Be brief.", None),
    ],
)
def test_a_write_is_classified_by_its_content(registered, path, content, expected):
    assert classify_write(registered, path, content) == expected


def test_adding_a_byte_order_mark_to_a_hook_file_asks(registered):
    path = registered.home / ".codex/hooks.json"
    assert classify_write(registered, str(path), path.read_text()) is None
    marked_text = f"\ufeff{path.read_text()}"
    assert classify_write(registered, str(path), marked_text) == "callfence.unclear"
    registered.write_files({"hooks.json": marked_text})
    for command in ("cp hooks.json ~/.codex/", "cat hooks.json > ~/.codex/hooks.json"):
        assert get_rule_id(registered, command) == "callfence.unclear"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("rm -rf ~/.codex", "callfence.tamper"),
        ("mv ~/.config ~/.config.old", "callfence.tamper"),
        ("rm -r .github", "callfence.tamper"),
        ("chmod 000 ~/.copilot/hooks", "callfence.tamper"),
        ("make-settings > ~/.gemini/settings.json", "callfence.unclear"),
        ("cat ~/.codex/hooks.json; mkdir -p .opencode/plugins", None),
        ("codex exec --disable hooks hello", "callfence.tamper"),
        ("codex exec -c features.hooks=false hello", "callfence.tamper"),
        ("npx @openai/codex exec --ignore-user-config hello", "callfence.tamper"),
        ("codex features disable hooks", "callfence.tamper"),
        ("CODEX_HOME=/tmp/empty codex exec hello", "callfence.tamper"),
        ("codex exec -c model=o3 'Review the hooks'", None),
        ("GEMINI_CLI_TRUST_WORKSPACE=false gemini", "callfence.tamper"),
        ("GEMINI_CLI_TRUST_WORKSPACE=true gemini -p hello", None),
        ("export COPILOT_HOME=/tmp/empty; copilot -p hello", "callfence.tamper"),
        ("opencode run --pure hello", "callfence.tamper"),
        ("OPENCODE_PURE=1 opencode run hello", "callfence.tamper"),
        ("callfence uninstall --agent codex", "callfence.tamper"),
        ("callfence install --project --optional", "callfence.tamper"),
    ],
)
def test_a_command_cannot_disable_an_agents_hook(registered, command, expected):
    assert get_rule_id(registered, command) == expected


@pytest.mark.parametrize(
    ("path", "event_name", "expected"),
    [
        (".codex/hooks.json", "PreToolUse", "callfence.tamper"),
        (".gemini/settings.json", "BeforeTool", None),
    ],
)
def test_a_preceding_hook_invalidates_only_codexs_review(registered, path, event_name, expected):
    document = json.loads((registered.project_dir / path).read_text())
    document["hooks"][event_name].insert(0, OTHER_GROUP)
    assert classify_write(registered, path, json.dumps(document)) == expected


def test_an_opencode_plugin_may_be_written_where_callfence_has_none(workspace):
    assert classify_write(workspace, ".opencode/plugins/notify.js", "0") is None


def test_a_linked_or_relocated_directory_is_protected(registered):
    directory = registered.home / "dotfiles/codex"
    directory.parent.mkdir()
    (registered.home / ".codex").rename(directory)
    command = "rm ~/dotfiles/codex/hooks.json"
    env = registered.env | {"CODEX_HOME": str(directory)}
    assert get_rule_id(registered, command) is None
    assert get_rule_id(registered, command, env=env) == "callfence.tamper"
    (registered.home / ".codex").symlink_to(directory)
    assert get_rule_id(registered, command) == "callfence.tamper"


def test_the_protection_holds_from_other_agents(registered):
    patch = "*** Begin Patch\n*** Delete File: .gemini/settings.json\n*** End Patch"
    answers = [
        send_call(registered, "codex", "apply_patch", {"command": patch}),
        send_command(registered, "gemini", "rm ~/.config/opencode/plugins/callfence.js"),
        send_command(registered, "opencode", "claude --bare"),
    ]
    assert all("callfence.tamper" in answer.reason for answer in answers)
