"""Derive from a command the words that a request in prose must use, and those that it may use."""

import re
from collections.abc import Iterable

from callfence.model.effect_kinds import GIT_KINDS
from callfence.policy.consent.action import SYMBOL_DISPLAY_TEXT, Action
from callfence.policy.consent.clauses import split_words
from callfence.policy.consent.phrases import (
    Bindings,
    EffectPhraseList,
    PhraseList,
    Placeholder,
    WordTable,
    is_phrase,
    list_effect_entries,
    list_entries,
    list_word_entries,
)

# An option that only labels its value, which is a term itself: `--table-name orders`.
LABEL_OPTION = re.compile(r"--[\w-]+-(?:name|ids?|identifier|arn)")
# Unlike `billing`, a name such as `i-0abc` or `shop_dev` cannot be a word of prose.
IDENTIFIER = re.compile(r"[a-z][\w-]*\d|\w_\w")
# A word of several terms: `delete-table`, `db.users.drop`, `deployment/web`.
COMPOUND_WORD = re.compile(
    r"(?:delete|terminate)(-)(?:db-|\w+$).*|db(\.).+|(?:deploy|deployment|pod|service|job|pvc)(/).+"
)


def split_terms(text: str) -> list[str]:
    """Return the words of `text`, where `shop@1.0` is two, without a `$` or a trailing slash."""
    return [word.lstrip("$").rstrip("/") or word for word in split_words(text.replace("@", " "))]


def has_required_terms(words: set[str], action: Action) -> bool:
    """Return whether `words` have each term that identifies `action`, or a synonym of it."""
    implied_terms = {
        *list_entries(PhraseList.IMPLIED_WORDS),
        *list_effect_entries(EffectPhraseList.IMPLIED_WORDS, action.family),
    }
    for option in list_entries(PhraseList.INCIDENTAL_OPTIONS):
        implied_terms.update(action.effect.command.options.get(option, ()))
    terms = _list_command_terms(action)
    return all(
        not words.isdisjoint(_expand_terms([term], WordTable.SYNONYMS))
        for term in terms - implied_terms
        # A URL identifies its host.
        if not any(other.startswith(f"{term}/") for other in terms)
    )


def bind_terms(action: Action) -> Bindings:
    """Bind the placeholders of an action on a branch, a database or another named resource."""
    effect = action.effect
    command = effect.command
    options = [option.lstrip("-") for option in command.options]
    terms = {*_list_command_terms(action), *command.name.split(), *options}
    terms.update(split_terms(effect.target.lower()))
    related_words = _expand_terms(terms, WordTable.RELATED_WORDS) - terms
    names = _expand_terms(terms, WordTable.SYNONYMS) | related_words
    if command.name == "git push":
        scopes = list(command.operands[:1])  # the remote
    else:
        scopes = [command.remote_host, command.program_name, effect.target]
        scopes += [value for values in command.options.values() for value in values]
        scopes += [term for term in terms if term.startswith(f"{effect.target}/")]
    return {
        Placeholder.TARGET: [effect.target],
        Placeholder.NAME: names,
        Placeholder.IDENTIFIER: [term for term in terms if IDENTIFIER.search(term)],
        Placeholder.SCOPE: remove_function_words([*scopes, *related_words]),
    }


def _list_command_terms(action: Action) -> set[str]:
    words = action.qualifiers - {SYMBOL_DISPLAY_TEXT}
    if action.effect.kind not in GIT_KINDS:
        # `qualifiers` omits launchers such as `python`, but as a later operand it is a name.
        operands = {operand.lower() for operand in action.effect.command.operands[1:]}
        words |= operands.intersection(list_entries(PhraseList.IGNORED_WORDS))
    return {term for word in words for term in _split_command_word(word, action.effect.target)}


def _split_command_word(word: str, target: str) -> list[str]:
    if LABEL_OPTION.fullmatch(word):
        return []
    if target and word.endswith(f"@{target}"):
        return [target]  # without the login name
    if compound := COMPOUND_WORD.fullmatch(word):
        return word.split("".join(compound.groups("")))
    return split_terms(word.removeprefix("--"))


def _expand_terms(terms: Iterable[str], table: WordTable) -> set[str]:
    return {word for term in terms for word in (term, *list_word_entries(table, term))}


def remove_function_words(words: Iterable[str]) -> set[str]:
    """A word that matches two alternatives of a repeated group makes matching exponential."""
    return {word for word in words if not is_phrase(word, PhraseList.FUNCTION_WORDS)}
