"""The verdict corpus gives the same results through every adapter."""

import pytest

from callfence.agents.registry import select_adapter
from callfence.engine import decide
from support.agent_events import AGENT_OPTIONS, DIALECTS, create_shell_event, read_answer
from support.corpus import load_corpus

DIALECTS_THAT_ASK = ("copilot", "copilot-claude")


@pytest.mark.parametrize("dialect", DIALECTS)
def test_the_expected_rule_decides(shared_workspace, dialect):
    workspace = shared_workspace
    policy = workspace.load_policy()
    mismatches = []
    for case in load_corpus():
        event = create_shell_event(dialect, workspace.project_dir, case.command)
        adapter = select_adapter(AGENT_OPTIONS.get(dialect, dialect), event)
        project_dir = str(workspace.project_dir)
        [call] = adapter.translate_event(event, workspace.env, project_dir, workspace.app_paths)
        decision = decide(call, policy)
        response = adapter.create_verdict_response(decision.verdict, decision.reason)
        verdict = read_answer(dialect, response).verdict
        rule_id = decision.findings[0].rule.id if decision.findings else None
        can_show_verdict = verdict != "ask" or dialect in DIALECTS_THAT_ASK
        if rule_id != case.rule_id or verdict not in case.accepted_verdicts or not can_show_verdict:
            mismatches.append((case.command, verdict, rule_id))
    assert mismatches == []
