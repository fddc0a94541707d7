"""The response to an event that callfence failed to handle. It never passes anything unchecked."""

from contextlib import suppress

from callfence.agents.adapter import Adapter
from callfence.agents.events import HookResponse, PostToolEvent, parse_event
from callfence.agents.tool_output import withhold_output
from callfence.model.app_paths import AppPaths


def create_failure_response(
    adapter: Adapter, stdin: bytes, app_paths: AppPaths, reason: str
) -> HookResponse:
    """Withhold the output of a call that has run, and stop any other event."""
    with suppress(Exception):  # the event itself may be the cause of the failure
        document = parse_event(stdin)
        event = adapter.translate_event(document, {}, "/", app_paths)
        if isinstance(event, PostToolEvent):
            return adapter.create_feedback_response(document, withhold_output(event, reason))
    return adapter.create_failure_response(stdin, reason)
