"""Replace the pronoun in a request with its antecedent, where only one is possible."""

import re
from collections.abc import Sequence

from callfence.policy.consent.clauses import Clause, strip_politeness
from callfence.policy.consent.phrases import PhraseList, get_list_regex, is_phrase

PRONOUN = re.compile(r"\b(?:it|them|(?:that|the) (?P<noun>file|folder|directory|table|branch))\b")
NOUN_PHRASE = r"(?P<antecedent>`[^`]+`|\S+(?: \S+){0,3}?)"


def resolve_pronoun(text: str, request: Clause, clauses: Sequence[Clause]) -> str:
    """Return `text` with its pronoun resolved: "delete x" after "x is junk", for "delete it".

    After "x has a stale section", "it" may be the section, so `text` is returned unchanged.
    """
    pronoun = PRONOUN.search(text)
    if pronoun is None:
        return text
    for clause in reversed(clauses[: clauses.index(request)]):
        statement = strip_politeness(clause.text)
        antecedent = _find_antecedent(statement)
        if antecedent and not PRONOUN.fullmatch(antecedent.lower()):
            noun = pronoun["noun"]
            if noun and noun not in antecedent.split():
                antecedent = f"{antecedent} {noun}"
            return text[: pronoun.start()] + antecedent + text[pronoun.end() :]
        if statement and not antecedent and not is_phrase(statement, PhraseList.REASSURANCES):
            break
    return text


def _find_antecedent(statement: str) -> str | None:
    predicate = get_list_regex(PhraseList.ANTECEDENT_PREDICATES)
    prefix = get_list_regex(PhraseList.ANTECEDENT_PREFIXES)
    suffix = get_list_regex(PhraseList.ANTECEDENT_SUFFIXES)
    for regex in (rf"{NOUN_PHRASE} {predicate}", rf"{prefix} {NOUN_PHRASE}(?: {suffix})?"):
        if match := re.fullmatch(regex, statement):
            return match["antecedent"]
    return None
