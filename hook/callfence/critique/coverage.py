"""Decide whether some rules together match every call that a policy entry matches."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache, partial
from itertools import chain

from callfence.critique.findings import get_entry_name
from callfence.critique.keyword_index import KeywordIndex
from callfence.critique.probes import generate_probes
from callfence.critique.simulation import simulate_example
from callfence.model.rules import Rule
from callfence.model.tool_call import ToolCall
from callfence.policy.builtin_rules import get_builtin_rules

type RulePredicate = Callable[[Rule], bool]


def exclude_builtin_rules(rules: Iterable[Rule]) -> list[Rule]:
    """Return the rules that people wrote. A built-in rule that a list names by id is not one."""
    builtin_definitions = {(rule.id, rule.match) for rule in get_builtin_rules()}
    return [rule for rule in rules if (rule.id, rule.match) not in builtin_definitions]


class CoverageChecker:
    def __init__(self, candidates: Sequence[Rule], base_call: ToolCall) -> None:
        self._base_call = base_call
        self._index = KeywordIndex(candidates, is_for_probes=True)
        self._simulate = cache(partial(simulate_example, base_call))
        self._rules_by_definition: defaultdict[Hashable, list[Rule]] = defaultdict(list)
        for rule in candidates:
            self._rules_by_definition[_get_definition(rule)].append(rule)

    def find_covering_rules(
        self, entry_rules: Sequence[Rule], is_eligible: RulePredicate
    ) -> list[Rule]:
        """Return eligible candidates that together match all that `entry_rules` do, or none."""
        covering_rules: list[Rule] = []
        for rule in entry_rules:
            equivalents = self._rules_by_definition.get(_get_definition(rule), ())
            if equivalent := next(filter(is_eligible, equivalents), None):
                covering_rules.append(equivalent)
            elif matching_rules := self._match_probes(rule, is_eligible):
                covering_rules += matching_rules
            else:
                return []
        if self._has_counterexample(entry_rules, covering_rules):
            return []
        return list(dict.fromkeys(covering_rules))

    def _match_probes(self, rule: Rule, is_eligible: RulePredicate) -> list[Rule]:
        """Return a candidate for each probe of `rule`, or none if some probe has no candidate."""
        matching_rules: list[Rule] = []
        unrepresented_tables = set(rule.match)
        for probe in generate_probes(rule, self._base_call):
            candidates = self._index.find_candidates(probe.simulation, probe.source_table)
            matches = (
                candidate
                for candidate in chain(matching_rules, candidates)
                if is_eligible(candidate)
                and _applies_whenever_matched(candidate, rule)
                and probe.matches_rule(candidate)
            )
            if not probe.matches_source(rule):
                continue
            matching_rule = next(matches, None)
            if matching_rule is None:
                return []
            matching_rules.append(matching_rule)
            unrepresented_tables.discard(probe.source_table)
        return [] if unrepresented_tables else matching_rules

    def _has_counterexample(
        self, entry_rules: Sequence[Rule], covering_rules: Sequence[Rule]
    ) -> bool:
        """Return whether a `passes` example of `covering_rules` matches only `entry_rules`.

        Probes miss what a rule exempts by name, such as pods in `kubectl delete`. Examples show it.
        """
        for rule in dict.fromkeys(covering_rules):
            for example in rule.pass_examples:
                if "--dry-run" in example:  # stopping a dry run adds no protection
                    continue
                simulation = self._simulate(example)
                matches_entry = simulation.matches_any_rule(entry_rules)
                if matches_entry and not simulation.matches_any_rule(covering_rules):
                    return True
        return False


def _applies_whenever_matched(candidate: Rule, rule: Rule) -> bool:
    """A candidate that needs the judge, or has an exception that `rule` lacks, may not apply."""
    return not candidate.judge_question and all(table in rule.unless for table in candidate.unless)


def _get_definition(rule: Rule) -> Hashable:
    """Return the conditions of `rule`, or its words if conditions do not fully define it."""
    if rule.judge_question or not rule.match:
        return tuple(re.findall(r"[\w*]+", get_entry_name(rule).lower()))
    return rule.match, rule.unless
