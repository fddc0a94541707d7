"""`apply_patch`, as a tool and as a shell command."""

import pytest

from callfence.model.patches import PatchSyntaxError, list_patch_paths, parse_patch
from support.agent_events import send_call, send_command

SETTINGS = '{\n  "env": {\n    "disableAllHooks": false\n  },\n  "disableAllHooks": false\n}\n'


def wrap_patch(body):
    return f"*** Begin Patch\n{body}\n*** End Patch\n"


def get_verdict(workspace, body):
    return send_call(workspace, "copilot", "apply_patch", wrap_patch(body)).verdict


@pytest.mark.parametrize(
    "text",
    [
        wrap_patch("*** Add File: a\n+x\n*** Update File: b\n*** Move to: c\n@@ f\n-x\n+y"),
        wrap_patch("*** Delete File:a\n*** Delete File: b \n\n  *** Delete File: c"),
        wrap_patch("*** Delete File: a\n*** Delete File: b\n*** Delete File: c").replace(
            "\n", "\r\n"
        ),
        "<<'EOF'\n"
        + wrap_patch("*** Add File: a\n*** Add File: b\n+*** Add File: d\n*** Add File: c")
        + "EOF\n",
        wrap_patch("*** Delete File: a") + wrap_patch("*** Delete File: b\n*** Delete File: c"),
    ],
)
def test_every_path_is_found(text):
    assert list_patch_paths(text) == ["a", "b", "c"]


@pytest.mark.parametrize(
    "text",
    [
        "",
        wrap_patch(""),
        wrap_patch("*** Delete File: "),
        wrap_patch("*** Remove File: a"),
        wrap_patch("*** Update File: a\n@@\n-x\n *** Delete File: b"),
        wrap_patch("*** Update File: a\n@@\n-x\n*** Move to: b"),
        wrap_patch("*** Delete File: a") + "*** Delete File: b",
    ],
)
def test_what_clients_may_read_differently_is_rejected(text):
    with pytest.raises(PatchSyntaxError):
        parse_patch(text)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("*** Delete File: src/util.py", "pass"),
        ("*** Add File: a.txt\n+x\n*** Delete File: notes.md", "deny"),
        ("*** Add File: .env\n+A=1", "deny"),
        ("*** Update File: src/app.py\n@@\n-print('newer')\n+print('newest')", "pass"),
        ("*** Update File: notes.md\n*** Move to: docs/notes.md\n@@\n+More.", "pass"),
        ("*** Update File: README.md\n*** Move to: .env\n@@\n+x", "deny"),
        ("*** Update File: ../.bashrc\n@@\n+alias a=b", "deny"),
    ],
)
def test_a_patch_is_judged_by_its_changes(workspace, body, expected):
    assert get_verdict(workspace, body) == expected


@pytest.mark.parametrize(
    ("hunk", "expected"),
    [
        ('@@\n {\n+  "model": "opus",\n   "env": {', "pass"),
        ('@@\n },\n-"disableAllHooks": false\n+"disableAllHooks": true', "deny"),
        ('@@   },\n-  "disableAllHooks": false\n+  "disableAllHooks": true', "ask"),
    ],
)
def test_a_hunk_is_applied_only_where_its_position_is_certain(workspace, hunk, expected):
    workspace.write_files({".claude/settings.json": SETTINGS})
    assert get_verdict(workspace, f"*** Update File: .claude/settings.json\n{hunk}") == expected


@pytest.mark.parametrize(
    "command",
    [
        "apply_patch <<'END'\n{patch}END",
        "cd src && cd .. && applypatch '{patch}'",
        "apply_patch < change.patch",
        "cat change.patch | apply_patch",
    ],
)
def test_the_shell_command_uses_the_same_parser(workspace, command):
    for path, expected in [("notes.md", "deny"), ("README.md", "pass")]:
        patch = wrap_patch(f"*** Delete File: {path}")
        workspace.write_files({"change.patch": patch})
        answer = send_command(workspace, "codex", command.format(patch=patch))
        assert answer.verdict == expected
        assert expected == "pass" or "notes.md" in answer.reason
