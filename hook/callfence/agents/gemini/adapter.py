"""Gemini CLI's events and responses."""

import json
from collections.abc import Mapping
from enum import StrEnum

from callfence.agents.adapter import Adapter, AgentName
from callfence.agents.claude import responses as claude_responses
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
from callfence.agents.gemini.history import GeminiHistory
from callfence.agents.gemini.tools import translate_tool
from callfence.agents.json_responses import (
    create_json_response,
    format_output,
    is_objection,
    parse_verdict_field,
)
from callfence.agents.tool_calls import create_tool_call, get_directory
from callfence.agents.tool_inputs import ToolInput
from callfence.model.app_paths import AppPaths
from callfence.model.decision import Verdict
from callfence.model.tool_call import CallMetadata
from callfence.storage.json_documents import JsonObject, get_object, get_string, get_value

# A session always gets a context, because `GeminiHistory` recognizes `--prompt` by its position.
DEFAULT_SESSION_CONTEXT = "callfence checks every tool call."
# The client presents a replaced output as an error.
REPLACEMENT_INTRODUCTION = "The tool ran. This is its output:"


class EventName(StrEnum):
    BEFORE_TOOL = "BeforeTool"
    AFTER_TOOL = "AfterTool"
    SESSION_START = "SessionStart"


class GeminiAdapter(Adapter):
    name = AgentName.GEMINI
    display_name = "Gemini CLI"

    def translate_event(
        self, document: EventDocument, env: Mapping[str, str], cwd: str, app_paths: AppPaths
    ) -> HookEvent:
        project_dir = get_directory(document, "cwd", cwd)
        event_name = document.get("hook_event_name")
        if event_name == EventName.SESSION_START:
            return SessionStart(project_dir)
        tool = ToolInput(document.get("tool_name"), document.get("tool_input"))
        call = create_tool_call(
            translate_tool(tool, get_object(document, "mcp_context")),
            CallMetadata(get_string(document, "session_id"), agent=self.name),
            GeminiHistory(get_string(document, "transcript_path")),
            cwd=project_dir,
            project_dir=project_dir,
            env=env,
            app_paths=app_paths,
        )
        if event_name == EventName.AFTER_TOOL:
            output = get_value(document, "tool_response", "llmContent")
            return PostToolEvent(call, output, is_output_replaceable=True)
        return PreToolEvent(call)

    def create_verdict_response(
        self, verdict: Verdict, reason: str, warning: str = ""
    ) -> HookResponse:
        output = {"decision": "deny", "reason": reason} if is_objection(verdict) else {}
        return create_json_response({**output, "systemMessage": warning} if warning else output)

    def create_feedback_response(
        self, document: EventDocument, feedback: PostToolFeedback
    ) -> HookResponse:
        output: JsonObject = {}
        if feedback.replacement_output is not None:  # the client then drops `additionalContext`
            text = format_output(feedback.replacement_output)
            reason = "\n".join([REPLACEMENT_INTRODUCTION, text, *feedback.agent_messages])
            output = {"decision": "deny", "reason": reason}
        elif feedback.agent_messages:
            output["hookSpecificOutput"] = {
                "hookEventName": EventName.AFTER_TOOL,
                "additionalContext": "\n".join(feedback.agent_messages),
            }
        if feedback.user_messages:
            output["systemMessage"] = "\n".join(feedback.user_messages)
        return create_json_response(output)

    def create_session_start_response(self, agent_context: str, user_warning: str) -> HookResponse:
        context = agent_context or DEFAULT_SESSION_CONTEXT
        return claude_responses.create_session_start_response(context, user_warning)

    def format_probe_event(self, script: str, cwd: str) -> str:
        document = {
            "hook_event_name": EventName.BEFORE_TOOL,
            "session_id": PROBE_SESSION_ID,
            "tool_name": "run_shell_command",
            "tool_input": {"command": script},
            "cwd": cwd,
        }
        return json.dumps(document)

    def parse_verdict(self, stdout: str) -> Verdict | None:
        return parse_verdict_field(stdout, "decision")
