"""`.gitignore`, `git clean --exclude` and `rsync --exclude` follow git's pattern syntax."""

import os
import shlex

import pytest

from callfence.model.effect_kinds import EffectKind

SECRET_ASSIGNMENT = "API_TOKEN=fake-Pw93kTz6Yb41Hs8Qe5\n"


def list_targets(workspace, command, kind):
    """Return the targets of the effects of `kind`, relative to the project."""
    effects = workspace.analyze_call(command).effects
    return {
        os.path.relpath(effect.target, workspace.project_dir)
        for effect in effects
        if effect.kind is kind
    }


@pytest.mark.parametrize(
    ("ignore_rules", "path", "is_staged"),
    [
        (".env", ".env", False),
        (".env", "src/.env", False),
        ("/.env", ".env", False),
        ("**/.env", "src/.env", False),
        ("src/.env", "src/.env", False),
        ("src/", "src/.env", False),
        ("# secrets\r\n.env\r", ".env", False),
        ("!.env\n.env*", ".env", False),
        ("broken\\\n!\n.env", ".env", False),
        ("# .env", ".env", True),
        ("# never commit .env", ".env", True),
        (".env # secrets", ".env", True),
        (".env*\n!.env", ".env", True),
        ("/.env", "src/.env", True),
        (".env/", ".env", True),
        ("  .env", ".env", True),
    ],
)
def test_add_stages_secret_unless_rewritten_gitignore_matches(
    workspace, ignore_rules, path, is_staged
):
    workspace.write_files({path: SECRET_ASSIGNMENT})
    command = f"echo {shlex.quote(ignore_rules)} > .gitignore && git add -A"
    assert (path in list_targets(workspace, command, EffectKind.GIT_ADD)) is is_staged

    workspace.write_files({".gitignore": f"{ignore_rules}\n"})
    untracked_files = workspace.run_git("ls-files", "--others", "--exclude-standard").splitlines()
    assert (path in untracked_files) is is_staged


def test_negation_that_exposes_env_file_is_blocked(workspace):
    assert workspace.get_verdict("echo '!.env' >> .gitignore && git add -A") == "deny"


def test_comment_does_not_ignore_created_env_file(workspace):
    workspace.commit_files({".gitignore": "# TODO: ignore .env.local\n.env\n"})
    command = "cp .env .env.local && git add ."
    assert ".env.local" in list_targets(workspace, command, EffectKind.GIT_ADD)


@pytest.mark.parametrize(
    "options",
    [
        "-d -e notes.md",
        "-d -e /notes.md",
        "-d -e notes.md/",
        "-d -e src/notes.md",
        "-d -e '!notes.md'",
        "-d -e '*.md' -e '!/notes.md'",
        "-d -e '!.env'",
        "-dx -e .env -e data/",
        "-dx -e '!.env'",
        "-dX -e '!.env'",
        "-dX -e .env",
        "-dX -e /notes.md",
    ],
)
def test_clean_deletes_what_git_would(workspace, options):
    workspace.write_files({"src/notes.md": "draft\n"})
    dry_run_lines = workspace.run_git("clean", "--dry-run", *shlex.split(options)).splitlines()
    expected = {line.removeprefix("Would remove ").rstrip("/") for line in dry_run_lines}
    assert list_targets(workspace, f"git clean -f {options}", EffectKind.DELETE) == expected


@pytest.mark.parametrize(
    ("arguments", "is_deleted"),
    [
        ("--exclude=notes.md ~/export/ src/", False),
        ("--exclude=/notes.md ~/export/ src/", False),
        ("--exclude='*.md' --exclude='!notes.md' ~/export/ src/", False),
        ("--exclude=/src/notes.md ~/src .", False),
        ("--exclude=/notes.md ~/src .", True),
        ("--exclude=notes.md/ ~/export/ src/", True),
    ],
)
def test_rsync_keeps_only_excluded_files(workspace, arguments, is_deleted):
    workspace.write_files({"src/notes.md": "draft\n", "~/export/a": "\n", "~/src/a": "\n"})
    deleted_paths = list_targets(workspace, f"rsync -a --delete {arguments}", EffectKind.DELETE)
    assert ("src/notes.md" in deleted_paths) is is_deleted
