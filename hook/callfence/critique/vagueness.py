"""Find sentences that a model must interpret, and say how to make each one exact."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from callfence.critique.findings import LintFinding, LintKind, Severity, format_quoted_list
from callfence.critique.rewording import CODE_SPAN, SUBJECTIVE_WORD, find_rewording
from callfence.model.rules import Layer, Rule, RuleForm, Tier
from callfence.policy.sentences.parser import find_unrecognized_words, parse_sentence
from callfence.policy.sources import ParsedPolicyFile, Terms

# A noun phrase that may be a team's own term, as in "the billing code".
CANDIDATE_TERM = re.compile(r"\b(?:the|our) ([\w-]+ [\w-]+)", re.IGNORECASE)
PLACEHOLDER_DEFINITION = "./its/path"
MAX_CITED_WORDS = 8
CONSEQUENCE = "so a model judges this sentence, which is slower and less certain"


def find_vague_sentences(policy_files: Sequence[ParsedPolicyFile]) -> Iterator[LintFinding]:
    for policy_file in policy_files:
        rules_by_sentence: defaultdict[str, list[Rule]] = defaultdict(list)
        for rule in policy_file.rules:
            if rule.form is RuleForm.SENTENCE:
                rules_by_sentence[rule.text].append(rule)
        for rules in rules_by_sentence.values():
            if message := _explain_vagueness(rules, policy_file.terms):
                message += _format_compile_advice(rules)
                yield LintFinding.from_rule(LintKind.VAGUE, Severity.WARNING, rules[0], message)


def _format_compile_advice(rules: Sequence[Rule]) -> str:
    if not any(rule.is_unparsed for rule in rules):
        return ""
    layer = rules[0].layer
    option = "" if layer is Layer.USER else f" --{layer}"
    return f" Or run `callfence compile{option}`, which turns it into exact rules."


def _explain_vagueness(rules: Sequence[Rule], terms: Terms) -> str:
    """Return the message for the sentence that produced `rules`, or an empty string."""
    judged_rules = [rule for rule in rules if rule.judge_question]
    if not judged_rules:
        return ""
    first_rule = rules[0]
    if subjective_words := [match[0] for match in SUBJECTIVE_WORD.finditer(first_rule.text)]:
        cited_words = format_quoted_list(subjective_words)
        advice = _format_rewrite_advice(first_rule, terms)
        return f"People disagree about what {cited_words} covers, so a model guesses. {advice}"
    if any(not rule.match for rule in judged_rules):
        return _explain_parse_failure(first_rule, terms)
    if len(judged_rules) == len(rules):
        advice = _format_rewrite_advice(first_rule, terms)
        return f"A model has to decide each time: {judged_rules[0].judge_question} {advice}"
    return ""


def _explain_parse_failure(rule: Rule, terms: Terms) -> str:
    if term := _find_undefined_term(rule, terms):
        advice = f'Add it under [terms], as "{term}" = "{PLACEHOLDER_DEFINITION}".'
        return f'"{term}" is not defined, {CONSEQUENCE}. {advice}'
    fragments = find_unrecognized_words(rule.text, terms)[:MAX_CITED_WORDS] or [rule.text]
    cited_fragments = format_quoted_list(fragments)
    # A fragment of several words means that the vocabulary has each, and the grammar failed.
    if " " in CODE_SPAN.sub("", fragments[0]):
        label_advice = ", and put no label before it" if ": " in rule.text else ""
        return (
            f"callfence finds no single way to read {cited_fragments} here, {CONSEQUENCE}. "
            f"Say one thing in each entry{label_advice}. {_format_rewrite_advice(rule, terms)}"
        )
    return (
        f"callfence has no exact meaning for {cited_fragments}, {CONSEQUENCE}. "
        f"{_format_rewrite_advice(rule, terms)} A name of your own can be defined under [terms]."
    )


def _find_undefined_term(rule: Rule, terms: Terms) -> str:
    """Return a phrase whose definition would make the sentence exact, or an empty string."""
    template = Rule(id=rule.id, tier=rule.tier, text=rule.text)
    for match in CANDIDATE_TERM.finditer(rule.text):
        term = match[1]
        reparsed_rules = parse_sentence(template, terms | {term: [PLACEHOLDER_DEFINITION]})
        if not any(reparsed.judge_question for reparsed in reparsed_rules):
            return term
    return ""


def _format_rewrite_advice(rule: Rule, terms: Terms) -> str:
    if rewording := find_rewording(rule, terms):
        entries = ", ".join(json.dumps(entry, ensure_ascii=False) for entry in rewording.entries)
        return f"If it says what you mean, write {entries}. Its reading: {rewording.interpretation}"
    example = "Allow `npm run deploy`" if rule.tier is Tier.ALLOW else "Never run `npm run deploy`"
    return f'Name the command, files, branch or site that you mean, as in "{example}".'
