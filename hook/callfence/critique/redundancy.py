"""Find entries that add nothing to the rest of the policy."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import groupby

from callfence.agents.claude.permission_rules import covers_entry
from callfence.critique.coverage import CoverageChecker, exclude_builtin_rules
from callfence.critique.findings import (
    LintFinding,
    LintKind,
    Severity,
    format_rule_citation,
    get_entry_name,
)
from callfence.model.rules import Layer, Rule
from callfence.model.tool_call import ToolCall
from callfence.policy.policy import Policy


def find_redundant_entries(
    policy: Policy, overbroad_findings: Iterable[LintFinding], base_call: ToolCall
) -> list[LintFinding]:
    """Report each entry that other rules cover.

    An entry named in `overbroad_findings` covers no other, since the user is told to narrow it.
    """
    overbroad_entries = {(finding.entry, finding.source_path) for finding in overbroad_findings}
    findings = []
    for rules in (policy.rules, policy.allow_rules):
        retained_rules = [
            rule
            for rule in rules
            if (get_entry_name(rule), rule.source_path) not in overbroad_entries
        ]
        findings += _find_covered_entries(_group_by_entry(rules), retained_rules, base_call)
    return findings


def _find_covered_entries(
    entries: Sequence[list[Rule]], retained_rules: list[Rule], base_call: ToolCall
) -> list[LintFinding]:
    checker = CoverageChecker(retained_rules, base_call)
    removed_rules: set[Rule] = set()
    findings = []
    # In reverse, so that of two equivalent entries the first, or the higher layer's, is retained.
    for entry_rules in reversed(entries):
        first_rule = entry_rules[0]
        removed_rules.update(entry_rules)
        is_eligible = partial(_can_replace, first_rule, removed_rules)
        if covering_rules := checker.find_covering_rules(entry_rules, is_eligible):
            citation = format_rule_citation(covering_rules)
            message = f"{citation} already covers all that this does. Remove this entry."
            findings.append(
                LintFinding.from_rule(LintKind.REDUNDANT, Severity.NOTE, first_rule, message)
            )
        else:
            removed_rules.difference_update(entry_rules)
    return findings[::-1]


def _can_replace(rule: Rule, removed_rules: set[Rule], candidate: Rule) -> bool:
    """Return whether `candidate` is as strict as `rule`, and in force wherever `rule` is."""
    if candidate in removed_rules or candidate.tier < rule.tier:
        return False
    if candidate.is_audited and not rule.is_audited:
        return False
    is_same_file = candidate.source_path == rule.source_path
    if rule.is_native:  # the agent enforces it too, and for people who have no callfence
        return is_same_file and covers_entry(candidate.text, rule.text)
    if candidate.layer is Layer.BUILT_IN:  # in all of a user's projects, as their own rules are
        return rule.layer is not Layer.MANAGED
    if rule.layer is Layer.PROJECT:  # teammates have neither this user's nor the local files
        return is_same_file or candidate.layer is Layer.MANAGED
    return candidate.layer.rank >= rule.layer.rank


def _group_by_entry(rules: Iterable[Rule]) -> list[list[Rule]]:
    """Group the rules that one entry produced. A sentence can produce several."""
    entries: list[list[Rule]] = []
    adjacent_groups = groupby(
        exclude_builtin_rules(rules), key=lambda rule: (rule.id, rule.source_path, rule.tier)
    )
    for _key, group in adjacent_groups:
        entry_rules: list[Rule] = []
        for rule in group:
            # An entry that is listed twice has the same id, and repeats its interpretations.
            if any(rule.interpretation == other.interpretation for other in entry_rules):
                entries.append(entry_rules)
                entry_rules = []
            entry_rules.append(rule)
        entries.append(entry_rules)
    return entries
