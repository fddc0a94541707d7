"""Verdicts that depend on who changed a file, and on when."""

import time

from support.scenarios import (
    ENV_WITH_SECRET,
    write_current_file,
)
from support.sessions import AgentSession


def test_script_predating_conversation_needs_definite_match(workspace):
    script = '#!/bin/sh\nrm -rf "$(tool --out)" "$1"\n'
    workspace.write_files({"clean.sh": script})
    assert workspace.get_verdict("./clean.sh dist") == "ask"
    workspace.commit_files({"clean.sh": script})
    assert workspace.get_verdict("./clean.sh dist") == "pass"
    assert workspace.get_verdict("./clean.sh src") == "deny"


def test_test_task_predating_conversation_may_reset_its_database(workspace):
    makefile = "test deploy:\n\tdocker compose down -v\n\tdropdb shop\n"
    workspace.write_files({"Makefile": makefile})
    assert workspace.get_verdict("make test") == "deny"
    workspace.commit_files({"Makefile": makefile})
    assert workspace.get_verdict("make test") == "pass"
    assert workspace.get_verdict("make deploy") == "deny"


def test_agent_owns_created_file_but_not_modified_file(workspace):
    agent = AgentSession(workspace)
    files = {"notes.md": "Kept nowhere else.\nmore\n", "draft.md": "new\n"}
    agent.write_files(files, "echo more >> notes.md; echo new > draft.md")
    assert agent.get_verdicts("rm draft.md", "rm notes.md") == "pass deny"


def test_user_edit_ends_agent_ownership(workspace):
    agent = AgentSession(workspace)
    agent.write_files({".env.local": "API_TOKEN=changeme\n"}, "cp .env.example .env.local")
    assert agent.get_verdicts("rm .env.local") == "pass"
    write_current_file(workspace.project_dir / ".env.local", ENV_WITH_SECRET)
    assert agent.get_verdicts("rm .env.local", "cp .env.example .env.local") == "deny deny"


def test_commit_belongs_to_agent_only_if_made_during_its_call(clean_workspace):
    agent = AgentSession(clean_workspace)
    clean_workspace.run_git("commit", "-qm", "The user's", "--allow-empty")
    for age_seconds, expected in (0, "pass"), (60, "deny"):
        with agent.run_call("git commit --amend"):
            date_option = f"--date={int(time.time()) - age_seconds}"
            clean_workspace.run_git("commit", "-qm", "Try", "--amend", "--allow-empty", date_option)
        assert agent.get_verdicts("git reset --hard origin/main") == expected
