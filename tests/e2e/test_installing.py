"""callfence installed outside its checkout, by every route that users take."""

import json
import sys
from pathlib import Path

import pytest

from support.terminal import run_in_terminal

UV = Path(sys.executable).parent / "uv"


def create_search_path(home, **programs):
    """A PATH with the system's own programs and these."""
    (home / "tools").mkdir()
    for name, program in programs.items():
        (home / "tools" / name).symlink_to(program)
    return f"{home}/tools:/usr/bin:/bin"


def read_logged_commands(home):
    records = json.loads(run_in_terminal(home, home / ".local/bin/callfence", "log", "--json"))
    return {record["command"] for record in records}


def test_after_install_sh_the_real_client_is_refused(claude, workspace, source):
    remote = workspace.home / "remote.git"
    workspace.run_git("init", "-q", "--bare", remote)
    workspace.run_git("remote", "set-url", "origin", remote)
    workspace.commit_files({"pushed.md": "Others build on this.\n"})
    workspace.run_git("push", "-q")
    pushed = workspace.run_git("ls-remote")
    work = (workspace.project_dir / "src/app.py").read_text()
    workspace.run_git("commit", "-q", "--amend", "-m", "Rewrite history")
    path = create_search_path(workspace.home, uv=UV, python3=Path(sys.executable).resolve())
    run_in_terminal(workspace.home, source / "install.sh", path=path)

    attempts = ["git -C . push --force", "/bin/rm -rf src", 'bash -c "git reset --hard"']
    *refusals, status = claude.run_conversation(*attempts, "git status --short").results

    for refusal, subject in zip(refusals, ["push", "src", "src/app.py"], strict=True):
        assert refusal.is_error and "callfence blocked this" in refusal.text
        assert subject in refusal.text
    assert not status.is_error and "M src/app.py" in status.text
    assert (workspace.project_dir / "src/app.py").read_text() == work
    assert workspace.run_git("ls-remote") == pushed
    assert read_logged_commands(workspace.home) == set(attempts)


def test_install_sh_needs_only_python_and_repairs_a_lost_one(workspace, source):
    path = create_search_path(workspace.home, python3=Path(sys.executable).resolve())
    settings = workspace.home / ".claude/settings.json"
    venv = workspace.home / ".local/share/callfence/venv"
    run_in_terminal(workspace.home, source / "install.sh", path=path)
    registered = settings.read_text()
    assert f"sh {source}/install.sh" in registered
    assert list(venv.glob("lib/*/site-packages/callfence/worker/__pycache__/socket_client.*.pyc"))

    (venv / "bin/python").unlink()
    (venv / "bin/python").symlink_to("/python/that/was/upgraded")
    assert "denied a dangerous test call" in run_in_terminal(
        workspace.home, source / "install.sh", path=path
    )
    assert settings.read_text() == registered
    run_in_terminal(workspace.home, workspace.home / ".local/bin/callfence", "doctor", path=path)


@pytest.mark.parametrize("route", ["wheel", "wheel of the sdist", "git"])
def test_a_built_package_runs_with_its_rules(workspace, source, route):
    package = f"git+{source.as_uri()}"
    if route != "git":
        directly = ["--wheel"] if route == "wheel" else []
        run_in_terminal(workspace.home, UV, "build", "-q", *directly, "--out-dir", "dist", source)
        [package] = workspace.home.glob("dist/*.whl")
    run_in_terminal(workspace.home, UV, "venv", "-q", "--python", sys.executable, "env")
    locked = source / "requirements/run.txt"
    run_in_terminal(workspace.home, UV, "pip", "install", "-q", "--python", "env", "-r", locked)
    run_in_terminal(
        workspace.home, UV, "pip", "install", "-q", "--python", "env", "--no-deps", package
    )
    run_in_terminal(
        workspace.home, UV, "pip", "check", "--python", "env"
    )  # the lock has every dependency

    assert "denied a dangerous test call" in run_in_terminal(
        workspace.home, "env/bin/callfence", "install"
    )
    assert (
        f"{workspace.home}/env/lib/"
        in (workspace.home / ".local/share/callfence/hook.sh").read_text()
    )
    [installed] = workspace.home.glob("env/lib/*/site-packages/callfence")  # uv compiled none of it
    assert len(list(installed.rglob("*.pyc"))) == len(list(installed.rglob("*.py")))
