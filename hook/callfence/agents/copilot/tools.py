"""Translate Copilot CLI's tools.

In an event for one of Claude Code's hooks, a tool has Claude Code's name but Copilot's arguments.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress

from callfence.agents import tool_inputs
from callfence.agents.claude.tools import MCP_TOOL_PREFIX
from callfence.agents.tool_inputs import ToolInput, ToolTranslation, translate_as
from callfence.storage.json_documents import get_object, read_json_object_or_empty

PATCH_TOOLS = ("apply_patch", "Edit")
MCP_SEPARATOR = "-"
BUILT_IN_MCP_SERVER = "github-mcp-server"
INTERNAL_TOOLS = frozenset(
    [
        "ask_user",
        "fetch_copilot_cli_documentation",
        "list_agents",
        "list_bash",
        "read_agent",
        "read_bash",
        "report_intent",
        "session_store_sql",
        "sql",  # the session's own task list
        "task_complete",
        "update_todo",
    ]
)


def translate_tool(
    name: object, arguments: object, mcp_config_paths: Sequence[str]
) -> ToolTranslation:
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):  # older clients encode the object as a string
            arguments = json.loads(arguments)
    if name in PATCH_TOOLS and isinstance(arguments, str):
        return tool_inputs.translate_patch(arguments)
    tool = ToolInput(name, arguments)
    match tool.tool_name:
        case "bash" | "Bash":
            return tool_inputs.translate_shell(tool.require_string("command"))
        case "write_bash":  # types into a running shell
            return tool_inputs.translate_shell(tool.require_string("input"))
        case "powershell":
            return translate_as("PowerShell", {"command": tool.require_string("command")})
        case "apply_patch":
            return tool_inputs.translate_patch(tool.require_string("input", "patch"))
        case "view" | "Read":
            return tool_inputs.translate_read(tool.require_string("path"))
        case "create" | "Write":
            path = tool.require_string("path")
            return tool_inputs.translate_write(path, tool.require_string("file_text"))
        case "edit" | "Edit":
            path = tool.require_string("path")
            old_text = tool.require_string("old_str")
            return tool_inputs.translate_edit(path, old_text, tool.get_string("new_str"))
        case "grep" | "rg" | "Grep":
            return _translate_for_paths("Grep", tool)
        case "glob" | "Glob":
            return _translate_for_paths("Glob", tool)
        case "web_fetch" | "WebFetch":
            return translate_as("WebFetch", {"url": tool.require_string("url")})
        case "web_search" | "WebSearch":
            return translate_as("WebSearch", tool.arguments)
        case "task" | "Agent" | "Task":
            agent_type = tool.get_string("agent_type")
            return tool_inputs.translate_subagent(agent_type, tool.get_string("prompt"))
        case "skill":
            return translate_as("Skill", tool.arguments)
        case tool_name if tool_name.startswith(MCP_TOOL_PREFIX):
            return translate_as(tool_name, tool.arguments)
        case tool_name if MCP_SEPARATOR in tool_name:
            server_names = _iterate_mcp_server_names(mcp_config_paths)
            return tool_inputs.translate_joined_mcp_name(tool, MCP_SEPARATOR, server_names)
        case tool_name:
            return tool_inputs.translate_other_tool(tool, is_internal=tool_name in INTERNAL_TOOLS)


def _translate_for_paths(policy_name: str, tool: ToolInput) -> ToolTranslation:
    """These tools have Claude Code's arguments, except that they take several paths."""
    arguments = {**tool.arguments, "pattern": tool.require_string("pattern")}
    paths = tool.list_strings("paths") + tool.list_strings("path")
    return tool_inputs.merge_translations(
        translate_as(policy_name, {**arguments, "path": path}) for path in paths or ["."]
    )


def _iterate_mcp_server_names(config_paths: Sequence[str]) -> Iterator[str]:
    yield BUILT_IN_MCP_SERVER
    for path in config_paths:
        yield from get_object(read_json_object_or_empty(path), "mcpServers")
