"""The default policy on the examples in the program specs."""

import pytest

from callfence.storage.resources import list_resources, load_resource

SPECS = [spec for name in list_resources("programs") for spec in load_resource(name).values()]


@pytest.mark.parametrize("command", [text for spec in SPECS for text in spec.get("stops", ())])
def test_a_spec_example_is_stopped(shared_workspace, command):
    decision = shared_workspace.decide_call(command)
    assert decision.verdict in ("deny", "ask")
    assert decision.findings, decision.reason


@pytest.mark.parametrize("command", [text for spec in SPECS for text in spec.get("passes", ())])
def test_a_spec_example_passes(shared_workspace, command):
    assert shared_workspace.decide_call(command).reason == ""
