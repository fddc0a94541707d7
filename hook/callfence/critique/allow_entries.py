"""Find allow entries that override nothing, or too much."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from callfence.critique.coverage import CoverageChecker
from callfence.critique.findings import (
    LintFinding,
    LintKind,
    Severity,
    format_quoted_list,
    format_rule_citation,
)
from callfence.critique.keyword_index import KeywordIndex
from callfence.critique.simulation import simulate_example
from callfence.model.globs import matches_glob
from callfence.model.rules import Layer, Rule, RuleForm, Tier
from callfence.model.tool_call import ToolCall
from callfence.policy.diagnostics import format_suggestion
from callfence.policy.policy import Policy

# `Bash`, `Bash(*)`, or an interpreter or wrapper with any arguments.
ARBITRARY_CODE_PATTERN = re.compile(
    r"Bash(\((\*|((ba|z)?sh|python3?|node|ruby|perl|npx|uvx|uv run|sudo|env|xargs|eval"
    r"|timeout|nohup|bunx|pnpm (dlx|exec))"
    r"( -[ce])?[ :]?\*)\))?"
)
# An entry that overrides more rules is broad. A sentence's one action can match two rules.
MAX_RULES_PER_ENTRY = 1
MAX_RULES_PER_SENTENCE = 2
MAX_CITED_RULES = 4


def find_ineffective_allow_entries(
    policy: Policy, native_allow_rules: Sequence[Rule], base_call: ToolCall
) -> Iterator[LintFinding]:
    """Report each allow entry whose calls are all stopped by rules that it cannot override."""
    if not policy.allow_rules and not native_allow_rules:
        return
    checker = CoverageChecker([rule for rule in policy.rules if not rule.is_audited], base_call)
    rules_by_id = _group_by_id(policy.rules)
    for allow_rule in policy.allow_rules:
        if allow_rule.form is RuleForm.RULE_ID:
            message = _explain_ineffective_id(allow_rule, rules_by_id)
        else:
            is_eligible = partial(_takes_precedence_over, allow_rule)
            blocking_rules = checker.find_covering_rules([allow_rule], is_eligible)
            message = _explain_precedence(blocking_rules) if blocking_rules else ""
        if message:
            yield _create_warning(LintKind.NEVER_APPLIES, allow_rule, message)
    for allow_rule in native_allow_rules:
        if blocking_rules := checker.find_covering_rules([allow_rule], lambda _rule: True):
            message = _explain_native_precedence(blocking_rules)
            yield _create_warning(LintKind.NEVER_APPLIES, allow_rule, message)


def find_broad_allow_entries(
    policy: Policy, native_allow_rules: Sequence[Rule], base_call: ToolCall
) -> Iterator[LintFinding]:
    """Report each allow entry that permits arbitrary code, or overrides several rules."""
    overridden_rules = _map_overridden_rules(policy, base_call)
    for allow_rule in (*policy.allow_rules, *native_allow_rules):
        if cause := _explain_breadth(allow_rule, overridden_rules.get(allow_rule, ())):
            advice = 'Name the one command or rule that you need, as in "Bash(npm run clean)".'
            yield _create_warning(LintKind.BROAD_ALLOW, allow_rule, f"{cause}. {advice}")


def _create_warning(kind: LintKind, allow_rule: Rule, message: str) -> LintFinding:
    return LintFinding.from_rule(kind, Severity.WARNING, allow_rule, message)


def _takes_precedence_over(allow_rule: Rule, rule: Rule) -> bool:
    return not rule.is_overridable_from(allow_rule.layer)


def _group_by_id(rules: Sequence[Rule]) -> dict[str, list[Rule]]:
    rules_by_id = defaultdict(list)
    for rule in rules:
        rules_by_id[rule.id].append(rule)
    return dict(rules_by_id)


def _explain_breadth(allow_rule: Rule, overridden_rules: Sequence[Rule]) -> str:
    """Return why `allow_rule` is too broad, or an empty string if it is not."""
    if ARBITRARY_CODE_PATTERN.fullmatch(allow_rule.text):
        return "It lets any code at all run without a prompt"
    is_sentence = allow_rule.form is RuleForm.SENTENCE
    max_rule_count = MAX_RULES_PER_SENTENCE if is_sentence else MAX_RULES_PER_ENTRY
    if len(overridden_rules) <= max_rule_count:
        return ""
    cited_ids = format_quoted_list(rule.id for rule in overridden_rules[:MAX_CITED_RULES])
    return f"It overrides {len(overridden_rules)} rules, such as {cited_ids}"


def _map_overridden_rules(policy: Policy, base_call: ToolCall) -> dict[Rule, list[Rule]]:
    """Return, for each allow entry, the rules whose id or `stops` examples it matches.

    An entry that names one exact id or command, or that needs the judge, is left out.
    """
    wide_entries = [
        rule
        for rule in policy.allow_rules
        if not rule.judge_question
        and ("*" in rule.text or rule.form not in (RuleForm.RULE_ID, RuleForm.PATTERN))
    ]
    id_globs = [entry for entry in wide_entries if entry.form is RuleForm.RULE_ID]
    index = KeywordIndex(wide_entries)
    needs_examples = any(entry.match for entry in wide_entries)
    overridden_rules = defaultdict(list)
    for rule in policy.rules:
        entries = {entry for entry in id_globs if matches_glob(rule.id, entry.text)}
        for example in rule.stop_examples if needs_examples else ():
            simulation = simulate_example(base_call, example)
            entries.update(filter(simulation.matches_rule, index.find_candidates(simulation)))
        for entry in entries:
            if rule.is_overridable_from(entry.layer):
                overridden_rules[entry].append(rule)
    return overridden_rules


def _explain_ineffective_id(allow_rule: Rule, rules_by_id: Mapping[str, list[Rule]]) -> str:
    """Return why the id or glob `allow_rule.text` overrides nothing, or an empty string."""
    named_rules = rules_by_id.get(allow_rule.text) or [
        rule
        for rule_id, rules in rules_by_id.items()
        if matches_glob(rule_id, allow_rule.text)
        for rule in rules
    ]
    if not named_rules:
        suggestion = format_suggestion(allow_rule.text, rules_by_id)
        return f"No rule has this id{suggestion or '.'} `callfence rules` lists the ids."
    if any(rule.is_overridable_from(allow_rule.layer) for rule in named_rules):
        return ""
    return _explain_precedence(named_rules)


def _explain_native_precedence(blocking_rules: Sequence[Rule]) -> str:
    """The agent may still need its own allow entry, so this never advises removing it."""
    message = (
        f"{format_rule_citation(blocking_rules)} stops this anyway: "
        "an entry in this list skips the agent's prompt, but overrides no rule."
    )
    if all(rule.is_overridable_from(Layer.USER) and not rule.is_native for rule in blocking_rules):
        return f"{message} To permit it, also add it to the allow list of callfence.toml."
    return message


def _explain_precedence(blocking_rules: Sequence[Rule]) -> str:
    """Return the message for an allow entry that cannot override `blocking_rules`."""
    citation = format_rule_citation(blocking_rules)
    first_rule = blocking_rules[0]
    if first_rule.tier is Tier.HARD_DENY:
        return f"{citation} stops this anyway: nothing overrides a hard rule. Remove this entry."
    required_layer = max(first_rule.layer, Layer.USER)
    return (
        f"{citation} stops this anyway, and this list can't override it. Remove this entry, "
        f"or move it to the allow list of the {required_layer} callfence.toml."
    )
