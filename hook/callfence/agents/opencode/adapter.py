"""The events that plugin.js sends, and the responses that it reads.

An event is the handler's own arguments, which are `input` and `output` in OpenCode 1, plus the
keys `event`, `directory`, `session` and `mcpServers`.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from callfence.agents.adapter import Adapter, AgentName
from callfence.agents.events import (
    PROBE_SESSION_ID,
    EventDocument,
    HookEvent,
    HookResponse,
    PostToolEvent,
    PostToolFeedback,
    PreToolEvent,
)
from callfence.agents.json_responses import create_json_response, is_objection, parse_verdict_field
from callfence.agents.messages import Author, Message
from callfence.agents.opencode.tools import translate_tool
from callfence.agents.registrations import MILLISECONDS_PER_SECOND
from callfence.agents.tool_calls import create_tool_call, get_directory
from callfence.agents.tool_inputs import ToolInput
from callfence.model.app_paths import AppPaths
from callfence.model.decision import Verdict
from callfence.model.tool_call import CallMetadata
from callfence.storage.json_documents import (
    JsonObject,
    get_object,
    get_objects,
    get_string,
    get_strings,
    get_value,
)

POST_TOOL_EVENT_NAME = "after"
AUTHORS = frozendict({"human": Author.HUMAN, "agent": Author.AGENT})


@dataclass(frozen=True)
class PluginHistory:
    """The `MessageHistory` that the plugin keeps for a session."""

    session: JsonObject
    path: str = ""

    def read_start_time(self) -> float | None:
        created = self.session.get("created")
        return created / MILLISECONDS_PER_SECOND if isinstance(created, int | float) else None

    def read_messages(self) -> Iterator[Message]:
        for message in reversed(get_objects(self.session, "messages")):
            author = AUTHORS.get(get_string(message, "author"), Author.UNKNOWN)
            yield Message(author, get_string(message, "text"))


class OpenCodeAdapter(Adapter):
    name = AgentName.OPENCODE
    display_name = "OpenCode"

    def translate_event(
        self, document: EventDocument, env: Mapping[str, str], cwd: str, app_paths: AppPaths
    ) -> HookEvent:
        is_post_tool = document.get("event") == POST_TOOL_EVENT_NAME
        if "tool" in document:  # OpenCode 2
            fields = document
            arguments = document.get("input")
            output = document.get("result")
        else:
            fields = get_object(document, "input")
            arguments = get_value(document, "input" if is_post_tool else "output", "args")
            output = document.get("output")
        metadata = CallMetadata(
            session_id=get_string(fields, "sessionID"),
            call_id=get_string(fields, "callID") or get_string(fields, "id"),
            agent=self.name,
        )
        project_dir = get_directory(document, "directory", cwd)
        tool = ToolInput(fields.get("tool"), arguments)
        call = create_tool_call(
            translate_tool(tool, get_strings(document, "mcpServers")),
            metadata,
            PluginHistory(get_object(document, "session")),
            cwd=project_dir,
            project_dir=project_dir,
            env=env,
            app_paths=app_paths,
        )
        if not is_post_tool:
            return PreToolEvent(call)
        if output is None:
            return PostToolEvent(call, document.get("error"), is_output_replaceable=False)
        return PostToolEvent(call, output, is_output_replaceable=True)

    def create_verdict_response(
        self, verdict: Verdict, reason: str, warning: str = ""
    ) -> HookResponse:
        output = {"decision": "deny", "reason": reason} if is_objection(verdict) else {}
        return create_json_response(output, warning)

    def create_feedback_response(
        self, document: EventDocument, feedback: PostToolFeedback
    ) -> HookResponse:
        output: JsonObject = {}
        if feedback.agent_messages:
            output["context"] = "\n".join(feedback.agent_messages)
        if feedback.replacement_output is not None:
            output["replacement"] = feedback.replacement_output
        return create_json_response(output)

    def format_probe_event(self, script: str, cwd: str) -> str:
        document = {"tool": "shell", "sessionID": PROBE_SESSION_ID, "directory": cwd}
        return json.dumps({**document, "input": {"command": script}})

    def parse_verdict(self, stdout: str) -> Verdict | None:
        return parse_verdict_field(stdout, "decision")
