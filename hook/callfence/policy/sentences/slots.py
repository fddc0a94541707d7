"""Slots: grammar symbols that match a literal or free words, rather than fixed terminals."""

import re
from collections.abc import Callable
from itertools import takewhile
from typing import NamedTuple

from callfence.policy.sentences import names, values
from callfence.policy.sentences.semantics import (
    UNCONSTRAINED,
    Case,
    Conditions,
    Semantics,
    create_semantics,
)
from callfence.policy.sentences.tokenizer import Tokens
from callfence.policy.sentences.vocabulary import WordList, get_stems, get_words, stem_word

MODIFIER_COST = 3  # more than any parse that knows the word
PATH_WORD_COST = 2  # likewise, but less than a modifier
PATH_WORD = re.compile(r"[a-z]+")


class SlotMatch(NamedTuple):
    end: int  # the index after its last token
    cost: int
    semantics: Semantics


class LiteralSlot(NamedTuple):
    parse_literal: Callable[[str], Conditions | None]
    # A further test for a word that is neither quoted nor a term.
    accepts_unquoted: Callable[[str], bool] | None = None
    takes_arguments: bool = False  # an unquoted literal includes the arguments that follow it
    cost: int = 1

    def match_tokens(self, tokens: Tokens, start: int) -> SlotMatch | None:
        if start == len(tokens):
            return None
        token = tokens[start]
        end = start + 1
        literals = token.literals
        if not literals:
            if self.accepts_unquoted and not self.accepts_unquoted(token.text):
                return None
            if self.takes_arguments:
                end += len(list(takewhile(names.is_command_argument, tokens[end:])))
            literals = (" ".join(word.text for word in tokens[start:end]),)
        alternatives = []
        for literal in literals:
            conditions = self.parse_literal(literal)
            if conditions is None and self.parse_literal is names.parse_program and token.is_term:
                conditions = names.parse_command(literal) if " " in literal else None
            if conditions is None:
                return None
            alternatives.append(conditions)
        return SlotMatch(end, self.cost, create_semantics(alternatives))


class FreeTextSlot(NamedTuple):
    """Matches the rest of a clause, if nothing in it could change the rule."""

    first_words: WordList | None = None  # if set, the text must begin with one of these

    def match_tokens(self, tokens: Tokens, start: int) -> SlotMatch | None:
        rest = tokens[start:]
        if self.first_words and not (rest and rest[0].text.lower() in get_words(self.first_words)):
            return None
        qualifiers = get_stems(WordList.QUALIFIERS)
        if any(token.stem in qualifiers or token.stem == "(" for token in rest):
            return None
        # This cost makes it lose to every parse that accounts for each token.
        return SlotMatch(len(tokens), 1 + len(tokens), UNCONSTRAINED)


class ConsentSlot:
    """Matches words that can only mean the user's approval: "I explicitly tell you to do so"."""

    def match_tokens(self, tokens: Tokens, start: int) -> SlotMatch | None:
        consent_stems = get_stems(WordList.CONSENT_WORDS)
        known_stems = consent_stems | get_stems(WordList.CONSENT_FILLERS)
        words = list(takewhile(lambda token: token.stem in known_stems, tokens[start:]))
        if not any(token.stem in consent_stems for token in words):
            return None
        return SlotMatch(start + len(words), 1, frozenset([Case(unless_requested=True)]))


class ModifierSlot:
    """Matches one word of a description that a path then makes exact: "the backend config"."""

    def match_tokens(self, tokens: Tokens, start: int) -> SlotMatch | None:
        word = tokens[start].text.lower() if start < len(tokens) else ""
        reserved_lists = (
            WordList.RULE_WORDS,
            WordList.NON_SUBJECTS,
            WordList.ADVICE_VERBS,
            WordList.VERBS,
            WordList.QUALIFIERS,
            WordList.RESTRICTIVE_WORDS,
        )
        is_word = word[:1].isalpha() and word.replace("-", "").isalnum()
        is_adverb = word.endswith("ly")
        if not is_word or is_adverb or any(word in get_words(name) for name in reserved_lists):
            return None
        return SlotMatch(start + 1, MODIFIER_COST, UNCONSTRAINED)


class PathWordSlot(NamedTuple):
    """Matches a word that the next path repeats, and so adds nothing: "invoices in `invoices/`"."""

    # A head noun is plural, or names a file: "the API in `src/api/`" may be a part of the code.
    is_head: bool = False

    def match_tokens(self, tokens: Tokens, start: int) -> SlotMatch | None:
        if start == len(tokens):
            return None
        word = tokens[start]
        texts = (token.literals[0] if token.literals else token.text for token in tokens[start:])
        path = next(filter(names.parse_quoted_path, filter(_has_separator, texts)), "")
        if word.stem not in map(stem_word, PATH_WORD.findall(path.lower())):
            return None
        names_file = path.rpartition("/")[2].startswith(f"{word.text}.")
        if self.is_head and not (word.is_plural or names_file):
            return None
        return SlotMatch(start + 1, PATH_WORD_COST, UNCONSTRAINED)


def _has_separator(text: str) -> bool:
    return "/" in text or "." in text


type Slot = LiteralSlot | FreeTextSlot | ConsentSlot | ModifierSlot | PathWordSlot

# The keys are the names by which productions refer to the slots.
SLOTS: frozendict[str, Slot] = frozendict(
    {
        "program": LiteralSlot(
            names.parse_program, names.is_unquoted_program, takes_arguments=True
        ),
        "command": LiteralSlot(
            names.parse_command, names.is_unquoted_command, takes_arguments=True
        ),
        "parent-command": LiteralSlot(
            names.parse_parent_command, names.is_unquoted_command, takes_arguments=True
        ),
        # Its cost makes "run `a` or `b` in production" one action rather than two.
        "verbless-program": LiteralSlot(
            names.parse_program, names.is_unquoted_program, True, cost=2
        ),
        "suggested-command": LiteralSlot(names.parse_suggested_command, names.is_unquoted_command),
        "flag": LiteralSlot(values.parse_option),
        "long-flag": LiteralSlot(values.parse_long_option, cost=2),
        "path": LiteralSlot(names.parse_quoted_path, names.is_unquoted_path),
        # Its cost makes "root" apply to each name in "the root `a` or `b`".
        "root-path": LiteralSlot(names.parse_root_path, cost=0),
        "dedicated-path": LiteralSlot(names.parse_dedicated_path, names.is_unquoted_path, cost=2),
        "uploaded-dedicated-path": LiteralSlot(
            names.parse_uploaded_dedicated_path, names.is_unquoted_path
        ),
        "directory": LiteralSlot(names.parse_directory, names.is_unquoted_path),
        "parent-directory": LiteralSlot(names.parse_parent_directory, names.is_unquoted_path),
        "extension-glob": LiteralSlot(names.parse_extension_glob),
        "base-branch": LiteralSlot(values.parse_base_branch, names.is_unquoted_branch_name),
        "remote-name": LiteralSlot(values.parse_remote_name, lambda word: word == "upstream"),
        "weekday": LiteralSlot(values.parse_weekday),
        "start-time": LiteralSlot(values.parse_start_time),
        "end-time": LiteralSlot(values.parse_end_time),
        "namespace": LiteralSlot(values.parse_namespace, names.is_unquoted_resource_name),
        "sql-statement": LiteralSlot(values.parse_sql_statement),
        "variable": LiteralSlot(values.parse_variable),
        "method": LiteralSlot(values.parse_method),
        "message-text": LiteralSlot(values.parse_message_text, lambda _: False, cost=2),
        "attribution-text": LiteralSlot(values.parse_attribution_text, lambda _: False),
        "modifier": ModifierSlot(),
        "path-word": PathWordSlot(),
        "path-noun": PathWordSlot(is_head=True),
        "package-manager": LiteralSlot(values.parse_competing_managers),
        "consent-words": ConsentSlot(),
        "file-name": LiteralSlot(names.parse_file_name, names.is_unquoted_file_name),
        "file-qualifier": LiteralSlot(names.parse_file_name, names.is_unquoted_file_qualifier),
        "dedicated-directory": LiteralSlot(
            names.parse_dedicated_directory, names.is_unquoted_path, cost=2
        ),
        "secret-directory": LiteralSlot(names.parse_secret_directory, names.is_unquoted_path),
        "code-marker": LiteralSlot(values.parse_code_marker),
        "uploaded-path": LiteralSlot(names.parse_uploaded_path),
        "extension": LiteralSlot(names.parse_extension),
        "branch": LiteralSlot(names.parse_branch),
        "environment-branch": LiteralSlot(names.parse_environment_branch),
        "current-branch": LiteralSlot(names.parse_current_branch, cost=2),
        "branch-name": LiteralSlot(names.parse_branch_name, names.is_unquoted_branch_name),
        "host": LiteralSlot(names.parse_host),
        "tool": LiteralSlot(names.parse_tool),
        "free-text": FreeTextSlot(),
        "consequence": FreeTextSlot(WordList.CONSEQUENCE_VERBS),
    }
)
