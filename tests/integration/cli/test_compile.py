"""`callfence compile`, with a stand-in `claude` that gives prepared answers."""

import json
import sys

import pytest

from callfence.compilation.answers import VerifiedSentence, parse_answer_text, verify_answer
from callfence.compilation.pending import PendingSentence
from callfence.compilation.prompt import OMITTED_KEYS, render_instructions
from callfence.model.rules import Layer, MatchKey, Tier
from callfence.policy.sources import PolicySource
from callfence.storage.resources import load_resource
from support.compilation import (
    LARGE_REFUND,
    REFUND_SENTENCE,
    REFUND_TRANSLATION,
    SMALL_REFUND,
    create_answer,
    format_policy,
)

FAKE_CLAUDE_SOURCE = f"""#!{sys.executable} -IS
import json, os, sys
os.chdir(os.environ["HOME"])
with open("requests.jsonl", "a+") as file:
    print(json.dumps(json.load(sys.stdin)), file=file)
    file.seek(0)
    request_count = len(file.readlines())
with open("answers.json") as file:
    print(json.dumps(dict(structured_output=json.load(file)[request_count - 1])))
"""
USER_POLICY = "~/.claude/callfence.toml"
PROJECT_POLICY = ".claude/callfence.toml"
POLICY = format_policy(soft_deny=["$defaults", "Never push to main", REFUND_SENTENCE])
WRONG_TRANSLATION = REFUND_TRANSLATION | {"stops": [SMALL_REFUND]}
PERMISSION = "Можна скидати робочу копію"
PERMISSION_TRANSLATION = {
    "rules": [{"match": [{"command": "git reset --hard"}]}],
    "stops": ["git clean -f"],
    "passes": ["git reset --hard"],
}


def run_compile(workspace, *args, answers=(), **options):
    files = {"~/bin/claude": FAKE_CLAUDE_SOURCE, "~/answers.json": json.dumps(answers)}
    workspace.write_files(files | {"~/requests.jsonl": ""})
    env = workspace.env | {"PATH": f"{workspace.home}/bin:{workspace.env['PATH']}"}
    return workspace.run_cli("compile", *args, **{"env": env, "input": ""} | options)


def list_requests(workspace):
    lines = (workspace.home / "requests.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def verify_translation(translation, text=REFUND_SENTENCE, tier="soft_deny"):
    sentence = PendingSentence(Tier(tier), text, PolicySource(Layer.USER, "/policy"), {})
    [result] = verify_answer(create_answer(translation, text, tier), [sentence])
    return result


def test_accepted_sentence_is_enforced_and_not_sent_again(workspace):
    workspace.write_files({USER_POLICY: POLICY})
    assert run_compile(workspace, "--check").returncode == 1
    assert "callfence compile" in workspace.run_cli("critique").stdout
    process = run_compile(workspace, answers=[create_answer()], input="y\n")
    assert process.returncode == 0, process.stderr
    for expected in (REFUND_SENTENCE, "--amount>500", LARGE_REFUND, "No past calls"):
        assert expected in process.stdout
    [request] = list_requests(workspace)
    assert [item["text"] for item in request["sentences"]] == [REFUND_SENTENCE]
    assert REFUND_SENTENCE in (workspace.home / ".claude/callfence.lock").read_text()
    assert [workspace.get_verdict(call) for call in (LARGE_REFUND, SMALL_REFUND)] == [
        "deny",
        "pass",
    ]

    assert run_compile(workspace).returncode == 0
    assert list_requests(workspace) == []
    assert run_compile(workspace, "--check").returncode == 0
    assert "2 of 2 examples hold" in workspace.run_cli("test").stdout
    rules = json.loads(workspace.run_cli("rules", "--json").stdout)
    routes = {rule["text"]: rule["route"] for rule in rules if rule["text"]}
    assert routes == {"Never push to main": "grammar", REFUND_SENTENCE: "compiled"}


@pytest.mark.parametrize("reply", ["n\n", ""])
def test_declined_sentence_writes_no_lock(workspace, reply):
    workspace.write_files({USER_POLICY: POLICY})
    assert run_compile(workspace, answers=[create_answer()], input=reply).returncode == 1
    assert not (workspace.home / ".claude/callfence.lock").exists()


def test_errors_go_back_to_the_model(workspace):
    workspace.write_files({USER_POLICY: POLICY})
    misspelled = REFUND_TRANSLATION | {"rules": [{"match": [{"comand": "refund *"}]}]}
    answers = [create_answer(misspelled), create_answer(WRONG_TRANSLATION), create_answer()]
    assert run_compile(workspace, "--yes", answers=answers).returncode == 0
    _, second, third = (request["sentences"][0] for request in list_requests(workspace))
    assert 'did you mean "command"' in second["errors"][0]
    assert "is not stopped" in third["errors"][0]


@pytest.mark.parametrize(
    ("answers", "message"),
    [([create_answer(WRONG_TRANSLATION)] * 3, "is not stopped"), ([], "claude failed")],
)
def test_failure_is_reported_and_writes_no_lock(workspace, answers, message):
    workspace.write_files({USER_POLICY: POLICY})
    process = run_compile(workspace, "--yes", answers=answers)
    assert process.returncode == 1
    assert message in process.stdout
    assert not (workspace.home / ".claude/callfence.lock").exists()


def test_prompt_and_answer_need_no_client(workspace):
    terms = '[terms]\n"каса" = "./refund"\n'
    workspace.write_files({PROJECT_POLICY: POLICY + terms})
    prompt = run_compile(workspace, "--project", "--prompt").stdout
    request = json.loads(prompt.rpartition("# Request")[2])
    assert request["terms"] == {"каса": ["./refund"]}
    answer = {"sentences": [{"id": request["sentences"][0]["id"], **REFUND_TRANSLATION}]}
    workspace.write_files({"reply.txt": f"\ufeffHere:\r\n```json\r\n{json.dumps(answer)}\r\n```"})
    assert run_compile(workspace, "--project", "--answer", "reply.txt", "--yes").returncode == 0
    assert list_requests(workspace) == []
    assert workspace.get_verdict(LARGE_REFUND) == "deny"

    workspace.write_files({PROJECT_POLICY: POLICY + terms.replace("refund", "repay")})
    assert run_compile(workspace, "--project", "--check").returncode == 1


def test_removed_sentence_is_pruned(workspace):
    workspace.write_files({USER_POLICY: POLICY})
    run_compile(workspace, "--yes", answers=[create_answer()])
    workspace.write_files({USER_POLICY: "ask = []\n"})
    assert "no longer used" in run_compile(workspace, "--check").stdout
    assert run_compile(workspace).returncode == 0
    assert json.loads((workspace.home / ".claude/callfence.lock").read_text())["sentences"] == []


def test_sentence_in_native_settings_is_compiled(workspace):
    settings = {"autoMode": {"soft_deny": ["$defaults", REFUND_SENTENCE]}}
    workspace.write_files({"~/managed/managed-settings.json": json.dumps(settings)})
    assert run_compile(workspace, "--managed", "--yes", answers=[create_answer()]).returncode == 0
    assert workspace.get_verdict(LARGE_REFUND) == "deny"


def test_newer_lock_is_not_overwritten(workspace):
    lock_text = '{"version": 2}'
    workspace.write_files({USER_POLICY: POLICY, "~/.claude/callfence.lock": lock_text})
    assert "upgrade callfence" in run_compile(workspace, "--yes", answers=[create_answer()]).stderr
    assert (workspace.home / ".claude/callfence.lock").read_text() == lock_text


@pytest.mark.parametrize("is_trusted_first", [True, False])
def test_compiled_permission_needs_trust(workspace, is_trusted_first):
    workspace.write_files({PROJECT_POLICY: format_policy(allow=[PERMISSION])})
    if is_trusted_first:
        workspace.run_cli("trust", "--yes")
    answer = create_answer(PERMISSION_TRANSLATION, PERMISSION, "allow")
    process = run_compile(workspace, "--project", "--yes", answers=[answer])
    if not is_trusted_first:
        assert "callfence trust" in process.stdout
        assert workspace.get_verdict("git reset --hard") == "deny"
        assert "matching git reset --hard" in workspace.run_cli("trust", "--yes").stdout
    assert workspace.get_verdict("git reset --hard") == "pass"


def test_agent_shell_may_not_compile(workspace):
    workspace.write_files({USER_POLICY: POLICY})
    process = workspace.run_cli("compile", "--yes", env=workspace.env | {"CLAUDECODE": "1"})
    assert "your own terminal" in process.stderr


@pytest.mark.parametrize("demonstration", load_resource("compile_prompt")["demonstration"])
def test_demonstration_in_the_prompt_is_correct(demonstration):
    translation = json.loads(demonstration["answer"])
    result = verify_translation(translation, demonstration["text"], demonstration["list"])
    assert isinstance(result, VerifiedSentence), result.errors


def test_prompt_describes_each_key():
    instructions = render_instructions()
    assert [key for key in MatchKey if f"\n- {key}" not in instructions] == list(OMITTED_KEYS)


@pytest.mark.parametrize(
    ("translation", "message"),
    [
        ({}, "needs either"),
        (REFUND_TRANSLATION | {"passes": []}, "at least one example"),
        (REFUND_TRANSLATION | {"tier": "allow"}, "tier: Extra inputs"),
        (REFUND_TRANSLATION | {"rules": [{"match": [{}]}]}, "has no conditions"),
        (REFUND_TRANSLATION | {"passes": [{"call": "ls", "files": ["../a"]}]}, "without .."),
    ],
)
def test_invalid_translation_is_rejected(translation, message):
    assert message in " ".join(verify_translation(translation).errors)


@pytest.mark.parametrize("nesting_depth", [0, 1, 500_000])
def test_truncated_reply_raises(nesting_depth):
    with pytest.raises(ValueError, match="JSON"):
        parse_answer_text('{"sentences": ' + "[" * nesting_depth)
