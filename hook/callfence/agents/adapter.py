"""What the hook needs from a coding agent. An adapter only translates; it decides nothing."""

from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import Protocol

from callfence.agents.events import EventDocument, HookEvent, HookResponse, PostToolFeedback
from callfence.model.app_paths import AppPaths
from callfence.model.decision import Verdict
lazy from callfence.agents.registrations import Registration

BLOCKING_EXIT_CODE = 2  # most agents let the action proceed on any other exit code


class AgentName(StrEnum):
    """The values of `--agent`, and of a log record's `agent` field."""

    CLAUDE = "claude"
    CODEX = "codex"
    GEMINI = "gemini"
    COPILOT = "copilot"
    OPENCODE = "opencode"
    CURSOR = "cursor"


class Adapter(Protocol):
    """An implementation subclasses this, and inherits the methods that have a default."""

    name: AgentName
    display_name: str

    def translate_event(
        self, document: EventDocument, env: Mapping[str, str], cwd: str, app_paths: AppPaths
    ) -> HookEvent:
        """Return the agent-neutral form of `document`. Raises `InvalidEventError`.

        `env` and `cwd` are those of the hook's process.
        """

    def get_project_dir(self, env: Mapping[str, str], cwd: str) -> str:
        """Return the project that the hook's process belongs to, without parsing its event."""
        return cwd

    def create_verdict_response(
        self, verdict: Verdict, reason: str, warning: str = ""
    ) -> HookResponse:
        """Return the response to a tool call. `warning` is for the user, whatever the verdict."""

    def create_feedback_response(
        self, document: EventDocument, feedback: PostToolFeedback
    ) -> HookResponse:
        """Return the response to the post-tool event `document`."""

    def create_session_start_response(self, agent_context: str, user_warning: str) -> HookResponse:
        """Return a response that adds `agent_context` to the prompt and shows `user_warning`."""
        return HookResponse()  # for an agent that sends no such event

    def create_blocking_response(self, message: str) -> HookResponse:
        """Return a response that blocks any kind of event, and shows `message`."""
        return HookResponse(BLOCKING_EXIT_CODE, stderr=f"{message}\n")

    def create_failure_response(self, stdin: bytes, reason: str) -> HookResponse:
        """Return the response to an event that could not be checked, without parsing `stdin`."""
        return self.create_blocking_response(reason)

    def format_probe_event(self, script: str, cwd: str) -> str:
        """Return the event for a shell call of `script`, marked so that it is not logged."""

    def parse_verdict(self, stdout: str) -> Verdict | None:
        """Return the verdict that the hook printed, or None if `stdout` holds none."""

    def list_registrations(self, app_paths: AppPaths, project_dir: str) -> Sequence[Registration]:
        """Return the registrations in `project_dir` that session events verify."""
        return ()
