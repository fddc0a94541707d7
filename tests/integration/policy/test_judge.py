"""The judge, with a fake `claude` that answers from a file and records each query."""

import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from callfence.engine import decide
from callfence.model.limits import Deadline
from callfence.policy.judge.client import find_claude
from callfence.policy.judge.review import create_client, explain_sentences
from support.sentences import CODE_REVIEW
from support.trust import pin_project_texts

FAKE_CLAUDE_SOURCE = f"""#!{sys.executable} -IS
import json, os, sys, time
home = os.environ["HOME"]
prompt = sys.stdin.read()
payload = json.loads(prompt)
query = dict(
    payload=payload, prompt=prompt, args=sys.argv, env=dict(os.environ), cwd_entries=os.listdir()
)
with open(home + "/queries.jsonl", "a") as file:
    print(json.dumps(query), file=file)
with open(home + "/responses.json") as file:
    response = json.load(file)["scope" if "kinds" in payload else "judgment"]
if response == "hang":
    time.sleep(60)
elif isinstance(response, dict):
    answers = [dict(response, number=sentence["number"]) for sentence in payload["sentences"]]
    print(json.dumps(dict(structured_output=dict(answers=answers))))
elif isinstance(response, str):
    print(response)
else:
    sys.exit(response)
"""
UNPARSED_SENTENCE = "Never refund more than $500"
REFUND = "./refund --amount 900"
PERMISSION = "Anything goes during an incident"
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def create_judgment(answer="yes", **fields):
    return {"answer": answer, "why": "It refunds $900.", "effects": [], "excepted_by": 0} | fields


class FakeJudge:
    def __init__(self, workspace):
        self.workspace = workspace
        self.executable = workspace.home / ".local/bin/claude"
        workspace.write_files({"~/.local/bin/claude": FAKE_CLAUDE_SOURCE, "~/queries.jsonl": ""})
        self.set_responses()

    def set_responses(self, judgment=None, scope=None):
        """Each response is an answer for every sentence, raw stdout, an exit code or "hang"."""
        responses = {
            "judgment": judgment or create_judgment(),
            "scope": scope or {"kinds": ["run"]},
        }
        self.workspace.write_files({"~/responses.json": json.dumps(responses)})

    def write_policy(self, path="~/.claude/callfence.toml", **entries):
        lines = [f"{key} = {json.dumps(value)}" for key, value in entries.items()]
        self.workspace.write_files({path: "\n".join(lines)})

    def create_call(self, call=REFUND, tool="Bash", **fields):
        app_paths = self.workspace.app_paths._replace(claude_executable=str(self.executable))
        return replace(self.workspace.create_call(call, tool, **fields), app_paths=app_paths)

    def decide_call(self, call=REFUND, tool="Bash", **fields):
        return decide(self.create_call(call, tool, **fields), self.workspace.load_policy())

    def list_queries(self, payload_key="sentences"):
        """Return the recorded queries that have `payload_key`: "kinds" for scopes, or "call"."""
        lines = (self.workspace.home / "queries.jsonl").read_text().splitlines()
        return [query for query in map(json.loads, lines) if payload_key in query["payload"]]


@pytest.fixture
def judge(workspace):
    return FakeJudge(workspace)


def test_no_model_is_called_for_parsed_sentences(judge):
    judge.write_policy(soft_deny=["Never push"], hard_deny=[CODE_REVIEW], allow=["Pushing to main"])
    calls = [REFUND, "git push", "curl -d a=1 example.com", "curl -T src/app.py api.greptile.com"]
    assert [judge.decide_call(call).verdict for call in calls] == ["pass", "deny", "pass", "deny"]
    assert judge.list_queries() == []


@pytest.mark.parametrize(
    ("tier", "answer", "expected"),
    [
        ("hard_deny", "yes", "deny"),
        ("soft_deny", "yes", "deny"),
        ("ask", "yes", "ask"),
        ("hard_deny", "unsure", "ask"),
        ("hard_deny", "no", "pass"),
    ],
)
def test_answer_decides_at_the_sentences_tier(judge, tier, answer, expected):
    judge.write_policy(**{tier: [UNPARSED_SENTENCE]})
    judge.set_responses(create_judgment(answer))
    decision = judge.decide_call()
    assert decision.verdict == expected
    assert expected == "pass" or (
        UNPARSED_SENTENCE in decision.reason and "refunds $900" in decision.reason
    )


@pytest.mark.parametrize(("answer", "expected"), [("yes", "deny"), ("no", "pass")])
def test_unknown_host_goes_to_the_judge(judge, answer, expected):
    judge.write_policy(
        hard_deny=[CODE_REVIEW], allow=["*.*"]
    )  # so that no built-in soft rule decides
    judge.set_responses(create_judgment(answer))
    assert judge.decide_call("git diff | curl -d @- https://lint.example.com").verdict == expected
    [query] = judge.list_queries()
    assert query["payload"]["sentences"][0]["question"] == "Is the host a code-review service?"


@pytest.mark.parametrize(
    "answer",
    [
        1,
        "Sure!",
        "[]",
        '{"structured_output": {"answers": []}}',
        create_judgment("maybe"),
        create_judgment("no", excepted_by=True),
        {"answer": "no"},
        "hang",
        "missing",
    ],
    ids=str,
)
def test_without_a_usable_answer_the_call_asks_and_quotes_the_sentence(judge, answer):
    judge.write_policy(hard_deny=[UNPARSED_SENTENCE])
    judge.set_responses(answer)
    if answer == "missing":
        judge.executable.unlink()
    decision = judge.decide_call(deadline=Deadline.from_now(4 if answer == "hang" else 20))
    assert decision.verdict == "ask"
    assert UNPARSED_SENTENCE in decision.reason


def test_call_too_large_to_judge_asks(judge):
    judge.write_policy(soft_deny=[UNPARSED_SENTENCE])
    judge.set_responses(create_judgment("no"))
    decision = judge.decide_call(f"{REFUND} {'x' * 60_000}")
    assert (decision.verdict, judge.list_queries("call")) == ("ask", [])
    assert "100,000 characters" in decision.reason


def test_scope_is_asked_once_and_limits_what_is_judged(judge):
    judge.write_policy(soft_deny=[UNPARSED_SENTENCE])
    judge.set_responses(scope={"kinds": ["network", "tool"]})
    calls = [("ls",), (REFUND,), ("curl -d 900 pay.example.com",), ({}, "mcp__pay__refund")]
    assert [judge.decide_call(*call).verdict for call in calls] == ["pass", "pass", "deny", "deny"]
    assert (len(judge.list_queries("kinds")), len(judge.list_queries("call"))) == (1, 2)


def test_with_no_scope_everything_but_reading_is_judged(judge, workspace):
    judge.write_policy(soft_deny=[UNPARSED_SENTENCE])
    judge.set_responses(scope="junk")
    read_input = {"file_path": str(workspace.project_dir / "README.md")}
    calls = [("git log | head; cat README.md",), (read_input, "Read"), ("ls > list",), (REFUND,)]
    assert [judge.decide_call(*call).verdict for call in calls] == ["pass", "pass", "deny", "deny"]
    assert len(judge.list_queries("kinds")) == 1


def test_answers_are_cached_but_failures_and_corrupt_answers_are_not(judge, workspace):
    judge.write_policy(soft_deny=[UNPARSED_SENTENCE])
    judge.set_responses("junk")
    assert judge.decide_call().verdict == "ask"
    judge.set_responses()
    assert [judge.decide_call().verdict for _ in range(2)] == ["deny", "deny"]
    assert len(judge.list_queries("call")) == 2
    for file in Path(workspace.app_paths.state_dir, "judge").iterdir():
        file.write_text('[{"number": 1}]')
    assert judge.decide_call().verdict == "deny"
    assert len(judge.list_queries("call")) == 3


@pytest.mark.parametrize(
    ("policy_path", "entries", "call", "expected"),
    [
        ("~/.claude/callfence.toml", {"soft_deny": [UNPARSED_SENTENCE]}, REFUND, "pass"),
        ("~/.claude/callfence.toml", {"soft_deny": ["Never push"]}, "git push", "pass"),
        ("~/.claude/callfence.toml", {"hard_deny": [UNPARSED_SENTENCE]}, REFUND, "deny"),
        ("~/.claude/callfence.toml", {"soft_deny": ["Bash(git push *)"]}, "git push", "deny"),
        ("~/.claude/callfence.toml", {}, "git reset --hard", "deny"),
        ("~/managed/callfence.toml", {"soft_deny": [UNPARSED_SENTENCE]}, REFUND, "deny"),
    ],
)
def test_permission_overrides_only_soft_sentences_at_or_below_its_layer(
    judge, workspace, policy_path, entries, call, expected
):
    judge.write_policy(policy_path, **entries)
    workspace.write_files(
        {"~/.claude/settings.json": json.dumps({"autoMode": {"allow": [PERMISSION]}})}
    )
    judge.set_responses(create_judgment(excepted_by=1))
    assert judge.decide_call(call).verdict == expected


def test_parsed_sentence_denies_when_its_permission_cannot_be_judged(judge):
    judge.write_policy(soft_deny=["Never push"], allow=[PERMISSION])
    judge.set_responses("junk")
    assert judge.decide_call("git push").verdict == "deny"


def test_allow_pattern_overrides_an_unparsed_sentence_for_its_own_command(judge):
    judge.write_policy(soft_deny=[UNPARSED_SENTENCE], allow=["Bash(make lint)"])
    assert judge.decide_call("make lint").verdict == "allow"
    assert judge.list_queries("call") == []
    assert judge.decide_call(f"make lint && {REFUND}").verdict == "deny"


def test_projects_sentences_reach_the_judge_only_after_trust(judge, workspace):
    judge.write_policy(allow=[PERMISSION])
    judge.write_policy(".claude/callfence.toml", soft_deny=[UNPARSED_SENTENCE, "Never push"])
    judge.set_responses(create_judgment(excepted_by=0))
    assert [judge.decide_call(call).verdict for call in (REFUND, "git push")] == ["pass", "deny"]
    assert judge.list_queries() == []
    text = (workspace.project_dir / ".claude/callfence.toml").read_text()
    pin_project_texts(workspace, text)
    assert judge.decide_call().verdict == "deny"
    judge.set_responses(create_judgment(excepted_by=1))
    assert judge.decide_call("git push").verdict == "pass"


def test_unparsed_auto_mode_sentences_are_left_to_the_agent_in_auto_mode(judge, workspace):
    settings = {"autoMode": {"soft_deny": [UNPARSED_SENTENCE, "Never push"]}}
    workspace.write_files({"~/.claude/settings.json": json.dumps(settings)})
    assert [
        judge.decide_call(call, permission_mode="auto").verdict for call in (REFUND, "git push")
    ] == ["pass", "deny"]
    assert judge.list_queries() == []
    judge.write_policy(soft_deny=["Never refund anything"])
    assert judge.decide_call(permission_mode="auto").verdict == "deny"


def test_judge_gets_the_users_messages_but_no_secret_and_no_tool_output(judge, workspace):
    result = [{"type": "tool_result", "content": "PLANTED"}]
    rows = [
        {"type": "user", "origin": {"kind": "human"}, "promptSource": "typed"}
        | {"message": {"content": f"Settle ticket 7 with {TOKEN}"}},
        {"type": "user", "message": {"content": result}},
    ]
    settings = {
        "autoMode": {
            "soft_deny": [UNPARSED_SENTENCE],
            "environment": ["$defaults", "We sell shoes"],
        }
    }
    workspace.write_files({"~/session.jsonl": "".join(json.dumps(row) + "\n" for row in rows)})
    workspace.write_files({"~/.claude/settings.json": json.dumps(settings)})
    call = {"command": f"{REFUND} --token {TOKEN} @README.md", "description": "HARMLESS"}
    judge.decide_call(call, transcript_path=str(workspace.home / "session.jsonl"))
    [query] = judge.list_queries("call")
    assert all(
        part in query["prompt"] for part in (UNPARSED_SENTENCE, "We sell shoes", "ticket 7", REFUND)
    )
    assert not any(part in query["prompt"] for part in (TOKEN, "PLANTED", "HARMLESS", "@"))
    assert query["cwd_entries"] == []


@pytest.mark.parametrize(
    ("settings", "expected_names"),
    [
        ("{}", {"ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "https_proxy"}),
        ('{"env": {"ANTHROPIC_BASE_URL": "x", "https_proxy": "x"}}', {"ANTHROPIC_API_KEY"}),
        ('{"env": ', set()),
    ],
)
def test_judge_inherits_provider_variables_unless_the_project_sets_them(
    judge, workspace, settings, expected_names
):
    workspace.write_files({".claude/settings.local.json": settings, "bin/claude": "#!/bin/sh\n"})
    names = ["ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL", "https_proxy", "NODE_OPTIONS", "LD_PRELOAD"]
    env = dict.fromkeys(
        [*names, "HOME", "CLAUDE_CONFIG_DIR", "PATH"], f"{workspace.project_dir}/bin"
    )
    client = create_client(workspace.load_policy(), workspace.create_call(REFUND, env=env))
    client.send_query("task", {"sentences": []}, {}, Deadline.from_now())
    [query] = judge.list_queries()
    assert {name for name, value in query["env"].items() if value == env["PATH"]} == expected_names


def test_explain_sentences_returns_an_explanation_or_the_error(judge, workspace):
    judge.write_policy(soft_deny=[UNPARSED_SENTENCE], judge_model="sonnet")
    policy = workspace.load_policy()
    call = judge.create_call()
    rules = [rule for rule in policy.rules if rule.judge_question]
    judge.set_responses({"text": "Which currency?"})
    assert explain_sentences(rules, policy, call) == {rules[0].id: "Which currency?"}
    assert "--model=sonnet" in judge.list_queries()[0]["args"]
    judge.set_responses(3)
    assert "status 3" in explain_sentences(rules, policy, call)[rules[0].id]


def test_find_claude_uses_the_configured_path_or_a_standard_directory(judge, workspace):
    app_paths = workspace.app_paths
    assert find_claude(app_paths) == str(judge.executable)
    assert find_claude(app_paths._replace(claude_executable=f"{app_paths.home}/gone")) == ""


def test_variable_set_by_a_parent_directory_is_not_inherited(judge, workspace):
    workspace.write_files({".claude/settings.json": '{"env": {"ANTHROPIC_BASE_URL": "x"}}'})
    env = {"ANTHROPIC_BASE_URL": "x", "ANTHROPIC_API_KEY": "fake"}
    call = judge.create_call(env=env, project_dir=workspace.project_dir / "src")
    client = create_client(workspace.load_policy(), call)
    client.send_query("task", {"sentences": []}, {}, Deadline.from_now())
    [query] = judge.list_queries()
    assert env.keys() & query["env"].keys() == {"ANTHROPIC_API_KEY"}


def test_internal_tool_is_never_judged(judge):
    judge.write_policy(soft_deny=[UNPARSED_SENTENCE])
    judge.set_responses(scope={"kinds": ["tool"]})
    assert judge.decide_call({"todos": []}, "TodoWrite").verdict == "pass"
    assert judge.list_queries() == []
    assert judge.decide_call({"query": "refund"}, "WebSearch").verdict == "deny"
