"""The translation of Claude Code's tools and permission modes."""

import pytest

from callfence.agents.claude.payload import parse_tool_call
from callfence.agents.claude.tools import translate_tool
from callfence.model.app_paths import AppPaths
from callfence.model.operations import (
    AppendFile,
    CallMcpTool,
    EditFile,
    FetchUrl,
    ListFiles,
    OtherOperation,
    ReadFile,
    RunShell,
    RunUnsupportedShell,
    SearchFiles,
    WriteFile,
)

APP_PATHS = AppPaths.from_home("/home/dev")
BASH_EVENT = {"tool_name": "Bash", "tool_input": {"command": "ls"}}


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("Bash", {"command": "ls"}, RunShell("ls")),
        ("Bash", {"command": 3}, RunUnsupportedShell("")),
        ("PowerShell", {"command": "Get-Date"}, RunUnsupportedShell("Get-Date")),
        ("Monitor", {"command": "ls"}, RunShell("ls")),
        ("Monitor", {"ws": {"url": "ws://localhost:1"}}, FetchUrl("ws://localhost:1")),
        ("Monitor", {}, OtherOperation()),
        ("Read", {"file_path": "~/a"}, ReadFile("~/a")),
        ("Write", {"file_path": "a", "content": "b"}, WriteFile("a", "b")),
        ("Edit", {"file_path": "a", "old_string": "", "new_string": "c"}, AppendFile("a", "c")),
        (
            "Edit",
            {"file_path": "a", "old_string": "b", "new_string": "c", "replace_all": True},
            EditFile("a", new_text="c", old_text="b", replaces_all=True),
        ),
        ("NotebookEdit", {"notebook_path": "a", "new_source": "b"}, EditFile("a", "b")),
        ("MultiEdit", {"file_path": "a", "edits": []}, EditFile("a", "[]")),
        ("Glob", {"pattern": "*"}, ListFiles(".")),
        ("Grep", {"pattern": "a"}, SearchFiles("a", ".")),
        (
            "Grep",
            {"pattern": "a", "glob": "*.py", "type": "py", "output_mode": "content"},
            SearchFiles("a", ".", globs=("*.py",), file_type="py", shows_lines=True),
        ),
        (
            "Grep",
            {"pattern": "a", "path": "src", "-i": True, "-B": 2},
            SearchFiles("a", "src", ignores_case=True, context_line_count=2),
        ),
        ("WebFetch", {"url": "https://example.com"}, FetchUrl("https://example.com")),
        ("mcp__db__run__sql", {"limit": 1}, CallMcpTool("db", "run__sql", {"limit": 1})),
        ("TodoWrite", {}, OtherOperation(is_internal=True)),
        ("SomeNewTool", {}, OtherOperation(is_internal=False)),
    ],
)
def test_each_tool_becomes_an_operation(name, arguments, expected):
    [operation], label = translate_tool(name, arguments)
    assert (type(operation), operation) == (type(expected), expected)
    assert (label.name, label.arguments) == (name, arguments)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [({"path": "a", "url": "b"}, "b"), ({"command": 3, "skill": "ship"}, "ship"), ({}, "")],
)
def test_the_subject_is_the_string_argument_with_the_highest_precedence(arguments, expected):
    _, label = translate_tool("SomeNewTool", arguments)
    assert label.subject == expected


@pytest.mark.parametrize(
    ("mode", "is_unattended", "agent_judges"),
    [
        (None, False, False),
        ("acceptEdits", False, False),
        ("auto", True, True),
        ("dontAsk", True, False),
        ("bypassPermissions", True, False),
    ],
)
def test_permission_modes_become_flags(mode, is_unattended, agent_judges):
    call = parse_tool_call(BASH_EVENT | {"permission_mode": mode}, {}, "/", APP_PATHS)
    assert (call.is_unattended, call.agent_judges_native_sentences) == (is_unattended, agent_judges)
    assert call.metadata.permission_mode == (mode or "default")


@pytest.mark.parametrize(
    ("event_cwd", "project_variable", "expected"),
    [
        ("/app/src", "/app", ("/app/src", "/app")),
        ("/app/src", "relative", ("/app/src", "/app/src")),
        ("relative", "", ("/process", "/process")),
    ],
)
def test_only_absolute_directories_are_used(event_cwd, project_variable, expected):
    env = {"CLAUDE_PROJECT_DIR": project_variable}
    call = parse_tool_call(BASH_EVENT | {"cwd": event_cwd}, env, "/process", APP_PATHS)
    assert (call.cwd, call.project_dir) == expected
