"""The agent-neutral events that a hook receives, and what it returns."""

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from callfence.model.tool_call import ToolCall

type EventDocument = Mapping[str, Any]  # an event in the agent's own shape

PROBE_SESSION_ID = "callfence-probe"  # marks callfence's own test calls, which are not logged


class PreToolEvent(NamedTuple):
    call: ToolCall


class PostToolEvent(NamedTuple):
    """A call has run, whether or not it succeeded."""

    call: ToolCall
    output: Any  # JSON in the agent's own shape; its strings are what the model reads
    is_output_replaceable: bool
    duration_seconds: float | None = None  # of its execution, without any wait for approval


class SessionStart(NamedTuple):
    project_dir: str
    is_compaction: bool = False  # the same conversation continues after being summarized


class ConfigChange(NamedTuple):
    project_dir: str
    file_path: str
    affects_settings: bool = True  # False if only a skill changed


type HookEvent = PreToolEvent | PostToolEvent | SessionStart | ConfigChange


class InvalidEventError(Exception):
    """The hook's input is not an event. The message says why."""


class PostToolFeedback(NamedTuple):
    agent_messages: tuple[str, ...] = ()
    user_messages: tuple[str, ...] = ()
    replacement_output: Any = None  # in the shape of `PostToolEvent.output`; None keeps that


class HookResponse(NamedTuple):
    exit_code: int = 0
    stdout: str = ""
    stderr: str = ""


def parse_event(stdin: bytes) -> EventDocument:
    """Return the JSON object in `stdin`. Raises `InvalidEventError`."""
    try:
        document = json.loads(stdin)
    except (ValueError, RecursionError) as error:
        message = f"it is not JSON ({error})" if stdin.strip() else "it is empty"
        raise InvalidEventError(message) from None
    if not isinstance(document, dict):
        raise InvalidEventError("it is not a JSON object")
    return document
