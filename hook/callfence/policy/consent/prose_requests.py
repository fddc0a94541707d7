"""Whether prose requests exactly one action on exactly its target."""

import posixpath
import re

from callfence.model.effect_kinds import GIT_PUSH_KINDS, WRITE_KINDS, EffectKind
from callfence.model.effects import WriteEffect, get_effect_taint
from callfence.model.paths import is_within
from callfence.model.rules import MatchKey
from callfence.model.symbols import is_concrete
from callfence.policy.consent.action import Action, RequestPhrase
from callfence.policy.consent.clauses import filter_path_words, split_words
from callfence.policy.consent.command_requests import EffectCache, is_command_request
from callfence.policy.consent.phrases import (
    Bindings,
    EffectPhraseList,
    PhraseList,
    Placeholder,
    is_effect_phrase,
    list_effect_entries,
    list_entries,
    list_equivalent_commands,
)
from callfence.policy.consent.terms import (
    bind_terms,
    has_required_terms,
    remove_function_words,
    split_terms,
)

MAX_TERM_COUNT = 30  # a term may match several parts of a pattern, which is exponential
QUOTATION_SYNTAX = re.compile(r"[\"()]|:(?!\S)|^'")
BRANCH_TARGET_KINDS = GIT_PUSH_KINDS | {EffectKind.GIT_COMMIT}
# A request for one of these on a directory covers the files in it.
RECURSIVE_KINDS = (EffectKind.DELETE, EffectKind.GIT_DISCARD)


def is_prose_request(text: str, action: Action, effect_cache: EffectCache) -> bool:
    """Return whether `text` asks in words for `action`, and for nothing else."""
    if QUOTATION_SYNTAX.search(text) or not is_concrete(action.effect.target):
        return False
    program_names = {action.effect.command.program_name, "git"}
    commands = list_equivalent_commands(_strip_tool_name(text, action), program_names)
    if any(is_command_request(command, action, effect_cache) for command in commands):
        return True
    lowercase_words = set(split_terms(text.lower()))
    if not _identifies_action(lowercase_words, action):
        return False
    variants = {text, _strip_tool_name(text, action)}
    return any(
        _matches_request_pattern(variant, phrase, action)
        for variant in variants
        for phrase in action.request_phrases
        if all(lowercase_words.intersection(alternatives) for alternatives in phrase.positions)
    )


def _strip_tool_name(text: str, action: Action) -> str:
    """Remove a trailing "with git clean" or "in psql" that names the command of `action`."""
    suffix = re.search(r" (?:with|using|via|in) ([\w -]+)$", text)
    if suffix and set(suffix[1].split()) <= set(action.effect.command.name.split()):
        return text[: suffix.start()]
    return text


def _identifies_action(words: set[str], action: Action) -> bool:
    """Return whether `words` include all that distinguishes `action` from others of its kind."""
    effect = action.effect
    # The qualifiers of a write are its content, which a request need not dictate.
    if effect.kind not in WRITE_KINDS and not has_required_terms(words, action):
        return False
    if effect.kind is EffectKind.RUN:
        destructive_options = list_entries(PhraseList.DESTRUCTIVE_OPTIONS)
        return not any(option in effect.command.options for option in destructive_options)
    if effect.kind is EffectKind.INFRA_DESTROY:
        return bool(action.qualifiers)
    if effect.kind in BRANCH_TARGET_KINDS and effect.target.lower() not in words:
        return _implies_target_branch(words, action)
    return True


def _implies_target_branch(words: set[str], action: Action) -> bool:
    """A bare "push it" means the current branch, but overrides no rule about specific branches."""
    repository = action.facts.repositories.find_repository(action.facts.call.cwd)
    if not repository or repository.current_branch != action.effect.target:
        return False
    if "branch" in words and not words.isdisjoint(["this", "current"]):
        return True
    matches = (*action.rule.match, *action.rule.unless)
    return not any(MatchKey.TARGET in match or MatchKey.PROTECTED in match for match in matches)


def _matches_request_pattern(text: str, phrase: RequestPhrase, action: Action) -> bool:
    if action.has_path_target:
        words = split_words(text)
        bindings = _bind_paths(words, action)
    else:
        words = split_terms(text)
        if len(words) > MAX_TERM_COUNT:
            return False
        bindings = bind_terms(action)
    names = {*bindings[Placeholder.NAME]}
    # "Empty the bucket" requests the command that empties it, but not the one that deletes it.
    foreign_verbs = {*list_effect_entries(EffectPhraseList.COMMAND_VERBS, action.family)} - names
    bindings = {
        **bindings,
        Placeholder.VERB: {*phrase.verbs} - foreign_verbs,
        Placeholder.NOUN: phrase.nouns,
        Placeholder.NAME: remove_function_words([*names, *phrase.nouns]),
    }
    return is_effect_phrase(" ".join(words), EffectPhraseList.REQUESTS, action.family, bindings)


def _bind_paths(words: list[str], action: Action) -> Bindings:
    """Bind each placeholder for a path to those `words` that denote such a path."""
    effect = action.effect
    cwd = action.facts.call.cwd
    paths = {word: action.resolve_word(word, cwd) for word in words}
    is_recursive = effect.kind in RECURSIVE_KINDS
    target_words = [
        word
        for word in words
        if action.is_target_path(paths[word], is_recursive) or _is_target_base_name(word, action)
    ]
    source_paths = {source.name for source in get_effect_taint(effect)}
    if isinstance(effect, WriteEffect):
        source_paths.add(effect.source_path)
    return {
        Placeholder.TARGET: filter_path_words(target_words),
        Placeholder.NAME: action.qualifiers if effect.kind in WRITE_KINDS else [],
        Placeholder.WORD: target_words,
        Placeholder.PATH: [
            word for word in filter_path_words(words) if action.is_on_disk(word, cwd)
        ],
        # "The example file" is .env.example.
        Placeholder.SOURCE: [
            word
            for word in words
            if any(path == paths[word] or path.endswith(f".{word}") for path in source_paths)
        ],
    }


def _is_target_base_name(word: str, action: Action) -> bool:
    """Return whether `word` denotes the target as "app.py" does src/app.py, or "zshrc" ~/.zshrc."""
    call = action.facts.call
    directory, base_name = posixpath.split(action.effect.target)
    if action.effect.target.startswith(f"{call.app_paths.home}/."):
        is_base_name = word in (base_name, base_name.removeprefix("."))
    else:
        is_base_name = word == base_name and is_within(directory, call.project_dir)
    return is_base_name and not action.is_on_disk(word, call.cwd)
