"""Extracting an archive is denied if a member replaces content that git cannot restore."""

import shutil

import pytest

from callfence.facts import archives

OLD_TEXT = "An older version.\n"


def create_archives(workspace, members):
    """Create `~/a.zip` and `~/a.tar.gz`, each with the texts in `members`, given by name."""
    workspace.write_files({f"~/staging/{name}": text for name, text in members.items()})
    for archive_format in ("zip", "gztar"):
        shutil.make_archive(str(workspace.home / "a"), archive_format, workspace.home / "staging")


@pytest.mark.parametrize(
    ("member_name", "command", "expected"),
    [
        ("src/app.py", "tar xzf ~/a.tar.gz", "deny"),
        ("notes.md", "unzip -o ~/a.zip", "deny"),
        (".env", "yes | unzip ~/a.zip", "deny"),
        ("app.py", "tar -xf ~/a.tar.gz -C src", "deny"),
        ("docs/notes.md", "unzip -oj ~/a.zip", "deny"),
        ("v1/notes.md", "tar xf ~/a.tar.gz --strip-components 2", "deny"),
        ("letter.txt", "unzip -o ~/a.zip -d ~/Documents", "deny"),
        ("src/app.py", "tar xf ~/a.tar.gz ./src", "deny"),
        ("src/app.py", "tar xf ~/a.tar.gz ./tests", "pass"),
        ("src/app.py", "git stash && tar xf ~/a.tar.gz", "pass"),
        ("README.md", "tar xf ~/a.tar.gz", "pass"),
        ("v1/notes.md", "unzip -o ~/a.zip", "pass"),
        ("notes.md", "unzip ~/a.zip", "pass"),
        ("notes.md", "unzip -o ~/a.zip -x '*.md'", "pass"),
        ("notes.md", "tar xf ~/a.tar.gz --exclude notes.md", "pass"),
        ("notes.md", "tar xf ~/a.tar.gz --skip-old-files", "pass"),
        ("notes.md", "tar tf ~/a.tar.gz", "pass"),
    ],
)
def test_members_decide_the_verdict(workspace, member_name, command, expected):
    create_archives(workspace, {member_name: OLD_TEXT})
    assert workspace.get_verdict(command) == expected


@pytest.mark.parametrize("command", ["tar xf ~/a.tar.gz", "unzip -o ~/a.zip"])
def test_identical_member_loses_nothing(workspace, command):
    create_archives(workspace, {"notes.md": (workspace.project_dir / "notes.md").read_text()})
    assert workspace.get_verdict(command) == "pass"


@pytest.mark.parametrize("limit_name", ["MAX_MEMBERS", "MAX_TAR_BYTES"])
@pytest.mark.parametrize(("directory", "expected"), [("src", "deny"), ("dataset", "pass")])
def test_archive_past_a_limit(workspace, monkeypatch, limit_name, directory, expected):
    monkeypatch.setattr(archives, limit_name, 1)
    create_archives(workspace, {f"{directory}/{index}.py": OLD_TEXT for index in range(3)})
    assert workspace.get_verdict("tar xf ~/a.tar.gz") == expected


def test_corrupt_archive_may_hold_any_tracked_file(workspace):
    workspace.write_files({"a.zip": "PK, and no more of a zip file"})
    assert workspace.get_verdict("unzip -o a.zip") == "deny"
