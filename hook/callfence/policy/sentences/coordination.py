"""Read a list of verbs and objects pair by pair: "never create or delete tags or widgets".

A pair is enforced only if no other part of the list could modify it. The judge gets the others.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from callfence.policy.sentences.semantics import INVALID, Semantics
from callfence.policy.sentences.tokenizer import Token, Tokens
from callfence.policy.sentences.vocabulary import WordList, get_words

MAX_PAIRS = 30  # each costs a parse
ITEM_SEPARATORS = frozenset([",", "or", "nor", "and", "and/or", "/"])
POSTMODIFIER_SUFFIXES = ("ed", "ing", "ly")


class PartialParse(NamedTuple):
    semantics: Semantics
    has_remainder: bool = False  # the clause forbids more than `semantics`


@dataclass(slots=True)
class _VerbGroup:
    """Verbs that share their objects. A list of nouns has one empty verb."""

    verbs: list[Tokens] = field(default_factory=list)
    objects: list[Tokens] = field(default_factory=list)


def parse_coordination(words: Tokens, parse_action: Callable[[Tokens], Semantics]) -> PartialParse:
    """Return the union of `parse_action` over the independent verb and object pairs of `words`."""
    items = _split_items(words)
    if len(items) < 2 or _has_shared_scope(words):
        return PartialParse(INVALID)
    groups = _group_items(items)
    if sum(len(group.verbs) * len(group.objects) for group in groups) > MAX_PAIRS:
        return PartialParse(INVALID)
    semantics = INVALID
    has_remainder = False
    for group in groups:
        for index, noun_phrase in enumerate(group.objects):
            parses = [parse_action(verb + noun_phrase) for verb in group.verbs]
            is_parsed = any(parses)
            if index + len(semantics) and _may_modify_earlier_items(noun_phrase, is_parsed):
                semantics, has_remainder = INVALID, True
            if _may_share_modifier(group.objects, index, group.verbs, parse_action):
                has_remainder = True
            else:
                semantics = semantics.union(*parses)
                has_remainder |= not all(parses)
            if not is_parsed and _has_word(noun_phrase, WordList.PREPOSITIONS, WordList.RELATIVES):
                return PartialParse(semantics, True)  # the later items may belong to this one
    return PartialParse(semantics, has_remainder)


def _has_word(words: Tokens, *word_lists: WordList) -> bool:
    return any(token.text.lower() in get_words(name) for token in words for name in word_lists)


def _has_shared_scope(words: Tokens) -> bool:
    """A condition or exception may span items, and "A and B" may forbid only the two together."""
    has_joined_verb = any(
        first.stem == "and" and second.is_action_verb for first, second in pairwise(words)
    )
    return has_joined_verb or _has_word(
        words, WordList.CONDITION_OPENERS, WordList.EXCLUSIONS, WordList.PERMISSION_HEADINGS
    )


def _split_items(words: Tokens) -> list[Tokens]:
    items: list[Tokens] = [()]
    depth = 0
    for token in words:
        depth += (token.stem == "(") - (token.stem == ")")
        if token.stem in ITEM_SEPARATORS and not depth:
            items.append(())
        else:
            items[-1] += (token,)
    return [item for item in items if item]


def _group_items(items: list[Tokens]) -> list[_VerbGroup]:
    groups = [_VerbGroup()]
    for item in items:
        group = groups[-1]
        # In "delete a branch or tag", the last word is a noun.
        may_be_noun = len(item) == 1 and bool(group.objects) and item is items[-1]
        is_pull_request = [token.stem for token in item[:2]] == ["pull", "request"]
        if not item[0].is_action_verb or may_be_noun or is_pull_request:
            if group.verbs and not group.objects:  # "commit, refactor or push"
                group.verbs.append(item[:1])
                item = item[1:]
        else:
            if group.objects:
                groups.append(group := _VerbGroup())
            verb_length = 2 if item[1:] and item[1].stem == "on" else 1  # "comment on"
            group.verbs.append(item[:verb_length])
            item = item[verb_length:]
        if item:
            group.objects.append(item)
    return [_VerbGroup(group.verbs or [()], group.objects or [()]) for group in groups]


def _may_modify_earlier_items(noun_phrase: Tokens, is_parsed: bool) -> bool:
    """In "force push or commit to main", "to main" may apply to both."""
    if not noun_phrase:
        return False
    if noun_phrase[0].literals and noun_phrase[1:] and not is_parsed:  # "`a` or `b` fields"
        return True
    words = tuple(_iterate_own_words(noun_phrase))
    has_postmodifier = any(
        token.text.lower().endswith(POSTMODIFIER_SUFFIXES)
        and (token is words[-1] or previous.is_plural)
        for previous, token in pairwise(words)
    )
    return has_postmodifier or _has_word(words, WordList.PREPOSITIONS, WordList.RELATIVES)


def _iterate_own_words(noun_phrase: Tokens) -> Iterator[Token]:
    """Stop at the relative clause of "any command that ...", which applies to nothing earlier."""
    is_catch_all = _has_word(noun_phrase[:1], WordList.CATCH_ALLS)
    for token in noun_phrase:
        if is_catch_all and _has_word((token,), WordList.RELATIVES):
            return
        yield token


def _may_share_modifier(
    objects: list[Tokens],
    index: int,
    verbs: list[Tokens],
    parse_action: Callable[[Tokens], Semantics],
) -> bool:
    """Return whether the object at `index` may take a word from another of the `objects`."""
    noun_phrase = objects[index]
    if not noun_phrase:
        return False
    last_word = noun_phrase[-1]
    is_complete = last_word.literals or last_word.is_plural or _is_determined(noun_phrase)
    next_objects = objects[index + 1 :]
    if not is_complete and any(item[1:] and not _is_determined(item) for item in next_objects):
        return True  # "test or production data"
    for earlier in objects[:index]:
        if _has_word(earlier, WordList.PREPOSITIONS):  # "files in `a` or `b`"
            return True
        if len(earlier) > 1 + _is_determined(earlier):
            # "remote branches or tags", or an unknown verb: "mock `git` or `curl`"
            is_bare_noun = not (noun_phrase[0].literals or _is_determined(noun_phrase))
            if is_bare_noun or not parse_action(verbs[-1] + earlier):
                return True
    return False


def _is_determined(noun_phrase: Tokens) -> bool:
    return _has_word(noun_phrase[:1], WordList.CATCH_ALLS, WordList.DETERMINERS)
