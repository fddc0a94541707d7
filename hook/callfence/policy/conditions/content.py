"""Conditions on text that an effect writes or sends, and on a request's method and URL."""

from collections.abc import Callable, Sequence
lazy from urllib.parse import unquote

from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import (
    CommitEffect,
    DatabaseEffect,
    DataEffect,
    Effect,
    RequestEffect,
    WriteEffect,
)
from callfence.model.globs import matches_wildcard
from callfence.model.symbols import UNKNOWN, is_concrete
from callfence.model.text import normalize_newlines
from callfence.model.urls import AUTHORITY, parse_host
from callfence.policy.conditions.context import ConditionContext
from callfence.policy.conditions.regex import compile_regex
from callfence.policy.conditions.result import (
    FALSE_RESULT,
    TRUE_RESULT,
    UNKNOWN_RESULT,
    ConditionResult,
    combine_any,
    create_result,
    negate_result,
)

NEGATION_PREFIX = "!"
TEXT_WRITE_KINDS = (EffectKind.WRITE_REPLACE, EffectKind.WRITE_APPEND, EffectKind.WRITE_EDIT)


def compile_text_pattern(pattern: str) -> Callable[[str], bool]:
    """Compile the regular expression in `pattern`, after any `!`. Raises `ValueError`."""
    return compile_regex(pattern.removeprefix(NEGATION_PREFIX))


def match_commit_message(context: ConditionContext, patterns: Sequence[str]) -> ConditionResult:
    effect = context.effect
    if not isinstance(effect, CommitEffect) or not effect.message:
        return FALSE_RESULT
    message = _prepare_text(context, effect.message)
    return combine_any(_search_text(message, pattern) for pattern in patterns)


def match_content(context: ConditionContext, patterns: Sequence[str]) -> ConditionResult:
    content = _get_content(context.effect)
    if content is None:
        return FALSE_RESULT
    text = _prepare_text(context, content)
    return combine_any(_search_new_text(context, text, pattern) for pattern in patterns)


def _get_content(effect: Effect) -> str | None:
    """Return the symbolic text that `effect` transfers, or None if it transfers no text."""
    if isinstance(effect, DatabaseEffect):
        return effect.statements
    if isinstance(effect, WriteEffect):
        if effect.kind not in TEXT_WRITE_KINDS:
            return None
        return UNKNOWN if effect.content is None else effect.content
    return effect.content if isinstance(effect, DataEffect) else None


def _prepare_text(context: ConditionContext, text: str) -> str:
    return normalize_newlines(context.facts.symbols.concretize(text))


def _search_text(text: str, pattern: str) -> ConditionResult:
    is_match = compile_text_pattern(pattern)(text)
    result = create_result(is_match) if is_match or is_concrete(text) else UNKNOWN_RESULT
    return negate_result(result) if pattern.startswith(NEGATION_PREFIX) else result


def _search_new_text(context: ConditionContext, text: str, pattern: str) -> ConditionResult:
    """A write does not violate a rule merely by keeping a line that the file already has."""
    result = _search_text(text, pattern)
    effect = context.effect
    is_forbidden_text = context.is_denial and not pattern.startswith(NEGATION_PREFIX)
    if not (result.is_true and is_forbidden_text and isinstance(effect, WriteEffect)):
        return result
    previous_text = effect.replaced_text
    if effect.kind is EffectKind.WRITE_REPLACE and not effect.command.remote_host:
        previous_text = normalize_newlines(context.facts.disk.read_text(effect.target) or "")
    if not compile_text_pattern(pattern)(previous_text):
        return result
    previous_lines = set(previous_text.split("\n"))
    added_lines = [line for line in text.split("\n") if line not in previous_lines]
    return _search_text("\n".join(added_lines), pattern)


def match_method(context: ConditionContext, methods: Sequence[str]) -> ConditionResult:
    effect = context.effect
    if not isinstance(effect, RequestEffect):
        return FALSE_RESULT
    return create_result(effect.method in methods) if is_concrete(effect.method) else UNKNOWN_RESULT


def match_url(context: ConditionContext, patterns: Sequence[str]) -> ConditionResult:
    effect = context.effect
    if not isinstance(effect, RequestEffect):
        return FALSE_RESULT
    url = _normalize_url(context.facts.symbols.concretize(effect.url))
    # Any host can put the expected text into a query string, so a permission ignores that part.
    forms = {url.partition("?")[0], url} if context.is_denial else {url.partition("?")[0]}
    for pattern in patterns:
        expected = pattern.split("://", 1)[-1].casefold()
        if any(matches_wildcard(form, expected) for form in forms):
            return TRUE_RESULT
    return FALSE_RESULT if is_concrete(url) else UNKNOWN_RESULT


def _normalize_url(url: str) -> str:
    """Return the host, path and query, decoded and in lowercase."""
    authority = AUTHORITY.match(url)
    remainder = url[authority.end() :] if authority else url
    path = remainder.lstrip(":0123456789").partition("#")[0] or "/"
    return parse_host(url) + unquote(path).casefold()
