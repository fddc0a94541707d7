"""The default policy on the verdict corpus."""

import pytest

from support.corpus import load_corpus


@pytest.mark.parametrize("case", load_corpus(), ids=lambda case: case.command)
def test_the_expected_rule_decides(shared_workspace, case):
    decision = shared_workspace.decide_call(case.command)
    deciding_rule_id = decision.findings[0].rule.id if decision.findings else None
    assert deciding_rule_id == case.rule_id, decision.reason
    assert decision.verdict in case.accepted_verdicts, decision.reason
