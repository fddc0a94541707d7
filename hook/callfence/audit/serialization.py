"""The fields of a log record. Users' tools depend on these keys: see docs/audit.md."""

import json
from collections.abc import Mapping
from enum import StrEnum

from callfence.model.decision import Decision, Finding, Verdict
from callfence.model.operations import (
    AppendFile,
    ApplyPatch,
    DeleteFile,
    EditFile,
    ReadFile,
    WriteFile,
)
from callfence.model.patches import list_patch_paths
from callfence.model.rules import Rule
from callfence.model.symbols import format_symbolic
from callfence.model.tool_call import ToolCall
from callfence.storage.json_documents import JsonObject

# `rm` on a large directory can match many rules; a record must stay small.
MAX_OTHER_FINDINGS = 10
FILE_OPERATIONS = (ReadFile, WriteFile, AppendFile, EditFile, DeleteFile)
# Argument names that conventionally hold a file's path or content, in MCP tools too.
PATH_ARGUMENTS = ("file_path", "notebook_path")
CONTENT_ARGUMENTS = frozenset(
    ["content", "contents", "old_string", "new_string", "new_source", "body", "text", "data"]
)


class LogEvent(StrEnum):
    """The values of a record's `event` field."""

    CALL = "call"
    PAUSE = "pause"
    RESUME = "resume"
    ALLOW = "allow"  # the user granted a timed exception
    REVOKE = "revoke"  # the user ended one early
    TRUST = "trust"
    UNTRUST = "untrust"
    LOSS = "loss"  # a call destroyed the user's content, and no rule predicted it
    UNDO = "undo"
    PURGE = "purge"  # the snapshot store was emptied
    MASK = "mask"  # secrets in a tool's output were masked
    LEAK = "leak"  # secrets reached the model in output that the agent cannot replace


def serialize_decision(call: ToolCall, decision: Decision) -> JsonObject:
    """Return the unredacted fields of a `call` record. `decision` must have a finding."""
    findings = sorted(decision.findings, key=_get_strictness, reverse=True)
    strictest_finding = findings[0]
    other_findings = {
        (finding.rule.id, _get_strictness(finding)): finding
        for finding in findings
        if finding.rule.id != strictest_finding.rule.id
    }
    listed_findings = list(other_findings.values())[:MAX_OTHER_FINDINGS]
    return {
        **serialize_call(call),
        **serialize_finding(strictest_finding),
        "verdict": decision.verdict.value,  # replaces the finding's, which is never `allow`
        "reason": decision.reason,
        "others": [serialize_finding(finding) for finding in listed_findings],
    }


def _get_strictness(finding: Finding) -> tuple[Verdict, Verdict]:
    """Order by verdict, then by the verdict that audit mode suppressed."""
    return finding.verdict, finding.enforced_verdict if finding.is_audited else Verdict.PASS


def serialize_call_origin(call: ToolCall) -> JsonObject:
    return {
        "agent": call.metadata.agent,
        "session": call.metadata.session_id,
        "call": call.metadata.call_id,
        "project": call.project_dir,
    }


def serialize_call(call: ToolCall) -> JsonObject:
    return {
        **serialize_call_origin(call),
        "cwd": call.cwd,
        "mode": call.metadata.permission_mode,
        "tool": call.label.name,
        "command": format_call(call),
    }


def serialize_finding(finding: Finding) -> dict[str, str]:
    return {
        "normal": str(finding.effect.command),
        "effect": finding.effect.kind.value,
        "target": format_symbolic(finding.effect.target),
        "rule": finding.rule.id,
        "rule_text": _get_rule_text(finding.rule),
        "tier": finding.rule.tier.value,
        "layer": finding.rule.layer.value,
        "lifted_by": finding.override.label if finding.override else "",
        **({"would_be": finding.enforced_verdict.value} if finding.is_audited else {}),
        "verdict": finding.verdict.value,
    }


def _get_rule_text(rule: Rule) -> str:
    """Return `rule` in its author's words: the list entry, or else the reason without evidence."""
    return rule.text or rule.reason.replace("{what}", "…")


def format_call(call: ToolCall) -> str:
    """Return `call` as one string, without the content of any file that it writes."""
    if call.shell_script:
        return call.shell_script
    if paths := _list_file_paths(call):
        return f"{call.label.name}({', '.join(paths)})"
    arguments = {
        name: "…" if _may_hold_content(name, value) else value
        for name, value in call.label.arguments.items()
    }
    return f"{call.label.name}({json.dumps(arguments, ensure_ascii=False)})"


def _list_file_paths(call: ToolCall) -> list[str]:
    """Return the files that `call` operates on, or else the one that its arguments name."""
    paths = [
        operation.path for operation in call.operations if isinstance(operation, FILE_OPERATIONS)
    ]
    for operation in call.operations:
        if isinstance(operation, ApplyPatch):
            paths += list_patch_paths(operation.text)
    if paths:
        return list(dict.fromkeys(paths))
    for name in PATH_ARGUMENTS:
        if path := call.label.arguments.get(name):
            return [str(path)]
    return []


def _may_hold_content(name: str, value: object) -> bool:
    return name in CONTENT_ARGUMENTS or isinstance(value, Mapping | list | tuple)
