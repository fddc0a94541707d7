"""Codex's events and responses. They use Claude Code's format, with other tools and exit codes."""

from collections.abc import Mapping

from callfence.agents import tool_inputs
from callfence.agents.adapter import Adapter, AgentName
from callfence.agents.claude import payload as claude_payload
from callfence.agents.claude import responses as claude_responses
from callfence.agents.claude.payload import EventName
from callfence.agents.claude.tools import MCP_TOOL_PREFIX
from callfence.agents.codex.history import CodexHistory
from callfence.agents.events import (
    EventDocument,
    HookEvent,
    HookResponse,
    PostToolEvent,
    PostToolFeedback,
    PreToolEvent,
    SessionStart,
)
from callfence.agents.json_responses import create_json_response, format_output, is_objection
from callfence.agents.tool_calls import create_tool_call, get_directory
from callfence.agents.tool_inputs import ToolInput, ToolTranslation
from callfence.model.app_paths import AppPaths
from callfence.model.decision import Verdict
from callfence.model.tool_call import CallMetadata
from callfence.storage.json_documents import get_string

INTERNAL_TOOLS = frozenset(
    ["list_agent_models", "request_user_input", "tool_search", "update_plan", "wait_agent"]
)


class CodexAdapter(Adapter):
    name = AgentName.CODEX
    display_name = "Codex"

    def translate_event(
        self, document: EventDocument, env: Mapping[str, str], cwd: str, app_paths: AppPaths
    ) -> HookEvent:
        # The event's `cwd` is the model's choice, so it must not select the project's policy.
        call_dir = get_directory(document, "cwd", cwd)
        project_dir = get_directory(document, "workspace_cwd", call_dir if cwd == "/" else cwd)
        event_name = claude_payload.get_event_name(document)
        if event_name is EventName.SESSION_START:
            return SessionStart(project_dir, is_compaction=document.get("source") == "compact")
        metadata = CallMetadata(
            session_id=get_string(document, "session_id"),
            call_id=get_string(document, "tool_use_id"),
            permission_mode=get_string(document, "permission_mode"),
            agent=self.name,
        )
        history = CodexHistory(
            get_string(document, "transcript_path"),
            turn_id=get_string(document, "turn_id"),
            is_subagent=bool(document.get("agent_id")),
        )
        call = create_tool_call(
            _translate_tool(ToolInput(document.get("tool_name"), document.get("tool_input"))),
            metadata,
            history,
            cwd=call_dir,
            project_dir=project_dir,
            env=env,
            app_paths=app_paths,
            has_open_input=True,  # `write_stdin` raises no event
        )
        if event_name is EventName.POST_TOOL_USE:
            return PostToolEvent(call, document.get("tool_response"), is_output_replaceable=True)
        return PreToolEvent(call)

    def create_verdict_response(
        self, verdict: Verdict, reason: str, warning: str = ""
    ) -> HookResponse:
        # Codex runs a call that asks, and needs exit code 0 to read the response.
        native_verdict = Verdict.DENY if is_objection(verdict) else Verdict.PASS
        response = claude_responses.create_verdict_response(native_verdict, reason, warning)
        return HookResponse(stdout=response.stdout)

    def create_feedback_response(
        self, document: EventDocument, feedback: PostToolFeedback
    ) -> HookResponse:
        # Codex rejects `updatedToolOutput`. It shows the model the reason for a block instead.
        messages = feedback._replace(replacement_output=None)
        output = claude_responses.serialize_feedback(EventName.POST_TOOL_USE, messages)
        if feedback.replacement_output is not None:
            output |= {"decision": "block", "reason": format_output(feedback.replacement_output)}
        return create_json_response(output)

    def create_session_start_response(self, agent_context: str, user_warning: str) -> HookResponse:
        return claude_responses.create_session_start_response(agent_context, user_warning)

    def format_probe_event(self, script: str, cwd: str) -> str:
        return claude_payload.format_probe_event(script, cwd)

    def parse_verdict(self, stdout: str) -> Verdict | None:
        return claude_responses.parse_verdict(stdout)


def _translate_tool(tool: ToolInput) -> ToolTranslation:
    match tool.tool_name:
        case "Bash":
            return tool_inputs.translate_shell(tool.require_string("command"))
        case "apply_patch":
            return tool_inputs.translate_patch(tool.require_string("command"))
        case "view_image":
            return tool_inputs.translate_read(tool.require_string("path"))
        case "spawn_agent":
            return tool_inputs.translate_subagent(
                tool.get_string("agent_type"), tool.get_string("message")
            )
        case name if name.startswith(MCP_TOOL_PREFIX):
            return tool_inputs.translate_as(name, tool.arguments)
        case name:
            return tool_inputs.translate_other_tool(tool, is_internal=name in INTERNAL_TOOLS)
