"""Convert an example into a tool call. Rules' `stops` and `passes` and `check` share the syntax.

An example is a shell command, an MCP tool's name, or a tool with its main argument, such as
`Edit(src/app.py)`. It uses Claude Code's tool names, as the rest of the policy syntax does.
As a JSON object, it can also give the tool's input and the time: see `policy.examples.Example`.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
lazy from datetime import datetime

from callfence.agents.claude.tools import translate_tool
from callfence.model.paths import expand_home, join_normalized
from callfence.model.tool_call import SHELL_POLICY_NAME, ToolCall
from callfence.policy.patterns import TOOL_NAMES
lazy from callfence.policy.examples import parse_example

MCP_TOOL_NAME = re.compile(r"mcp__[\w-]+")
TOOL_NAME = re.compile(r"[\w-]+")
WEB_FETCH_TOOL = "WebFetch"
# The tools whose example names a file, each with placeholders for its other required arguments.
FILE_TOOL_ARGUMENTS: frozendict[str, Mapping[str, str]] = frozendict(
    Read={},
    Edit={"old_string": "a", "new_string": "b"},
    Write={"content": "text\n"},
)


def create_tool_call(base_call: ToolCall, tool_name: str, arguments: Mapping[str, Any]) -> ToolCall:
    """Return a call to `tool_name` with `arguments`, in the context of `base_call`."""
    operations, label = translate_tool(tool_name, arguments)
    return replace(base_call, operations=operations, label=label)


def create_example_call(base_call: ToolCall, example: str) -> ToolCall:
    """Return the call that `example` describes. A file tool's path is relative to the project."""
    if not example.startswith('{"'):
        return create_tool_call(base_call, *_parse_call(base_call, example))
    details = parse_example(example)
    tool_name, arguments = _parse_call(base_call, details.call)
    if details.input and TOOL_NAME.fullmatch(details.call):
        tool_name, arguments = details.call, {}
    if details.time:
        base_call = replace(base_call, simulated_time=datetime.fromisoformat(details.time))
    return create_tool_call(base_call, tool_name, arguments | details.input)


def _parse_call(base_call: ToolCall, text: str) -> tuple[str, dict[str, Any]]:
    """Return the tool's name and arguments."""
    if MCP_TOOL_NAME.fullmatch(text) or text in TOOL_NAMES:
        return text, {}
    tool_name, _, argument = text.removesuffix(")").partition("(")
    if argument and tool_name == WEB_FETCH_TOOL:
        return tool_name, {"url": argument}
    if argument and tool_name in FILE_TOOL_ARGUMENTS:
        expanded_path = expand_home(argument, base_call.app_paths.home)
        path = join_normalized(base_call.project_dir, expanded_path)
        return tool_name, {"file_path": path, **FILE_TOOL_ARGUMENTS[tool_name]}
    return SHELL_POLICY_NAME, {"command": argument if tool_name == SHELL_POLICY_NAME else text}
