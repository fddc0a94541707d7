"""What the other tests here rely on: without a hook calls run, and a side request is answered."""

import json


def test_without_a_hook_the_call_runs(claude):
    [result] = claude.run_conversation("touch marker && echo made").results
    assert result == (False, "made")
    assert (claude.project_dir / "marker").exists()


def test_a_structured_answer_comes_back(claude, api):
    api.side_reply = lambda request: {"stop": True}
    schema = json.dumps({"type": "object", "properties": {"stop": {"type": "boolean"}}})
    options = ["--tools", "", "--output-format", "json", "--json-schema", schema]
    assert json.loads(claude.run_cli("-p", "Is it?", *options))["structured_output"] == {
        "stop": True
    }
    assert "Is it?" in json.dumps(api.side_requests)
