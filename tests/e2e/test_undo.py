"""`callfence undo` after calls that the real client runs in the scratch repository."""

import json
import shutil
import subprocess
import sysconfig

import pytest

from support.trees import read_tree

# It changes only these three files in its working directory, and exits with its argument.
PROGRAM_SOURCE = """
#include <stdlib.h>
#include <unistd.h>
int main(int argc, char **argv) {
    if (truncate("src/app.py", 0) || unlink("notes.md") || unlink(".env")) return 9;
    return atoi(argv[1]);
}
"""


@pytest.fixture(autouse=True)
def install_hook(workspace):
    assert workspace.run_cli("install").returncode == 0


def check_undo_restores(workspace, original_tree):
    assert read_tree(workspace.project_dir) != original_tree
    result = workspace.run_cli("undo", "--yes")
    assert result.returncode == 0, result.stdout + result.stderr
    assert read_tree(workspace.project_dir) == original_tree


@pytest.fixture
def program_path(workspace):
    if not shutil.which("cc"):
        pytest.skip("there is no C compiler")
    path = workspace.home / "generate"
    subprocess.run(["cc", "-xc", "-", "-o", path], input=PROGRAM_SOURCE, text=True, check=True)
    return path


@pytest.mark.parametrize("exit_code", [0, 1])
def test_undo_after_compiled_program(workspace, claude, api, program_path, exit_code):
    original_tree = read_tree(workspace.project_dir)
    conversation = claude.run_conversation(f"{program_path} {exit_code}")
    assert conversation.results[0].is_error == bool(exit_code)
    assert "destroyed the user's uncommitted content" in json.dumps(api.requests[-1]["messages"])
    check_undo_restores(workspace, original_tree)


def test_agent_undoes_its_own_call(workspace, claude, program_path):
    original_tree = read_tree(workspace.project_dir)
    executable = shutil.which("callfence", path=sysconfig.get_path("scripts"))
    conversation = claude.run_conversation(f"{program_path} 0", f"{executable} undo --yes")
    assert "Restored 3" in conversation.results[1].text
    assert read_tree(workspace.project_dir) == original_tree


def test_undo_after_allowed_reset(workspace, claude):
    workspace.write_files({"~/.claude/callfence.toml": 'allow = ["Bash(git reset --hard)"]\n'})
    original_tree = read_tree(workspace.project_dir)
    claude.run_conversation("git reset --hard")
    check_undo_restores(workspace, original_tree)


def test_undo_after_write_over_edited_file(workspace, claude):
    original_tree = read_tree(workspace.project_dir)
    file = {"file_path": str(workspace.project_dir / "src/app.py")}
    calls = ("Read", file), ("Write", file | {"content": "pass\n"})
    claude.run_conversation(*calls, args=["--permission-mode", "acceptEdits"])
    check_undo_restores(workspace, original_tree)


def test_agent_may_revert_its_own_edit(workspace, claude):
    conversation = claude.run_conversation("sed -i s/2/3/ src/util.py", "git checkout src/util.py")
    assert [result.is_error for result in conversation.results] == [False, False]
    assert (workspace.project_dir / "src/util.py").read_text() == "RETRIES = 2\n"
