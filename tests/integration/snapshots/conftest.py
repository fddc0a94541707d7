import pytest
from click.testing import CliRunner

from callfence.cli.app import run_subcommand
from support.sessions import AgentSession


@pytest.fixture
def agent(workspace):
    return AgentSession(workspace)


@pytest.fixture
def project(workspace):
    return workspace.project_dir


@pytest.fixture
def run_cli(workspace, monkeypatch):
    """Runs `callfence ARGS` in this process, which is much faster than starting one."""
    monkeypatch.chdir(workspace.project_dir)

    def invoke_app(*args, exit_code=0, env=None, stdin=""):
        full_env = workspace.env | (env or {})
        result = CliRunner().invoke(
            run_subcommand, args, input=stdin, env=full_env, catch_exceptions=False
        )
        assert result.exit_code == exit_code, result.output
        return result.output

    return invoke_app
