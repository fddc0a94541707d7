"""Responses for agents that read a JSON object, and only if the hook exits with 0."""

import json
from typing import Any

from callfence.agents.events import HookResponse
from callfence.model.decision import Verdict
from callfence.storage.json_documents import JsonObject


def create_json_response(output: JsonObject, warning: str = "") -> HookResponse:
    """Return a response that prints `output`, or nothing if it is empty."""
    return HookResponse(0, json.dumps(output) if output else "", f"{warning}\n" if warning else "")


def is_objection(verdict: Verdict) -> bool:
    """`ALLOW` is never sent: depending on the agent, it blocks the call or skips its own prompt."""
    return verdict >= Verdict.ASK


def parse_verdict_field(stdout: str, key: str) -> Verdict | None:
    """Return the verdict under `key`, or None if `stdout` holds none."""
    try:
        return Verdict(json.loads(stdout)[key])
    except ValueError, LookupError, TypeError:
        return None


def format_output(output: Any) -> str:
    """Return a tool's `output` as the text that replaces it."""
    return output if isinstance(output, str) else json.dumps(output, ensure_ascii=False)
