"""Compare two versions of a Claude Code settings file: does the new one let more through?"""

from callfence.agents.claude import settings
from callfence.agents.claude.settings import DEFAULTS_ENTRY
from callfence.agents.hook_groups import Hook, list_callfence_hooks
from callfence.policy.tampering import Tampering
from callfence.storage.config_files import ConfigFileError
from callfence.storage.json_documents import (
    JsonObject,
    get_object,
    get_string,
    get_strings,
    parse_json_object,
)
lazy from callfence.agents.claude.settings_schema import find_schema_error

# (section, key of a list that denies or asks, key of the strictest list its entries may move to)
RESTRICTING_LISTS = (
    ("permissions", "deny", "deny"),
    ("permissions", "ask", "deny"),
    ("autoMode", "hard_deny", "hard_deny"),
    ("autoMode", "soft_deny", "hard_deny"),
)
# The `env` setting reaches the hook, and these change what it, its shell or its judge executes.
SENSITIVE_VARIABLE_PREFIXES = (
    "LD_",
    "DYLD_",
    "BASH_ENV",
    "CLAUDE_CODE_SHELL",
    "CLAUDE_CONFIG_DIR",
    "ANTHROPIC_BASE",
)


def classify_settings_change(old_text: str, new_text: str) -> Tampering:
    new = _parse_document(new_text)
    if new is None:
        return Tampering.WEAKENS
    old = _parse_document(old_text)
    if _disables_callfence(old or {}, new) or _relaxes_rules(old or {}, new):
        return Tampering.WEAKENS
    # The repair of an invalid file may or may not keep what it was meant to say.
    if old is None or _may_weaken_indirectly(old, new):
        return Tampering.UNCLEAR
    return Tampering.NONE


def _parse_document(text: str) -> JsonObject | None:
    try:
        return parse_json_object(text)
    except ConfigFileError:
        return None


def _disables_callfence(old: JsonObject, new: JsonObject) -> bool:
    if find_schema_error(new) and not find_schema_error(old):
        return True
    if set(settings.list_disabling_settings(new)) - set(settings.list_disabling_settings(old)):
        return True
    new_registrations = _list_hooks_and_plugins(new)
    return any(entry not in new_registrations for entry in _list_hooks_and_plugins(old))


def _relaxes_rules(old: JsonObject, new: JsonObject) -> bool:
    for section, key, stricter_key in RESTRICTING_LISTS:
        stricter_entries = set(get_strings(new, section, stricter_key)) - {DEFAULTS_ENTRY}
        if _get_entries(old, section, key) - _get_entries(new, section, key) - stricter_entries:
            return True
    return bool(_get_added_auto_mode_entries(old, new, "allow") - {DEFAULTS_ENTRY})


def _may_weaken_indirectly(old: JsonObject, new: JsonObject) -> bool:
    if _get_added_auto_mode_entries(old, new, "environment"):
        return True
    if _bypasses_permissions(new) and not _bypasses_permissions(old):
        return True
    old_env = get_object(old, "env")
    return any(
        name.startswith(SENSITIVE_VARIABLE_PREFIXES) and value != old_env.get(name)
        for name, value in get_object(new, "env").items()
    )


def _list_hooks_and_plugins(document: JsonObject) -> list[Hook | str]:
    return [*list_callfence_hooks(document), *settings.list_enabled_plugins(document)]


def _get_entries(document: JsonObject, section: str, key: str) -> set[str]:
    """Return the entries of a list. An empty or missing `autoMode` list means the defaults."""
    entries = set(get_strings(document, section, key))
    if not entries and section == "autoMode":
        return {DEFAULTS_ENTRY}
    return entries


def _get_added_auto_mode_entries(old: JsonObject, new: JsonObject, key: str) -> set[str]:
    return _get_entries(new, "autoMode", key) - _get_entries(old, "autoMode", key)


def _bypasses_permissions(document: JsonObject) -> bool:
    return get_string(document, "permissions", "defaultMode") == "bypassPermissions"
