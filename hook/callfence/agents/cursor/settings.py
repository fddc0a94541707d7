"""Which changes to Cursor's `hooks.json` weaken callfence."""

from callfence.policy.tampering import Tampering
from callfence.storage.json_documents import JsonObject, get_object, get_objects
from callfence.storage.json_editing import parse_commented_json

# The response of one of these hooks outranks that of a hook from Claude Code's settings.
DECIDING_EVENT_NAME = "preToolUse"


def classify_hooks_change(old_text: str, new_text: str) -> Tampering:
    old_hooks = _list_hooks(parse_commented_json(old_text))
    new_hooks = _list_hooks(parse_commented_json(new_text))
    if any("callfence" in str(hook) and hook not in new_hooks for hook in old_hooks):
        return Tampering.WEAKENS
    added_event_names = [hook[0] for hook in new_hooks if hook not in old_hooks]
    return Tampering.UNCLEAR if DECIDING_EVENT_NAME in added_event_names else Tampering.NONE


def _list_hooks(document: JsonObject) -> list[tuple[str, JsonObject]]:
    return [
        (event_name, handler)
        for event_name in get_object(document, "hooks")
        for handler in get_objects(document, "hooks", event_name)
    ]
