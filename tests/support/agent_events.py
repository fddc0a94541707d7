"""Build each agent's events, and send them to the hook in this process."""

import json
from typing import NamedTuple

from callfence import hook

# `*-claude` is what that agent sends to a hook that it has loaded from Claude Code's settings.
DIALECTS = (
    "codex",
    "gemini",
    "copilot",
    "copilot-claude",
    "opencode",
    "opencode2",
    "cursor-claude",
)
AGENT_OPTIONS = {"opencode2": "opencode", "copilot-claude": "", "cursor-claude": "", "claude": ""}
SHELL_TOOLS = {
    "claude": "Bash",
    "codex": "Bash",
    "gemini": "run_shell_command",
    "copilot": "bash",
    "copilot-claude": "Bash",
    "opencode": "bash",
    "opencode2": "shell",
    "cursor-claude": "Shell",
}
ASK_POLICY = """
[[rule]]
id = "team.npm"
tier = "ask"
match = { command = "npm *" }
reason = "runs npm"
"""


class Answer(NamedTuple):
    verdict: str
    reason: str = ""


def create_event(dialect, project_dir, tool, arguments):
    directory = str(project_dir)
    tool_fields = {"tool_name": tool, "tool_input": arguments, "cwd": directory}
    pre_tool_fields = {"hook_event_name": "PreToolUse", "session_id": "s", **tool_fields}
    match dialect:
        case "claude" | "codex":
            return {**pre_tool_fields, "transcript_path": "", "tool_use_id": "c", "turn_id": "t"}
        case "gemini":
            fields = {"hook_event_name": "BeforeTool", "transcript_path": "", "timestamp": ""}
            return pre_tool_fields | fields
        case "copilot":
            fields = {"sessionId": "s", "timestamp": 0, "cwd": directory}
            return {**fields, "toolName": tool, "toolArgs": arguments}
        case "copilot-claude":
            return {**pre_tool_fields, "timestamp": "2027-01-07T04:53:27.152Z"}
        case "opencode":
            fields = {"tool": tool, "sessionID": "s", "callID": "c"}
            return {"input": fields, "output": {"args": arguments}, "directory": directory}
        case "opencode2":
            fields = {"tool": tool, "sessionID": "s", "id": "c"}
            return {**fields, "input": arguments, "directory": directory}
        case "cursor-claude":
            fields = {"conversation_id": "s", "cursor_version": "3", "workspace_roots": [directory]}
            return {**fields, "hook_event_name": "preToolUse", **tool_fields}


def create_shell_event(dialect, project_dir, command):
    return create_event(dialect, project_dir, SHELL_TOOLS[dialect], {"command": command})


def send_event(workspace, dialect, event, env=None):
    agent = AGENT_OPTIONS.get(dialect, dialect)
    stdin = json.dumps(event).encode()
    env = workspace.env | (env or {})
    return hook.handle_event(stdin, env, str(workspace.project_dir), workspace.app_paths, agent)


def read_answer(dialect, response):
    """Interpret `response` as the agent does, and fail if it is not in that agent's format."""
    exit_code, stdout, stderr = response
    if not stdout:
        assert exit_code == 0 or (exit_code == 2 and stderr and "copilot" not in dialect)
        return Answer("deny", stderr) if exit_code else Answer("pass")
    output = json.loads(stdout)
    assert exit_code == 0 or dialect in ("claude", "cursor-claude")
    match dialect:
        case "claude" | "codex":
            output = output["hookSpecificOutput"]
            return Answer(output["permissionDecision"], output["permissionDecisionReason"])
        case "copilot" | "copilot-claude":
            return Answer(output["permissionDecision"], output["permissionDecisionReason"])
        case "cursor-claude":
            return Answer(output["permission"], output["agent_message"])
        case _:
            return Answer(output["decision"], output["reason"])


def send_call(workspace, dialect, tool, arguments, env=None, **fields):
    event = create_event(dialect, workspace.project_dir, tool, arguments) | fields
    return read_answer(dialect, send_event(workspace, dialect, event, env))


def send_command(workspace, dialect, command, env=None, **fields):
    return send_call(workspace, dialect, SHELL_TOOLS[dialect], {"command": command}, env, **fields)
