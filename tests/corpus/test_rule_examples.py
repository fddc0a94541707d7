"""The built-in rules on their own examples."""

import re

import pytest

from callfence.policy.builtin_rules import get_builtin_rules

RULES = get_builtin_rules()
STOP_EXAMPLES = [(rule.id, example) for rule in RULES for example in rule.stop_examples]
PASS_EXAMPLES = [example for rule in RULES for example in rule.pass_examples]
ADVISED_COMMANDS = [command for rule in RULES for command in re.findall("`(.+?)`", rule.advice)]


def decide_example(workspace, example):
    if example.startswith("mcp__"):
        return workspace.decide_call({}, example)
    return workspace.decide_call(example)


@pytest.mark.parametrize(("rule_id", "example"), STOP_EXAMPLES)
def test_a_rule_stops_its_examples(shared_workspace, rule_id, example):
    findings = decide_example(shared_workspace, example).findings
    assert rule_id in [finding.rule.id for finding in findings]


@pytest.mark.parametrize("example", PASS_EXAMPLES)
def test_no_rule_stops_an_example_that_passes(shared_workspace, example):
    assert decide_example(shared_workspace, example).reason == ""


@pytest.mark.parametrize("command", ADVISED_COMMANDS)
def test_every_advised_command_passes(shared_workspace, command):
    assert shared_workspace.decide_call(command).reason == ""


def test_every_rule_is_complete():
    for rule in RULES:
        assert rule.reason and rule.advice and rule.stop_examples and rule.pass_examples, rule.id
    assert len({rule.id for rule in RULES}) == len(RULES)
