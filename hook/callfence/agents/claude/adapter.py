"""Claude Code's implementation of `Adapter`."""

from collections.abc import Mapping

from callfence.agents.adapter import Adapter, AgentName
from callfence.agents.claude import payload, responses
from callfence.agents.events import EventDocument, HookEvent, HookResponse, PostToolFeedback
from callfence.agents.json_responses import create_json_response
from callfence.model.app_paths import AppPaths
from callfence.model.decision import Verdict
lazy from callfence.agents.claude.registration import list_registrations
lazy from callfence.agents.registrations import Registration


class ClaudeAdapter(Adapter):
    name = AgentName.CLAUDE
    display_name = "Claude Code"

    def translate_event(
        self, document: EventDocument, env: Mapping[str, str], cwd: str, app_paths: AppPaths
    ) -> HookEvent:
        return payload.translate_event(document, env, cwd, app_paths)

    def get_project_dir(self, env: Mapping[str, str], cwd: str) -> str:
        return env.get(payload.PROJECT_DIR_VARIABLE) or cwd

    def create_verdict_response(
        self, verdict: Verdict, reason: str, warning: str = ""
    ) -> HookResponse:
        return responses.create_verdict_response(verdict, reason, warning)

    def create_feedback_response(
        self, document: EventDocument, feedback: PostToolFeedback
    ) -> HookResponse:
        return create_json_response(
            responses.serialize_feedback(payload.get_event_name(document), feedback)
        )

    def create_session_start_response(self, agent_context: str, user_warning: str) -> HookResponse:
        return responses.create_session_start_response(agent_context, user_warning)

    def create_failure_response(self, stdin: bytes, reason: str) -> HookResponse:
        if payload.may_be_tool_call(stdin):  # no other event can ask
            return responses.create_verdict_response(Verdict.ASK, reason)
        return self.create_blocking_response(reason)

    def format_probe_event(self, script: str, cwd: str) -> str:
        return payload.format_probe_event(script, cwd)

    def parse_verdict(self, stdout: str) -> Verdict | None:
        return responses.parse_verdict(stdout)

    def list_registrations(self, app_paths: AppPaths, project_dir: str) -> list[Registration]:
        return list_registrations(app_paths, project_dir)
