"""Parse the JSON events that Claude Code sends to a hook."""

import json
import re
from collections.abc import Mapping
from enum import StrEnum

from callfence.agents.adapter import AgentName
from callfence.agents.claude.conversation import TranscriptConversation
from callfence.agents.claude.tools import translate_tool
from callfence.agents.events import (
    PROBE_SESSION_ID,
    ConfigChange,
    EventDocument,
    HookEvent,
    InvalidEventError,
    PostToolEvent,
    PreToolEvent,
    SessionStart,
)
from callfence.model.app_paths import AppPaths
from callfence.model.limits import Deadline
from callfence.model.tool_call import CallMetadata, ToolCall

PROJECT_DIR_VARIABLE = "CLAUDE_PROJECT_DIR"
POST_TOOL_EVENT_NAME = re.compile(rb'"hook_event_name":\s*"PostToolUse')
DEFAULT_PERMISSION_MODE = "default"
AUTO_PERMISSION_MODE = "auto"  # Claude Code's own classifier applies the `autoMode` sentences
UNATTENDED_PERMISSION_MODES = (AUTO_PERMISSION_MODE, "dontAsk", "bypassPermissions")


class EventName(StrEnum):
    PRE_TOOL_USE = "PreToolUse"
    POST_TOOL_USE = "PostToolUse"
    POST_TOOL_USE_FAILURE = "PostToolUseFailure"
    SESSION_START = "SessionStart"
    CONFIG_CHANGE = "ConfigChange"


def get_event_name(document: EventDocument) -> EventName:
    """Return the name of `document`. A missing or unknown name counts as a tool call."""
    name = document.get("hook_event_name")
    return next((known for known in EventName if known == name), EventName.PRE_TOOL_USE)


def may_be_tool_call(stdin: bytes) -> bool:
    """Classify `stdin` without parsing it, for use after it has crashed or stalled the engine."""
    return b'"tool_name"' in stdin and not POST_TOOL_EVENT_NAME.search(stdin)


def parse_tool_call(
    document: EventDocument, env: Mapping[str, str], cwd: str, app_paths: AppPaths
) -> ToolCall:
    """Return the call that `document` describes. Raises `InvalidEventError`.

    `env` and `cwd` are those of the hook's process.
    """
    tool_name = document.get("tool_name")
    arguments = document.get("tool_input")
    if not isinstance(tool_name, str) or not isinstance(arguments, dict):
        raise InvalidEventError("it needs a tool_name and a tool_input")
    operations, label = translate_tool(tool_name, arguments)
    project_dir = _get_project_dir(document, env, cwd)
    permission_mode = _get_field(document, "permission_mode") or DEFAULT_PERMISSION_MODE
    call_id = _get_field(document, "tool_use_id")
    transcript_path = _get_field(document, "transcript_path")
    deadline = Deadline.from_now()
    conversation = TranscriptConversation(
        transcript_path=transcript_path,
        prompt_id=_get_field(document, "prompt_id"),
        deadline=deadline,
    )
    return ToolCall(
        operations=operations,
        label=label,
        cwd=_get_cwd(document, cwd),
        project_dir=project_dir,
        app_paths=app_paths,
        env=env,
        conversation=conversation,
        history_path=transcript_path,
        is_unattended=permission_mode in UNATTENDED_PERMISSION_MODES,
        agent_judges_native_sentences=permission_mode == AUTO_PERMISSION_MODE,
        metadata=CallMetadata(
            _get_field(document, "session_id"), call_id, permission_mode, AgentName.CLAUDE
        ),
        deadline=deadline,
    )


def translate_event(
    document: EventDocument, env: Mapping[str, str], cwd: str, app_paths: AppPaths
) -> HookEvent:
    """Return the agent-neutral form of `document`. Raises `InvalidEventError`."""
    match get_event_name(document):
        case EventName.PRE_TOOL_USE:
            return PreToolEvent(parse_tool_call(document, env, cwd, app_paths))
        case EventName.POST_TOOL_USE:
            call = parse_tool_call(document, env, cwd, app_paths)
            return PostToolEvent(
                call,
                document.get("tool_response"),
                is_output_replaceable=True,
                duration_seconds=_get_duration(document),
            )
        case EventName.POST_TOOL_USE_FAILURE:
            call = parse_tool_call(document, env, cwd, app_paths)
            return PostToolEvent(
                call,
                document.get("error"),
                is_output_replaceable=False,
                duration_seconds=_get_duration(document),
            )
        case EventName.SESSION_START:
            is_compaction = document.get("source") == "compact"
            return SessionStart(_get_project_dir(document, env, cwd), is_compaction)
        case EventName.CONFIG_CHANGE:
            return ConfigChange(
                project_dir=_get_project_dir(document, env, cwd),
                file_path=str(document.get("file_path")),
                affects_settings=document.get("source") != "skills",
            )


def format_probe_event(script: str, cwd: str) -> str:
    """Return the event for a shell call of `script`, marked so that it is not logged."""
    document = {
        "hook_event_name": EventName.PRE_TOOL_USE,
        "session_id": PROBE_SESSION_ID,
        "tool_name": "Bash",
        "tool_input": {"command": script},
        "cwd": cwd,
    }
    return json.dumps(document)


def _get_field(document: EventDocument, key: str) -> str:
    return str(document.get(key) or "")


def _get_duration(document: EventDocument) -> float | None:
    milliseconds = document.get("duration_ms")
    return milliseconds / 1000 if isinstance(milliseconds, int | float) else None


def _get_cwd(document: EventDocument, process_cwd: str) -> str:
    cwd = _get_field(document, "cwd")
    if cwd.startswith("/"):
        return cwd
    return process_cwd or "/"


def _get_project_dir(document: EventDocument, env: Mapping[str, str], process_cwd: str) -> str:
    project_dir = env.get(PROJECT_DIR_VARIABLE, "")
    return project_dir if project_dir.startswith("/") else _get_cwd(document, process_cwd)
