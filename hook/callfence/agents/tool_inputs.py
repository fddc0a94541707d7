"""Translate a tool's input into operations, by way of the tool that policy names it as.

Policy files use Claude Code's tool and argument names for every agent.
"""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from callfence.agents.claude.tools import MCP_TOOL_PREFIX, translate_tool
from callfence.agents.events import InvalidEventError
from callfence.model.operations import ApplyPatch, CallMcpTool, Operation, OtherOperation
from callfence.model.tool_call import SHELL_POLICY_NAME, ToolLabel
lazy from callfence.model.patches import list_patch_paths


class ToolTranslation(NamedTuple):
    operations: tuple[Operation, ...]
    label: ToolLabel
    directory: str = ""  # where a shell starts, relative to the agent's working directory


class ToolInput:
    """One call's arguments. A value of an unexpected type raises `InvalidEventError`."""

    def __init__(self, tool_name: object, arguments: object) -> None:
        if not isinstance(tool_name, str) or not isinstance(arguments, dict):
            raise InvalidEventError("it needs a tool's name, and an object of arguments")
        self.tool_name = tool_name
        self.arguments: Mapping[str, Any] = arguments

    def require_string(self, *keys: str) -> str:
        """Return the argument that one of `keys` names. Several of them must agree."""
        values = [self.arguments[key] for key in keys if self.arguments.get(key) is not None]
        if not values or not isinstance(values[0], str) or values.count(values[0]) < len(values):
            names = " or ".join(keys)
            raise InvalidEventError(f"the tool {self.tool_name} needs one string as its {names}")
        return values[0]

    def has_argument(self, *keys: str) -> bool:
        return any(self.arguments.get(key) is not None for key in keys)

    def get_string(self, *keys: str) -> str:
        """Like `require_string`, but an absent argument is an empty string."""
        return self.require_string(*keys) if self.has_argument(*keys) else ""

    def list_strings(self, key: str) -> list[str]:
        """Return the argument `key`, which is absent, a string or a list of strings."""
        value = self.arguments.get(key)
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            return value
        return [self.require_string(key)] if self.has_argument(key) else []


def translate_as(policy_name: str, arguments: Mapping[str, Any]) -> ToolTranslation:
    """Return the translation of Claude Code's tool `policy_name`."""
    return ToolTranslation(*translate_tool(policy_name, arguments))


def translate_shell(script: str, directory: str = "") -> ToolTranslation:
    return translate_as(SHELL_POLICY_NAME, {"command": script})._replace(directory=directory)


def translate_read(path: str) -> ToolTranslation:
    return translate_as("Read", {"file_path": path})


def translate_write(path: str, content: str) -> ToolTranslation:
    return translate_as("Write", {"file_path": path, "content": content})


def translate_edit(
    path: str, old_text: str, new_text: str, replaces_all: object = False
) -> ToolTranslation:
    arguments = {"file_path": path, "old_string": old_text, "new_string": new_text}
    return translate_as("Edit", {**arguments, "replace_all": bool(replaces_all)})


def translate_search(
    pattern: str, path: str, glob: str, *, shows_lines: bool = True, ignores_case: bool = False
) -> ToolTranslation:
    output_mode = "content" if shows_lines else "files_with_matches"
    arguments = {"pattern": pattern, "path": path, "glob": glob}
    return translate_as("Grep", {**arguments, "output_mode": output_mode, "-i": ignores_case})


def translate_subagent(agent_type: str, prompt: str) -> ToolTranslation:
    return translate_as("Agent", {"subagent_type": agent_type, "prompt": prompt})


def translate_patch(text: str) -> ToolTranslation:
    paths = list_patch_paths(text)
    arguments = {"file_path": paths[0] if len(paths) == 1 else paths, "content": text}
    return ToolTranslation((ApplyPatch(text),), ToolLabel("Edit", arguments, ", ".join(paths)))


def translate_mcp_tool(server: str, tool: str, arguments: Mapping[str, Any]) -> ToolTranslation:
    label = translate_as(f"{MCP_TOOL_PREFIX}{server}__{tool}", arguments).label
    return ToolTranslation((CallMcpTool(server, tool, arguments),), label)


def translate_joined_mcp_name(
    tool: ToolInput, separator: str, server_names: Iterable[str]
) -> ToolTranslation:
    """Translate `<server><separator><tool>`. Either part can contain `separator` too."""
    matches = [name for name in server_names if tool.tool_name.startswith(name + separator)]
    server = max(matches, key=len, default=tool.tool_name.partition(separator)[0])
    tool_name = tool.tool_name.removeprefix(server + separator)
    return translate_mcp_tool(server, tool_name, tool.arguments)


def translate_other_tool(tool: ToolInput, is_internal: bool) -> ToolTranslation:
    """Translate a tool with no modelled effects. Policy can match it by its own name."""
    label = ToolLabel(tool.tool_name, tool.arguments)
    return ToolTranslation((OtherOperation(is_internal),), label)


def merge_translations(translations: Iterable[ToolTranslation]) -> ToolTranslation:
    """Return one call with the operations of all `translations`, and the label of the first."""
    first, *others = translations
    other_operations = (operation for other in others for operation in other.operations)
    return first._replace(operations=(*first.operations, *other_operations))
