"""The `hooks` object that Claude Code, Codex and Gemini CLI share: events, groups, handlers."""

import copy
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from callfence.agents.hook_command import is_callfence_handler
from callfence.storage.config_files import ConfigFileError
from callfence.storage.json_documents import JsonObject, get_list, get_object, get_objects

MATCH_ALL_MATCHERS = ("*", ".*")
RESTRICTING_HANDLER_KEYS = ("if", "async", "once")


class Hook(NamedTuple):
    event_name: str
    matcher: str  # empty if it matches every tool
    handler: JsonObject


def iterate_hooks(document: JsonObject) -> Iterator[Hook]:
    for event_name in get_object(document, "hooks"):
        for group in get_objects(document, "hooks", event_name):
            matcher = str(group.get("matcher") or "")
            if matcher in MATCH_ALL_MATCHERS:
                matcher = ""
            for handler in get_objects(group, "hooks"):
                yield Hook(event_name, matcher, handler)


def list_callfence_hooks(document: JsonObject) -> list[Hook]:
    return [hook for hook in iterate_hooks(document) if is_callfence_handler(hook.handler)]


def has_lost_callfence_hook(old: JsonObject, new: JsonObject) -> bool:
    new_hooks = list_callfence_hooks(new)
    return any(hook not in new_hooks for hook in list_callfence_hooks(old))


def set_hooks(document: JsonObject, handler: JsonObject, event_names: Sequence[str]) -> JsonObject:
    """Return `document` with `handler` as callfence's only hook, for each of `event_names`.

    Every other hook keeps its index if callfence's was alone in its group. Raises
    `ConfigFileError` if `hooks` has another shape.
    """
    expected_hooks = [Hook(name, "", handler) for name in event_names]
    hooks = list_callfence_hooks(document)
    if len(hooks) == len(expected_hooks) and all(hook in hooks for hook in expected_hooks):
        return document
    groups_by_event = remove_hooks(document, keeps_indices=True).get("hooks", {})
    for name in map(str, event_names):
        groups = groups_by_event.setdefault(name, []) if isinstance(groups_by_event, dict) else None
        if not isinstance(groups, list):
            raise ConfigFileError(f'"hooks" must be an object whose "{name}" is a list')
        index = groups.index({"hooks": []}) if {"hooks": []} in groups else len(groups)
        groups[index : index + 1] = [{"hooks": [handler]}]
    return document | {"hooks": groups_by_event}


def remove_hooks(document: JsonObject, keeps_indices: bool = False) -> JsonObject:
    """Return a copy of `document` without callfence's hooks, or containers that held only those.

    With `keeps_indices`, an emptied group stays if another one follows it.
    """
    document = copy.deepcopy(document)
    for hook in list_callfence_hooks(document):
        groups = document["hooks"][hook.event_name]
        group = next(group for group in groups if hook.handler in get_list(group, "hooks"))
        group["hooks"].remove(hook.handler)
        if not group["hooks"] and keeps_indices and group is not groups[-1]:
            group.pop("matcher", None)
        elif not group["hooks"]:
            groups[:] = [other for other in groups if other is not group]
        if not groups:
            del document["hooks"][hook.event_name]
        if not document["hooks"]:
            del document["hooks"]
    return document


def explain_restriction(path: str, hook: Hook, min_timeout: int) -> str:
    """Return which key keeps `hook` from some calls, or an empty string.

    `min_timeout` is in the unit of the handler's `timeout`.
    """
    keys = [key for key in RESTRICTING_HANDLER_KEYS if hook.handler.get(key)]
    if hook.matcher:
        keys.append("matcher")
    timeout = hook.handler.get("timeout", min_timeout)
    if not isinstance(timeout, int | float) or timeout < min_timeout:
        keys.append("timeout")
    return f'"{keys[0]}" in {path} keeps callfence from some calls' if keys else ""
