"""Every test runs in a scratch home. Commands in tests are data: nothing here runs one."""

import os
import shutil

import pytest
from hypothesis import settings

from callfence.model.app_paths import AppPaths
from support.workspace import Workspace
lazy from callfence.worker.supervisor import stop_workers

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

ISOLATED_VARIABLE_PREFIXES = (
    *("CLAUDE", "ANTHROPIC", "CODEX_", "COPILOT_", "GEMINI_", "OPENCODE"),
    *("CALLFENCE_AGENT_SHELL", "XDG_", "GIT_"),
)


@pytest.fixture(scope="session")
def shared_workspace(tmp_path_factory):
    """One workspace for all the tests that change nothing in it."""
    workspace = Workspace(tmp_path_factory.mktemp("shared"))
    workspace.populate_project()
    return workspace


@pytest.fixture
def workspace(tmp_path_factory, shared_workspace):
    """A copy of `shared_workspace` that the test may change."""
    copy = Workspace(tmp_path_factory.mktemp("home"))
    # `callfence check` in the shared workspace creates a state directory for its caches.
    ignore_state = shutil.ignore_patterns(".local")
    shutil.copytree(shared_workspace.home, copy.home, ignore=ignore_state, dirs_exist_ok=True)
    yield copy
    if os.path.exists(copy.app_paths.state_dir):
        stop_workers(copy.app_paths)


@pytest.fixture(autouse=True)
def isolate_environment(monkeypatch, tmp_path):
    """Keep every test away from the real user's settings, log and credentials."""
    for name in [name for name in os.environ if name.startswith(ISOLATED_VARIABLE_PREFIXES)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / ".claude"))
    monkeypatch.setenv("CALLFENCE_MANAGED_DIR", str(tmp_path / "managed"))


@pytest.fixture(scope="session", autouse=True)
def stop_remaining_workers(tmp_path_factory):
    yield
    for socket_dir in list(tmp_path_factory.getbasetemp().rglob("workers/")):
        stop_workers(AppPaths.from_home("", state_dir=str(socket_dir.parent)))


@pytest.fixture
def terminal():
    """The descriptor of a pseudo-terminal, for a subcommand's standard input."""
    controller_descriptor, terminal_descriptor = os.openpty()
    yield terminal_descriptor
    os.close(controller_descriptor)
    os.close(terminal_descriptor)
