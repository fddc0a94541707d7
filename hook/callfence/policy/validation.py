"""Validate a callfence.toml: keep its valid parts, and explain each invalid one."""

import re
import tomllib
from collections.abc import Collection, Iterable
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from callfence.model.rules import MatchKey
from callfence.policy.conditions.registry import CONDITIONS
from callfence.policy.diagnostics import DocumentError, KeyPath, format_suggestion
from callfence.policy.schema import (
    MODE_NAMES,
    TIER_NAMES,
    Environment,
    FullRule,
    MatchTable,
    PolicyFile,
    Snapshots,
)
from callfence.storage.config_files import ConfigFileError

MODELS_BY_TABLE_KEY: frozendict[str, type[BaseModel]] = frozendict(
    {
        "environment": Environment,
        "snapshots": Snapshots,
        "rule": FullRule,
        "match": MatchTable,
        "unless": MatchTable,
    }
)
MESSAGES_BY_ERROR_TYPE = frozendict(
    {
        "list_type": "must be a list, in square brackets",
        "tuple_type": "must be a list, in square brackets",
        "string_type": "must be text, in quotes",
        "bool_type": "must be true or false, without quotes",
        "model_type": "must be a table",
        "dict_type": "must be a table",
        "missing": "is missing",
        "float_type": "must be a number",
        "greater_than": "must be above 0",
        "less_than_equal": "is too large",
        "too_short": "is empty",
        "string_too_short": "is empty",
        "string_pattern_mismatch": "must be a model's name",
    }
)
# Ignoring an invalid value of one of these keys lets no further call through.
NON_RESTRICTING_KEYS = ("allow", "trusted_hosts", "worker", "masking", "judge_model")
# Ends the location that pydantic reports when a dict's key, rather than its value, is invalid.
DICT_KEY_MARKER = "[key]"
# Curly quotes and non-breaking spaces, which come with text pasted from a document.
TYPOGRAPHIC_CHARACTER = re.compile("[\u201c\u201d\u00a0]")


def validate_policy_text(text: str) -> tuple[PolicyFile, list[DocumentError]]:
    """Return the valid parts of a policy, and an error for each of the others.

    Raises `ConfigFileError` if `text` is not valid TOML.
    """
    document = _parse_toml(text)
    try:
        return PolicyFile.model_validate(document), []
    except ValidationError as validation_error:
        errors = validation_error.errors()
    _remove_invalid_parts(document, (error["loc"] for error in errors))
    return PolicyFile.model_validate(document), [_describe_error(error) for error in errors]


def _parse_toml(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        lines = text.rstrip().split("\n")
        line_number = min(error.lineno, len(lines))
        message = f"not valid TOML: {error.msg}"
        if TYPOGRAPHIC_CHARACTER.search(lines[line_number - 1]):
            message += "; retype its curly quotes or non-breaking spaces as plain ones"
        raise ConfigFileError(message, line_number) from None


def _remove_invalid_parts(document: dict[str, Any], error_paths: Iterable[KeyPath]) -> None:
    """Delete the entry, term or rule that contains each error, or else its whole key."""
    part_paths = {path[:3] if path[0] == "environment" else path[:2] for path in error_paths}
    # Deleting from the end of a list keeps the indices of the earlier items valid.
    for *parent_keys, key in sorted(part_paths, key=_get_list_index, reverse=True):
        container: Any = document
        for parent_key in parent_keys:
            container = container[parent_key]
        del container[key]


def _get_list_index(key_path: KeyPath) -> int:
    return key_path[-1] if isinstance(key_path[-1], int) else 0


def _describe_error(error: ErrorDetails) -> DocumentError:
    key_path = error["loc"]
    *table_keys, key = [
        step for step in key_path if isinstance(step, str) and step != DICT_KEY_MARKER
    ]
    is_unknown_key = error["type"] == "extra_forbidden"
    is_rejected_key = is_unknown_key or table_keys == ["terms"]
    if is_rejected_key and table_keys and key in PolicyFile.model_fields:
        message = f"{key} must come before the first [heading] of the file"
        return DocumentError(key_path, message, weakens_policy=True)
    if is_unknown_key:
        model = MODELS_BY_TABLE_KEY[table_keys[-1]] if table_keys else PolicyFile
        message = f'unknown key "{key}"{format_suggestion(key, model.model_fields)}'
        return DocumentError(key_path, message, weakens_policy=True)
    return DocumentError(
        key_path,
        _describe_invalid_value(error, key),
        weakens_policy=key not in NON_RESTRICTING_KEYS and key_path[0] not in ("snapshots", "mode"),
        value=error["input"] if isinstance(error["input"], str) else "",
    )


def _describe_invalid_value(error: ErrorDetails, key: str) -> str:
    error_type = error["type"]
    if error_type == "literal_error":
        value = str(error["input"])
        return f'unknown {key} "{value}"{format_suggestion(value, _get_choices(key))}'
    if key == "rule" and error_type == "list_type":
        return "a rule's heading is [[rule]], in double brackets"
    subject = f"an entry of {key}" if isinstance(error["loc"][-1], int) else key
    validator_message = error["msg"].removeprefix("Value error, ")
    return f"{subject} {MESSAGES_BY_ERROR_TYPE.get(error_type, validator_message)}"


def _get_choices(key: str) -> Collection[str]:
    if key == "mode":
        return MODE_NAMES
    return TIER_NAMES if key == "tier" else CONDITIONS[MatchKey(key)].choices
