"""Translate Gemini CLI's tools."""

from collections.abc import Mapping
from typing import Any

from callfence.agents import tool_inputs
from callfence.agents.events import InvalidEventError
from callfence.agents.tool_inputs import ToolInput, ToolTranslation, translate_as
from callfence.storage.json_documents import get_string

MCP_TOOL_PREFIX = "mcp_"
INTERNAL_TOOLS = frozenset(
    [
        "ask_user",
        "complete_task",
        "enter_plan_mode",
        "exit_plan_mode",
        "get_internal_docs",
        "list_background_processes",
        "read_background_output",
        "update_topic",
    ]
)


def translate_tool(tool: ToolInput, mcp_context: Mapping[str, Any]) -> ToolTranslation:
    if server := get_string(mcp_context, "server_name"):
        tool_name = get_string(mcp_context, "tool_name") or tool.tool_name
        return tool_inputs.translate_mcp_tool(server, tool_name, tool.arguments)
    match tool.tool_name:
        case "run_shell_command":
            script = tool.require_string("command")
            return tool_inputs.translate_shell(script, tool.get_string("dir_path"))
        case "read_file":
            return tool_inputs.translate_read(tool.require_string("file_path"))
        case "read_many_files":
            globs = _require_items(tool, "include", tool.list_strings("include"))
            return tool_inputs.merge_translations(map(_translate_glob_read, globs))
        case "write_file":
            path = tool.require_string("file_path")
            return tool_inputs.translate_write(path, tool.require_string("content"))
        case "replace":
            return tool_inputs.translate_edit(
                tool.require_string("file_path"),
                tool.require_string("old_string"),
                tool.require_string("new_string"),
                tool.arguments.get("allow_multiple"),
            )
        case "grep_search":
            return tool_inputs.translate_search(
                tool.require_string("pattern"),
                tool.get_string("dir_path"),
                tool.get_string("include_pattern"),
                shows_lines=tool.arguments.get("names_only") is not True,
                ignores_case=True,
            )
        case "glob" | "list_directory":
            return translate_as("Glob", {"path": tool.get_string("dir_path")})
        case "web_fetch":
            return _translate_fetch(tool)
        case "google_web_search":
            return translate_as("WebSearch", tool.arguments)
        case "invoke_agent":
            agent_name = tool.get_string("agent_name")
            return tool_inputs.translate_subagent(agent_name, tool.get_string("prompt"))
        case "activate_skill":
            return translate_as("Skill", {"skill": tool.get_string("name")})
        case "write_todos":
            return translate_as("TodoWrite", tool.arguments)
        case name if name.startswith(MCP_TOOL_PREFIX):
            unprefixed = ToolInput(name.removeprefix(MCP_TOOL_PREFIX), tool.arguments)
            return tool_inputs.translate_joined_mcp_name(unprefixed, "_", server_names=())
        case name:
            return tool_inputs.translate_other_tool(tool, is_internal=name in INTERNAL_TOOLS)


def _translate_fetch(tool: ToolInput) -> ToolTranslation:
    """The client fetches each whitespace-separated word of `prompt` that contains `://`."""
    words = [*tool.get_string("prompt").split(), tool.get_string("url")]
    urls = _require_items(tool, "URL", [word for word in words if "://" in word])
    return tool_inputs.merge_translations(translate_as("WebFetch", {"url": url}) for url in urls)


def _translate_glob_read(glob: str) -> ToolTranslation:
    if "*" in glob:
        return tool_inputs.translate_search("", ".", glob)
    return tool_inputs.translate_read(glob)


def _require_items(tool: ToolInput, description: str, items: list[str]) -> list[str]:
    if not items:
        raise InvalidEventError(f"the tool {tool.tool_name} needs at least one {description}")
    return items
