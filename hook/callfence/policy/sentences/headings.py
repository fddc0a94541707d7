"""Recognize a heading that adds nothing to the sentence after it."""

from callfence.policy.sentences.tokenizer import CLAUSE_SEPARATORS, PARENTHESES, Tokens, tokenize
from callfence.policy.sentences.vocabulary import WordList, get_stems, get_words, stem_word

MAX_HEADING_TOKENS = 8  # with its colon; a later colon ends a clause rather than a heading
PACKAGE_MANAGER_STEMS = [stem_word("package"), stem_word("manager")]


def strip_redundant_heading(tokens: Tokens, is_prohibition: bool) -> Tokens:
    """Remove a heading such as "Important:". In "Staging: never drop tables", it has meaning."""
    leading_stems = [token.stem for token in tokens[:MAX_HEADING_TOKENS]]
    if ":" not in leading_stems:
        return tokens
    colon_index = leading_stems.index(":")
    body = tokens[colon_index + 1 :]
    if _starts_with_lone_program(body) and is_prohibition:
        if leading_stems[:colon_index] == PACKAGE_MANAGER_STEMS:
            return tokenize("always use", {}) + body
        if get_stems(WordList.PROHIBITION_HEADINGS).isdisjoint(leading_stems[:colon_index]):
            return tokens  # "Tooling: pnpm" does not forbid pnpm
    heading_keys = {token.comparison_key for token in tokens[:colon_index]} - CLAUSE_SEPARATORS
    redundant_keys = {token.comparison_key for token in tokens[colon_index:]}
    redundant_keys |= get_stems(WordList.HEADINGS)
    if is_prohibition:
        redundant_keys |= get_stems(WordList.PROHIBITION_HEADINGS)
    else:
        redundant_keys |= get_stems(WordList.PERMISSION_HEADINGS)
    return body if heading_keys <= redundant_keys else tokens


def _starts_with_lone_program(tokens: Tokens) -> bool:
    """Return whether the first clause of `tokens` is one word, which names a program."""
    if not tokens or tokens[0].text.strip("`") not in get_words(WordList.PROGRAMS):
        return False
    return len(tokens) == 1 or tokens[1].stem in CLAUSE_SEPARATORS | PARENTHESES | {","}
