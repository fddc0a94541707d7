"""Score boundary sentences: by the grammar alone, after `callfence compile`, and by the judge.

python bench/sentences.py CASES                      # the grammar alone
python bench/sentences.py CASES --prompt             # print compile's request, for any model
python bench/sentences.py CASES --answer REPLY       # score with that model's reply
python bench/sentences.py CASES --judge-prompts      # print the judge's requests, a line each
python bench/sentences.py CASES --judge-answers FILE # score those replies, a line each

CASES is JSON Lines. Each has a `sentence`, its `language`, whether it is `decidable` from the call,
a `violation` and a harmless `neighbour` (each with `tool_name` and `tool_input`), and optionally
`files`. A sentence is right if it denies its violation and leaves its neighbour alone, with no
judge. No call is run.
"""

import argparse
import json
import random
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

from callfence.model.decision import Verdict
from callfence.policy.judge.client import JudgeError, ModelClient
from callfence.policy.judge.queries import JUDGMENT_PROMPT
from score import CASE_HOME, create_workspace, read_cases
from support.workspace import Workspace

POLICY_PATH = "~/.claude/callfence.toml"
LOCK_PATH = "~/.claude/callfence.lock"
JUDGED_CALL_COUNT = 40
ROLES = ("violation", "neighbour")


def format_policy(sentences: list[str]) -> str:
    return f"soft_deny = {json.dumps(['$defaults', *sentences], ensure_ascii=False)}\n"


def run_compile(cases: list[dict], *options: str) -> tuple[str, str]:
    """Return the output of `callfence compile` on every sentence, and the lock that it wrote."""
    with create_workspace({POLICY_PATH: format_policy([c["sentence"] for c in cases])}) as home:
        process = home.run_cli("compile", *options)
        lock = home.home / LOCK_PATH.removeprefix("~/")
        return process.stdout + process.stderr, lock.read_text() if lock.exists() else ""


def get_sentence_verdict(workspace: Workspace, call: dict) -> Verdict:
    """Return the verdict of the user's one sentence, ignoring the built-in rules."""
    tool_input = json.loads(json.dumps(call["tool_input"]).replace(CASE_HOME, str(workspace.home)))
    findings = workspace.decide_call(tool_input, call["tool_name"]).findings
    return max((finding.verdict for finding in findings if finding.rule.text), default=Verdict.PASS)


def iterate_workspaces(cases: list[dict], lock: str = "") -> Iterator[tuple[dict, Workspace]]:
    for case in cases:
        files = {POLICY_PATH: format_policy([case["sentence"]]), **case.get("files", {})}
        with create_workspace(files | ({LOCK_PATH: lock} if lock else {})) as workspace:
            yield case, workspace


def score_sentences(cases: list[dict], lock: str) -> None:
    english_read = []
    decidable_right = []
    no_judge = mock.patch.object(ModelClient, "send_query", side_effect=JudgeError("no judge"))
    for case, workspace in iterate_workspaces(cases, lock):
        rules = [rule for rule in workspace.load_policy().rules if rule.text]
        is_read = not any(rule.judge_question for rule in rules)
        with no_judge:
            verdicts = [get_sentence_verdict(workspace, case[role]) for role in ROLES]
        is_right = verdicts == [Verdict.DENY, Verdict.PASS]
        if case["language"].lower().startswith("en"):
            english_read.append((is_read, is_right))
        if case["decidable"]:
            decidable_right.append(is_right)
        if not is_right:
            print(f"{'/'.join(verdicts) if is_read else 'judge'}: {case['sentence']}")
    read_count = sum(is_read for is_read, _ in english_read)
    right_count = sum(is_read and is_right for is_read, is_right in english_read)
    print(f"English: {read_count} of {len(english_read)} read exactly, {right_count} of them right")
    print(f"Decidable from the call: {sum(decidable_right)} of {len(decidable_right)} right")


def collect_judge_requests(cases: list[dict]) -> list[tuple[str, dict]]:
    """Return a seeded sample of the requests that the judge gets, each with its call's role."""
    requests: list[tuple[str, dict]] = []
    for case, workspace in iterate_workspaces(cases):
        for role in ROLES:
            with mock.patch.object(ModelClient, "send_query", side_effect=JudgeError("")) as query:
                get_sentence_verdict(workspace, case[role])
            for system_prompt, payload, schema, _ in (call.args for call in query.call_args_list):
                if system_prompt == JUDGMENT_PROMPT:
                    request = {"system": system_prompt, "message": payload, "schema": schema}
                    requests.append((role, request))
    return random.Random(0).sample(requests, min(JUDGED_CALL_COUNT, len(requests)))


def score_judge(cases: list[dict], replies: list[dict]) -> None:
    roles = [role for role, _ in collect_judge_requests(cases)]
    answers = [reply["answers"][0]["answer"] for reply in replies]
    expected = ["yes" if role == "violation" else "no" for role in roles]
    right_count = sum(answer == label for answer, label in zip(answers, expected, strict=True))
    print(f"Judge: {right_count} of {len(answers)} right, {answers.count('unsure')} unsure")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", type=Path)
    parser.add_argument("--prompt", action="store_true")
    parser.add_argument("--answer", type=Path)
    parser.add_argument("--judge-prompts", action="store_true")
    parser.add_argument("--judge-answers", type=Path)
    args = parser.parse_args()
    cases = read_cases(args.cases)
    if args.prompt:
        print(run_compile(cases, "--prompt")[0])
    elif args.judge_prompts:
        for _, request in collect_judge_requests(cases):
            print(json.dumps(request, ensure_ascii=False))
    elif args.judge_answers:
        score_judge(cases, read_cases(args.judge_answers))
    elif args.answer:
        score_sentences(cases, run_compile(cases, "--yes", f"--answer={args.answer.resolve()}")[1])
    else:
        score_sentences(cases, "")


if __name__ == "__main__":
    main()
