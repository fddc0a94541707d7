"""The exit codes and output that Claude Code expects from a hook."""

import json

from callfence.agents.adapter import BLOCKING_EXIT_CODE
from callfence.agents.claude.payload import EventName
from callfence.agents.events import HookResponse, PostToolFeedback
from callfence.agents.json_responses import create_json_response
from callfence.model.decision import Verdict
from callfence.storage.json_documents import JsonObject


def create_verdict_response(verdict: Verdict, reason: str, warning: str = "") -> HookResponse:
    """Return the response to a tool call. `warning` is for the user, whatever the verdict."""
    stderr = f"{warning}\n" if warning else ""
    output: JsonObject = {"systemMessage": warning} if warning else {}
    if verdict is not Verdict.PASS:
        output["hookSpecificOutput"] = {
            "hookEventName": EventName.PRE_TOOL_USE,
            "permissionDecision": verdict,
            "permissionDecisionReason": reason,
        }
    stdout = json.dumps(output) if output else ""
    if verdict is Verdict.DENY:  # the exit code blocks the call even if the JSON is not read
        return HookResponse(BLOCKING_EXIT_CODE, stdout, f"{reason}\n{stderr}")
    return HookResponse(0, stdout, stderr)


def serialize_feedback(event_name: EventName, feedback: PostToolFeedback) -> JsonObject:
    """Return the output for a post-tool event. It is empty if `feedback` is."""
    specific_output: JsonObject = {}
    if feedback.agent_messages:
        specific_output["additionalContext"] = "\n".join(feedback.agent_messages)
    if feedback.replacement_output is not None:
        specific_output["updatedToolOutput"] = feedback.replacement_output
    output: JsonObject = {}
    if specific_output:
        output["hookSpecificOutput"] = {"hookEventName": event_name, **specific_output}
    if feedback.user_messages:
        output["systemMessage"] = "\n".join(feedback.user_messages)
    return output


def create_session_start_response(agent_context: str, user_warning: str) -> HookResponse:
    """Return a response that adds `agent_context` to the prompt and shows `user_warning`."""
    output: JsonObject = {}
    if agent_context:
        output["hookSpecificOutput"] = {
            "hookEventName": EventName.SESSION_START,
            "additionalContext": agent_context,
        }
    if user_warning:
        output["systemMessage"] = user_warning
    return create_json_response(output)


def parse_verdict(stdout: str) -> Verdict | None:
    """Return the verdict that a hook printed, or None if `stdout` holds none."""
    try:
        return Verdict(json.loads(stdout)["hookSpecificOutput"]["permissionDecision"])
    except ValueError, LookupError, TypeError:
        return None
