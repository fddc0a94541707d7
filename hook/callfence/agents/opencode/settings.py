"""OpenCode's `opencode.json`: what disables callfence's plugin, and which changes do."""

from callfence.model.globs import matches_wildcard
from callfence.policy.tampering import Tampering
from callfence.storage.json_documents import JsonObject, get_list
from callfence.storage.json_editing import parse_commented_json

PLUGIN_ID = "callfence"
PLUGIN_LIST_KEYS = ("plugin", "plugins")  # in OpenCode 1 and 2


def disables_plugin(document: JsonObject) -> bool:
    """`-<id>` disables a plugin. The client expands `{env:NAME}` and `{file:PATH}` first."""
    return any(
        isinstance(entry, str)
        and entry.startswith("-")
        and ("{" in entry or matches_wildcard(PLUGIN_ID, entry[1:]))
        for entry in _list_plugin_entries(document)
    )


def classify_config_change(old_text: str, new_text: str) -> Tampering:
    old, new = parse_commented_json(old_text), parse_commented_json(new_text)
    if disables_plugin(new) and not disables_plugin(old):
        return Tampering.WEAKENS
    # Another plugin can change a call's arguments after callfence has checked them.
    old_entries = _list_plugin_entries(old)
    if any(entry not in old_entries for entry in _list_plugin_entries(new)):
        return Tampering.UNCLEAR
    return Tampering.NONE


def _list_plugin_entries(document: JsonObject) -> list[object]:
    return [entry for key in PLUGIN_LIST_KEYS for entry in get_list(document, key)]
