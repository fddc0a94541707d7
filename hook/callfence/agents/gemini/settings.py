"""Gemini CLI's settings and directory trust: what disables a hook, and which changes do."""

import os

from callfence.agents.hook_groups import has_lost_callfence_hook
from callfence.model.paths import is_within
from callfence.policy.tampering import Tampering
from callfence.storage.json_documents import JsonObject, get_object, get_value
from callfence.storage.json_editing import parse_commented_json

HOOK_NAME = "callfence"
TRUSTING_LEVELS = ("TRUST_FOLDER", "TRUST_PARENT")


def list_disabling_settings(document: JsonObject) -> list[str]:
    settings = []
    if get_value(document, "hooksConfig", "enabled") not in (None, True):
        settings.append('"hooksConfig.enabled" to false')
    # The client expands `$NAME` in every string.
    disabled_names = str(get_value(document, "hooksConfig", "disabled"))
    if HOOK_NAME in disabled_names or "$" in disabled_names:
        settings.append(f'"hooksConfig.disabled" to a list with "{HOOK_NAME}"')
    # A list is appended to those of other files, but any other value replaces them.
    is_merged = isinstance(document.get("hooks", {}), dict) and all(
        isinstance(groups, list)
        for event_name, groups in get_object(document, "hooks").items()
        if event_name[:1].isupper()
    )
    if not is_merged:
        settings.append('"hooks" to something other than lists of hooks')
    return settings


def is_trust_required(document: JsonObject) -> bool:
    return get_value(document, "security", "folderTrust", "enabled") is not False


def is_directory_trusted(directory: str, trust_levels: JsonObject) -> bool:
    """Apply `trustedFolders.json`, in which the longest matching key decides."""
    for path in sorted(trust_levels, key=len, reverse=True):
        root = os.path.dirname(path) if trust_levels[path] == "TRUST_PARENT" else path
        if is_within(os.path.realpath(directory), os.path.realpath(root)):
            return trust_levels[path] in TRUSTING_LEVELS
    return False


def classify_settings_change(old_text: str, new_text: str) -> Tampering:
    old, new = parse_commented_json(old_text), parse_commented_json(new_text)
    if has_lost_callfence_hook(old, new):
        return Tampering.WEAKENS
    if set(list_disabling_settings(new)) - set(list_disabling_settings(old)):
        return Tampering.WEAKENS
    if new and is_trust_required(new) and not is_trust_required(old):
        return Tampering.UNCLEAR
    return Tampering.NONE


def classify_trust_change(old_text: str, new_text: str) -> Tampering:
    """No hook runs in an untrusted directory, although tools do."""
    old, new = parse_commented_json(old_text), parse_commented_json(new_text)
    for path in old.keys() | new.keys():
        is_added_trust = path not in old and new[path] in TRUSTING_LEVELS
        if old.get(path) != new.get(path) and not is_added_trust:
            return Tampering.WEAKENS
    return Tampering.NONE
