"""Whether text refers to an action at all. A mention can make a call ask, but never pass."""

import posixpath

from callfence.model.effect_kinds import GIT_KINDS, WRITE_KINDS, EffectKind
from callfence.policy.consent.action import Action
from callfence.policy.consent.clauses import has_word_prefix, split_words, strip_politeness
from callfence.policy.consent.phrases import (
    EffectPhraseList,
    PhraseList,
    contains_phrase,
    list_effect_entries,
    normalize_phrasing,
    starts_with_phrase,
)

COMMAND_NAME_WORD_COUNT = 2  # people shorten `gh pr merge` to its last words
PATH_COMPONENT_COUNT = 2  # people refer to a file by its own name or its directory's


def names_action(text: str, action: Action) -> bool:
    """Return whether `text` has the rule's id, the command, or one of the rule's phrases."""
    normalized_text = normalize_phrasing(text).lower()
    if action.rule.id.lower() in normalized_text:
        return True
    if action.script and action.script.lower() in normalized_text:
        return True
    command_words = action.effect.command.name.lower().split()[-COMMAND_NAME_WORD_COUNT:]
    command_phrase = [[word] for word in command_words]
    phrases = [*(phrase.positions for phrase in action.request_phrases), command_phrase]
    matched_phrases = [
        phrase
        for phrase in phrases
        if all(has_word_prefix(normalized_text, alternatives) for alternatives in phrase)
    ]
    if not matched_phrases:
        return False
    # A single verb, such as "delete", identifies an action only together with its target.
    is_specific = any(len(phrase) > 1 or phrase == command_phrase for phrase in matched_phrases)
    return (is_specific and not _is_file_operation(action)) or mentions_target(text, action)


def mentions_action(text: str, action: Action) -> bool:
    """Return whether `text` names `action`, or hints at it in any language."""
    if names_action(text, action):
        return True
    normalized_text = normalize_phrasing(text).lower()
    is_feature_request = starts_with_phrase(
        strip_politeness(normalized_text), PhraseList.IMPLEMENTATION_VERBS
    )
    if is_feature_request and action.effect.kind not in WRITE_KINDS:
        return False
    hints = list_effect_entries(EffectPhraseList.HINTS, action.family)
    has_hint = has_word_prefix(normalized_text, [*hints, action.family.rpartition(".")[2]])
    if _is_file_operation(action):
        has_pronoun = contains_phrase(normalized_text, PhraseList.PRONOUNS)
        return has_hint and (has_pronoun or mentions_target(text, action))
    if has_hint:
        return True
    deletion_hints = list_effect_entries(EffectPhraseList.HINTS, EffectKind.DELETE)
    return has_word_prefix(normalized_text, deletion_hints) and mentions_target(text, action)


def mentions_target(text: str, action: Action) -> bool:
    if not action.has_path_target:
        target_words = action.names - set(action.effect.command.name.split())
        return not target_words.isdisjoint(split_words(text.lower()))
    relative_path = posixpath.relpath(action.effect.target, action.facts.call.project_dir)
    components = relative_path.lower().split("/")[-PATH_COMPONENT_COUNT:]
    stems = [component.strip(".").partition(".")[0] for component in components]
    return has_word_prefix(text.lower(), filter(None, stems))


def _is_file_operation(action: Action) -> bool:
    """Return whether `action` is so common that only its path identifies it, unlike git's."""
    return action.has_path_target and action.effect.kind not in GIT_KINDS
