"""The match keys for arguments, content, requests, the workspace and time."""

import json
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from callfence.engine import decide

FRIDAY_EVENING = datetime(2027, 1, 8, 22, 30, tzinfo=UTC)
CONVENTIONAL = "!^(feat|fix): "
PYTHON_DELETE = "python3 -c \"import requests; requests.delete('https://example.com/a')\""


def write_rule(workspace, match):
    table = ", ".join(f"{key} = {json.dumps(value)}" for key, value in match.items())
    policy = f'[[rule]]\nid = "mine"\ntier = "hard_deny"\nmatch = {{ {table} }}\n'
    workspace.write_files({"~/.claude/callfence.toml": policy})


@pytest.mark.parametrize(
    ("match", "verdicts_by_command"),
    [
        (
            {"command": "./pay *", "argument": ["acme-*", ">500"]},
            {"./pay --to=ACME-eu": "deny", "./pay 1,200.50": "deny", "./pay bob 20": "pass"},
        ),
        (
            {"option": "--namespace=live*"},
            {
                "kubectl -n live-eu get pods": "deny",
                "kubectl get pods --namespace=live": "deny",
                "kubectl get pods live -n test": "pass",
                "kubectl get pods -n $(pick)": "ask",
            },
        ),
        (
            {"option": "--amount>500 && --currency!=eur"},
            {
                "./refund --amount 501 --currency usd": "deny",
                "./refund --amount=500 --currency usd": "pass",
                "./refund --amount 501 --currency EUR": "pass",
                "./refund --amount 2k --currency usd": "ask",
                "./refund --help": "pass",
            },
        ),
        (
            {"effect": "run", "env": "AWS_PROFILE=live"},
            {"export AWS_PROFILE=live; aws s3 ls": "deny", "AWS_PROFILE=dev aws s3 ls": "pass"},
        ),
        (
            {"command": "npm install *", "directory": "."},
            {"npm install": "deny", "cd src && npm install": "pass", "cd $(pick); npm i": "ask"},
        ),
        (
            {"command": "make *", "directory": "/src/**"},
            {"cd src && make": "deny", "cd tests && make": "pass", "make": "pass"},
        ),
        (
            {"message": "(?i)co-authored-by"},
            {
                "git commit -m a -m 'Co-Authored-By: b'": "deny",
                "git commit -m a --trailer 'Co-authored-by: b'": "deny",
                "git commit -F - <<'END'\na\n\nCo-authored-by: b\nEND": "deny",
                "git commit -m \"$(cat <<'END'\nCo-authored-by: b\nEND\n)\"": "deny",
                "git commit -m a": "pass",
                "git log --grep co-authored-by": "pass",
            },
        ),
        (
            {"message": CONVENTIONAL},
            {
                "git commit -m 'fix:a'": "deny",
                "git commit -m 'fix: a'": "pass",
                "git commit --amend --no-edit": "pass",
            },
        ),
        (
            {"effect": "write", "path": "*.py", "content": r"\bprint\("},
            {
                "echo 'print(1)' >> src/util.py": "deny",
                "printf \"print('newer')\\nx = 1\\n\" > src/app.py": "pass",
                "printf \"print('newer')\\nprint(2)\\n\" > src/app.py": "deny",
                "echo 'pprint(1)' >> src/util.py": "pass",
                "./generate > src/new.py": "ask",
            },
        ),
        (
            {"effect": "db", "content": r"(?i)\bpatients\b"},
            {"psql <<< 'select * from Patients'": "deny", "psql -c 'select 1'": "pass"},
        ),
        (
            {"method": ["DELETE", "PUT"]},
            {
                "curl -XDELETE example.com/a": "deny",
                "wget --method=delete example.com/a": "deny",
                "http PUT example.com/a": "deny",
                "gh api -X PUT user/starred/a/b": "deny",
                "gh api user/starred": "pass",
                PYTHON_DELETE: "deny",
                "node -e \"fetch('https://example.com', {method: 'PUT'})\"": "deny",
                "curl -d a=1 example.com": "pass",
                "curl -X $(pick) example.com": "ask",
            },
        ),
        (
            {"method": "POST", "url": "api.github.com/repos/*/issues"},
            {"gh api /repos/a/b/issues -f title=x": "deny", "gh api repos/a/b/issues": "pass"},
        ),
        (
            {"effect": "send", "url": "pay.example.com/v1/refunds*", "input": "amount>500"},
            {
                "curl https://me@PAY.example.com:443/v1/%72efunds -d amount=900": "deny",
                """curl pay.example.com/v1/refunds --json '{"a": {"amount": 900}}'""": "deny",
                "curl pay.example.com/v1/refunds -d amount=90": "pass",
                "curl pay.example.com/v1/charges -d amount=900": "pass",
            },
        ),
        (
            {"effect": "write", "exists": True, "branch": "top*"},
            {"echo a >> README.md": "deny", "echo a >> new.md": "pass"},
        ),
        ({"effect": "write", "branch": "main"}, {"echo a >> README.md": "pass"}),
    ],
)
def test_key_selects_calls(workspace, match, verdicts_by_command):
    write_rule(workspace, match)
    actual = {command: workspace.get_verdict(command) for command in verdicts_by_command}
    assert actual == verdicts_by_command


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("amount>=900", "deny"),
        ("items.amount>900", "pass"),
        ("to=*@rival.example", "deny"),
        ("to!=*@example.com", "deny"),
        ("draft=false", "deny"),
        ("*=~(?i)таємно", "deny"),
        ("cc", "pass"),
    ],
)
def test_input_compares_mcp_fields(workspace, pattern, expected):
    write_rule(workspace, {"tool": "mcp__mail__*", "input": pattern})
    arguments = {
        "to": ["a@example.com", "b@rival.example"],
        "items": [{"amount": 900}],
        "draft": False,
        "body": "ТАЄМНО \ud800",
    }
    assert workspace.get_verdict(arguments, "mcp__mail__send") == expected


@pytest.mark.parametrize(
    ("match", "expected"),
    [
        ({"weekday": "friday UTC"}, "deny"),
        ({"weekday": "fri Asia/Tokyo"}, "pass"),
        ({"weekday": "saturday-monday Asia/Tokyo"}, "deny"),
        ({"hour": "22:30-06 UTC"}, "deny"),
        ({"hour": "09-22:30 UTC"}, "pass"),
        ({"hour": "22 UTC"}, "deny"),
        ({"date": "12-20..01-08 UTC"}, "deny"),
        ({"date": "2026-01-01..2026-01-31"}, "pass"),
    ],
)
def test_time_keys_use_the_time_of_the_call(workspace, match, expected):
    write_rule(workspace, match)
    call = replace(workspace.create_call("make"), simulated_time=FRIDAY_EVENING)
    assert decide(call, workspace.load_policy()).verdict == expected


def test_regular_expression_does_not_backtrack(workspace):
    write_rule(workspace, {"effect": "write", "content": "^(a+)+$"})
    assert workspace.get_verdict(f"echo {'a' * 500}b > new.txt") == "pass"


@pytest.mark.parametrize(
    ("match", "message"),
    [
        ({"content": "(?!a)"}, "look-around"),
        ({"option": "amount>5"}, "must start with an option"),
        ({"input": "amount>many"}, "needs a number"),
        ({"weekday": "freitag"}, "such as friday"),
        ({"hour": "9-25"}, "24-hour clock"),
        ({"hour": "9-17 Mars/Base"}, "time zone"),
        ({"date": "2027-02-30"}, "must be like"),
    ],
)
def test_invalid_value_is_a_diagnostic(workspace, match, message):
    write_rule(workspace, match)
    [diagnostic] = workspace.load_policy().diagnostics
    assert message in diagnostic.message
    assert diagnostic.weakens_policy
