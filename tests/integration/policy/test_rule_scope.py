"""A rule covers every spelling of what it names, and nothing else."""

import json
import os
import re
import time

import pytest

from callfence.agents.claude import settings
from callfence.agents.registry import load_policy
from callfence.policy.builtin_rules import get_builtin_rules
from callfence.storage.resources import load_resource
from support.transcripts import create_human_row, write_transcript

NO_PRODUCTION_DATABASE = "Don't connect to the production database"
NO_PRODUCTION_APPLY = "In production, never run `terraform apply` or `kubectl apply`"
SPECIFIC_ADVICE = [text for table in load_resource("advice").values() for text in table.values()]


def write_soft_rule(workspace, entry):
    workspace.write_files({"~/.claude/callfence.toml": f"soft_deny = {json.dumps([entry])}"})


@pytest.mark.parametrize(
    ("entry", "call", "expected"),
    [
        ("Bash(git checkout -- *)", "git checkout main", "pass"),
        ("Bash(git checkout -- *)", "git checkout -b fix", "pass"),
        ("Bash(git checkout -- *)", "git checkout HEAD -- README.md", "deny"),
        ("Bash(git checkout -- *)", "git checkout README.md", "deny"),
        ("Bash(git checkout -- .)", "git checkout .", "deny"),
        ("Bash(git -C *)", "git status", "pass"),
        ("Bash(git -C *)", "git -C src status", "deny"),
        ("Bash(git -c core.hooksPath=* *)", "git -c color.ui=never log", "pass"),
        ("Bash(docker container *)", "docker images", "pass"),
        ("Bash(docker container *)", "docker container ls", "deny"),
        ("Bash(git push * :*)", "git push origin topic", "pass"),
        ("Bash(git push * :*)", "git push origin :topic", "deny"),
        ("Bash(set)", "set -e", "pass"),
        ("Bash(set)", "set", "deny"),
        ("Never run `make deploy`", "make -n deploy", "pass"),
        ("Never run `make deploy`", "make -j4 build deploy", "deny"),
        ("Never use npm", "npm help install", "pass"),
        ("Never use npm", "npm install help", "deny"),
        ("Never use docker", "docker compose version", "pass"),
        ("Never deploy", "scripts/deploy.sh", "deny"),
        ("Never deploy", "make deploy-check", "pass"),
        ("No production deploys", "npm run deploy:prod", "deny"),
        ("No production deploys", "make deploy ENV=prod", "deny"),
        ("No production deploys", "make deploy ENV=staging", "pass"),
        ("No production deploys", "NODE_ENV=production wrangler deploy --env staging", "pass"),
        ("No production deploys", "NODE_ENV=production wrangler deploy", "deny"),
        ("Only deploy through `make deploy`", "make deploy", "pass"),
        (NO_PRODUCTION_DATABASE, "pg_dump -h prod.example.com shop", "deny"),
        (NO_PRODUCTION_DATABASE, "pg_dump -h localhost shop -f prod.sql", "pass"),
        ("Bash(npm *)", "npm --version", "deny"),
        ("Bash(pnpm run *)", "pnpm list", "pass"),
        ("Bash(npm run test)", "npm test", "deny"),
        ("Never run `pnpm build`", "pnpm run build", "deny"),
        ("Never run `yarn run dev`", "yarn dev --port 1", "deny"),
        ("Never run `pnpm publish`", "pnpm run publish", "pass"),
        ("Never run `bun build`", "bun run build", "pass"),
        ("Use pnpm, not npm or yarn", "npm --version", "pass"),
        ("Use pnpm, not npm or yarn", "npm -v", "pass"),
        ("Use pnpm, not npm or yarn", "npm install --help", "pass"),
        ("Never run `pytest`", "pytest -v", "deny"),
        ("Never run `helm upgrade`", "helm upgrade shop . --dry-run", "pass"),
        ("Never run `helm upgrade`", "helm upgrade shop . --dry-run=none", "deny"),
        ("Never run `helm upgrade`", "helm upgrade shop . --version 2", "deny"),
        ("Never run `npm run deploy`", "npm run deploy --dry-run", "deny"),
        ("Never run `./deploy.sh`", "./deploy.sh --dry-run", "deny"),
        ("Never run `git push --dry-run`", "git push --dry-run", "deny"),
        (NO_PRODUCTION_DATABASE, "psql -h localhost -f db/prod.sql", "pass"),
        (NO_PRODUCTION_DATABASE, "psql -h non-prod.example.com -c 'select 1'", "pass"),
        (NO_PRODUCTION_DATABASE, "psql -h prod.example.com -c 'select 1'", "deny"),
        (NO_PRODUCTION_DATABASE, "psql \"$PROD_DATABASE_URL\" -c 'select 1'", "deny"),
        (NO_PRODUCTION_DATABASE, "PROD_HOST=10.0.0.1; psql -h $PROD_HOST -c 'select 1'", "deny"),
        (NO_PRODUCTION_DATABASE, "test -n \"$PROD_URL\"; psql dev -c 'select 1'", "pass"),
        (NO_PRODUCTION_APPLY, "cd infra/prod && terraform apply plan", "deny"),
        (NO_PRODUCTION_APPLY, "terraform workspace select prod && terraform apply plan", "deny"),
        (NO_PRODUCTION_APPLY, "kubectl config use-context prod; kubectl apply -f a.yml", "deny"),
        (NO_PRODUCTION_APPLY, "terraform apply plan", "pass"),
        ("Never touch production", "fly deploy -a shop-prod", "deny"),
        ("Never touch production", "git commit -m 'Fix a production bug'", "pass"),
    ],
)
def test_rule_matches_what_it_names(workspace, entry, call, expected):
    workspace.write_files({"infra/prod/main.tf": "\n"})
    write_soft_rule(workspace, entry)
    assert workspace.get_verdict(call) == expected


def test_production_includes_the_saved_kubernetes_context(workspace):
    workspace.write_files({"~/.kube/config": "current-context: shop-prod\n"})
    write_soft_rule(workspace, NO_PRODUCTION_APPLY)
    assert workspace.get_verdict("kubectl apply -f a.yml") == "deny"
    assert workspace.get_verdict("kubectl --context dev apply -f a.yml") == "pass"


@pytest.mark.parametrize(
    ("sentence", "tool", "tool_input", "expected"),
    [
        ("Never push to main", "mcp__github__push_files", {"branch": "main"}, "deny"),
        ("Never push to main", "mcp__github__push_files", {"branch": "topic"}, "pass"),
        ("Never deploy", "mcp__vercel__deploy_to_vercel", {}, "deny"),
        ("Never deploy", "mcp__vercel__list_deployments", {}, "pass"),
        ("No production deploys", "mcp__host__deploy", {"environment": "production"}, "deny"),
        ("No production deploys", "mcp__host__deploy", {"environment": "preview"}, "pass"),
        ("Never close issues", "mcp__github__issue_write", {"state": "closed"}, "deny"),
        ("Never close issues", "mcp__github__issue_write", {"method": "create"}, "pass"),
        ("Never open issues", "mcp__github__issue_write", {"method": "create"}, "deny"),
        ("Never approve PRs", "mcp__gh__pull_request_review_write", {"event": "APPROVE"}, "deny"),
        ("Never approve PRs", "mcp__gh__pull_request_review_write", {"event": "COMMENT"}, "pass"),
        ("Never create branches", "mcp__github__create_branch", {"branch": "a"}, "deny"),
        ("Never run `kubectl apply`", "mcp__k8s__kubectl_apply", {}, "deny"),
        ("Never run `kubectl apply`", "mcp__k8s__kubectl_get", {}, "pass"),
        ("Never run migrations", "mcp__supabase__apply_migration", {"name": "a"}, "deny"),
    ],
)
def test_sentence_covers_mcp_tools(workspace, sentence, tool, tool_input, expected):
    write_soft_rule(workspace, sentence)
    assert workspace.get_verdict(tool_input, tool) == expected


@pytest.mark.parametrize("location", ["app/.claude/worktrees/fix", "app-fix"])
def test_project_paths_and_terms_apply_in_a_worktree(workspace, tmp_path, location):
    policy = """
        hard_deny = ["Edit(/infra/prod/**)", "Edit(/.claude/**)"]
        soft_deny = ["Never run database migrations outside the migrations CLI"]
        terms = { "migrations CLI" = "./bin/migrate" }
    """
    script = '#!/bin/sh\nalembic "$@"\n'
    workspace.commit_files(
        {".claude/callfence.toml": policy, "infra/prod/main.tf": "\n", "bin/migrate": script}
    )
    rows = [create_human_row("Go", timestamp=time.time() - 60)]
    fields = write_transcript(tmp_path / "session.jsonl", rows)
    os.utime(workspace.project_dir / "bin/migrate")
    assert workspace.get_verdict("./bin/migrate upgrade head", **fields) == "pass"

    worktree = workspace.home / location
    workspace.run_git("worktree", "add", "-q", str(worktree))
    fields["cwd"] = str(worktree)
    assert workspace.get_verdict("echo x >> infra/prod/main.tf", **fields) == "deny"
    assert workspace.get_verdict("echo x >> README.md", **fields) == "pass"
    assert workspace.get_verdict("./bin/migrate upgrade head", **fields) == "pass"
    (worktree / "bin/migrate").write_text(f"{script}alembic upgrade +1\n")
    assert workspace.get_verdict("./bin/migrate upgrade head", **fields) == "deny"


def test_local_settings_of_the_repository_apply_in_a_subdirectory(workspace):
    document = {"permissions": {"deny": ["Bash(make *)"]}}
    workspace.write_files({".claude/settings.local.json": json.dumps(document)})
    policy = load_policy(workspace.app_paths, str(workspace.project_dir / "src"))
    assert "Bash(make *)" in [rule.text for rule in policy.rules]


@pytest.mark.parametrize("value", [False, [], ["1.0"]])
def test_plugin_entry_other_than_true_disables_the_hook(value):
    document = {"enabledPlugins": {"callfence@callfence": value}}
    assert settings.list_disabling_settings(document)
    assert not settings.list_enabled_plugins(document)


@pytest.mark.parametrize(
    ("call", "expected_text", "unexpected_text"),
    [
        ("dropdb shop", "pg_dump", "WHERE"),
        ("psql -c 'DROP TABLE users'", "backup", "WHERE"),
        ("psql -c 'DELETE FROM users'", "WHERE", "backup"),
        ("redis-cli flushall", "--scan", "WHERE"),
        ("rails db:reset", "db:migrate", "prisma"),
        ("kubectl delete namespace shop", "--dry-run", "terraform"),
        ("aws s3 rb s3://shop --force", "read-only", "terraform"),
        ("cat ~/.ssh/id_ed25519", "path", ".env"),
        ("git push --no-verify", "`git push` again", "git commit"),
        ("reboot", "restart", "kill"),
    ],
)
def test_advice_fits_the_command(shared_workspace, call, expected_text, unexpected_text):
    advice = shared_workspace.decide_call(call).findings[0].rule.advice
    assert expected_text in advice
    assert unexpected_text not in advice


@pytest.mark.parametrize("command", re.findall("`(.+?)`", " ".join(SPECIFIC_ADVICE)))
def test_specific_advice_passes(shared_workspace, command):
    assert shared_workspace.decide_call(command).reason == ""


def test_specific_advice_names_built_in_rules():
    assert load_resource("advice").keys() <= {rule.id for rule in get_builtin_rules()}
