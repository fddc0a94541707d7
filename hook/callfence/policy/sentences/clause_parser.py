"""A memoizing top-down parser that finds every parse of one clause.

Each slot and each list separator adds to a parse's cost. The cheapest parse wins, so a fixed
phrase beats a combination of its parts. Two cheapest parses with different semantics are
ambiguous, which gives `INVALID`.
"""

from collections.abc import Iterator
from typing import NamedTuple

from callfence.model.rules import MatchKey
from callfence.policy.sentences.grammar import (
    Choice,
    Nonterminal,
    Reference,
    Role,
    Symbol,
    Terminal,
)
from callfence.policy.sentences.lookahead import get_lookahead, select_productions
from callfence.policy.sentences.semantics import (
    INVALID,
    Case,
    Semantics,
    conjoin_semantics,
    disjoin_semantics,
    negate_semantics,
)
from callfence.policy.sentences.slots import SLOTS
from callfence.policy.sentences.tokenizer import Tokens
from callfence.policy.sentences.vocabulary import WordList, get_stems

LIST_SEPARATOR_COST = 1
# The conditions that come from the grammatical object of a verb.
OBJECT_KEYS = frozenset(
    [
        MatchKey.PATH,
        MatchKey.FILE,
        MatchKey.LOCATION,
        MatchKey.TARGET,
        MatchKey.PROTECTED,
        MatchKey.HOST,
        MatchKey.TRUSTED,
        MatchKey.TAINT,
        MatchKey.COPIES,
    ]
)


class Parse(NamedTuple):
    cost: int
    semantics: Semantics


# The cheapest parse for each end index, which is the index after the parse's last token.
type ParseTable = dict[int, Parse]


class ClauseParser:
    def __init__(self, tokens: Tokens) -> None:
        self._tokens = tokens
        self._memo: dict[tuple[str, bool, int], ParseTable] = {}

    def parse_clause(self, start_symbol: Nonterminal) -> Semantics:
        """Return the semantics of all the tokens as a `start_symbol`, or `INVALID`."""
        parse = self._parse_name(start_symbol, 0).get(len(self._tokens))
        return parse.semantics if parse else INVALID

    def measure_prefix(self, symbol: Nonterminal) -> int:
        """Return the token count of the longest prefix that is a `symbol`, or 0."""
        return max(self._parse_name(symbol, 0), default=0)

    def _parse_name(self, name: str, start: int, is_list: bool = False) -> ParseTable:
        """Return the parses from `start` of the nonterminal or slot `name`, or of a list of it."""
        key = (name, is_list, start)
        if key not in self._memo:
            iterate_parses = self._iterate_list_parses if is_list else self._iterate_item_parses
            table: ParseTable = {}
            for end, parse in iterate_parses(name, start):
                _add_parse(table, end, parse)
            self._memo[key] = table
        return self._memo[key]

    def _iterate_item_parses(self, name: str, start: int) -> Iterator[tuple[int, Parse]]:
        if name in SLOTS:
            if slot_match := SLOTS[name].match_tokens(self._tokens, start):
                yield slot_match.end, Parse(slot_match.cost, slot_match.semantics)
            return
        for production in select_productions(name, get_lookahead(self._tokens, start)):
            prefixes = {start: Parse(0, production.semantics)}
            yield from self._extend_with_choice(prefixes, production.body).items()

    def _iterate_list_parses(self, name: str, start: int) -> Iterator[tuple[int, Parse]]:
        for head_end, head in self._parse_name(name, start).items():
            yield head_end, head
            for tail_start in self._parse_name(Nonterminal.CONJUNCTION, head_end):
                for tail_end, tail in self._parse_name(name, tail_start, is_list=True).items():
                    if self._may_share_object(head_end, tail.semantics):
                        continue
                    if self._may_share_verb(self._tokens[start:head_end], tail_start, tail_end):
                        continue
                    cost = head.cost + LIST_SEPARATOR_COST + tail.cost
                    yield tail_end, Parse(cost, disjoin_semantics(head.semantics, tail.semantics))

    def _may_share_object(self, head_end: int, tail: Semantics) -> bool:
        """In "never push or print secrets", "secrets" may also be the object of "push"."""
        ends_with_verb = self._tokens[head_end - 1].stem in get_stems(WordList.VERBS)
        return ends_with_verb and any(map(_has_object, tail))

    def _may_share_verb(self, head: Tokens, tail_start: int, tail_end: int) -> bool:
        """In "never delete branches or tags", "tags" is an object and not the action of tagging."""
        tail = self._tokens[tail_start:tail_end]
        if len(tail) != 1 or tail[0].stem not in get_stems(WordList.NOUN_LIKE_VERBS):
            return False
        is_noun = tail[0].is_plural or any(token.stem == "a" for token in head)
        return is_noun and len(head) > 1 and head[0].is_action_verb

    def _extend_parses(self, prefixes: ParseTable, symbol: Symbol) -> ParseTable:
        """Return the parses that consist of one of the `prefixes` followed by `symbol`."""
        if isinstance(symbol, Terminal):
            return {
                end + 1: prefix
                for end, prefix in prefixes.items()
                if end < len(self._tokens) and self._tokens[end].stem == symbol.stem
            }
        if isinstance(symbol, Reference):
            return self._extend_with_reference(prefixes, symbol)
        return self._extend_with_choice(prefixes, symbol)

    def _extend_with_reference(self, prefixes: ParseTable, reference: Reference) -> ParseTable:
        table: ParseTable = {}
        for start, prefix in prefixes.items():
            for end, suffix in self._parse_name(reference.name, start, reference.is_list).items():
                semantics = _combine_semantics(prefix.semantics, suffix.semantics, reference.role)
                _add_parse(table, end, Parse(prefix.cost + suffix.cost, semantics))
        return table

    def _extend_with_choice(self, prefixes: ParseTable, choice: Choice) -> ParseTable:
        table: ParseTable = {}
        for start, prefix in prefixes.items():
            for symbols in choice.alternatives:
                parses = {start: prefix}
                for symbol in symbols:
                    parses = self._extend_parses(parses, symbol)
                    if not parses:
                        break
                for end, parse in parses.items():
                    _add_parse(table, end, parse)
        return table


def _add_parse(table: ParseTable, end: int, parse: Parse) -> None:
    best = table.get(end)
    if best is None or parse.cost < best.cost:
        table[end] = parse
    elif parse.cost == best.cost and parse.semantics != best.semantics:
        table[end] = Parse(parse.cost, INVALID)


def _combine_semantics(prefix: Semantics, suffix: Semantics, role: Role) -> Semantics:
    match role:
        case Role.CONDITION:
            return conjoin_semantics(prefix, suffix)
        case Role.ALTERNATIVE:
            return disjoin_semantics(prefix, suffix)
        case Role.EXCEPTION:
            return conjoin_semantics(prefix, negate_semantics(suffix))


def _has_object(case: Case) -> bool:
    if case.exceptions or any(key in OBJECT_KEYS for key, _ in case.conditions):
        return True
    # In "push images", the object restricts an effect to certain commands.
    has_specific_effect = case.get_values(MatchKey.EFFECT) not in ((), ("run",))
    return has_specific_effect and bool(case.get_values(MatchKey.COMMAND))
