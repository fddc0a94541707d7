"""Translate Claude Code's tools into agent-neutral operations."""

import json
import sys
from collections.abc import Mapping
from typing import Any

from callfence.model.operations import (
    AppendFile,
    CallMcpTool,
    DeleteRemoteData,
    EditFile,
    FetchUrl,
    ListFiles,
    Operation,
    OtherOperation,
    ReadFile,
    RemoveWorktree,
    RunShell,
    RunUnsupportedShell,
    SearchFiles,
    SearchWeb,
    UploadData,
    WriteFile,
)
from callfence.model.tool_call import ToolLabel

MCP_TOOL_PREFIX = "mcp__"
# The arguments that can be a call's subject, in order of precedence.
SUBJECT_KEYS = ("command", "file_path", "notebook_path", "url", "path", "subagent_type", "skill")
PROVIDER_HOST = "claude.ai"  # stores artifacts, project documents and remote triggers
SCHEDULED_TASKS_PATH = ".claude/scheduled_tasks.json"
GREP_CONTEXT_KEYS = ("-A", "-B", "-C", "context")
# Tools that change nothing outside the conversation.
INTERNAL_TOOLS = frozenset(
    {
        "AskUserQuestion",
        "CronList",
        "EnterPlanMode",
        "ExitPlanMode",
        "ListAgents",
        "ListMcpResourcesTool",
        "OfferChromeSetup",
        "ProposeGoal",
        "ProposeSkills",
        "ReadNotifications",
        "RefreshMcpTools",
        "ReportFindings",
        "ShowOnboardingRolePicker",
        "StructuredOutput",
        "TaskCreate",
        "TaskGet",
        "TaskList",
        "TaskOutput",
        "TaskUpdate",
        "TodoWrite",
        "ToolSearch",
    }
)


def translate_tool(
    name: str, arguments: Mapping[str, Any]
) -> tuple[tuple[Operation, ...], ToolLabel]:
    """Return the operations that the tool `name` performs, and its label for policy and logs.

    An argument that should be a string, but is not, counts as absent.
    """
    strings = {key: value for key, value in arguments.items() if isinstance(value, str)}
    subject = next((strings[key] for key in SUBJECT_KEYS if key in strings), "")
    operations = _create_provider_operations(name, arguments, strings) or (
        _create_operation(name, arguments, strings),
    )
    return operations, ToolLabel(name, arguments, subject)


def _create_operation(
    name: str, arguments: Mapping[str, Any], strings: Mapping[str, str]
) -> Operation:
    path = strings.get("file_path") or strings.get("notebook_path") or strings.get("path") or "."
    match name:
        case "Bash" | "Monitor" if "command" in strings:
            return RunShell(strings["command"])
        case "Monitor" if isinstance(websocket := arguments.get("ws"), dict):
            return FetchUrl(str(websocket.get("url")))
        case "Bash" | "PowerShell":
            return RunUnsupportedShell(strings.get("command", ""))
        case "Read":
            return ReadFile(path)
        case "Write":
            return WriteFile(path, strings.get("content", ""))
        case "Edit" if old_text := strings.get("old_string"):
            replaces_all = bool(arguments.get("replace_all"))
            return EditFile(path, strings.get("new_string", ""), old_text, replaces_all)
        case "Edit":
            return AppendFile(path, strings.get("new_string", ""))
        case "NotebookEdit":
            return EditFile(path, strings.get("new_source", ""))
        case "MultiEdit":
            return EditFile(path, json.dumps(arguments.get("edits")))
        case "Grep":
            return _create_search(strings.get("pattern", ""), path, arguments)
        case "Glob":
            return ListFiles(path)
        case "WebFetch":
            return FetchUrl(strings.get("url", ""))
        case "WebSearch":
            return SearchWeb(strings.get("query", ""))
        case "ExitWorktree" if strings.get("action") == "remove" and arguments.get(
            "discard_changes"
        ):
            return RemoveWorktree()  # without `discard_changes`, the tool refuses to lose work
        case "CronCreate" if arguments.get("durable"):
            return AppendFile(SCHEDULED_TASKS_PATH, strings.get("prompt", ""))
        case "ReadMcpResourceTool" if strings.get("uri", "").startswith("file://"):
            return FetchUrl(strings["uri"])
        case _ if name.startswith(MCP_TOOL_PREFIX):
            server, _, tool = name.removeprefix(MCP_TOOL_PREFIX).partition("__")
            return CallMcpTool(server, tool, arguments)
        case _:
            return OtherOperation(is_internal=name in INTERNAL_TOOLS)


def _create_provider_operations(
    name: str, arguments: Mapping[str, Any], strings: Mapping[str, str]
) -> tuple[Operation, ...]:
    """Return the operations of a tool that changes data at `PROVIDER_HOST`; none for others."""
    match name, strings.get("action") or strings.get("method"):
        case "Artifact", None | "publish" | "upload_asset":
            file_paths = arguments.get("file_paths")
            paths = [
                strings.get("file_path"),
                *(file_paths if isinstance(file_paths, list) else ()),
            ]
            upload = UploadData(PROVIDER_HOST, tuple(str(path) for path in paths if path))
            # `force` discards a newer version that someone else has published.
            return (
                (upload, DeleteRemoteData(PROVIDER_HOST)) if arguments.get("force") else (upload,)
            )
        case "Artifact", "read_asset" if "out_dir" in strings:
            return (AppendFile(f"{strings['out_dir']}/{strings.get('asset_id', '')}", ""),)
        case ("Artifact", "delete_asset") | ("Projects", "project_delete"):
            return (DeleteRemoteData(PROVIDER_HOST),)
        case "Projects", "project_write":
            local_paths = (strings["local_path"],) if "local_path" in strings else ()
            return (UploadData(PROVIDER_HOST, local_paths, strings.get("content", "")),)
        case "RemoteTrigger", _ if "body" in arguments:
            return (UploadData(PROVIDER_HOST, text=json.dumps(arguments["body"])),)
        case "PushNotification", _:
            return (UploadData(PROVIDER_HOST, text=strings.get("message", "")),)
        case _:
            return ()


def _split_globs(text: str) -> tuple[str, ...]:
    """Split as Grep does: at whitespace, then at the commas of each word that has no braces."""
    globs: list[str] = []
    for word in text.split():
        globs += [word] if "{" in word and "}" in word else filter(None, word.split(","))
    return tuple(globs)


def _create_search(pattern: str, path: str, arguments: Mapping[str, Any]) -> SearchFiles:
    return SearchFiles(
        pattern,
        path,
        globs=_split_globs(str(arguments.get("glob") or "")),
        file_type=str(arguments.get("type") or ""),
        ignores_case=bool(arguments.get("-i")),
        shows_lines=arguments.get("output_mode") == "content",
        context_line_count=max(_parse_line_count(arguments.get(key)) for key in GREP_CONTEXT_KEYS),
        shows_only_matches=arguments.get("-o") is True,
    )


def _parse_line_count(value: object) -> int:
    """A count that is not an integer stands for every line."""
    if not value:
        return 0
    return value if isinstance(value, int) and value > 0 else sys.maxsize
