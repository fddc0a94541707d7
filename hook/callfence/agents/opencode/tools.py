"""Translate the tools of OpenCode 1 and 2. Version 2 renamed several tools and arguments."""

import re
from collections.abc import Sequence

from callfence.agents import tool_inputs
from callfence.agents.tool_inputs import ToolInput, ToolTranslation, translate_as

PATH_KEYS = ("filePath", "path")
MCP_SEPARATOR = "_"
REPLACED_IN_SERVER_NAME = re.compile(r"[^A-Za-z0-9_-]")
# `execute` runs a script whose own tool calls each raise an event.
INTERNAL_TOOLS = frozenset(
    ["execute", "invalid", "plan_enter", "plan_exit", "question", "todoread"]
)


def translate_tool(tool: ToolInput, mcp_server_names: Sequence[str]) -> ToolTranslation:
    match tool.tool_name:
        case "bash" | "shell":
            script = tool.require_string("command")
            return tool_inputs.translate_shell(script, tool.get_string("workdir"))
        case "read":
            return tool_inputs.translate_read(tool.require_string(*PATH_KEYS))
        case "write":
            path = tool.require_string(*PATH_KEYS)
            return tool_inputs.translate_write(path, tool.require_string("content"))
        case "edit":
            return _translate_edit(tool)
        case "apply_patch" | "patch":
            return tool_inputs.translate_patch(tool.require_string("patchText"))
        case "grep":
            pattern = tool.require_string("pattern")
            return tool_inputs.translate_search(
                re.escape(pattern) if tool.arguments.get("literal") else pattern,
                tool.get_string("path"),
                tool.get_string("include"),
                ignores_case=tool.arguments.get("caseSensitive") is False,
            )
        case "glob" | "list":
            return translate_as("Glob", {"path": tool.get_string("path")})
        case "webfetch":
            return translate_as("WebFetch", {"url": tool.require_string("url")})
        case "websearch":
            return translate_as("WebSearch", tool.arguments)
        case "task" | "subagent":
            agent_type = tool.get_string("subagent_type", "agent")
            return tool_inputs.translate_subagent(agent_type, tool.get_string("prompt"))
        case "skill":
            return translate_as("Skill", {"skill": tool.get_string("name", "id")})
        case "todowrite":
            return translate_as("TodoWrite", tool.arguments)
        case name if MCP_SEPARATOR in name and name not in INTERNAL_TOOLS:
            servers = [REPLACED_IN_SERVER_NAME.sub("_", server) for server in mcp_server_names]
            return tool_inputs.translate_joined_mcp_name(tool, MCP_SEPARATOR, servers)
        case name:
            return tool_inputs.translate_other_tool(tool, is_internal=name in INTERNAL_TOOLS)


def _translate_edit(tool: ToolInput) -> ToolTranslation:
    path = tool.require_string(*PATH_KEYS)
    old_text = tool.require_string("oldString")
    new_text = tool.require_string("newString")
    if not old_text:  # the client then writes the whole file
        return tool_inputs.translate_write(path, new_text)
    return tool_inputs.translate_edit(path, old_text, new_text, tool.arguments.get("replaceAll"))
