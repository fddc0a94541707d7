"""Convert a policy sentence into rules.

A clause is parsed only if the grammar accounts for every token in it. What is not parsed becomes a
rule that has a `judge_question` and no match.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from callfence.model.effect_kinds import EffectKind
from callfence.model.rules import Layer, MatchKey, Rule, RuleForm, Tier
from callfence.policy.sentences import names
from callfence.policy.sentences.composition import (
    MAX_SENTENCE_LENGTH,
    ParsedSentence,
    Polarity,
    compose_sentence,
)
from callfence.policy.sentences.descriptions import describe_rule
from callfence.policy.sentences.grammar import load_grammar
from callfence.policy.sentences.merging import merge_conditions
from callfence.policy.sentences.semantics import (
    Case,
    Conditions,
    Semantics,
    create_conditions,
    get_condition_values,
)
from callfence.policy.sentences.tokenizer import Terms, Token, format_tokens
from callfence.policy.sentences.vocabulary import WordList, get_words, load_vocabulary

PROHIBITION_QUESTION = "Does the call do what the sentence forbids?"
PERMISSION_QUESTION = "Is the call one that the sentence permits?"
UNREQUESTED_QUESTION = "Is it done without the user's say-so?"
# Punctuation that is not a terminal, and that a term could not define either.
UNREPORTED_PUNCTUATION = frozenset("[]|")
LITERAL_PARSERS = (names.parse_program, names.parse_path, names.parse_branch, names.parse_host)


class _RuleKey(NamedTuple):
    """Cases that agree in these fields share one rule."""

    judge_question: str
    request_phrases: tuple[str, ...]
    exceptions: frozenset[Conditions]


def parse_sentence(template: Rule, terms: Terms) -> list[Rule]:
    """Return the rules for the sentence `template.text`: one or more copies of `template`."""
    is_permission = template.tier is Tier.ALLOW
    polarity = Polarity.PERMISSION if is_permission else Polarity.PROHIBITION
    sentence = _compose_with_terms(template.text, terms, polarity)
    template = replace(
        template,
        form=RuleForm.SENTENCE,
        reason=f'goes against the boundary "{" ".join(template.text.split())}"',
        advice=sentence.advice,
    )

    groups: dict[_RuleKey, list[Conditions]] = defaultdict(list)
    cases = sentence.semantics if is_permission else _add_equivalent_cases(sentence.semantics)
    for case in cases:
        if case.conditions:
            groups[_create_rule_key(case, template.tier)].append(case.conditions)
    rules = [_create_rule(template, key, alternatives) for key, alternatives in groups.items()]
    rules.sort(key=lambda rule: (rule.judge_question, rule.interpretation))

    has_unconstrained_case = any(not case.conditions for case in sentence.semantics)
    if sentence.unparsed_clauses or has_unconstrained_case or not rules:
        status = "The rest is not read" if rules else "Not read"
        question = PERMISSION_QUESTION if is_permission else PROHIBITION_QUESTION
        interpretation = f"{status}: a model judges it."
        if is_permission and template.layer is Layer.PROJECT:
            interpretation = f"{status}, so it permits nothing: reword or compile it."
        rules.append(replace(template, judge_question=question, interpretation=interpretation))
    return rules


def _compose_with_terms(text: str, terms: Terms, polarity: Polarity) -> ParsedSentence:
    """A term for a word that the grammar knows, such as "deploy", never weakens a prohibition."""
    sentence = compose_sentence(text, terms, polarity)
    if not terms or polarity is Polarity.PERMISSION:
        return sentence
    names_only_commands = all(
        case.get_values(MatchKey.COMMAND) and not case.exceptions for case in sentence.semantics
    )
    if not names_only_commands:
        return sentence
    plain_sentence = compose_sentence(text, {}, polarity)
    if sentence.semantics:
        return sentence._replace(semantics=sentence.semantics | plain_sentence.semantics)
    # The judge still gets the sentence, for what the term adds.
    return sentence._replace(semantics=plain_sentence.semantics)


def _add_equivalent_cases(semantics: Semantics) -> Iterator[Case]:
    """Yield each case with the other spellings of its exceptions, and of its action."""
    tools_by_command = load_vocabulary()["mcp_equivalents"]
    for case in semantics:
        wrappers = {
            create_conditions(MatchKey.WRAPPER, pattern)
            for exception in case.exceptions
            for pattern in get_condition_values(exception, MatchKey.WITHIN)
            if pattern.partition(" ")[0] in get_words(WordList.WRAPPERS)
        }
        case = case._replace(exceptions=case.exceptions | wrappers)
        yield case
        yield from _list_named_command_cases(case)
        commands = case.get_values(MatchKey.COMMAND)
        tools = [tool for command in commands for tool in tools_by_command.get(command, ())]
        if tools and dict(case.conditions).keys() == {MatchKey.EFFECT, MatchKey.COMMAND}:
            conditions = create_conditions(MatchKey.EFFECT, EffectKind.TOOL.value)
            yield case._replace(conditions=conditions | create_conditions(MatchKey.TOOL, *tools))


def _list_named_command_cases(case: Case) -> list[Case]:
    """Return the case for commands such as `make deploy`, whose effect analysis may not see."""
    effect_names = case.get_values(MatchKey.EFFECT)
    commands = load_vocabulary()["command_equivalents"].get(" ".join(effect_names))
    if not commands or case.get_values(MatchKey.COMMAND):
        return []
    conditions = case.conditions - create_conditions(MatchKey.EFFECT, *effect_names)
    conditions |= create_conditions(MatchKey.EFFECT, EffectKind.RUN.value)
    return [case._replace(conditions=conditions | create_conditions(MatchKey.COMMAND, *commands))]


def _create_rule_key(case: Case, tier: Tier) -> _RuleKey:
    questions = set(case.judge_questions)
    # A user request overrides any soft rule, so only a hard rule needs the judge to detect one.
    if case.unless_requested and tier is Tier.HARD_DENY:
        questions.add(UNREQUESTED_QUESTION)
    return _RuleKey(" ".join(sorted(questions)), _get_request_phrases(case), case.exceptions)


def _get_request_phrases(case: Case) -> tuple[str, ...]:
    """Return the request phrases for the first effect and the first command of `case`."""
    phrases_by_name = load_vocabulary()["request_phrases"]
    keys = [*case.get_values(MatchKey.EFFECT)[:1], *case.get_values(MatchKey.COMMAND)[:1]]
    return tuple(phrase for name in keys for phrase in phrases_by_name.get(name, ()))


def _create_rule(template: Rule, key: _RuleKey, alternatives: Iterable[Conditions]) -> Rule:
    is_permission = template.tier is Tier.ALLOW
    if is_permission:
        alternatives = map(_adjust_permitted_command, alternatives)
    matches = merge_conditions(alternatives, is_denied=not is_permission)
    exceptions = merge_conditions(key.exceptions, is_denied=is_permission)
    return replace(
        template,
        match=tuple(matches),
        unless=tuple(exceptions),
        judge_question=key.judge_question,
        request_phrases=key.request_phrases,
        interpretation=describe_rule(template.tier, matches, exceptions, key.judge_question),
    )


def _adjust_permitted_command(conditions: Conditions) -> Conditions:
    """Make a permitted command cover all its effects, but no added argument such as `--force`.

    A permission for a whole program, such as git, is unchanged: it covers only the `run` effect.
    """
    patterns = get_condition_values(conditions, MatchKey.COMMAND)
    commands = [pattern.removesuffix(" *") for pattern in patterns]
    if not commands or commands[0] in get_words(WordList.PROGRAMS):
        return conditions
    conditions -= create_conditions(MatchKey.COMMAND, *patterns)
    conditions -= create_conditions(MatchKey.EFFECT, EffectKind.RUN)
    return conditions | create_conditions(MatchKey.COMMAND, *commands)


def find_unrecognized_words(text: str, terms: Terms) -> list[str]:
    """Return why `text` is not parsed: its unknown words or, if none, its unparsed clauses."""
    attempts = [
        compose_sentence(text[:MAX_SENTENCE_LENGTH], terms, polarity) for polarity in Polarity
    ]
    clauses = min(attempts, key=_rank_incompleteness).unparsed_clauses
    unknown_words = [
        token.text for clause in clauses for token in clause if not _is_recognized(token)
    ]
    return list(dict.fromkeys(unknown_words or map(format_tokens, clauses)))


def _rank_incompleteness(sentence: ParsedSentence) -> tuple[bool, int]:
    return not sentence.semantics, len(sentence.unparsed_clauses)


def _is_recognized(token: Token) -> bool:
    if token.stem in load_grammar().terminal_stems or token.stem in UNREPORTED_PUNCTUATION:
        return True
    literals = token.literals or (token.text,)
    is_literal = any(parse(literal) for literal in literals for parse in LITERAL_PARSERS)
    return is_literal or names.is_command_argument(token)
