"""Compile and validate the productions of `rules/vocabulary.toml`, which documents their syntax."""

import re
from collections.abc import Iterator, Mapping
from enum import Enum, StrEnum
from functools import cache
from typing import Any, NamedTuple

from callfence.model.rules import MatchKey
from callfence.policy.match_tables import parse_match_table
from callfence.policy.sentences.semantics import Case, Conditions, ExtensionKey, Semantics
from callfence.policy.sentences.slots import SLOTS
from callfence.policy.sentences.vocabulary import (
    VocabularyError,
    WordLists,
    load_vocabulary,
    parse_word_lists,
    stem_word,
)

PRODUCTION_LEXEME = re.compile(
    r"(?P<role>[!+]?)<(?P<name>[a-z-]+)>(?P<list_marker>\+?)"
    r"|`(?P<quoted>[^`]+)`"
    r"|(?P<operator>[()\[\]|])"
    r"|(?P<word>[^\s()\[\]|]+)"
)
CLOSING_BRACKETS = frozendict({"(": ")", "[": "]"})


class Nonterminal(StrEnum):
    """The nonterminals that code refers to."""

    PROHIBITION = "prohibition"
    PROHIBITION_PREFIX = "prohibition-prefix"
    PROHIBITION_SUFFIX = "prohibition-suffix"
    EXEMPLIFIED_PROHIBITION = "exemplified-prohibition"
    PERMISSION = "permission"
    ACTION_PHRASE = "action-phrase"
    ADDITIONAL_PROHIBITION = "additional-prohibition"
    PREFERENCE = "preference"
    ADVICE = "advice"
    COMMENT = "comment"
    BACKGROUND = "background"
    REASON = "reason"
    EXCLUSIVE_PREFERENCE = "exclusive-preference"
    INSTRUMENT = "instrument"
    CONJUNCTION = "conjunction"


class Role(Enum):
    """How a reference's semantics combine with those parsed so far. The value is its prefix."""

    CONDITION = ""
    ALTERNATIVE = "+"
    EXCEPTION = "!"


class Terminal(NamedTuple):
    stem: str


class Reference(NamedTuple):
    name: str  # of a nonterminal or a slot
    is_list: bool = False
    role: Role = Role.CONDITION


class Choice(NamedTuple):
    alternatives: tuple[tuple[Symbol, ...], ...]  # an optional part has an empty alternative


type Symbol = Terminal | Reference | Choice


class Production(NamedTuple):
    body: Choice
    semantics: Semantics  # conjoined with the semantics of the references in `body`


class Grammar(NamedTuple):
    productions: Mapping[str, tuple[Production, ...]]  # by nonterminal
    terminal_stems: frozenset[str]


@cache
def load_grammar() -> Grammar:
    return compile_grammar(load_vocabulary())


def compile_grammar(vocabulary: Mapping[str, Any]) -> Grammar:
    """Compile the parsed TOML `vocabulary`. Raises `VocabularyError` for any undefined name."""
    definitions = vocabulary["grammar"]
    for nonterminal in Nonterminal:
        if nonterminal not in definitions:
            raise VocabularyError(f"the nonterminal <{nonterminal}> is not defined")
    compiler = _ProductionCompiler(
        frozenset([*definitions, *SLOTS]), parse_word_lists(vocabulary["word_lists"])
    )
    productions = {}
    for name, definition in definitions.items():
        if name in SLOTS:
            raise VocabularyError(f"the nonterminal <{name}> has the name of a slot")
        table = {definition: {}} if isinstance(definition, str) else definition
        try:
            productions[name] = tuple(
                compiler.compile_production(text, cases) for text, cases in table.items()
            )
        except ValueError as error:
            raise VocabularyError(f"in the nonterminal <{name}>: {error}") from None
    return Grammar(productions, frozenset(compiler.terminals.values()))


class _ProductionCompiler:
    """Each method raises `ValueError` for an undefined name or invalid syntax."""

    def __init__(self, symbol_names: frozenset[str], word_lists: WordLists) -> None:
        self._symbol_names = symbol_names
        self._word_lists = word_lists
        self.terminals: dict[str, str] = {}  # the stem of each terminal compiled so far

    def compile_production(self, text: str, cases: Any) -> Production:
        """`cases` is one TOML table or a list of them."""
        tables = cases if isinstance(cases, list) else [cases]
        body = self._compile_choice(PRODUCTION_LEXEME.finditer(text))
        return Production(body, frozenset(map(self._compile_case, tables)))

    def _compile_choice(
        self, lexemes: Iterator[re.Match[str]], expected_bracket: str = ""
    ) -> Choice:
        """Consume `lexemes` up to `expected_bracket`, or to their end if that is empty."""
        alternatives: list[list[Symbol]] = [[]]
        closing_bracket = ""
        for lexeme in lexemes:
            operator = lexeme["operator"]
            if not operator:
                alternatives[-1].append(self._compile_symbol(lexeme))
            elif operator == "|":
                alternatives.append([])
            elif operator in CLOSING_BRACKETS:
                alternatives[-1].append(self._compile_choice(lexemes, CLOSING_BRACKETS[operator]))
            else:
                closing_bracket = operator
                break
        if closing_bracket != expected_bracket:
            raise ValueError("unbalanced brackets")
        if closing_bracket == "]":
            alternatives.append([])
        return Choice(tuple(map(tuple, alternatives)))

    def _compile_symbol(self, lexeme: re.Match[str]) -> Terminal | Reference:
        if name := lexeme["name"]:
            if name not in self._symbol_names:
                raise ValueError(f"unknown nonterminal or slot <{name}>")
            return Reference(name, bool(lexeme["list_marker"]), Role(lexeme["role"]))
        word = lexeme["quoted"] or lexeme["word"]
        if word not in self.terminals:
            if "<" in word or ">" in word:
                raise ValueError(f"malformed reference {word}")
            self.terminals[word] = stem_word(word)
        return Terminal(self.terminals[word])

    def _compile_case(self, table: Mapping[str, Any]) -> Case:
        match_table = dict(table)
        exceptions = match_table.pop("unless", ())
        judge_question = match_table.pop("judge_question", "")
        unless_requested = match_table.pop("unless_requested", False)
        return Case(
            self._compile_conditions(match_table),
            frozenset(map(self._compile_conditions, exceptions)),
            frozenset([judge_question] if judge_question else []),
            unless_requested,
        )

    def _compile_conditions(self, table: Mapping[str, Any]) -> Conditions:
        if not table:
            return frozenset()
        match_table = {key: self._expand_word_list(value) for key, value in table.items()}
        extra_effects = match_table.pop(ExtensionKey.EXTRA_DENIED_EFFECTS, None)
        conditions: Conditions = frozenset(parse_match_table(match_table).items())
        if extra_effects is None:
            return conditions
        effect_names = parse_match_table({MatchKey.EFFECT: extra_effects})[MatchKey.EFFECT]
        return conditions | {(ExtensionKey.EXTRA_DENIED_EFFECTS, effect_names)}

    def _expand_word_list(self, value: Any) -> Any:
        if not (isinstance(value, str) and value.startswith("$")):
            return value
        name = value.removeprefix("$")
        if name not in self._word_lists:
            raise ValueError(f"unknown word list {value}")
        return sorted(self._word_lists[name])
