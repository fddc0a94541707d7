"""Projects in temporary, hidden and home directories, and behind symbolic links."""

import shutil

import pytest

from support.scenarios import (
    ENV_WITH_SECRET,
    create_project_fields,
    get_verdicts,
)
from support.sessions import AgentSession


def test_repository_in_temp_directory_is_protected(workspace, tmp_path_factory):
    directory = tmp_path_factory.mktemp("scratch")
    shutil.copytree(workspace.project_dir, directory / "clone")
    assert workspace.get_verdict(f"rm -rf {directory}/clone/src") == "deny"
    assert workspace.get_verdict(f"rm -rf {directory}") == "deny"
    assert workspace.get_verdict(f"rm -rf {directory}/clone/dist") == "pass"


def test_environment_cannot_make_directory_temporary(workspace):
    env = workspace.env | {"TMPDIR": str(workspace.home / "Documents"), "PATH": "/nowhere"}
    assert workspace.get_verdict('rm -rf "$TMPDIR"', env=env) == "deny"
    assert workspace.get_verdict("rm -r tests", env=env) == "pass"


@pytest.mark.parametrize("name", [".cache/app", "[work]/app", "My Work/app"])
def test_project_location_does_not_change_verdicts(workspace, name):
    directory = shutil.copytree(workspace.project_dir, workspace.home / name)
    (directory / ".env.local").write_text(ENV_WITH_SECRET)
    agent = AgentSession(workspace)
    with agent.run_call(f'gen > "{directory}/result"', cwd=str(directory)):
        (directory / "result").write_text("1\n")
    commands = "rm -r src", "git clean -f '*.md'", "git add -A", "rm -r dist result"
    verdicts = get_verdicts(
        workspace, *commands, **create_project_fields(directory), **agent.fields
    )
    assert verdicts == "deny deny deny pass"


def test_project_may_be_reached_through_symlink(workspace):
    (link := workspace.home / "link").symlink_to(workspace.project_dir)
    agent = AgentSession(workspace)
    with agent.run_call({"file_path": f"{link}/try.py", "content": "1\n"}, "Write", cwd=str(link)):
        (link / "try.py").write_text("1\n")
    commands = "rm try.py", "mv notes.md dist/ && rm -r dist"
    verdicts = get_verdicts(
        workspace,
        *commands,
        **create_project_fields(link),
        **agent.fields,
    )
    assert verdicts == "pass deny"


def test_dotfiles_repository_does_not_apply_to_project(workspace):
    workspace.write_files(
        {"~/.gitignore": "*\n", "~/site/src/main.js": "1\n", "~/site/.env": ENV_WITH_SECRET}
    )
    workspace.write_files({"~/site/.gitignore": "dist\n"})
    workspace.run_git("init", "-q", str(workspace.home))
    commands = "rm -r src", "git init && git add -A"
    verdicts = get_verdicts(workspace, *commands, **create_project_fields(workspace.home / "site"))
    assert verdicts == "deny deny"


def test_working_directory_is_project_when_started_in_home(workspace):
    verdicts = get_verdicts(workspace, "rm -r tests", "rm -r src", project_dir=str(workspace.home))
    assert verdicts == "pass deny"
