"""Removes secrets from text that is logged or displayed."""

from collections.abc import Collection, Iterable, Iterator

from callfence.model.limits import MAX_DISCLOSED_SECRET_LENGTH
from callfence.secrets.formats import Span
from callfence.secrets.known_values import find_prefixes
from callfence.secrets.spans import find_secret_spans
from callfence.secrets.values import is_plausible_secret

REDACTED = "[redacted]"
# Each of these is searched for in every text, so their number bounds the cost.
MAX_PROPAGATED_SECRETS = 100


def redact_text(text: str) -> str:
    return redact_texts([text])[text]


def redact_texts(texts: Iterable[str], known_secrets: Collection[str] = ()) -> dict[str, str]:
    """Map each of `texts` to its redacted form.

    `known_secrets`, and the secrets found in any one text, are removed from all of them: in
    `P=hunter2; mysql -p$P`, only the expanded command shows that `hunter2` is a secret.
    """
    spans_by_text = {text: find_secret_spans(text) for text in texts}
    detected_secrets = [
        text[start:end].strip("\"'")
        for text, spans in spans_by_text.items()
        for start, end in spans
    ]
    detected_secrets = list(filter(is_plausible_secret, dict.fromkeys(detected_secrets)))
    for text, spans in spans_by_text.items():
        for secret in detected_secrets[:MAX_PROPAGATED_SECRETS]:
            spans.extend(find_prefixes(text, secret, len(secret)))
        for secret in known_secrets:
            spans.extend(_find_known_secret(text, secret))
    return {text: _replace_spans(text, spans) for text, spans in spans_by_text.items()}


def _find_known_secret(text: str, secret: str) -> Iterator[Span]:
    """Yield the occurrences of `secret`, and its start where an excerpt has cut it."""
    for start, end in find_prefixes(text, secret, MAX_DISCLOSED_SECRET_LENGTH + 1):
        if end - start == len(secret) or text.startswith("…", end):
            yield start, end


def _replace_spans(text: str, spans: Iterable[Span]) -> str:
    """Replace each group of overlapping `spans` with one `REDACTED`."""
    parts = []
    offset = 0
    for start, end in sorted(spans):
        if start >= offset:
            parts += [text[offset:start], REDACTED]
        offset = max(offset, end)
    return "".join([*parts, text[offset:]])
