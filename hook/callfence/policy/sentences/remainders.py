"""Read the part of a prohibition that the grammar knows, and leave the remainder to the judge.

A remainder either narrows the prohibition ("unless the tests pass"), so the judge is asked only
about matching calls, or adds to it ("or any similar tool"), so the read part is enforced.
"""

from itertools import pairwise

from callfence.model.rules import OPEN_CONDITION_QUESTION, MatchKey
from callfence.policy.sentences import names
from callfence.policy.sentences.bracketed_commands import extract_bracketed_commands
from callfence.policy.sentences.clause_parser import ClauseParser
from callfence.policy.sentences.coordination import (
    ITEM_SEPARATORS,
    PartialParse,
    parse_coordination,
)
from callfence.policy.sentences.grammar import Nonterminal
from callfence.policy.sentences.semantics import (
    INVALID,
    Case,
    Semantics,
    conjoin_semantics,
    create_conditions,
)
from callfence.policy.sentences.tokenizer import Token, Tokens, find_parenthesis
from callfence.policy.sentences.vocabulary import WordList, get_stems, get_words

OPEN_CONDITION: Semantics = frozenset([Case(judge_questions=frozenset([OPEN_CONDITION_QUESTION]))])
EXAMPLE_MARKERS = frozenset(["e.g.", "etc.", "etc", "like", "such", "example"])
# Analysis reports these for any common program, whereas it may miss a deployment.
RELIABLY_DETECTED_EFFECTS = frozenset(["show", "write", "delete", "package.install"])
# After one of these, "or" continues the condition rather than the list of forbidden actions.
FINITE_CLAUSE_OPENERS = frozenset(["unless", "if", "when", "until"])


def parse_partially(clause: Tokens) -> PartialParse:
    """Return what is certain in `clause`, which has no complete parse."""
    if examples := ClauseParser(clause).parse_clause(Nonterminal.EXEMPLIFIED_PROHIBITION):
        return PartialParse(examples, has_remainder=True)
    if commands := extract_bracketed_commands(clause):
        parse = _parse_shortened(commands.remaining_clause)
        has_remainder = parse.has_remainder or not parse.semantics
        return PartialParse(commands.semantics | parse.semantics, has_remainder)
    if (shortened_clause := _remove_examples(clause)) != clause:
        parse = _parse_shortened(shortened_clause)
        has_named_example = _count_names(shortened_clause) < _count_names(clause)
        if parse.semantics:
            return parse._replace(has_remainder=parse.has_remainder or has_named_example)
    clause = _move_fronted_condition(clause)
    prefix_length = ClauseParser(clause).measure_prefix(Nonterminal.PROHIBITION_PREFIX)
    if not prefix_length:
        return PartialParse(_parse_conditional((), clause))  # "`make` must not be run while ..."
    prefix, words = clause[:prefix_length], clause[prefix_length:]
    list_parse = _parse_list(prefix, words)
    if list_parse.semantics and not list_parse.has_remainder:
        return list_parse
    if instrumental := _parse_instrumental(prefix, words):
        return PartialParse(instrumental)
    if conditional := _parse_conditional(prefix, words):
        return PartialParse(conditional)
    return list_parse


def _parse_shortened(clause: Tokens) -> PartialParse:
    prohibition = ClauseParser(clause).parse_clause(Nonterminal.PROHIBITION)
    return PartialParse(prohibition) if prohibition else parse_partially(clause)


def _move_fronted_condition(clause: Tokens) -> Tokens:
    """Reorder "while CI runs, never push" as "never push while CI runs"."""
    stems = [token.stem for token in clause]
    if clause[0].text.lower() not in get_words(WordList.CONDITION_OPENERS) or "," not in stems:
        return clause
    index = stems.index(",")
    return clause[index + 1 :] + clause[:index]


def _parse_instrumental(prefix: Tokens, words: Tokens) -> Semantics:
    """Parse "edit files with `sed`" or "use `sed` to edit files".

    The action is denied where the command is seen to perform it. The judge gets its other uses.
    """
    for index, token in enumerate(words[1:-1], 1):
        if token.stem == "to" and words[0].stem in ("use", "run"):
            instrument, action = words[1:index], words[index + 1 :]
        elif token.text.lower() in get_words(WordList.INSTRUMENT_WORDS):
            action, instrument = words[:index], words[index + 1 :]
        else:
            continue
        commands = ClauseParser(instrument).parse_clause(Nonterminal.INSTRUMENT)
        if not commands:
            continue
        statement = ClauseParser(prefix + action).parse_clause(Nonterminal.PROHIBITION)
        patterns = sorted(text for case in commands for text in case.get_values(MatchKey.COMMAND))
        within = frozenset([Case(create_conditions(MatchKey.WITHIN, *patterns))])
        if denied := conjoin_semantics(statement, within):
            is_complete = all(map(_is_detected_reliably, statement)) and not any(
                " " in pattern.removesuffix(" *") or "/" in pattern for pattern in patterns
            )
            return denied if is_complete else denied | conjoin_semantics(commands, OPEN_CONDITION)
    return INVALID


def _is_detected_reliably(case: Case) -> bool:
    return not RELIABLY_DETECTED_EFFECTS.isdisjoint(case.get_values(MatchKey.EFFECT))


def _count_names(words: Tokens) -> int:
    return sum(
        bool(token.literals or names.parse_path(token.text) or names.parse_program(token.text))
        for token in words
    )


def _remove_examples(clause: Tokens) -> Tokens:
    """Remove the first parenthesis if it only illustrates: "(passwords, certificates, etc.)"."""
    if (span := find_parenthesis(clause)) is None:
        return clause
    start, end = span
    content = [token.text.lower() for token in clause[start + 1 : end]]
    is_example = not EXAMPLE_MARKERS.isdisjoint([*content[:2], *content[-1:]])
    is_limiting = not get_words(WordList.QUALIFIERS).isdisjoint(content)
    return clause[:start] + clause[end + 1 :] if is_example and not is_limiting else clause


def _parse_list(prefix: Tokens, words: Tokens) -> PartialParse:
    """Parse each action in `words` between `prefix` and the suffix that they share."""
    suffix_start = next(
        (
            index
            for index in range(1, len(words))
            if ClauseParser(words[index:]).parse_clause(Nonterminal.PROHIBITION_SUFFIX)
        ),
        len(words),
    )

    def parse_action(action: Tokens) -> Semantics:
        parser = ClauseParser(prefix + action + words[suffix_start:])
        return parser.parse_clause(Nonterminal.PROHIBITION)

    return parse_coordination(words[:suffix_start], parse_action)


def _parse_conditional(prefix: Tokens, words: Tokens) -> Semantics:
    """Return the longest parsable start of `words` that the rest can only narrow."""
    exclusions = get_words(WordList.EXCLUSIONS)
    if not prefix:
        exclusions -= {"not"}  # it belongs to "must not be"
    for index in reversed(range(1, len(words))):
        head, tail = words[:index], words[index:]
        if head[-1].stem == ",":
            head = head[:-1]
        if not head or not _starts_condition(head[-1], tail[0]) or _may_forbid_more(tail):
            continue
        if any(token.text.lower() in exclusions for token in head):
            continue  # the tail may narrow the exception, which widens the prohibition
        semantics = ClauseParser(prefix + head).parse_clause(Nonterminal.PROHIBITION)
        if prefix and not semantics and not (list_parse := _parse_list(prefix, head)).has_remainder:
            semantics = list_parse.semantics
        if semantics and not any(_is_too_general(case, tail[0]) for case in semantics):
            return conjoin_semantics(semantics, OPEN_CONDITION)
    return INVALID


def _starts_condition(last_token: Token, token: Token) -> bool:
    """A preposition narrows a command or a path, but "delete files from S3" is another action."""
    word = token.text.lower()
    if word in get_words(WordList.CONDITION_OPENERS):
        return True
    if word in get_words(WordList.RELATIVES) or word in ("with", "for"):
        return last_token.stem not in get_stems(WordList.VERBS)
    ends_with_name = bool(last_token.literals or names.parse_program(last_token.text))
    return word in get_words(WordList.PREPOSITIONS) and ends_with_name


def _may_forbid_more(tail: Tokens) -> bool:
    """In "never push without tests or refund an order", the list resumes after the condition."""
    if any(token.stem in ("(", "never", "nor") for token in tail):
        return True
    is_finite_clause = tail[0].text.lower() in FINITE_CLAUSE_OPENERS
    for separator, token in pairwise(tail):
        participle_suffixes = ("ed", "ing") if separator.stem == "and" else ("ed",)
        if separator.stem not in ITEM_SEPARATORS or token.text.lower().endswith(
            participle_suffixes
        ):
            continue
        if not is_finite_clause or separator.stem == "," or token.is_action_verb:
            return True
    return False


def _is_too_general(case: Case, opener: Token) -> bool:
    """In "never run commands that ...", the unread words are the whole rule."""
    if len(case.conditions) > 1:
        return False
    is_relative_clause = opener.text.lower() in get_words(WordList.RELATIVES)
    return is_relative_clause or case.get_values(MatchKey.EFFECT) in (("run",), ("tool",))
