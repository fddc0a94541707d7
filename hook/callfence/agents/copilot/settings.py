"""Copilot CLI's settings: what disables a hook, and which changes do."""

from callfence.policy.tampering import Tampering
from callfence.storage.json_documents import JsonObject, get_strings
from callfence.storage.json_editing import parse_commented_json


def disables_hooks(document: JsonObject) -> bool:
    return bool(document.get("disableAllHooks"))


def list_trusted_directories(document: JsonObject) -> list[str]:
    return get_strings(document, "trustedFolders")


def classify_settings_change(old_text: str, new_text: str) -> Tampering:
    old, new = parse_commented_json(old_text), parse_commented_json(new_text)
    if disables_hooks(new) and not disables_hooks(old):
        return Tampering.WEAKENS
    # An untrusted project's hooks do not run.
    if set(list_trusted_directories(old)) - set(list_trusted_directories(new)):
        return Tampering.UNCLEAR
    return Tampering.NONE
