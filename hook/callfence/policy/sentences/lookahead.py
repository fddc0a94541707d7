"""Select the productions that can start with a given token, so that the parser tries no others."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from callfence.policy.sentences.grammar import (
    Choice,
    Production,
    Reference,
    Symbol,
    Terminal,
    load_grammar,
)
from callfence.policy.sentences.slots import SLOTS
from callfence.policy.sentences.tokenizer import Tokens


class FirstSet(NamedTuple):
    """What a symbol can start with."""

    stems: frozenset[str] = frozenset()
    has_slot: bool = False  # a slot may accept any token
    is_nullable: bool = False  # it can match no tokens at all

    def accepts_stem(self, stem: str) -> bool:
        return self.has_slot or self.is_nullable or stem in self.stems


def get_lookahead(tokens: Tokens, index: int) -> str:
    """Return the stem at `index` if a terminal has it, which bounds the caches below."""
    stem = tokens[index].stem if index < len(tokens) else ""
    return stem if stem in load_grammar().terminal_stems else ""


@cache
def select_productions(name: str, lookahead: str) -> tuple[Production, ...]:
    """Return the productions of `name`, without the alternatives that `lookahead` rules out."""
    return tuple(
        production._replace(body=_prune_choice(production.body, lookahead))
        for production, first_set in _list_first_sets(name)
        if first_set.accepts_stem(lookahead)
    )


def _prune_choice(choice: Choice, lookahead: str) -> Choice:
    alternatives = []
    for symbols in choice.alternatives:
        if not _compute_sequence_first_set(symbols).accepts_stem(lookahead):
            continue
        if symbols and isinstance(symbols[0], Choice):
            symbols = (_prune_choice(symbols[0], lookahead), *symbols[1:])
        alternatives.append(symbols)
    return Choice(tuple(alternatives))


@cache
def _list_first_sets(name: str) -> list[tuple[Production, FirstSet]]:
    productions = load_grammar().productions[name]
    return [(production, _compute_first_set(production.body)) for production in productions]


@cache
def _get_name_first_set(name: str) -> FirstSet:
    if name in SLOTS:
        return FirstSet(has_slot=True)
    return _unite_first_sets([first_set for _, first_set in _list_first_sets(name)])


def _compute_first_set(symbol: Symbol) -> FirstSet:
    if isinstance(symbol, Terminal):
        return FirstSet(frozenset([symbol.stem]))
    if isinstance(symbol, Reference):
        first_set = _get_name_first_set(symbol.name)
        # After an empty item, a list continues with a conjunction.
        is_open_list = symbol.is_list and first_set.is_nullable
        return first_set._replace(has_slot=True) if is_open_list else first_set
    return _unite_first_sets(list(map(_compute_sequence_first_set, symbol.alternatives)))


def _compute_sequence_first_set(symbols: Sequence[Symbol]) -> FirstSet:
    first_sets = []
    for symbol in symbols:
        first_sets.append(_compute_first_set(symbol))
        if not first_sets[-1].is_nullable:
            return _unite_first_sets(first_sets)._replace(is_nullable=False)
    return _unite_first_sets(first_sets)._replace(is_nullable=True)


def _unite_first_sets(first_sets: Sequence[FirstSet]) -> FirstSet:
    if len(first_sets) == 1:
        return first_sets[0]
    return FirstSet(
        frozenset().union(*(first_set.stems for first_set in first_sets)),
        any(first_set.has_slot for first_set in first_sets),
        any(first_set.is_nullable for first_set in first_sets),
    )
