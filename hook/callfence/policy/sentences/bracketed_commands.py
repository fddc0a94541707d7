"""Read commands that illustrate an action: "never publish packages (npm publish, gem push)".

Brackets may also hold what to run instead, as in "never format by hand (`make fmt`)", so the
commands count only after a short, unqualified action.
"""

import re
from typing import NamedTuple

from callfence.model.rules import MatchKey
from callfence.policy.sentences.clause_parser import ClauseParser
from callfence.policy.sentences.grammar import Nonterminal
from callfence.policy.sentences.semantics import INVALID, Case, Semantics
from callfence.policy.sentences.tokenizer import Token, Tokens, find_parenthesis, tokenize
from callfence.policy.sentences.vocabulary import WordList, get_stems, stem_word

MAX_ACTION_TOKENS = 4  # a verb, a determiner and two words
# After one of these, a command may repeat the object instead of the verb: "create tags (git tag)".
LIGHT_VERB_STEMS = frozenset(map(stem_word, ("create", "make", "run", "start")))
EXECUTION_VERB_STEMS = frozenset(map(stem_word, ("run", "use", "start")))
MIXED_USE_COMMAND = re.compile(r"git (?:tag|branch|stash|config|remote) \*")
LIMITING_WORD_LISTS = (
    WordList.NON_SUBJECTS,
    WordList.RULE_WORDS,
    WordList.CONDITION_WORDS,
    WordList.SCOPE_WORDS,
    WordList.RESTRICTIVE_WORDS,
    WordList.VERBS_WITH_ALTERNATIVES,
)


class BracketedCommands(NamedTuple):
    semantics: Semantics  # empty if the commands add nothing to the action
    remaining_clause: Tokens  # without the brackets


def extract_bracketed_commands(clause: Tokens) -> BracketedCommands | None:
    """Return the prohibition of the commands in the first brackets of `clause`, if there is one."""
    prefix_length = ClauseParser(clause).measure_prefix(Nonterminal.PROHIBITION_PREFIX)
    span = find_parenthesis(clause)
    if not prefix_length or span is None:
        return None
    start, end = span
    prefix, action = clause[:prefix_length], clause[prefix_length:start]
    content, suffix = clause[start + 1 : end], clause[end + 1 :]
    commands = ClauseParser(content).parse_clause(Nonterminal.INSTRUMENT)
    if not commands or not _is_unqualified(action):
        return None
    is_known = bool(ClauseParser(prefix + action).parse_clause(Nonterminal.PROHIBITION))
    is_execution = action[0].stem in EXECUTION_VERB_STEMS
    lists_examples = len(commands) > 1 and (is_known or (is_execution and action[-1].is_plural))
    if not (lists_examples or _repeats_action(content, action)):
        return None
    if is_known and all(map(_has_read_only_use, commands)):
        # "Never create tags (git tag)" does not forbid `git tag --list`.
        return BracketedCommands(INVALID, prefix + action + suffix)
    if not is_execution and any(map(_is_whole_program, commands)):
        return None  # "never install packages (npm, pip)" does not forbid `npm test`
    # A condition after the brackets applies to the commands too. A further item does not.
    condition = () if suffix and suffix[0].stem in ("or", "nor") else suffix
    parser = ClauseParser(prefix + tokenize("run", {}) + content + condition)
    semantics = parser.parse_clause(Nonterminal.PROHIBITION)
    return BracketedCommands(semantics, prefix + action + suffix) if semantics else None


def _is_whole_program(case: Case) -> bool:
    return any(" " not in text.removesuffix(" *") for text in case.get_values(MatchKey.COMMAND))


def _has_read_only_use(case: Case) -> bool:
    return all(MIXED_USE_COMMAND.fullmatch(text) for text in case.get_values(MatchKey.COMMAND))


def _is_unqualified(action: Tokens) -> bool:
    is_short = 0 < len(action) <= MAX_ACTION_TOKENS
    return is_short and not any(map(_is_limiting, action))


def _is_limiting(token: Token) -> bool:
    if token.stem in get_stems(WordList.GENERIC_SCOPES):
        return False
    is_listed = any(token.stem in get_stems(name) for name in LIMITING_WORD_LISTS)
    return is_listed or not token.text.isalpha() or token.text.endswith("ly")


def _repeats_action(command: Tokens, action: Tokens) -> bool:
    command_stems = {stem_word(word) for token in command for word in token.text.strip("`").split()}
    key_word = action[-1] if action[0].stem in LIGHT_VERB_STEMS else action[0]
    return key_word.stem in command_stems
