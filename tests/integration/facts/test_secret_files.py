"""Secret files, recognized by name, content and git status."""

from support.scenarios import (
    ENV_WITH_SECRET,
    get_verdicts,
)


def test_symlink_is_followed_on_read_but_not_on_delete(workspace):
    (workspace.project_dir / "settings").symlink_to(".env")
    (workspace.project_dir / "papers").symlink_to(workspace.home / "Documents")
    verdict = workspace.get_verdict({"file_path": str(workspace.project_dir / "settings")}, "Read")
    assert verdict == "deny"
    assert workspace.get_verdict("rm -rf papers") == "pass"
    assert workspace.get_verdict("rm -rf papers/") == "deny"


def test_staging_all_files_reports_unignored_secret(workspace):
    workspace.write_files({"config/.env.production": "DB_PASSWORD=Zk38fLq0Ra77\n"})
    assert ".env.production" in workspace.decide_call("git add -A").reason


def test_committed_env_file_without_secret_is_public(workspace):
    workspace.commit_files({".env.development": "PORT=3000\n"})
    assert workspace.get_verdict("cat .env.development") == "pass"


def test_staging_secret_in_new_repository_is_denied(workspace):
    workspace.write_files({"~/fresh/.env": "DB_PASSWORD=Zk38fLq0Ra77\n"})
    assert workspace.get_verdict("cd ~/fresh && git init && git add -A") == "deny"


def test_secret_added_to_tracked_env_file_is_detected(workspace):
    workspace.commit_files({".env.test": "API_TOKEN=\n"})
    commands = (
        "git diff",
        "git grep TOKEN",
        "git grep RETRIES",
        "git diff --stat",
        "git commit -m a",
    )
    assert get_verdicts(workspace, *commands) == "pass pass pass pass pass"
    workspace.write_files({".env.test": ENV_WITH_SECRET})
    workspace.run_git("add", ".env.test")
    assert get_verdicts(workspace, *commands) == "deny deny pass pass deny"
    disclosing_commands = (
        "git diff main",
        "git diff -- .",
        "git grep -n TOKEN -- .",
        "git -C src diff HEAD",
    )
    assert get_verdicts(workspace, *disclosing_commands) == "deny deny deny deny"
    safe_commands = (
        "git diff src",
        "git diff main..topic",
        "git diff main topic",
        "git grep TOKEN src",
    )
    assert get_verdicts(workspace, *safe_commands) == "pass pass pass pass"
