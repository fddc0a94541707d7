"""Cursor's events and responses. Cursor also sends these to the hooks in Claude Code's settings."""

import json
from collections.abc import Mapping
from contextlib import suppress

from callfence.agents import tool_inputs
from callfence.agents.adapter import BLOCKING_EXIT_CODE, Adapter, AgentName
from callfence.agents.events import (
    PROBE_SESSION_ID,
    EventDocument,
    HookEvent,
    HookResponse,
    PostToolEvent,
    PostToolFeedback,
    PreToolEvent,
    SessionStart,
)
from callfence.agents.json_responses import create_json_response, is_objection, parse_verdict_field
from callfence.agents.messages import TranscriptHistory
from callfence.agents.tool_calls import create_tool_call, get_directory
from callfence.agents.tool_inputs import ToolInput, ToolTranslation, translate_as
from callfence.model.app_paths import AppPaths
from callfence.model.decision import Verdict
from callfence.model.operations import DeleteFile, EditFile
from callfence.model.paths import is_within
from callfence.model.tool_call import CallMetadata, ToolLabel
from callfence.storage.json_documents import get_string, get_strings

MCP_TOOL_PREFIX = "MCP:"
# The inputs of the file tools are undocumented, so each usual spelling is accepted.
PATH_KEYS = ("file_path", "path", "target_file")
CONTENT_KEYS = ("content", "contents")
# In lowercase, since a hook from Claude Code's settings may get either agent's spelling.
SESSION_START_EVENT_NAME = "sessionstart"
POST_TOOL_EVENT_NAMES = ("posttooluse", "posttoolusefailure")


class CursorAdapter(Adapter):
    name = AgentName.CURSOR
    display_name = "Cursor"

    def translate_event(
        self, document: EventDocument, env: Mapping[str, str], cwd: str, app_paths: AppPaths
    ) -> HookEvent:
        roots = [root for root in get_strings(document, "workspace_roots") if root.startswith("/")]
        default_dir = roots[0] if roots else cwd  # a user's hook starts in ~/.cursor
        call_dir = get_directory(document, "cwd", default_dir)
        project_dir = next((root for root in roots if is_within(call_dir, root)), default_dir)
        event_name = get_string(document, "hook_event_name").lower()
        if event_name == SESSION_START_EVENT_NAME:
            return SessionStart(project_dir)
        metadata = CallMetadata(
            session_id=get_string(document, "conversation_id"),
            call_id=get_string(document, "tool_use_id"),
            agent=self.name,
        )
        call = create_tool_call(
            _translate_call(event_name, document),
            metadata,
            TranscriptHistory(),  # the format of Cursor's transcript is undocumented
            cwd=call_dir,
            project_dir=project_dir,
            env=env,
            app_paths=app_paths,
        )
        if event_name in POST_TOOL_EVENT_NAMES:
            return PostToolEvent(call, document.get("tool_output"), is_output_replaceable=False)
        return PreToolEvent(call)

    def create_verdict_response(
        self, verdict: Verdict, reason: str, warning: str = ""
    ) -> HookResponse:
        if not is_objection(verdict):
            return create_json_response({}, warning)
        output = {"permission": "deny", "user_message": reason, "agent_message": reason}
        stderr = "".join(f"{line}\n" for line in (reason, warning) if line)
        return HookResponse(BLOCKING_EXIT_CODE, json.dumps(output), stderr)

    def create_feedback_response(
        self, document: EventDocument, feedback: PostToolFeedback
    ) -> HookResponse:
        return _create_context_response(*feedback.agent_messages)

    def create_session_start_response(self, agent_context: str, user_warning: str) -> HookResponse:
        return _create_context_response(agent_context, user_warning)

    def format_probe_event(self, script: str, cwd: str) -> str:
        document = {
            "hook_event_name": "preToolUse",
            "conversation_id": PROBE_SESSION_ID,
            "workspace_roots": [cwd],
            "tool_name": "Shell",
            "tool_input": {"command": script},
        }
        return json.dumps(document)

    def parse_verdict(self, stdout: str) -> Verdict | None:
        return parse_verdict_field(stdout, "permission")


def _create_context_response(*texts: str) -> HookResponse:
    context = "\n".join(filter(None, texts))
    return create_json_response({"additional_context": context} if context else {})


def _translate_call(event_name: str, document: EventDocument) -> ToolTranslation:
    arguments = document.get("tool_input")
    if isinstance(arguments, str):
        with suppress(ValueError, RecursionError):
            arguments = json.loads(arguments)
    match event_name:
        case "beforeshellexecution":
            return _translate_tool(ToolInput("Shell", document))
        case "beforereadfile":
            return _translate_tool(ToolInput("Read", document))
        case "beforemcpexecution":
            tool = ToolInput(document.get("tool_name"), arguments)
            server = get_string(document, "mcp_server_name")
            return tool_inputs.translate_mcp_tool(server, tool.tool_name, tool.arguments)
        case _:
            return _translate_tool(ToolInput(document.get("tool_name"), arguments))


def _translate_tool(tool: ToolInput) -> ToolTranslation:
    match tool.tool_name:
        case "Shell" | "Bash":
            script = tool.require_string("command")
            return tool_inputs.translate_shell(script, tool.get_string("working_directory"))
        case "Read":
            return tool_inputs.translate_read(tool.require_string(*PATH_KEYS))
        case "Write" | "Edit" | "StrReplace":
            return _translate_write(tool)
        case "Delete":
            path = tool.require_string(*PATH_KEYS)
            label = ToolLabel("Edit", {"file_path": path}, path)
            return ToolTranslation((DeleteFile(path),), label)
        case "Grep":
            return tool_inputs.translate_search(
                tool.require_string("pattern"),
                tool.get_string(*PATH_KEYS),
                tool.get_string("glob"),
                shows_lines=tool.get_string("output_mode") in ("", "content"),
                ignores_case=True,
            )
        case "Task":
            return translate_as("Agent", tool.arguments)
        case name if name.startswith(MCP_TOOL_PREFIX):  # this event does not name the server
            tool_name = name.removeprefix(MCP_TOOL_PREFIX)
            return tool_inputs.translate_mcp_tool("", tool_name, tool.arguments)
        case name:
            return translate_as(name, tool.arguments)


def _translate_write(tool: ToolInput) -> ToolTranslation:
    path = tool.require_string(*PATH_KEYS)
    if tool.has_argument(*CONTENT_KEYS):
        return tool_inputs.translate_write(path, tool.require_string(*CONTENT_KEYS))
    if tool.has_argument("old_string"):
        return tool_inputs.translate_edit(
            path,
            tool.require_string("old_string"),
            tool.require_string("new_string"),
            tool.arguments.get("replace_all"),
        )
    edit_at_unknown_position = EditFile(path, json.dumps(tool.arguments))
    return ToolTranslation(
        (edit_at_unknown_position,), ToolLabel("Edit", {"file_path": path}, path)
    )
