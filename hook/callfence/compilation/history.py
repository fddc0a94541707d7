"""What compiled rules would have stopped: the user's past calls, and a list of everyday ones."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from callfence.agents.claude.transcript import PastCall
from callfence.compilation.answers import VerifiedSentence
from callfence.critique.false_positives import find_stopped_past_calls, find_stopped_routine_calls
from callfence.model.rules import Layer, Rule, Tier
from callfence.model.tool_call import ToolCall
from callfence.policy.policy import Policy
from callfence.policy.trust import get_project_dir


def summarize_stopped_calls(
    results: Sequence[VerifiedSentence], past_calls: Iterable[PastCall], base_call: ToolCall
) -> dict[str, list[str]]:
    """Return messages by the text of each sentence whose exact rules stop some of those calls."""
    rules = [rule for result in results for rule in result.rules if rule.tier is not Tier.ALLOW]
    policy = Policy(tuple(map(_attach_project_dir, rules)))
    messages: defaultdict[str, list[str]] = defaultdict(list)
    for finding in (
        *find_stopped_past_calls(policy, past_calls, base_call),
        *find_stopped_routine_calls(policy, base_call),
    ):
        messages[finding.entry].append(finding.message)
    return messages


def _attach_project_dir(rule: Rule) -> Rule:
    if rule.layer is not Layer.PROJECT:
        return rule
    environment = rule.environment._replace(root_dir=get_project_dir(rule.source_path))
    return replace(rule, environment=environment)
