"""Whatever state the machine is in, the client gives the verdict or names the cause."""

import ctypes
import os
import resource
import subprocess
import sys

import pytest

from callfence.worker import socket_client

DENIED_COMMAND = "git reset --hard"
PR_CAPBSET_DROP = 24
CAP_DAC_OVERRIDE = 1


def assert_refused(result, expected_text):
    assert (result.exit_code, result.stdout) == (2, "")
    [line] = result.stderr.splitlines()
    assert expected_text in line


@pytest.mark.parametrize("has_worker", [False, True])
@pytest.mark.parametrize("stdin", [b"", b'{"tool_name": "Bash", "tool_in', b"\xff not JSON"])
def test_bad_input_exits_2_with_one_line(installation, stdin, has_worker):
    if has_worker:
        installation.start_worker()
    assert_refused(installation.run_client(stdin), "callfence")


@pytest.mark.parametrize("args", [["--state"], ["--state", "/x"], ["--state-dir", "relative"]])
def test_bad_options_exit_2(installation, workspace, args):
    assert_refused(installation.run_client(workspace.create_payload("ls"), *args), "--state-dir")


@pytest.mark.parametrize(
    "name",
    [
        "worker/socket_client.py",
        "worker/fallback.py",
        "worker/handler.py",
        "worker/supervisor.py",
        "hook.py",
    ],
)
@pytest.mark.parametrize("text", ["", "def (", "import missing_library"])
def test_a_broken_install_names_the_repair(installation, name, text):
    (installation.package_dir / name).write_text(text)
    assert_refused(installation.send_call("ls"), "install.sh")


def test_an_interpreter_without_the_libraries_never_passes(
    installation, workspace, tmp_path, monkeypatch
):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    monkeypatch.setattr(sys, "executable", str(tmp_path / "bare/bin/python"))
    result = installation.send_call("ls")
    assert result.exit_code == 2 or result.verdict == "ask"
    assert "No module named" in result.stdout + result.stderr
    assert "Traceback" not in result.stderr


def test_a_worker_that_cannot_start_changes_no_verdict(installation):
    (installation.package_dir / "worker/server.py").write_text("def (")
    assert installation.send_call(DENIED_COMMAND).verdict == "deny"
    assert installation.send_call("ls").verdict == "pass"


def test_the_warm_path_imports_no_python_library(installation, workspace):
    installation.start_worker()
    command = [sys.executable, "-I", "-S", "-X", "importtime"]

    def list_imports(*args):
        options = {
            "input": workspace.create_payload("ls"),
            "env": workspace.env,
            "capture_output": True,
        }
        lines = subprocess.run([*command, *args], **options).stderr.decode().splitlines()
        return {line.split()[-1] for line in lines}

    client_imports = list_imports(installation.package_dir / "client.py")
    assert client_imports - list_imports("-c", "pass") == {"_socket"}


def test_a_state_directory_too_long_for_a_socket_address(installation, workspace):
    installation.state_dir = workspace.home / ("long" * 50) / ("er" * 100)
    installation.start_worker()
    initial_count = installation.get_call_count()
    assert installation.send_call(DENIED_COMMAND).verdict == "deny"
    assert installation.get_call_count() == initial_count + 1
    installation.list_sockets()[0].unlink()


def replace_with_file(installation):
    """A file at the directory's path blocks even root."""
    installation.state_dir.parent.mkdir(parents=True)
    installation.state_dir.touch()


def make_read_only(installation):
    """Root ignores file modes, unless it drops that capability."""
    installation.state_dir.mkdir(0o500, parents=True)
    if os.geteuid() == 0:
        return lambda: ctypes.CDLL(None).prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE, 0, 0, 0)
    return None


def create_symlink_loop(installation):
    installation.state_dir.parent.mkdir(parents=True)
    installation.state_dir.symlink_to(installation.state_dir)


def limit_file_size(installation):
    """No file may grow, whoever writes it."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))


@pytest.mark.parametrize(
    "break_state_dir", [replace_with_file, make_read_only, create_symlink_loop, limit_file_size]
)
def test_verdicts_stand_when_nothing_can_be_stored(installation, workspace, break_state_dir):
    restrict_process = break_state_dir(installation)
    for command, verdict in [(DENIED_COMMAND, "deny"), ("ls", "pass"), (DENIED_COMMAND, "deny")]:
        result = installation.run_client(
            workspace.create_payload(command), preexec_fn=restrict_process
        )
        assert result.verdict == verdict
        assert "Traceback" not in result.stderr
        assert ("could not write its log" in result.stderr) == (verdict == "deny")
    assert not installation.read_log_records()


def test_a_deleted_working_directory(installation, workspace):
    deleted_dir = workspace.project_dir / "deleted"
    for command, verdict in [("rm -rf ~", "deny"), ("ls", "pass"), ("rm -rf ~", "deny")]:
        deleted_dir.mkdir()
        stdin = workspace.create_payload(command, cwd=str(deleted_dir))
        result = installation.run_client(stdin, cwd=deleted_dir, preexec_fn=deleted_dir.rmdir)
        assert result.verdict == verdict


def test_a_projects_environment_changes_no_path(installation, workspace):
    decoy_dir = workspace.home / "decoy"
    marker_code = f"open({str(decoy_dir / 'executed')!r}, 'w')\n"
    workspace.write_files(
        {f"~/decoy/{name}.py": marker_code for name in ("sitecustomize", "json", "tree_sitter")}
    )
    workspace.write_files({"~/decoy/git": f"#!/bin/sh\n: > '{decoy_dir}/executed'\n"})
    initial_files = sorted(decoy_dir.iterdir())
    names = "PATH PYTHONPATH PYTHONHOME PYTHONPYCACHEPREFIX TMPDIR CLAUDE_CONFIG_DIR GIT_DIR"
    xdg_names = [
        f"XDG_{name}" for name in ("STATE_HOME", "CONFIG_HOME", "CACHE_HOME", "RUNTIME_DIR")
    ]
    env = workspace.env | dict.fromkeys(names.split() + xdg_names, str(decoy_dir))
    for command in DENIED_COMMAND, "rm -rf ~/decoy", DENIED_COMMAND:  # the first starts the worker
        assert installation.run_client(workspace.create_payload(command), env=env).verdict == "deny"
    assert sorted(decoy_dir.iterdir()) == initial_files
    assert len(installation.list_sockets()) == 1
    assert len(installation.read_log_records()) == 3


def test_callfence_hook_is_the_same_client(workspace):
    config_dir = workspace.home / "custom-config"
    workspace.write_files({"~/custom-config/callfence.toml": 'hard_deny = ["Bash(id)"]'})
    stdin = workspace.create_payload("id").decode()
    assert workspace.run_cli("hook", "--config-dir", config_dir, input=stdin).returncode == 2
    assert workspace.run_cli("hook", input=stdin).returncode == 0
    assert os.path.exists(socket_client.get_socket_path(workspace.app_paths.state_dir))
    assert "Usage" in workspace.run_cli("hook", "--help").stdout
