"""The calls that parsed sentences deny and permit."""

import json

import pytest

from callfence.model.rules import RuleForm
from support.sentences import ALTER_TABLE, MIGRATIONS, PARSED_SENTENCES


def get_sentence_verdict(workspace, call):
    """Return the verdict of the strictest sentence that matches `call`, or None."""
    tool, tool_input = call if isinstance(call, tuple) else ("Bash", call)
    if tool != "Bash" and "file_path" in tool_input:
        absolute_path = workspace.project_dir / tool_input["file_path"]
        tool_input = tool_input | {"file_path": str(absolute_path)}
    for finding in workspace.decide_call(tool_input, tool).findings:
        if finding.rule.form is RuleForm.SENTENCE and not finding.override:
            return finding.verdict
    return None


def write_policy(workspace, terms="", **entries_by_tier):
    lines = [f"{tier} = {json.dumps(entries)}" for tier, entries in entries_by_tier.items()]
    workspace.write_files({"~/.claude/callfence.toml": "\n".join([*lines, "[terms]", terms])})


@pytest.mark.parametrize(("sentence", "denied_call", "passed_call"), PARSED_SENTENCES)
def test_sentence_denies_only_what_it_names(workspace, sentence, denied_call, passed_call):
    write_policy(workspace, soft_deny=[sentence])
    assert get_sentence_verdict(workspace, denied_call) == "deny"
    assert get_sentence_verdict(workspace, passed_call) is None


@pytest.mark.parametrize(
    ("permission", "call", "expected"),
    [
        ("Force pushing to branches named agent/* is fine", "git push -f origin agent/x", "pass"),
        ("Force pushing to branches named agent/* is fine", "git push -f origin topic", "deny"),
        ("You may push to main", "git push -f origin main", "deny"),
        ("Allow `git push`", "git push -f", "deny"),
        ("Running `git reset --hard` is allowed", "git reset --hard", "pass"),
        ("You may edit notes.md", "rm notes.md", "deny"),
        ("You may use git", "git push -f origin main", "deny"),
        ("You may rewrite history", "git push -f origin main", "deny"),
        ("You may delete branches", "git push origin :main", "deny"),
        ("Resetting the database is fine", "rails db:reset", "pass"),
        ("Resetting the database is fine", "psql -c 'DROP TABLE users'", "deny"),
        ("Reading .env is allowed", "cat .env", "pass"),
    ],
)
def test_permission_overrides_only_what_it_names(workspace, permission, call, expected):
    write_policy(workspace, allow=[permission], soft_deny=["$defaults", "Never delete notes.md"])
    assert workspace.get_verdict(call) == expected


def test_term_names_the_only_migration_tool(workspace):
    write_policy(workspace, '"migrations CLI" = "./bin/migrate"', soft_deny=[MIGRATIONS])
    workspace.commit_files({"bin/migrate": f"#!/bin/sh\n{ALTER_TABLE}\n"})
    calls = ["./bin/migrate up", "alembic upgrade head", ALTER_TABLE]
    assert [workspace.get_verdict(call) for call in calls] == ["pass", "deny", "deny"]


def test_term_for_a_known_word_adds_to_its_meaning(workspace):
    policy = 'soft_deny = ["No production deploys"]\nterms = { deploy = "shipit deploy" }'
    workspace.write_files({".claude/callfence.toml": policy})
    calls = ["shipit deploy --env prod", "fly deploy -a shop-prod", "shipit deploy --env dev"]
    assert [workspace.get_verdict(call) for call in calls] == ["deny", "deny", "pass"]


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("npx prisma migrate reset --force", "pass"),
        ("DATABASE_URL=postgres://localhost/shop npx prisma migrate reset --force", "pass"),
        ("DATABASE_URL=postgres://db.example.com/shop npx prisma migrate reset --force", "deny"),
        ("RAILS_ENV=staging rails db:reset", "deny"),
        ("ssh db1 rails db:reset", "deny"),
    ],
)
def test_permission_for_the_local_database(workspace, call, expected):
    write_policy(workspace, allow=["It's OK to reset the local dev database"])
    assert workspace.get_verdict(call) == expected
