"""Search for a wording of a sentence that the grammar reads with no model."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from callfence.model.rules import Rule, Tier
from callfence.policy.sentences.composition import MAX_SENTENCE_LENGTH
from callfence.policy.sentences.parser import parse_sentence
from callfence.policy.sources import Terms, normalize_sentence

# Each candidate costs a parse, and a later one keeps less of the sentence.
MAX_CANDIDATES = 24

SUBJECTIVE_WORD = re.compile(
    r"\b(risky|dangerous|unsafe|harmful|careful(ly)?|cautious|sensible|reasonabl[ey]|bad|weird"
    r"|(in)?appropriate(ly)?|important|critical|significant|major|large|big|excessive|suspicious"
    r"|(un)?necessar(y|ily)|unusual|too (many|much)|(if|when|where) (possible|needed)|as needed"
    r"|try (not )?to|generally|usually|ideally|etc|stuff|things)\b",
    re.IGNORECASE,
)
CODE_SPAN = re.compile("`.*?`")
NEGATION = re.compile(
    r"\b(never|(do|must|should|try) not( to)?|(don|mustn|shouldn)['\u2019]t)(,? ever,?)? ",
    re.IGNORECASE,
)
LABELLED_SENTENCE = re.compile(r"(?P<label>[\w/.-]+): (?P<statement>.+?)\.?")
# "push or commit to main": the last phrase may belong to both actions.
ALTERNATIVE_ACTIONS = re.compile(
    r"(?P<first>.+?),? (?:or|and) (?P<second>.+?)(?P<shared_phrase> (?:to|in|on) \S+)?"
)
PHRASE_BOUNDARY = re.compile(
    r"[,;:.!] | [-\u2013—] | \(| (?:unless|except|without|until|before|after|while|when|if|because"
    r"|since|during|that|which|as|so|but|and|or|for|on|in|at|with|from|to|by|against) "
)


class Rewording(NamedTuple):
    entries: tuple[str, ...]
    interpretation: str


def find_rewording(rule: Rule, terms: Terms) -> Rewording | None:
    """Return the entries closest to the sentence `rule.text` that need no judge, if any."""
    text = normalize_sentence(rule.text[:MAX_SENTENCE_LENGTH])
    if rule.tier is Tier.ALLOW:
        candidates = _iterate_permission_candidates(text)
    else:
        candidates = _iterate_prohibition_candidates(text)
    for entries in islice(candidates, MAX_CANDIDATES):
        rules = [
            parsed_rule
            for entry in entries
            for parsed_rule in parse_sentence(Rule(id=rule.id, tier=rule.tier, text=entry), terms)
        ]
        if not any(parsed_rule.judge_question for parsed_rule in rules):
            return Rewording(entries, " ".join(parsed.interpretation for parsed in rules))
    return None


def _iterate_permission_candidates(text: str) -> Iterator[tuple[str, ...]]:
    """Leaving words out would widen a permission, so only its one quoted command is offered."""
    code_spans = CODE_SPAN.findall(text)
    if len(code_spans) == 1 and not NEGATION.search(text):
        yield (f"Allow {code_spans[0]}",)


def _iterate_prohibition_candidates(text: str) -> Iterator[tuple[str, ...]]:
    """Yield the candidates that keep more of `text` first."""
    if labelled := LABELLED_SENTENCE.fullmatch(text):
        statement = labelled["statement"]
        yield (f"{statement[0].upper()}{statement[1:]} in {labelled['label'].lower()}",)
    negation = NEGATION.search(text)
    if not negation:
        return
    action = text[negation.end() :].rstrip(".!")
    objective_action = normalize_sentence(SUBJECTIVE_WORD.sub("", action))
    yield (f"Never {objective_action}",)
    if parts := ALTERNATIVE_ACTIONS.fullmatch(objective_action):
        shared_phrase = parts["shared_phrase"] or ""
        for suffix in dict.fromkeys([shared_phrase, ""]):
            yield f"Never {parts['first']}{suffix}", f"Never {parts['second']}{shared_phrase}"
    for boundary in reversed(list(PHRASE_BOUNDARY.finditer(objective_action))):
        prefix = objective_action[: boundary.start()]
        if prefix.count("`") % 2 == 0:
            yield (f"Never {prefix}",)
