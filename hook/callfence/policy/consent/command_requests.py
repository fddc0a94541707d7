"""Whether text is a shell command that has the same effect as an action."""

from collections.abc import Sequence

from callfence.analysis.analyzer import analyze
from callfence.model.effect_kinds import GIT_PUSH_KINDS, EffectKind
from callfence.model.effects import Effect, PathEffect
from callfence.model.symbols import escape_reserved, is_concrete
from callfence.policy.consent.action import SYMBOL_DISPLAY_TEXT, Action
from callfence.policy.consent.phrases import normalize_command_word

# The effects of each command in the user's message. The findings of one call can share it.
type EffectCache = dict[str, Sequence[Effect]]

# For these, any two commands with equal targets are equivalent: `git push -f`, `git push +topic`.
SYNTAX_INDEPENDENT_KINDS = GIT_PUSH_KINDS | {EffectKind.GIT_DROP_STASH}


def is_command_request(script: str, action: Action, effect_cache: EffectCache) -> bool:
    """Return whether the user's shell `script` performs `action`."""
    if action.script and script.split() == action.script.split():
        return _is_foreseeable(action.effect, action)
    if script not in effect_cache:
        requested_call = action.facts.call.with_shell_script(escape_reserved(script))
        effect_cache[script] = analyze(requested_call, action.facts.disk, action.catalog).effects
    return any(
        _is_foreseeable(effect, action) and _covers_action(effect, script, action)
        for effect in effect_cache[script]
    )


def _is_foreseeable(effect: Effect, action: Action) -> bool:
    """A request to run a script covers only the content that it had before the conversation."""
    script_path = effect.command.script_path
    return not script_path or action.facts.provenance.predates_conversation(script_path)


def _covers_action(requested: Effect, script: str, action: Action) -> bool:
    """Return whether the effect `requested`, of the user's `script`, includes `action`."""
    actual = action.effect
    is_safer_variant = (
        requested.kind is EffectKind.GIT_PUSH_FORCE and actual.kind is EffectKind.GIT_PUSH_LEASE
    )
    if not (requested.kind is actual.kind or is_safer_variant):
        return False
    if requested.command.is_speculative or not is_concrete(actual.target):
        return False
    if any(SYMBOL_DISPLAY_TEXT in word for word in action.qualifiers):
        return False
    if action.extract_qualifiers(requested, script) != action.qualifiers:
        return False
    if action.has_path_target:
        is_recursive = isinstance(requested, PathEffect) and requested.is_recursive
        covers_descendants = is_recursive or requested.kind is EffectKind.GIT_DISCARD
        return action.is_target_path(requested.target, includes_ancestors=covers_descendants)
    if requested.target != actual.target:
        return False
    return actual.kind in SYNTAX_INDEPENDENT_KINDS or (
        requested.command.name == actual.command.name
        and _normalize_operands(requested) == _normalize_operands(actual)
    )


def _normalize_operands(effect: Effect) -> list[str]:
    return [normalize_command_word(operand) for operand in effect.command.operands]
