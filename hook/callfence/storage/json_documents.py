"""JSON objects whose shape is not trusted. A value of an unexpected type reads as absent."""

import json
from contextlib import suppress
from typing import Any

from callfence.storage.config_files import ConfigFileError, read_config_text

type JsonObject = dict[str, Any]


def parse_json_object(text: str) -> JsonObject:
    """Parse `text`; blank text is an empty object. Raises `ConfigFileError`."""
    try:
        document = json.loads(text.removeprefix("\ufeff").rstrip() or "{}")
    except json.JSONDecodeError as error:
        raise ConfigFileError(f"not valid JSON: {error.msg}", error.lineno) from None
    except RecursionError, ValueError:
        raise ConfigFileError("not valid JSON: too deeply nested, or a huge number") from None
    if not isinstance(document, dict):
        raise ConfigFileError("settings must be one JSON object, in braces")
    return document


def read_json_object(path: str) -> JsonObject:
    """Return the object at `path`, empty if there is no such file. Raises `ConfigFileError`."""
    return parse_json_object(read_config_text(path) or "")


def read_json_object_or_empty(path: str) -> JsonObject:
    """Return the object at `path`, empty if the file is missing or invalid."""
    with suppress(ConfigFileError):
        return read_json_object(path)
    return {}


def get_value(document: object, *keys: str) -> Any:
    """Return the value under the nested `keys`, or None."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def get_object(document: object, *keys: str) -> JsonObject:
    value = get_value(document, *keys)
    return value if isinstance(value, dict) else {}


def get_string(document: object, *keys: str) -> str:
    value = get_value(document, *keys)
    return value if isinstance(value, str) else ""


def get_list(document: object, *keys: str) -> list[Any]:
    value = get_value(document, *keys)
    return value if isinstance(value, list) else []


def get_strings(document: object, *keys: str) -> list[str]:
    """Return the strings in the list under `keys`."""
    return [item for item in get_list(document, *keys) if isinstance(item, str)]


def get_objects(document: object, *keys: str) -> list[JsonObject]:
    """Return the objects in the list under `keys`."""
    return [item for item in get_list(document, *keys) if isinstance(item, dict)]
