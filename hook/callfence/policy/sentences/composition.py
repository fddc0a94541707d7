"""Compose the clauses of a sentence: its statements, and the comments and advice around them."""

from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from callfence.model.effect_kinds import EffectKind
from callfence.model.globs import matches_glob
from callfence.model.rules import MatchKey
from callfence.policy.sentences.alternatives import apply_alternative, is_advice
from callfence.policy.sentences.clause_parser import ClauseParser
from callfence.policy.sentences.embedded_reasons import (
    remove_explanatory_parentheses,
    split_predicates,
)
from callfence.policy.sentences.explanations import (
    has_qualifier,
    is_explanation,
    list_resolved_clauses,
    may_narrow_statement,
)
from callfence.policy.sentences.grammar import Nonterminal
from callfence.policy.sentences.headings import strip_redundant_heading
from callfence.policy.sentences.remainders import parse_partially
from callfence.policy.sentences.semantics import (
    INVALID,
    UNCONSTRAINED,
    Case,
    Semantics,
    conjoin_semantics,
    get_condition_values,
)
from callfence.policy.sentences.tokenizer import (
    CLAUSE_SEPARATORS,
    PARENTHESES,
    Terms,
    Tokens,
    format_tokens,
    split_clauses,
    tokenize,
)
from callfence.policy.sentences.vocabulary import WordList, get_words

# These two bound the parsing time. The judge gets a longer sentence or clause.
MAX_SENTENCE_LENGTH = 1000
MAX_CLAUSE_TOKENS = 60


class Polarity(Enum):
    PROHIBITION = auto()
    PERMISSION = auto()


class ParsedSentence(NamedTuple):
    semantics: Semantics  # `INVALID` if no part of the sentence can be enforced without the judge
    unparsed_clauses: list[Tokens]
    advice: str = ""  # the clauses that tell the agent what to do instead


def compose_sentence(text: str, terms: Terms, polarity: Polarity) -> ParsedSentence:
    """Parse each clause of `text`, and combine the results."""
    if len(text) > MAX_SENTENCE_LENGTH:
        return ParsedSentence(INVALID, [])
    tokens = strip_redundant_heading(tokenize(text, terms), polarity is Polarity.PROHIBITION)
    return _SentenceComposer(polarity).compose_clauses(split_clauses(tokens, CLAUSE_SEPARATORS))


class _SentenceComposer:
    def __init__(self, polarity: Polarity) -> None:
        self._is_prohibition = polarity is Polarity.PROHIBITION
        self._statements: list[Semantics] = []
        self._advice_clauses: list[Tokens] = []
        self._unparsed_clauses: list[Tokens] = []
        self._partial_clauses: list[Tokens] = []  # they forbid more than their statements
        # From "Use pnpm": an exception to the prohibition that follows, "not npm".
        self._preference = UNCONSTRAINED
        # The sentence opens with an action and no modal verb: "Force pushing to main".
        self._is_bare_action = False
        self._has_negated_clause = False  # "Run `a`, not `b`" does not forbid `a`
        # From "`dist/` is generated": it explains the prohibition that follows.
        self._leading_explanations: list[Tokens] = []
        # From "Format with `make fmt`": an alternative to the prohibition that follows.
        self._leading_advice: Tokens = ()
        self._previous_clause: Tokens = ()

    def compose_clauses(self, clauses: list[Tokens]) -> ParsedSentence:
        self._has_negated_clause = any(clause[0].stem == "not" for clause in clauses)
        for previous_clause, clause in pairwise([(), *clauses]):
            self._previous_clause = previous_clause
            if self._accept_clause(clause):
                continue
            shortened_clause = remove_explanatory_parentheses(clause)
            if shortened_clause != clause and self._accept_clause(shortened_clause):
                continue
            if PARENTHESES.isdisjoint(token.stem for token in clause):
                fragments = split_predicates(clause)
            elif self._accept_partial_statement(shortened_clause):
                continue
            else:
                fragments = split_clauses(clause, PARENTHESES)
            for fragment in fragments:
                is_accepted = fragment != clause and self._accept_clause(fragment)
                if not is_accepted and not self._accept_partial_statement(fragment):
                    self._unparsed_clauses.append(fragment)
        if self._leading_advice:
            self._apply_leading_advice()
        if self._advice_clauses and not self._statements:
            # With no prohibition after it, "always use pnpm" forbids the other package managers.
            parser = ClauseParser(self._advice_clauses[0])
            statement = parser.parse_clause(Nonterminal.EXCLUSIVE_PREFERENCE)
            self._statements.append(INVALID if self._may_be_narrowed(statement) else statement)
        semantics = INVALID.union(*self._statements)
        if not self._is_enforceable(semantics, clauses):
            return ParsedSentence(
                INVALID, [*self._unparsed_clauses, *self._partial_clauses] or clauses
            )
        advice = " ".join(map(_format_as_sentence, self._advice_clauses))
        return ParsedSentence(semantics, self._unparsed_clauses + self._partial_clauses, advice)

    def _accept_clause(self, clause: Tokens) -> bool:
        """Add the semantics of `clause`. Return False if it has no parse at this position."""
        if len(clause) > MAX_CLAUSE_TOKENS:
            return False
        parser = ClauseParser(clause)
        if self._statements:
            return self._accept_statement(parser) or self._accept_modifier(parser, clause)
        if self._accept_first_statement(parser, clause):
            return True
        is_opening = not (self._unparsed_clauses or self._advice_clauses or self._leading_advice)
        if is_opening:
            return self._accept_opening(parser, clause)
        return not self._unparsed_clauses and is_explanation(clause)

    def _accept_partial_statement(self, clause: Tokens) -> bool:
        has_opening = self._is_bare_action or self._preference != UNCONSTRAINED
        if not self._is_prohibition or has_opening or len(clause) > MAX_CLAUSE_TOKENS:
            return False
        statement, has_remainder = parse_partially(clause)
        if not statement or self._may_be_narrowed(statement):
            return False
        self._statements.append(statement)
        if has_remainder:
            self._partial_clauses.append(clause)
        return True

    def _may_be_narrowed(self, statement: Semantics) -> bool:
        """Return whether `statement` is the first, and a leading explanation may limit it."""
        return not self._statements and any(
            may_narrow_statement(explanation, statement)
            for explanation in self._leading_explanations
        )

    def _accept_first_statement(self, parser: ClauseParser, clause: Tokens) -> bool:
        """The first leading explanation may supply the object of `clause`."""
        if self._accept_statement(parser):
            return True
        return any(
            self._accept_statement(ClauseParser(candidate))
            for explanation in self._leading_explanations[:1]
            for candidate in list_resolved_clauses(explanation, clause)
        )

    def _apply_leading_advice(self) -> None:
        advice = self._leading_advice
        statement = apply_alternative(advice, self._statements[0]) if self._statements else INVALID
        if not statement or may_narrow_statement(advice, statement):
            self._unparsed_clauses.append(advice)
            return
        # "Always keep commits small" is a rule of its own, unless it names an alternative command.
        if advice[0].text.lower() == "always" and statement == self._statements[0]:
            self._partial_clauses.append(advice)
        self._statements[0] = statement
        self._advice_clauses.insert(0, advice)

    def _accept_statement(self, parser: ClauseParser) -> bool:
        # A statement would show the bare action to be a heading: "Commits: never push to main".
        if self._is_bare_action:
            return False
        start_symbol = Nonterminal.PROHIBITION if self._is_prohibition else Nonterminal.PERMISSION
        statement = parser.parse_clause(start_symbol)
        if not statement or self._may_be_narrowed(statement):
            return False
        # A preference applies only to commands, so "Use pnpm. Never push to main." is invalid.
        names_commands = all(case.get_values(MatchKey.COMMAND) for case in statement)
        if self._preference == UNCONSTRAINED or names_commands:
            self._statements.append(conjoin_semantics(statement, self._preference))
        else:
            self._statements.append(INVALID)
        return True

    def _accept_opening(self, parser: ClauseParser, clause: Tokens) -> bool:
        """Accept a bare action, a preference, an explanation or advice."""
        first_word = clause[0].text.lower()
        is_imperative = first_word == "use" or (first_word == "run" and self._has_negated_clause)
        may_be_action = not (is_imperative or self._leading_explanations)
        if may_be_action and (action := parser.parse_clause(Nonterminal.ACTION_PHRASE)):
            self._statements.append(action)
            self._is_bare_action = True
            return True
        if not self._is_prohibition:
            return False
        if preference := parser.parse_clause(Nonterminal.PREFERENCE):
            self._preference = preference
            self._advice_clauses.append(clause)
        elif is_explanation(clause) or parser.parse_clause(Nonterminal.BACKGROUND):
            self._leading_explanations.append(clause)
        elif is_advice(clause):
            self._leading_advice = clause
        else:
            return bool(self._leading_explanations and parser.parse_clause(Nonterminal.REASON))
        return True

    def _accept_modifier(self, parser: ClauseParser, clause: Tokens) -> bool:
        """Accept advice, a comment or a reason, and apply it to the last statement."""
        allows_advice = self._is_prohibition and not self._is_bare_action
        if allows_advice and (modifier := parser.parse_clause(Nonterminal.ADVICE)):
            self._advice_clauses.append(clause)
        elif self._is_prohibition:
            modifier = parser.parse_clause(Nonterminal.COMMENT)
        else:
            modifier = parser.parse_clause(Nonterminal.REASON)
        if modifier:
            self._statements[-1] = conjoin_semantics(self._statements[-1], modifier)
            return True
        if not allows_advice:
            return False
        if statement := apply_alternative(clause, self._statements[-1]):
            self._statements[-1] = statement
            self._advice_clauses.append(clause)
            return True
        return is_explanation(clause) or self._is_contrast(clause)

    def _is_contrast(self, clause: Tokens) -> bool:
        """Accept the end of a reason: "it holds my notes, not source code"."""
        if clause[0].stem != "not" or not self._previous_clause:
            return False
        has_name = any(token.literals for token in clause)
        return not has_name and is_explanation(self._previous_clause) and not has_qualifier(clause)

    def _is_enforceable(self, semantics: Semantics, clauses: list[Tokens]) -> bool:
        """Return whether `semantics` is valid whatever the unparsed clauses may mean."""
        if not semantics or INVALID in self._statements:
            return False
        if any(map(_is_cancelled_by_exception, semantics)):
            return False
        if self._is_bare_action and (self._unparsed_clauses or _starts_with_topic(clauses)):
            return False
        if not self._is_prohibition:
            return not self._unparsed_clauses and not any(map(_is_vague_permission, semantics))
        # An unparsed clause may be an exception to the others, unless it only forbids more.
        return all(
            ClauseParser(clause).parse_clause(Nonterminal.ADDITIONAL_PROHIBITION)
            for clause in self._unparsed_clauses
        )


def _starts_with_topic(clauses: list[Tokens]) -> bool:
    """Return whether the first of several `clauses` is one unquoted word, as a heading is."""
    return len(clauses) > 1 and len(clauses[0]) == 1 and not clauses[0][0].literals


def _is_vague_permission(case: Case) -> bool:
    """Return whether `case` may permit too much: "you may read files" may not mean private keys."""
    if case.judge_questions:
        return True
    names_content = any(map(case.get_values, (MatchKey.PATH, MatchKey.FILE, MatchKey.TAINT)))
    is_about_any_file = MatchKey.EXISTS in dict(case.conditions)
    is_about_any_file |= EffectKind.SHOW in case.get_values(MatchKey.EFFECT)
    return is_about_any_file and not names_content


def _is_cancelled_by_exception(case: Case) -> bool:
    """Return whether an exception covers all of `case`: "never `git push -f`, use `git push`"."""
    patterns = [
        pattern
        for exception in case.exceptions
        for pattern in get_condition_values(exception, MatchKey.WITHIN)
    ]

    def is_excepted(command: str) -> bool:
        return any(matches_glob(command, pattern) for pattern in patterns)

    if commands := case.get_values(MatchKey.COMMAND):
        return all(map(is_excepted, commands))
    return any(is_excepted(f"git {verb} *") for verb in get_words(WordList.GIT_VERBS))


def _format_as_sentence(clause: Tokens) -> str:
    text = format_tokens(clause)
    return f"{text[0].upper()}{text[1:]}."
