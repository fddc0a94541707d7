"""MCP tools, which are known only by their names and by the usual names of their arguments."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from callfence.analysis.programs.mcp_equivalents import report_equivalent_effects
from callfence.analysis.programs.sql import report_sql
from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.destructive_requests import has_destructive_mutation
from callfence.analysis.runtime.execution import run_shell
from callfence.analysis.runtime.file_access import move_file, read_file, request_url, write_file
from callfence.analysis.runtime.operation_names import (
    OperationVerb,
    find_verb,
    is_destructive_name,
    split_name,
)
from callfence.model.effect_kinds import EffectKind
from callfence.model.operations import CallMcpTool
from callfence.model.symbols import UNKNOWN, escape_reserved
from callfence.model.text import split_identifier
from callfence.storage.resources import load_resource

ACTION_NAME = re.compile(r"[A-Za-z][\w.:-]*")
DRY_RUN_ARGUMENTS = ("dry_run", "dryRun")
SQL_HINT = re.compile(r"(?i)\b(?:table|database|schema|from|set|into)\b|^TRUNCATE \S+$")


def analyze_mcp_call(context: CommandContext, call: CallMcpTool) -> str:
    """Report the effects that the tool's name suggests, and return what it shows the model."""
    name_words = split_name(call.tool)
    action = find_verb(name_words)
    arguments = _flatten_arguments(call.arguments)
    may_run_query = action is not OperationVerb.SEARCH and "doc" not in name_words
    if statements := _find_sql(arguments, may_run_query):
        report_sql(context, statements, call.server)
    if "url" in arguments:
        request_url(
            context,
            arguments["url"],
            headers=json.dumps(arguments),
            method=arguments.get("method", ""),
        )
    # A search's action is a filter, and a request's method has been reported with its host.
    is_request = arguments.keys() >= {"url", "method"}
    may_change_data = action not in (OperationVerb.SEARCH, OperationVerb.READ) and not is_request
    if may_change_data and _has_destructive_arguments(call, name_words):
        context.report_effect(EffectKind.NET_DELETE, escape_reserved(call.server))
    if not any(call.arguments.get(name) is True for name in DRY_RUN_ARGUMENTS):
        report_equivalent_effects(context, call, arguments)
    path = arguments.get("path", "")
    is_file_tool = "file" in name_words
    match action:
        case OperationVerb.EXECUTE if "command" in arguments:
            return run_shell(context.with_scope(is_speculative=True), arguments["command"])
        case OperationVerb.DESTROY if is_destructive_name(name_words):
            context.report_effect(EffectKind.UNKNOWN_TOOL, context.command.name)
        case OperationVerb.READ:
            paths = arguments.get("paths", path).splitlines()
            return "".join(read_file(context, word) for word in paths)
        case OperationVerb.WRITE if is_file_tool and path:
            kind = EffectKind.WRITE_REPLACE if "content" in arguments else EffectKind.WRITE_EDIT
            write_file(context, path, arguments.get("content", UNKNOWN), kind)
        case OperationVerb.MOVE if is_file_tool and arguments.keys() >= {"source", "destination"}:
            move_file(context, arguments["source"], arguments["destination"])
    return ""


def _has_destructive_arguments(call: CallMcpTool, name_words: list[str]) -> bool:
    """Return whether an action argument or a GraphQL document makes the call destructive."""
    settings = load_resource("mcp")
    if any(call.arguments.get(name) is True for name in DRY_RUN_ARGUMENTS):
        return False
    for key, value in _iterate_strings(call.arguments):
        if key in ("query", "mutation") and has_destructive_mutation(value):
            return True
        if key not in settings["action_arguments"].split() or not ACTION_NAME.fullmatch(value):
            continue
        words = split_name(value)
        if words[0] in settings["destructive_actions"].split():
            words[0] = "delete"
        if is_destructive_name(words, default_object="".join(name_words[-1:])):
            return True
    return False


def _iterate_strings(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    """Yield each string in `value`, at any depth, after the last word of its name."""
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, list):
        for element in value:
            yield from _iterate_strings(element, key)
    elif isinstance(value, Mapping):
        for name, member in value.items():
            yield from _iterate_strings(member, "".join(split_name(name)[-1:]))


def _find_sql(arguments: Mapping[str, str], may_run_query: bool) -> str:
    if statements := arguments.get("sql") or arguments.get("statement"):
        return statements
    query = arguments.get("query", "")
    return query if may_run_query and SQL_HINT.search(query) else ""


def _flatten_arguments(arguments: Mapping[str, Any]) -> dict[str, str]:
    """Return the strings at any depth, by the last word of their names: `filePath` is `path`."""
    flattened: dict[str, str] = {}
    for name, value in arguments.items():
        key = "".join(split_identifier(name)[-1:])
        if isinstance(value, dict):
            flattened = _flatten_arguments(value) | flattened
        elif isinstance(value, str):
            flattened[key] = escape_reserved(value)
        elif isinstance(value, list):
            flattened[key] = escape_reserved("\n".join(map(str, value)))
    return flattened
