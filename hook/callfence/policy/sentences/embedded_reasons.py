"""Separate a reason from the clause that contains it."""

from itertools import pairwise

from callfence.policy.sentences.coordination import ITEM_SEPARATORS
from callfence.policy.sentences.explanations import find_finite_verb, is_explanation
from callfence.policy.sentences.tokenizer import Tokens, find_parenthesis
from callfence.policy.sentences.vocabulary import WordList, get_words


def split_predicates(clause: Tokens) -> list[Tokens]:
    """Split "`a/` is vendored and must not be edited", or "never lint, the hook does that"."""
    for index, (token, next_token) in enumerate(pairwise(clause)):
        is_joint = token.stem == "and" and next_token.text.lower() in get_words(WordList.MODALS)
        if index and (is_joint or (token.stem == "," and _is_spliced_reason(clause[index + 1 :]))):
            return [clause[:index], clause[index + 1 :]]
    return [clause]


def _is_spliced_reason(words: Tokens) -> bool:
    """Return False for the rest of a list, such as "generated files or lock files"."""
    if any(token.stem in ITEM_SEPARATORS for token in words) or words[0].is_action_verb:
        return False
    has_relative = any(token.text.lower() in get_words(WordList.RELATIVES) for token in words[:-1])
    # The last word may be a noun: "never edit the lock files, the release tags".
    return not has_relative and bool(find_finite_verb(words[:-1])) and is_explanation(words)


def remove_explanatory_parentheses(clause: Tokens) -> Tokens:
    """Remove "(generated)" from "never edit `a.ts` (generated) or `b.ts`"."""
    if (span := find_parenthesis(clause)) is None:
        return clause
    start, end = span
    content = clause[start + 1 : end]
    head = clause[:start] if content and is_explanation(content) else clause[: end + 1]
    return head + remove_explanatory_parentheses(clause[end + 1 :])
