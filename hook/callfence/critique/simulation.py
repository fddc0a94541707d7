"""Match rules against hypothetical calls."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from callfence.agents.registry import AGENT_SETTINGS
from callfence.analysis.analyzer import analyze
from callfence.analysis.result import Analysis
from callfence.analysis.specs.catalog import load_catalog
from callfence.critique.example_calls import create_example_call
from callfence.facts.workspace import Facts
from callfence.model.decision import Finding
from callfence.model.effects import Effect
from callfence.model.limits import Deadline
from callfence.model.rules import Rule
from callfence.model.tool_call import ToolCall
from callfence.policy.matcher import create_matcher, match_rule
from callfence.policy.policy import Policy
from callfence.policy.spec_additions import iterate_spec_additions


class Simulation(NamedTuple):
    """The effects of a hypothetical call."""

    effects: Sequence[Effect]
    facts: Facts

    def matches_rule(self, rule: Rule) -> bool:
        return any(match_rule(rule, effect, self.facts, AGENT_SETTINGS) for effect in self.effects)

    def matches_any_rule(self, rules: Iterable[Rule]) -> bool:
        return any(self.matches_rule(rule) for rule in rules)

    def find_blocking_findings(self, policy: Policy) -> list[Finding]:
        """Return the first finding of each rule in `policy` that denies the call or asks."""
        analysis = Analysis(self.facts.call, tuple(self.effects), self.facts, load_catalog())
        findings = create_matcher(analysis, policy).find_findings(policy, self.effects)
        if policy.spec_groups:
            additions = list(iterate_spec_additions(analysis, findings, policy))
            findings += [finding for addition in additions for finding in addition.findings]
        findings_by_rule_id = {
            finding.rule.id: finding for finding in reversed(findings) if not finding.override
        }
        return list(findings_by_rule_id.values())


def simulate_call(call: ToolCall) -> Simulation:
    """Analyze `call` under a new deadline, since one lint run analyzes thousands of calls."""
    analysis = analyze(replace(call, deadline=Deadline.from_now()))
    return Simulation(analysis.effects, analysis.facts)


def simulate_example(base_call: ToolCall, example: str) -> Simulation:
    """Analyze `example` as if it ran in the project directory of `base_call`."""
    call = create_example_call(base_call, example)
    return simulate_call(replace(call, cwd=base_call.project_dir))


def use_rule_project(base_call: ToolCall, rule: Rule) -> ToolCall:
    """Return `base_call`, moved to the project that defines `rule` if a project does."""
    return replace(base_call, project_dir=rule.environment.root_dir or base_call.project_dir)
