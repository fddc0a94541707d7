"""Codex's `config.toml` and `hooks.json`: what disables a hook, and which changes do."""

import hashlib
import json
import tomllib
from collections.abc import Iterator
from typing import NamedTuple

from callfence.agents.hook_command import is_callfence_handler
from callfence.model.text import split_identifier
from callfence.policy.tampering import Tampering
from callfence.storage.config_files import ConfigFileError
from callfence.storage.json_documents import (
    JsonObject,
    get_list,
    get_object,
    get_string,
    get_value,
    parse_json_object,
)

FEATURE_NAMES = ("hooks", "codex_hooks")  # the second is its former name
MANAGED_HOOKS_ONLY_KEY = "allow_managed_hooks_only"


class ReviewedHook(NamedTuple):
    """A hook as Codex's review identifies it. A change to either field needs a new review."""

    position: str  # `<event>:<group index>:<hook index>`
    digest: str


def parse_config(text: str) -> JsonObject:
    """Raises `ConfigFileError`."""
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise ConfigFileError(f"not valid TOML: {error}") from None


def list_disabling_settings(config: JsonObject) -> list[str]:
    tables = [config, *get_object(config, "profiles").values()]
    settings = [
        f"features.{name} = false"
        for table in tables
        for name in FEATURE_NAMES
        if get_value(table, "features", name) is False
    ]
    if config.get(MANAGED_HOOKS_ONLY_KEY):
        settings.append(f"{MANAGED_HOOKS_ONLY_KEY} = true")
    return settings


def list_trusted_projects(config: JsonObject) -> list[str]:
    projects = get_object(config, "projects")
    return [path for path in projects if get_string(projects, path, "trust_level") == "trusted"]


def iterate_callfence_hooks(document: JsonObject) -> Iterator[ReviewedHook]:
    for event_name in get_object(document, "hooks"):
        event_key = "_".join(split_identifier(event_name))
        for group_index, group in enumerate(get_list(document, "hooks", event_name)):
            for hook_index, handler in enumerate(get_list(group, "hooks")):
                if isinstance(handler, dict) and is_callfence_handler(handler):
                    identity = {"event_name": event_key, **group}
                    identity["hooks"] = [{"async": False, **handler}]
                    position = f"{event_key}:{group_index}:{hook_index}"
                    yield ReviewedHook(position, _compute_digest(identity))


def classify_hooks_change(old_text: str, new_text: str) -> Tampering:
    old, new = parse_json_object(old_text), parse_json_object(new_text)
    old_hooks = set(iterate_callfence_hooks(old))
    if old_hooks - set(iterate_callfence_hooks(new)):
        return Tampering.WEAKENS
    # One entry that Codex cannot parse makes it ignore the whole file.
    return Tampering.UNCLEAR if old_hooks and old != new else Tampering.NONE


def classify_config_change(old_text: str, new_text: str) -> Tampering:
    old, new = parse_config(old_text), parse_config(new_text)
    if len(list_disabling_settings(new)) > len(list_disabling_settings(old)):
        return Tampering.WEAKENS
    old_reviews = get_object(old, "hooks", "state")
    new_reviews = get_object(new, "hooks", "state")
    if any(new_reviews.get(key) != review for key, review in old_reviews.items()):
        return Tampering.WEAKENS
    # A review is the user's to give, and an untrusted project's hooks do not run.
    has_lost_trust = not set(list_trusted_projects(old)) <= set(list_trusted_projects(new))
    return Tampering.UNCLEAR if has_lost_trust or new_reviews != old_reviews else Tampering.NONE


def _compute_digest(identity: JsonObject) -> str:
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"
