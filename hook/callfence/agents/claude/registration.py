"""Add, remove and find callfence's hooks in Claude Code's settings."""

import shlex
from collections.abc import Iterator, Mapping, Sequence

from callfence.agents.claude import settings
from callfence.agents.claude.payload import EventName
from callfence.agents.hook_command import build_shared_command
from callfence.agents.hook_groups import explain_restriction, list_callfence_hooks, set_hooks
from callfence.agents.registrations import (
    HOOK_TIMEOUT_SECONDS,
    MIN_HOOK_TIMEOUT_SECONDS,
    Registration,
    SettingsFile,
    SettingsScope,
)
from callfence.model.app_paths import AppPaths
from callfence.storage.json_documents import (
    JsonObject,
    get_strings,
    read_json_object_or_empty,
)
lazy from callfence.agents.claude.settings_schema import find_schema_error

type Documents = Mapping[SettingsFile, JsonObject]  # lowest precedence first

# The oldest client that is known to accept each event. An older one ignores a whole settings file
# that names the event.
MIN_VERSION_BY_EVENT_NAME: frozendict[EventName, tuple[int, ...]] = frozendict(
    {
        EventName.PRE_TOOL_USE: (),
        EventName.POST_TOOL_USE: (),
        EventName.POST_TOOL_USE_FAILURE: (2, 0, 56),
        EventName.SESSION_START: (),
        EventName.CONFIG_CHANGE: (2, 1, 48),
    }
)
ALL_EVENT_NAMES = tuple(MIN_VERSION_BY_EVENT_NAME)
# A project's settings are also read by teammates' clients, which may be this old.
MIN_PROJECT_CLIENT_VERSION = (2, 0, 56)


def list_supported_event_names(client_version: tuple[int, ...]) -> tuple[EventName, ...]:
    """Return the events that `client_version` accepts, or all of them if it is empty."""
    return tuple(
        name
        for name, min_version in MIN_VERSION_BY_EVENT_NAME.items()
        if not client_version or client_version >= min_version
    )


def create_handler(command: str) -> JsonObject:
    return {
        "type": "command",
        "command": command,
        "timeout": HOOK_TIMEOUT_SECONDS,
        "onFailure": "block",
    }


def add_hooks(
    document: JsonObject, command: str, event_names: Sequence[EventName] = ALL_EVENT_NAMES
) -> JsonObject:
    """Return `document` with `command` as callfence's only hook, for each of `event_names`."""
    return set_hooks(document, create_handler(command), event_names)


def list_registrations(app_paths: AppPaths, project_dir: str) -> list[Registration]:
    """Return every registration that applies in `project_dir`, including the plugin."""
    files = settings.list_settings_files(app_paths, project_dir)
    documents = {file: read_json_object_or_empty(file.path) for file in files}
    return [entry for file in documents for entry in _find_registrations(file, documents)]


def explain_ignored_file(file: SettingsFile, document: JsonObject) -> str:
    """Return why Claude Code ignores all of `file`, or an empty string if it does not."""
    if schema_error := find_schema_error(document):
        return f"Claude Code ignores all of {file.path}, because {schema_error}"
    return ""


def _find_registrations(file: SettingsFile, documents: Documents) -> Iterator[Registration]:
    document = documents[file]
    reason = explain_ignored_file(file, document) or _explain_disabled_hooks(file.scope, documents)
    hooks = list_callfence_hooks(document)
    has_post_tool_event = any(hook.event_name == EventName.POST_TOOL_USE for hook in hooks)
    for hook in hooks:
        if hook.event_name == EventName.PRE_TOOL_USE:
            command = _format_command(hook.handler)
            disabled_reason = reason or explain_restriction(
                file.path, hook, MIN_HOOK_TIMEOUT_SECONDS
            )
            yield Registration(
                file, command, disabled_reason, has_post_tool_event=has_post_tool_event
            )
    for plugin_name in settings.list_enabled_plugins(document):
        plugin_reason = reason or _explain_active_switch(documents, plugin_name)
        yield Registration(file, build_shared_command(), plugin_reason)


def _format_command(handler: JsonObject) -> str:
    command: str = handler["command"]
    args = get_strings(handler, "args")
    return shlex.join([command, *args]) if args else command


def _explain_disabled_hooks(scope: SettingsScope, documents: Documents) -> str:
    """Return which setting disables the hooks registered at `scope`, or an empty string."""
    managed = _select_scopes(documents, SettingsScope.MANAGED)
    # A managed shell prefix overrides any other, and is the administrator's responsibility.
    has_managed_prefix = bool(_explain_active_switch(managed, settings.SHELL_PREFIX_VARIABLE))
    prefix_reason = _explain_active_switch(documents, settings.SHELL_PREFIX_VARIABLE)
    if prefix_reason and not has_managed_prefix:
        return prefix_reason
    if scope is SettingsScope.MANAGED:
        return _explain_active_switch(managed, settings.DISABLE_ALL_HOOKS_KEY)
    switch_names = (settings.DISABLE_ALL_HOOKS_KEY, *settings.NO_HOOKS_VARIABLES)
    # A project's files cannot undo a switch in these.
    user_and_managed = _select_scopes(documents, SettingsScope.USER, SettingsScope.MANAGED)
    return (
        _explain_active_switch(user_and_managed, *switch_names)
        or _explain_active_switch(documents, *switch_names)
        or _explain_active_switch(managed, settings.MANAGED_HOOKS_ONLY_KEY)
    )


def _select_scopes(documents: Documents, *scopes: SettingsScope) -> Documents:
    return {file: document for file, document in documents.items() if file.scope in scopes}


def _explain_active_switch(documents: Documents, *switch_names: str) -> str:
    """Return where one of these switches disables callfence, unless a later file undoes that."""
    for name in switch_names:
        for file in reversed(list(documents)):
            switch = settings.get_hook_switches(documents[file]).get(name)
            if switch is None:
                continue
            if switch.disables_hook:
                return f"{file.path} sets {switch.description}"
            if not find_schema_error(documents[file]):  # an ignored file undoes nothing
                break
    return ""
