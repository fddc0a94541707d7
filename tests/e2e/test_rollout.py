"""The path of docs/teams.md, for two people with the real client."""

import json
import shutil
import time
from dataclasses import replace

import pytest

from callfence.worker.supervisor import stop_workers
from support.workspace import Workspace

MANAGED = "~/managed/callfence.toml"
POLICY = """
soft_deny = ["$defaults", "Never deploy to production"]

[programs.shipit]
options = "-e|--env= -y|--yes"
effects = { "apps destroy" = "infra.destroy", "deploy" = "infra.deploy" }
"""
STAND_IN = '#!/bin/sh\necho "shipit ran: $*"\n'
DESTROY = "./bin/shipit apps destroy shop"
DEPLOY = "./bin/shipit deploy -e production"
WRAPPED_CALLS = (
    DESTROY,
    f"bash -c '{DESTROY}'",
    "env PATH=bin:/usr/bin timeout 5 shipit -ye staging apps destroy shop",
    "echo shop | xargs ./bin/shipit apps destroy",
    f"echo '{DESTROY}' | sh",
    "sh teardown.sh",
)


@pytest.fixture
def team(claude, workspace, tmp_path_factory):
    """Each person's workspace and client. They have clones of one project."""
    workspace.commit_files({"bin/shipit": STAND_IN, "teardown.sh": f"{DESTROY}\n"})
    teammate = Workspace(tmp_path_factory.mktemp("teammate"))
    workspace.run_git("clone", "-q", ".", teammate.project_dir)
    members = {"alice": workspace, "bob": teammate}
    for member in members.values():
        assert member.run_cli("install").returncode == 0
    yield [
        (member, replace(claude, home=member.home, project_dir=member.project_dir, user=name))
        for name, member in members.items()
    ]
    stop_workers(teammate.app_paths)


def test_a_policy_is_audited_and_then_enforced(team, tmp_path_factory):
    logs_dir = tmp_path_factory.mktemp("logs")
    for (member, client), call in zip(team, (DESTROY, DEPLOY), strict=True):
        member.write_files({MANAGED: f'mode = "audit"\n{POLICY}'})
        conversation = client.run_conversation(call)
        assert conversation.results == [(False, call.replace("./bin/shipit", "shipit ran:"))]
        assert "audit mode is on" in json.dumps(conversation.events)
        shutil.copy(f"{member.app_paths.state_dir}/audit.jsonl", logs_dir / f"{client.user}.jsonl")

    lead, client = team[0]
    output = lead.run_cli("log", "--input", logs_dir, "--verdict", "audit", "--json").stdout
    assert [
        (record["user"], record["effect"], record["would_be"]) for record in json.loads(output)
    ] == [
        ("alice", "infra.destroy", "deny"),
        ("bob", "infra.deploy", "deny"),
    ]
    report_path = logs_dir / "report.html"
    assert lead.run_cli("report", "--input", logs_dir, "--output", report_path).returncode == 0
    for text in ("alice", "bob", "Never deploy to production"):
        assert text in report_path.read_text()

    lead.write_files({MANAGED: POLICY})
    *denials, harmless = client.run_conversation(
        *WRAPPED_CALLS, DEPLOY, "./bin/shipit apps list"
    ).results
    assert ["callfence blocked this" in result.text for result in denials] == [True] * 7
    assert harmless == (False, "shipit ran: apps list")


def test_an_unattended_run_uses_an_exception_until_it_expires(team, terminal):
    member, client = team[0]
    member.write_files({MANAGED: POLICY})
    [denial] = client.run_conversation(DESTROY).results
    assert "callfence allow infra.destroy --for" in denial.text

    member.run_cli("allow", "infra.destroy", "--for", "8h", stdin=terminal, check=True)
    allowed, other_rule = client.run_conversation(DESTROY, DEPLOY).results
    assert allowed == (False, "shipit ran: apps destroy shop")
    assert other_rule.is_error

    member.run_cli("allow", "infra.destroy", "--for", "1s", stdin=terminal, check=True)
    time.sleep(1)
    assert client.run_conversation(DESTROY).results[0].is_error
    records = json.loads(member.run_cli("log", "--rule", "infra.destroy", "--json").stdout)
    calls = [record for record in records if record["event"] == "call"]
    assert [record["lifted_by"] for record in calls] == ["", "exception", ""]
