"""`install`, `uninstall` and `doctor` for each agent, and the options for teams."""

import json
import subprocess

import pytest

from callfence.agents import hook_groups
from callfence.agents.adapter import AgentName
from callfence.agents.codex.settings import iterate_callfence_hooks
from callfence.agents.hook_command import Installation, build_shared_command
from callfence.agents.installer import Terminal
from callfence.agents.installers import INSTALLERS
from callfence.agents.registrations import SettingsScope
from callfence.cli.commands import install
from callfence.storage.json_editing import parse_commented_json

OTHER_GROUP = {"hooks": [{"type": "command", "command": "notify-send done"}]}
COMMENTED_SETTINGS = (
    '{\r\n\t// My theme, } \r\n\t"ui": {"url": "http://a"} /* "hooks": 1 */\r\n}\r\n'
)
USER_PATHS = {
    "codex": ".codex/hooks.json",
    "gemini": ".gemini/settings.json",
    "copilot": ".copilot/hooks/callfence.json",
    "opencode": ".config/opencode/plugins/callfence.js",
}


def get_terminal(workspace):
    return Terminal(str(workspace.home), str(workspace.project_dir), {})


def register_agent(workspace, agent, scope=SettingsScope.USER):
    installer = INSTALLERS[agent]
    path = installer.get_hook_path(scope, get_terminal(workspace))
    workspace.write_files({path: installer.add_hooks("", build_shared_command(agent=agent))})


def grant_trust(workspace):
    """Record what the user would accept in Codex's and Gemini's dialogs."""
    hooks_path = workspace.home / ".codex/hooks.json"
    document = json.loads(hooks_path.read_text()) if hooks_path.exists() else {}
    reviews = [
        f'[hooks.state."{hooks_path}:{position}"]\ntrusted_hash = "{digest}"\n'
        for position, digest in iterate_callfence_hooks(document)
    ]
    trust_levels = {f"{workspace.home}/other": "TRUST_PARENT"}
    workspace.write_files(
        {
            "~/.codex/config.toml": "".join(reviews),
            "~/.gemini/trustedFolders.json": json.dumps(trust_levels),
        }
    )


def run_doctor(workspace):
    return json.loads(workspace.run_cli("doctor", "--json").stdout)


@pytest.mark.parametrize("agent", USER_PATHS)
def test_install_is_verified_by_doctor_and_undone_by_uninstall(workspace, agent):
    process = workspace.run_cli("install", "--agent", agent)
    assert (process.returncode, USER_PATHS[agent] in process.stdout) == (0, True)
    assert ("Not active yet" in process.stdout) == (agent in ("codex", "gemini"))
    assert (workspace.home / ".claude/settings.json").read_text() == "{}\n"
    grant_trust(workspace)
    checks = [check for check in run_doctor(workspace) if check["name"] == agent]
    assert [check["ok"] for check in checks] == [True, True]
    assert checks[1]["detail"] == "denied a dangerous test call"
    assert "Removed from" in workspace.run_cli("uninstall", "--agent", agent).stdout
    assert not list(INSTALLERS[agent].iterate_registrations(get_terminal(workspace)))


@pytest.mark.parametrize(
    ("agent", "files", "expected_text"),
    [
        ("codex", {"~/.codex/config.toml": ""}, "until you have reviewed"),
        ("codex", {".codex/config.toml": "features.hooks = false"}, "features.hooks = false"),
        ("codex", {"~/.codex/hooks.json": "{callfence"}, "not valid JSON"),
        ("gemini", {"~/.gemini/trustedFolders.json": "{}"}, "does not trust"),
        ("gemini", {".gemini/settings.json": '{"hooksConfig": {"enabled": false}}'}, "hooksConfig"),
        ("copilot", {".claude/settings.json": '{"disableAllHooks": true}'}, "disableAllHooks"),
        ("opencode", {"opencode.json": '{"plugins": ["-callfence"]}'}, "-callfence"),
        ("opencode", {f"~/{USER_PATHS['opencode']}": "export {"}, "differs from"),
    ],
)
def test_what_disables_a_hook_is_reported_with_a_fix(workspace, agent, files, expected_text):
    register_agent(workspace, AgentName(agent))
    grant_trust(workspace)
    [registration] = INSTALLERS[agent].iterate_registrations(get_terminal(workspace))
    assert not registration.disabled_reason
    workspace.write_files(files)
    [registration] = INSTALLERS[agent].iterate_registrations(get_terminal(workspace))
    assert expected_text in registration.disabled_reason
    assert registration.fix


def test_install_and_doctor_name_the_other_agents_on_the_path(workspace):
    workspace.write_files({"~/bin/codex": "#!/bin/sh\n"})
    env = workspace.env | {"PATH": f"{workspace.home}/bin:{workspace.env['PATH']}"}
    for subcommand in ("install", "doctor"):
        process = workspace.run_cli(subcommand, env=env)
        assert (process.returncode, "install --agent codex`" in process.stdout) == (0, True)


def test_comments_in_geminis_settings_are_preserved():
    installer = INSTALLERS[AgentName.GEMINI]
    command = build_shared_command(agent=AgentName.GEMINI)
    text = installer.add_hooks(COMMENTED_SETTINGS, command)
    assert text.endswith(COMMENTED_SETTINGS[1:])
    assert "\n" not in text.replace("\r\n", "")
    assert len(hook_groups.list_callfence_hooks(parse_commented_json(text))) == 3
    assert installer.add_hooks(text, command) == text
    assert installer.remove_hooks(text) == '{\r\n\t"hooks": {},' + COMMENTED_SETTINGS[1:]


def test_other_codex_hooks_keep_the_index_that_their_review_names():
    installer = INSTALLERS[AgentName.CODEX]
    text = json.dumps({"hooks": {"PreToolUse": [OTHER_GROUP]}})
    document = json.loads(installer.add_hooks(text, build_shared_command("old")))
    document["hooks"]["PreToolUse"].append(OTHER_GROUP)
    text = json.dumps(document)
    for changed_text in (
        installer.add_hooks(text, build_shared_command()),
        installer.remove_hooks(text),
    ):
        assert json.loads(changed_text)["hooks"]["PreToolUse"][::2] == [OTHER_GROUP, OTHER_GROUP]


@pytest.mark.parametrize("text", ["{", '{"hooks": []}', '{"hooks": {"PreToolUse": 1}}'])
def test_an_invalid_file_is_not_modified(workspace, text):
    workspace.write_files({"~/.codex/hooks.json": text})
    process = workspace.run_cli("install", "--agent", "codex")
    assert (process.returncode, "Nothing was changed" in process.stderr) == (1, True)
    assert (workspace.home / ".codex/hooks.json").read_text() == text


def test_an_optional_project_hook_enforces_only_for_users_who_have_callfence(workspace, tmp_path):
    assert workspace.run_cli("install", "--project", "--optional").returncode == 0
    document = json.loads((workspace.project_dir / ".claude/settings.json").read_text())
    [command] = {hook.handler["command"] for hook in hook_groups.list_callfence_hooks(document)}

    def run_hook(home, stdin):
        env = workspace.env | {"HOME": str(home)}
        return subprocess.run(["sh", "-c", command], input=stdin, env=env, capture_output=True)

    payload = workspace.create_payload("git push --force")
    assert run_hook(workspace.home, payload).returncode == 2
    process = run_hook(tmp_path, payload)
    assert (process.returncode, process.stdout, process.stderr) == (0, b"", b"")
    process = run_hook(tmp_path, b'{"hook_event_name":"SessionStart"}')
    assert "./install.sh" in json.loads(process.stdout)["systemMessage"]


def test_managed_entries_printed_by_a_personal_installation_name_no_home(
    monkeypatch, tmp_path, capsys
):
    venv_dir = f"{tmp_path}/.local/share/callfence/venv"
    installation = Installation(f"{venv_dir}/bin/python", f"{venv_dir}/client.py")
    monkeypatch.setattr(install, "CURRENT_INSTALLATION", installation)
    monkeypatch.delenv("CALLFENCE_MANAGED_DIR")
    monkeypatch.setattr(install, "_has_managed_shell_prefix", lambda _: False)
    install.install_hook(["--managed", "--print"], standalone_mode=False)
    printed_text = capsys.readouterr().out
    assert "/usr/local/share/callfence/venv/bin/python -I -S /usr/local/share/" in printed_text
    assert str(tmp_path) not in printed_text


@pytest.mark.parametrize("agent", ["codex", "gemini", "copilot"])
def test_byte_order_mark_is_reported_and_removed_by_install(workspace, agent):
    workspace.run_cli("install", "--agent", agent)
    grant_trust(workspace)
    path = workspace.home / USER_PATHS[agent]
    text = path.read_text()
    path.write_text(f"\ufeff{text}")
    [registration] = INSTALLERS[agent].iterate_registrations(get_terminal(workspace))
    assert "byte order mark" in registration.disabled_reason
    workspace.run_cli("install", "--agent", agent)
    assert path.read_text() == text
