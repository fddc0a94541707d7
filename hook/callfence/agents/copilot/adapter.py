"""Copilot CLI's events and responses.

Its own hooks get camelCase keys. The hooks that it loads from Claude Code's settings get
snake_case keys, and a `hook_event_name`.
"""

import json
from collections.abc import Mapping
from typing import Any

from callfence.agents.adapter import Adapter, AgentName
from callfence.agents.config_dirs import get_copilot_dir
from callfence.agents.copilot.history import CopilotHistory, get_history_path
from callfence.agents.copilot.tools import translate_tool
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
from callfence.agents.json_responses import (
    create_json_response,
    format_output,
    is_objection,
    parse_verdict_field,
)
from callfence.agents.tool_calls import create_tool_call, get_directory
from callfence.model.app_paths import AppPaths
from callfence.model.decision import Verdict
from callfence.model.tool_call import CallMetadata
from callfence.storage.json_documents import JsonObject, get_string

PROJECT_DIR_VARIABLE = "COPILOT_PROJECT_DIR"


class CopilotAdapter(Adapter):
    name = AgentName.COPILOT
    display_name = "Copilot CLI"

    def translate_event(
        self, document: EventDocument, env: Mapping[str, str], cwd: str, app_paths: AppPaths
    ) -> HookEvent:
        call_dir = get_directory(document, "cwd", cwd)
        project_dir = self.get_project_dir(env, call_dir)
        tool_name = _get_field(document, "toolName", "tool_name")
        if tool_name is None and "source" in document:
            return SessionStart(project_dir)
        session_id = str(_get_field(document, "sessionId", "session_id") or "")
        mcp_config_paths = [
            f"{get_copilot_dir(app_paths.home, env)}/mcp-config.json",
            f"{project_dir}/.mcp.json",
            f"{project_dir}/.github/mcp.json",
        ]
        arguments = _get_field(document, "toolArgs", "tool_input")
        call = create_tool_call(
            translate_tool(tool_name, arguments, mcp_config_paths),
            CallMetadata(session_id, agent=self.name),
            # A subagent has its own session id and no log, so it has no user's message either.
            CopilotHistory(get_history_path(session_id, app_paths.home, env)),
            cwd=call_dir,
            project_dir=project_dir,
            env=env,
            app_paths=app_paths,
            can_ask=True,  # with `--prompt`, the client itself blocks a call that asks
        )
        if isinstance(result := _get_field(document, "toolResult", "tool_result"), dict):
            output = _get_field(result, "textResultForLlm", "text_result_for_llm")
            return PostToolEvent(call, output, is_output_replaceable=True)
        if "error" in document:
            return PostToolEvent(call, document["error"], is_output_replaceable=False)
        return PreToolEvent(call)

    def get_project_dir(self, env: Mapping[str, str], cwd: str) -> str:
        project_dir = env.get(PROJECT_DIR_VARIABLE, "")
        return project_dir if project_dir.startswith("/") else cwd

    def create_verdict_response(
        self, verdict: Verdict, reason: str, warning: str = ""
    ) -> HookResponse:
        output = {"permissionDecision": verdict, "permissionDecisionReason": reason}
        return create_json_response(output if is_objection(verdict) else {}, warning)

    def create_feedback_response(
        self, document: EventDocument, feedback: PostToolFeedback
    ) -> HookResponse:
        output: JsonObject = {}
        if feedback.agent_messages:
            output["additionalContext"] = "\n".join(feedback.agent_messages)
        if feedback.replacement_output is not None:
            output["modifiedResult"] = {
                "resultType": get_string(document, "toolResult", "resultType") or "success",
                "textResultForLlm": format_output(feedback.replacement_output),
            }
        return create_json_response(output)

    def create_session_start_response(self, agent_context: str, user_warning: str) -> HookResponse:
        # No field is shown to the user, so the model gets the warning too.
        context = "\n".join(filter(None, [agent_context, user_warning]))
        return create_json_response({"additionalContext": context} if context else {})

    def create_blocking_response(self, message: str) -> HookResponse:
        """With exit code 2, the client would discard `message`. Each event reads only its keys."""
        output = {"permissionDecision": Verdict.DENY, "permissionDecisionReason": message}
        return create_json_response({**output, "additionalContext": message})

    def format_probe_event(self, script: str, cwd: str) -> str:
        document = {"sessionId": PROBE_SESSION_ID, "cwd": cwd, "toolName": "bash"}
        return json.dumps({**document, "toolArgs": {"command": script}})

    def parse_verdict(self, stdout: str) -> Verdict | None:
        return parse_verdict_field(stdout, "permissionDecision")


def _get_field(document: EventDocument, camel_case_key: str, snake_case_key: str) -> Any:
    return document.get(camel_case_key, document.get(snake_case_key))
