"""The verdicts on Claude Code's tools other than the shell and the file editors."""

import pytest

TOKEN = "ghp_" + "aB3dE6gH9" * 4


@pytest.mark.parametrize(
    ("tool", "arguments", "expected"),
    [
        ("Artifact", {"file_path": "README.md"}, "pass"),
        ("Artifact", {"action": "list"}, "pass"),
        ("Artifact", {"file_path": ".env"}, "deny"),
        ("Artifact", {"action": "upload_asset", "file_paths": ["README.md", ".env"]}, "deny"),
        ("Artifact", {"action": "delete_asset", "asset_id": "1"}, "deny"),
        ("Artifact", {"file_path": "README.md", "force": True}, "deny"),
        ("Projects", {"method": "project_write", "path": "a.md", "content": "Text"}, "pass"),
        ("Projects", {"method": "project_write", "local_path": "~/.ssh/id_ed25519"}, "deny"),
        ("Projects", {"method": "project_delete", "path": "a.md"}, "deny"),
        ("RemoteTrigger", {"action": "create", "body": {"prompt": "Run the tests"}}, "pass"),
        ("RemoteTrigger", {"action": "create", "body": {"prompt": f"Use {TOKEN}"}}, "deny"),
        ("PushNotification", {"message": "The build passed"}, "pass"),
        ("CronCreate", {"cron": "0 9 * * *", "prompt": "Check CI", "durable": True}, "pass"),
        ("WebSearch", {"query": "curl -X DELETE example"}, "pass"),
        ("WebSearch", {"query": f"why is {TOKEN} rejected"}, "deny"),
        ("Grep", {"pattern": "=", "glob": "*.py,.env", "output_mode": "content"}, "deny"),
        ("Grep", {"pattern": "=", "glob": "*.py .env", "output_mode": "content"}, "deny"),
        ("Grep", {"pattern": "=", "glob": "*.{py,md} *.js", "output_mode": "content"}, "pass"),
        ("mcp__mail__manage_trash", {"action": "empty_trash"}, "deny"),
        ("mcp__mail__manage_trash", {"action": "list"}, "pass"),
        ("mcp__store__batch", {"steps": [{"operation": "dropTable"}]}, "deny"),
        ("mcp__store__tables", {"action": "delete", "dry_run": True}, "pass"),
        ("mcp__tracker__manage_labels", {"action": "delete"}, "pass"),
        ("mcp__tracker__search_events", {"action": "delete"}, "pass"),
        ("mcp__notes__add", {"action": "Delete the old rows on Friday"}, "pass"),
        ("mcp__paas__graphql", {"query": "mutation { volumeDelete(id: 1) }"}, "deny"),
        ("mcp__http__request", {"method": "DELETE", "url": "https://example.com/a/1"}, "deny"),
        ("mcp__http__request", {"method": "DELETE", "url": "http://localhost/a/1"}, "pass"),
    ],
)
def test_tool_verdict(shared_workspace, tool, arguments, expected):
    assert shared_workspace.get_verdict(arguments, tool) == expected


def test_exit_worktree_is_denied_only_if_it_discards_work(workspace):
    worktree = workspace.project_dir / ".claude/worktrees/trial"
    workspace.run_git("worktree", "add", "-q", str(worktree))

    def get_exit_verdict(**arguments):
        return workspace.get_verdict(arguments, "ExitWorktree", cwd=str(worktree))

    assert get_exit_verdict(action="remove", discard_changes=True) == "pass"
    workspace.write_files({".claude/worktrees/trial/draft.py": "print('draft')\n"})
    assert get_exit_verdict(action="remove", discard_changes=True) == "deny"
    assert get_exit_verdict(action="remove") == "pass"
    assert get_exit_verdict(action="keep", discard_changes=True) == "pass"

    workspace.run_git("-C", str(worktree), "add", "draft.py")
    workspace.run_git("-C", str(worktree), "commit", "-qm", "Add a draft")
    assert get_exit_verdict(action="remove", discard_changes=True) == "deny"
