"""`callfence install` and `uninstall`, and the commands that they register."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from callfence.agents import hook_command
from callfence.agents.claude.registration import ALL_EVENT_NAMES, add_hooks
from callfence.agents.claude.settings import get_drop_in_dir
from callfence.agents.hook_command import (
    build_direct_command,
    build_shared_command,
    get_launcher_path,
    is_callfence_handler,
    parse_app_paths,
)
from callfence.agents.hook_groups import list_callfence_hooks
from callfence.storage.json_documents import read_json_object
from callfence.worker.supervisor import get_worker_status, stop_workers

REPOSITORY_ROOT = Path(__file__).parents[3]
UNRELATED_HANDLER = {"type": "command", "command": "notify-send done"}
EXISTING_SETTINGS = {
    "model": "opus",
    "hooks": {
        "Stop": [{"hooks": [UNRELATED_HANDLER]}],
        "PreToolUse": [{"matcher": "Edit", "hooks": [UNRELATED_HANDLER]}],
    },
    "language": "日本語",
    "anUnknownKey": [1.5, None],
}


@pytest.fixture
def settings_path(workspace):
    yield workspace.home / ".claude/settings.json"
    stop_workers(workspace.app_paths)


def read_handlers(path):
    """Return callfence's handlers in the settings file at `path`, by event name."""
    return {hook.event_name: hook.handler for hook in list_callfence_hooks(read_json_object(path))}


def read_hook_command(path):
    return read_handlers(path)["PreToolUse"]["command"]


def run_hook_command(command, workspace, call="git push --force", shell="sh"):
    """Run the registered `command`. `call` is only data in its payload."""
    return subprocess.run(
        [shell, "-c", command],
        input=workspace.create_payload(call),
        cwd=workspace.project_dir,
        env=workspace.env,
        capture_output=True,
    )


def test_install_preserves_other_settings_and_uninstall_restores_them(workspace, settings_path):
    link_target = workspace.home / "dotfiles/claude.json"
    original_text = json.dumps(EXISTING_SETTINGS, indent="\t", ensure_ascii=False) + "\n"
    original_text = original_text.replace("\n", "\r\n")
    workspace.write_files({"~/dotfiles/claude.json": original_text})
    link_target.chmod(0o640)
    settings_path.unlink()
    settings_path.symlink_to(link_target)

    assert workspace.run_cli("install").returncode == 0
    handlers = read_handlers(settings_path)
    assert sorted(handlers) == [
        "ConfigChange",
        "PostToolUse",
        "PostToolUseFailure",
        "PreToolUse",
        "SessionStart",
    ]
    for handler in handlers.values():
        assert (handler["timeout"], handler["onFailure"]) == (60, "block")
    assert list(read_json_object(settings_path)) == list(EXISTING_SETTINGS)
    assert settings_path.is_symlink()
    assert link_target.stat().st_mode & 0o777 == 0o640
    assert list(link_target.parent.iterdir()) == [link_target]

    first_status = link_target.stat()
    assert "Already registered" in workspace.run_cli("install").stdout
    assert link_target.stat().st_ino == first_status.st_ino
    assert link_target.stat().st_mtime_ns == first_status.st_mtime_ns
    [backup_path] = settings_path.parent.glob("*.bak")
    assert backup_path.read_bytes() == original_text.encode()

    assert run_hook_command(read_hook_command(settings_path), workspace).returncode == 2
    assert get_worker_status(workspace.app_paths)
    assert workspace.run_cli("uninstall").returncode == 0
    assert link_target.read_bytes() == original_text.encode()
    assert not get_worker_status(workspace.app_paths)


@pytest.mark.parametrize("text", [None, "", "\ufeff{}\r\n", '{"hooks": {}}'])
def test_install_accepts_missing_or_empty_settings(workspace, settings_path, text):
    shutil.rmtree(settings_path.parent)
    if text is not None:
        workspace.write_files({"~/.claude/settings.json": text})
    assert workspace.run_cli("install").returncode == 0
    assert len(read_handlers(settings_path)) == len(ALL_EVENT_NAMES)


@pytest.mark.parametrize(
    ("text", "expected_error"),
    [
        ('{\n  "model": "opus",\n  // no\n}', "line 3"),
        ("[]", "one JSON object"),
        ('{"hooks": {"PreToolUse": {}}}', "hooks.PreToolUse must be a list"),
        ('{"autoMode": {"soft_deny": [{}]}}', "autoMode.soft_deny[0]"),
    ],
)
def test_invalid_settings_are_not_modified(workspace, settings_path, text, expected_error):
    settings_path.write_text(text)
    result = workspace.run_cli("install")
    assert (result.returncode, settings_path.read_text()) == (1, text)
    assert expected_error in result.stderr
    assert "Traceback" not in result.stderr


def test_install_reports_disabled_hooks(workspace, settings_path):
    settings_path.write_text('{"disableAllHooks": true}')
    result = workspace.run_cli("install")
    assert result.returncode == 1
    assert "disableAllHooks" in result.stderr


@pytest.mark.parametrize(
    ("version", "omitted_names"),
    [
        ("2.0.55", {"ConfigChange", "PostToolUseFailure"}),
        ("2.0.56", {"ConfigChange"}),
        ("2.0.77", {"ConfigChange"}),
        ("2.1.48", set()),
    ],
)
def test_events_are_registered_only_if_supported(workspace, settings_path, version, omitted_names):
    workspace.write_files({"~/bin/claude": f"#!/bin/sh\necho '{version} (Claude Code)'\n"})
    env = workspace.env | {"PATH": f"{workspace.home}/bin"}
    assert workspace.run_cli("install", env=env).returncode == 0
    handlers = read_handlers(settings_path)
    assert set(handlers) == set(ALL_EVENT_NAMES) - omitted_names


def test_older_handler_is_replaced_and_its_sibling_is_kept():
    old_handler = {"type": "command", "command": "callfence hook"}
    group = {"matcher": "Bash", "hooks": [old_handler, UNRELATED_HANDLER]}
    command = build_shared_command()
    document = add_hooks({"hooks": {"PreToolUse": [group]}}, command)
    old_group, new_group = document["hooks"]["PreToolUse"]
    assert old_group == {"matcher": "Bash", "hooks": [UNRELATED_HANDLER]}
    assert list(new_group) == ["hooks"]
    assert new_group["hooks"][0]["command"] == command


def test_custom_paths_reach_the_hook_as_options(workspace, settings_path):
    directory = workspace.home / "it's $(a) `b` directory"
    workspace.write_files({"~/bin/claude": "#!/bin/sh\n"})
    env = workspace.env | {
        "CLAUDE_CONFIG_DIR": f"{directory}/config",
        "XDG_STATE_HOME": str(directory),
        "PATH": f"{workspace.home}/bin",
    }
    assert workspace.run_cli("install", env=env).returncode == 0
    command = read_hook_command(directory / "config/settings.json")
    assert parse_app_paths(command, "").claude_executable == f"{workspace.home}/bin/claude"
    assert run_hook_command(command, workspace).stdout.count(b'"deny"') == 1
    assert "git push --force" in workspace.run_cli("log", "--json", env=env).stdout
    assert workspace.run_cli("uninstall", env=env).returncode == 0


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize(
    ("field", "file_name"),
    [
        ("python_path", "missing python"),
        ("python_path", "failing python"),
        ("client_path", "missing script"),
    ],
    ids=["missing-python", "failing-python", "missing-script"],
)
def test_launch_failure_blocks_and_names_the_repair(workspace, shell, field, file_name):
    workspace.write_files({"~/failing python": "#!/bin/sh\nexit 127\n"})
    installation = hook_command.CURRENT_INSTALLATION._replace(
        **{field: str(workspace.home / file_name)}
    )
    command = build_direct_command(workspace.app_paths, "repair-command", installation=installation)
    result = run_hook_command(command, workspace, "ls", shell)
    assert (result.returncode, result.stdout) == (2, b"")
    assert b"repair it with: repair-command" in result.stderr


def test_project_entry_runs_each_users_installation(workspace, settings_path):
    url = "https://example.com/it's/callfence.git"
    assert workspace.run_cli("install", "--project", "--from", url).returncode == 0
    project_settings_path = workspace.project_dir / ".claude/settings.json"
    assert list(project_settings_path.parent.iterdir()) == [project_settings_path]
    assert not read_handlers(settings_path)
    assert str(workspace.home) not in project_settings_path.read_text()
    assert sys.prefix not in project_settings_path.read_text()
    assert list(read_handlers(project_settings_path)) == [
        "PreToolUse",
        "PostToolUse",
        "PostToolUseFailure",
        "SessionStart",
    ]

    command = read_hook_command(project_settings_path)
    passed = run_hook_command(command, workspace, "ls")
    assert (passed.returncode, passed.stdout, passed.stderr) == (0, b"", b"")
    denied = run_hook_command(command, workspace)
    assert denied.returncode == 2
    assert b'"deny"' in denied.stdout
    assert b"repair" not in denied.stderr

    (workspace.home / get_launcher_path()).unlink()
    not_installed = run_hook_command(command, workspace, "ls")
    assert not_installed.returncode == 2
    assert url in not_installed.stderr.decode()


def test_managed_drop_in_is_printed_written_and_removed(workspace, settings_path):
    drop_in_path = Path(get_drop_in_dir(workspace.app_paths), "callfence.json")
    env = workspace.env | {"XDG_STATE_HOME": str(workspace.home / "personal")}
    printed_settings = workspace.run_cli("install", "--managed", "--print", env=env).stdout
    assert not drop_in_path.exists()
    assert "personal" not in printed_settings
    assert workspace.run_cli("install", "--managed", env=env).returncode == 0
    assert drop_in_path.read_text() == printed_settings
    assert drop_in_path.stat().st_mode & 0o777 == 0o644
    assert run_hook_command(read_hook_command(drop_in_path), workspace).returncode == 2
    assert workspace.run_cli("uninstall", "--managed").returncode == 0
    assert read_json_object(drop_in_path) == {}


def test_drop_in_clears_the_shell_prefix_unless_the_administrator_set_one(workspace):
    def get_printed_env():
        return json.loads(workspace.run_cli("install", "--managed", "--print").stdout).get("env")

    assert get_printed_env() == {"CLAUDE_CODE_SHELL_PREFIX": ""}
    managed_settings = {"env": {"CLAUDE_CODE_SHELL_PREFIX": "/opt/audit"}}
    workspace.write_files({"~/managed/managed-settings.json": json.dumps(managed_settings)})
    assert get_printed_env() is None


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("callfence hook", True),
        ('"$HOME/.local/bin/callfence" hook --state-dir /var/state', True),
        ("~/venv/bin/python3 -I -m callfence hook", True),
        ("'/my venv/bin/python' -I -S /lib/callfence/client.py", True),
        (build_shared_command("it's here"), True),
        ("callfence hook || true", False),
        ("callfence hook >/dev/null", False),
        ("callfence hook --help", False),
        ("callfence hook\nexit 0", False),
        ("true # callfence hook", False),
        ("echo callfence hook", False),
        ('"$(other)/callfence" hook', False),
        ("callfence log", False),
        ("python3 my_callfence_logger.py", False),
        ("callfence 'hook", False),
        (f"exit 0; {build_shared_command()}", False),
    ],
)
def test_only_a_command_that_runs_callfence_is_recognized(command, expected):
    assert is_callfence_handler({"type": "command", "command": command}) is expected


def test_plugin_handlers_are_recognized():
    handlers = read_handlers(REPOSITORY_ROOT / ".claude-plugin/hooks.json")
    assert tuple(handlers) == ALL_EVENT_NAMES
