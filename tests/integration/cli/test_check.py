"""`callfence check`."""

import json


def test_check_accepts_a_pattern_on_standard_input(shared_workspace):
    assert shared_workspace.run_cli("check", "-", input="Bash(git reset --hard)").returncode == 2


def test_check_rejects_an_unknown_option(shared_workspace):
    result = shared_workspace.run_cli("check", "--jsno", "ls")
    assert (result.returncode, result.stdout) == (1, "")


def test_check_reports_effects_and_lossless_deletions(shared_workspace):
    result = shared_workspace.run_cli("check", "--json", "rm src/util.py")
    assert json.loads(result.stdout) == {
        "verdict": "pass",
        "reason": "",
        "rules": [],
        "commands": [
            {
                "command": "rm src/util.py",
                "effects": [f"delete {shared_workspace.project_dir}/src/util.py"],
            }
        ],
        "facts": ["Nothing would be lost: src/util.py holds none of the user's unsaved work."],
    }
