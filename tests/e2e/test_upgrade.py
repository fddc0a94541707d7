"""`install.sh` over an installation of version 0.1.0 on an older Python."""

import io
import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from support.terminal import CHECKOUT_DIR, run_in_terminal

RELEASED_COMMIT = "c12b1dd"
SYSTEM_PYTHON = "/usr/bin/python3"  # any version from 3.11 on; older than 3.15 on CI's systems
UV = Path(sys.executable).parent / "uv"
DISCARD = 'bash -c "git -C . reset --hard"'
PROJECT_POLICY = 'allow = ["git.stash-drop"]\n'


@pytest.fixture
def released_installation(workspace, tmp_path):
    """Install 0.1.0, trust a project policy and log a denial. Return the registered command."""
    archive = subprocess.check_output(["git", "archive", RELEASED_COMMIT], cwd=CHECKOUT_DIR)
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        tar.extractall(tmp_path / "released", filter="data")
    path = create_search_path(tmp_path / "old-tools", SYSTEM_PYTHON)
    run_in_terminal(workspace.home, tmp_path / "released/install.sh", path=path)
    workspace.commit_files({".claude/callfence.toml": PROJECT_POLICY})
    assert run_installed_cli(workspace, "trust", "--yes").returncode == 0
    command = read_registered_command(workspace)
    assert run_hook(workspace, command, "git push --force").returncode == 2
    yield command
    run_installed_cli(workspace, "uninstall")


def create_search_path(directory, python):
    directory.mkdir()
    (directory / "uv").symlink_to(UV)
    (directory / "python3").symlink_to(os.path.realpath(python))
    return f"{directory}:/usr/bin:/bin"


def run_installed_cli(workspace, *args):
    command = [workspace.home / ".local/bin/callfence", *args]
    options = {"cwd": workspace.project_dir, "env": workspace.env, "stdin": subprocess.DEVNULL}
    return subprocess.run(command, capture_output=True, text=True, **options)


def read_registered_command(workspace):
    settings = json.loads((workspace.home / ".claude/settings.json").read_text())
    return settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]


def run_hook(workspace, hook_command, call):
    payload = workspace.create_payload(call)
    options = {"cwd": workspace.project_dir, "env": workspace.env, "capture_output": True}
    return subprocess.run(["/bin/sh", "-c", hook_command], input=payload, **options)


def test_an_upgrade_keeps_the_log_the_trust_and_the_old_command(
    claude, workspace, source, released_installation, tmp_path
):
    path = create_search_path(tmp_path / "tools", sys.executable)
    run_in_terminal(workspace.home, source / "install.sh", path=path)

    assert run_installed_cli(workspace, "--version").stdout == "callfence 0.2.0\n"
    [refusal] = claude.run_conversation(DISCARD).results
    assert refusal.is_error and "callfence blocked this" in refusal.text
    records = json.loads(run_installed_cli(workspace, "log", "--json").stdout)
    assert [record.get("command") for record in records] == [None, "git push --force", DISCARD]
    assert run_installed_cli(workspace, "check", "git stash drop").returncode == 0
    # A conversation that began before the upgrade still runs the old command.
    assert run_hook(workspace, released_installation, "ls").returncode == 0
    assert b"git.discard" in run_hook(workspace, released_installation, DISCARD).stdout


def test_a_failed_upgrade_leaves_the_old_installation_working(
    workspace, source, released_installation, tmp_path
):
    broken_source = shutil.copytree(source, tmp_path / "broken", symlinks=True)
    (broken_source / "hook/callfence/engine.py").write_text("raise ImportError('broken')\n")
    path = create_search_path(tmp_path / "tools", sys.executable)
    with pytest.raises(AssertionError, match="Nothing was changed"):
        run_in_terminal(workspace.home, broken_source / "install.sh", path=path)

    assert run_installed_cli(workspace, "--version").stdout == "callfence 0.1.0\n"
    assert read_registered_command(workspace) == released_installation
    assert b"git.discard" in run_hook(workspace, released_installation, DISCARD).stdout
    assert not (workspace.home / ".local/share/callfence/venv.staging").exists()
