"""Redact secrets in a record's fields, and bound their length."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from callfence.facts.file_categories import FileCategory, has_category
from callfence.facts.known_secrets import load_known_secrets
from callfence.model.effects import Effect, WriteEffect
from callfence.model.tool_call import ToolCall
from callfence.secrets.names import is_secret_name
from callfence.secrets.redaction import redact_texts
from callfence.secrets.values import MIN_SECRET_LENGTH, is_plausible_secret
from callfence.secrets.view import find_view_masks
from callfence.storage.json_documents import JsonObject

# Enough to recognize a command, while a generated script does not fill the log.
MAX_FIELD_LENGTH = 2000
# Truncation keeps only the ends of a text, so only this much of each end is searched for secrets.
# It is far longer than any secret, so one that crosses the truncation point is still detected.
SEARCHED_END_LENGTH = 50_000
# A call does not choose these values. Redacting them would let a call erase them from its own
# record, by using one as a password.
UNREDACTED_FIELDS = frozenset(
    ["event", "session", "call", "project", "mode", "tool", "effect", "rule", "tier", "layer"]
)


def list_call_secrets(call: ToolCall, effects: Sequence[Effect] = ()) -> set[str]:
    """Return the secrets that `call` can know of, and those that its `effects` store in files."""
    variables = (value for name, value in call.env.items() if is_secret_name(name))
    return {
        *filter(is_plausible_secret, variables),
        *(secret.value for secret in load_known_secrets(call)),
        *_find_written_secrets(effects, call.app_paths.home),
    }


def _find_written_secrets(effects: Sequence[Effect], home: str) -> Iterator[str]:
    """Yield what a redacted view would mask in the text that is written to secret files."""
    for effect in effects:
        if isinstance(effect, WriteEffect) and has_category(
            effect.target, FileCategory.SECRET, home
        ):
            content = _get_searched_text(effect.content or "")
            for (start, end), _, _ in find_view_masks(content, is_credential_file=True):
                if end - start < MIN_SECRET_LENGTH:  # without its name, it would match other text
                    start = content.rfind("\n", 0, start) + 1
                if end - start >= MIN_SECRET_LENGTH:
                    yield content[start:end]


def sanitize_fields(fields: Mapping[str, Any], known_secrets: Collection[str] = ()) -> JsonObject:
    """Return `fields` with each text redacted, then truncated.

    The texts are redacted together, so a secret detected in one is removed from all of them.
    """
    searched_texts: dict[str, str] = {}

    def collect_text(text: str) -> str:
        searched_texts[text] = _get_searched_text(text)
        return text

    _map_fields(fields, collect_text)
    redacted_texts = redact_texts(searched_texts.values(), known_secrets)

    def sanitize_text(text: str) -> str:
        truncated = _truncate_text(redacted_texts[searched_texts[text]], original_length=len(text))
        return truncated.encode(errors="replace").decode()  # log shippers reject lone surrogates

    return _map_fields(fields, sanitize_text)


def _get_searched_text(text: str) -> str:
    if len(text) < 2 * SEARCHED_END_LENGTH:
        return text
    return f"{text[:SEARCHED_END_LENGTH]}\n{text[-SEARCHED_END_LENGTH:]}"


def _truncate_text(text: str, original_length: int) -> str:
    if len(text) <= MAX_FIELD_LENGTH:
        return text
    end_length = MAX_FIELD_LENGTH // 2
    return f"{text[:end_length]}[… cut from {original_length:,} characters …]{text[-end_length:]}"


def _map_fields(fields: Mapping[str, Any], transform: Callable[[str], str]) -> JsonObject:
    """Apply `transform` to every text in `fields`, at any depth, except `UNREDACTED_FIELDS`."""
    return {
        name: value if name in UNREDACTED_FIELDS else _map_value(value, transform)
        for name, value in fields.items()
    }


def _map_value(value: object, transform: Callable[[str], str]) -> object:
    if isinstance(value, dict):
        return _map_fields(value, transform)
    if isinstance(value, list | tuple):
        return [_map_value(item, transform) for item in value]
    if isinstance(value, int | float | None):
        return value
    return transform(str(value))
