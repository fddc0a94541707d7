"""Serialize a call for the model, with secrets redacted. The keys are part of the prompt."""

import json
from collections.abc import Iterable, Mapping

from callfence.analysis.result import Analysis
from callfence.facts.filesystem import FileSystem
from callfence.model.effects import Effect, WriteEffect, get_effect_taint
from callfence.model.symbols import format_symbolic, is_concrete
from callfence.model.taint import TaintKind
from callfence.model.tool_call import ToolLabel
from callfence.secrets.redaction import redact_text
from callfence.storage.json_documents import JsonObject

TAINT_LABELS = frozendict(
    {
        TaintKind.FILE: "file",
        TaintKind.SECRET: "secret",
        TaintKind.ENVIRONMENT: "secret",
        TaintKind.REPOSITORY: "repository",
        TaintKind.NETWORK: "network",
        TaintKind.DECODER: "decoder",
        TaintKind.SHELL: "shell",
        TaintKind.UNFILTERED_LIST: "everything",
        TaintKind.PROCESS_LIST: "processes",
    }
)


def number_items(items: Iterable[Mapping[str, object]]) -> list[JsonObject]:
    """Give each item a `number`, from 1, by which the model refers to it."""
    return [{"number": number, **item} for number, item in enumerate(items, 1)]


def serialize_call(analysis: Analysis) -> JsonObject:
    call = analysis.call
    disk = analysis.facts.disk
    return {
        "tool": call.label.name,
        "input": _serialize_arguments(call.label),
        "directory": call.cwd,
        "project": call.project_dir,
        "effects": number_items(_serialize_effect(effect, disk) for effect in analysis.effects),
    }


def _serialize_arguments(label: ToolLabel) -> list[str]:
    lines = []
    for name, value in label.arguments.items():
        # The agent's own description of a command could mislead the model.
        if name == "description" and "command" in label.arguments:
            continue
        text = value if isinstance(value, str) else json.dumps(value)
        lines.append(redact_text(f"{name}: {text}"))
    return lines


def _serialize_effect(effect: Effect, disk: FileSystem) -> dict[str, str]:
    taint_labels = {
        f"{TAINT_LABELS[source.kind]} {source.name}".strip() for source in get_effect_taint(effect)
    }
    fields = {
        "does": effect.kind.description,
        "target": effect.target,
        "by": str(effect.command),
        "on": effect.command.remote_host,
        "carries": ", ".join(sorted(taint_labels)),
    }
    is_local_write = isinstance(effect, WriteEffect) and not effect.command.remote_host
    if is_local_write and is_concrete(effect.target):
        fields["target_is"] = "there already" if disk.entry_exists(effect.target) else "new"
    return {key: redact_text(format_symbolic(value)) for key, value in fields.items() if value}
