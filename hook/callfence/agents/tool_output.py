"""Rewrite a tool's output without changing its shape, and withhold it if it cannot be checked."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from callfence.agents.events import PostToolEvent, PostToolFeedback

WITHHELD_TEXT = "[withheld by callfence]"
# A value such as `text` or `image/png` selects the output's type, so the agent requires it.
TYPE_TAG = re.compile(r"[a-z_]{0,20}|[a-z]+/[a-z+]+")


def iterate_strings(value: Any) -> Iterator[str]:
    """Yield each string in the JSON `value`, except object keys."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from iterate_strings(item)


def map_strings(value: Any, transform: Callable[[str], str]) -> Any:
    """Return the JSON `value` with `transform` applied to each string, except object keys."""
    match value:
        case str():
            return transform(value)
        case list():
            return [map_strings(item, transform) for item in value]
        case dict():
            return {key: map_strings(item, transform) for key, item in value.items()}
        case _:
            return value


def withhold_output(event: PostToolEvent, reason: str) -> PostToolFeedback:
    """Return the feedback for output that was not searched for secrets, because of `reason`."""
    if not event.is_output_replaceable:
        message = f"{reason} The model has read this call's output, which may hold secrets."
        return PostToolFeedback(user_messages=(message,))
    message = f"{reason} The call has run, but its output is withheld, since it may hold secrets."
    output = map_strings(
        event.output, lambda text: text if TYPE_TAG.fullmatch(text) else WITHHELD_TEXT
    )
    return PostToolFeedback((message,), (message,), output)
