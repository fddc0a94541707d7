"""An undo restores the exact tree after renames, type changes and unusual file names."""

import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import suppress

import pytest

from callfence.facts.git_cache import NANOSECONDS_PER_SECOND, FileStamp, is_stamp_stable
from support.trees import read_tree

POLICY = "~/.claude/callfence.toml"
UNUSUAL_NAMES = ("a\nb.txt", "a\rb.txt", os.fsdecode(b"caf\xe9.txt"), ":(top)*.txt", "-a, b ")
RANDOM_NAMES = (
    "src",
    "src/app.py",
    "src/util.py",
    "tests",
    "notes.md",
    "README.md",
    "new",
    "new/a",
)
# Makes file permissions apply to root.
DROP_CAPABILITIES = ("setpriv", "--bounding-set=-dac_override,-dac_read_search")


def wait_for_stable_stamps(directory):
    """Wait until a scan regards every existing file as older than itself."""
    stamp = FileStamp(0, 0, max(path.lstat().st_ctime_ns for path in directory.rglob("*")))
    while not is_stamp_stable(stamp, time.time_ns() - NANOSECONDS_PER_SECOND // 50):
        time.sleep(0.01)


def swap_directories(project):
    (project / "src").rename(project / "swap")
    (project / "draft").rename(project / "src")
    (project / "swap").rename(project / "draft")


def replace_directory(project):
    (project / "src").rename(project / "src.old")
    (project / "draft").rename(project / "src")


def move_directory_behind_link(project):
    (project / "src").rename(project / "lib")
    (project / "src").symlink_to("lib")


def replace_directory_with_file(project):
    shutil.rmtree(project / "src")
    (project / "src").write_text("a file\n")


def replace_files_with_directories(project):
    for name in ("notes.md", "README.md"):
        (project / name).unlink()
        (project / name / "empty/nested").mkdir(parents=True)


def replace_files_with_links(project):
    for name in ("notes.md", "README.md"):
        (project / name).unlink()
        (project / name).symlink_to("src")


def change_case(project):
    (project / "notes.md").rename(project / "Notes.md")
    (project / "src").rename(project / "Src")


@pytest.mark.parametrize(
    "change_tree",
    [
        swap_directories,
        replace_directory,
        move_directory_behind_link,
        replace_directory_with_file,
        replace_files_with_directories,
        replace_files_with_links,
        change_case,
    ],
)
def test_undo_reverses_restructuring(workspace, agent, project, run_cli, change_tree):
    workspace.write_files({"draft/app.py": "draft app\n", "draft/util.py": "draft util\n"})
    wait_for_stable_stamps(project)
    original_tree, original_names = read_tree(project), sorted(os.listdir(project))
    with agent.run_call():
        change_tree(project)
    changed_tree = read_tree(project)
    run_cli("undo", "--yes")
    assert read_tree(project) == original_tree
    assert sorted(os.listdir(project)) == original_names
    run_cli("undo", "--yes")
    assert read_tree(project) == changed_tree


def apply_random_operations(generator, project, count):
    for _ in range(count):
        path, other_path = (project / name for name in generator.sample(RANDOM_NAMES, 2))
        if any(item.parent.is_symlink() for item in (path, other_path)):
            continue
        operation = generator.choice(["rename", "rename", "rename", "remove", "write", "link"])
        with suppress(OSError):  # the tree does not permit it
            if operation == "rename":
                path.rename(other_path)
            elif operation == "link":
                path.symlink_to(other_path.name)
            elif path.is_symlink() or (operation == "remove" and path.is_file()):
                path.unlink()
            elif operation == "remove":
                shutil.rmtree(path)
            else:
                path.write_text(f"{generator.random()}\n")


@pytest.mark.parametrize("seed", range(8))
def test_undo_reverses_random_restructuring(agent, project, run_cli, seed):
    generator = random.Random(seed)
    apply_random_operations(generator, project, count=3)
    wait_for_stable_stamps(project)
    original_tree = read_tree(project)
    with agent.run_call():
        apply_random_operations(generator, project, count=15)
        (project / "created.txt").touch()
    run_cli("undo", "--since", "1h", "--yes")
    assert read_tree(project) == original_tree


def test_directory_that_replaced_a_tracked_file_is_saved(workspace, agent, project, run_cli):
    (project / "README.md").unlink()
    workspace.write_files({"README.md/part.md": "the user's\n"})
    assert "part.md" in agent.write_files({"README.md/part.md": None}).after["systemMessage"]
    run_cli("undo", "--yes")
    assert (project / "README.md/part.md").read_text() == "the user's\n"


def test_case_only_rename_on_case_insensitive_filesystem(agent, project, run_cli, monkeypatch):
    def ignore_case(function):
        def call_with_stored_name(path, *args, **options):
            if str(path).lower() == f"{project}/notes.md".lower():
                names = [name for name in os.listdir(project) if name.lower() == "notes.md"]
                path = project / names[0] if names else path
            return function(path, *args, **options)

        return call_with_stored_name

    for name in ("lstat", "stat", "open", "unlink"):
        monkeypatch.setattr(os, name, ignore_case(getattr(os, name)))
    original_tree = read_tree(project)
    with agent.run_call():
        (project / "notes.md").rename(project / "Notes.md")
        (project / "README.md").unlink()
    run_cli("undo", "--yes")
    assert read_tree(project) == original_tree


@pytest.mark.parametrize("state", ["clean", "modified", "staged"])
def test_unusual_names_are_restored(workspace, agent, project, run_cli, state):
    names = [*UNUSUAL_NAMES, *(f"{name}.d/file" for name in UNUSUAL_NAMES)]
    workspace.write_files(dict.fromkeys(names, "committed\n"))
    workspace.run_git("add", "-A")
    workspace.run_git("commit", "-qm", "Add files")
    if state == "staged":
        workspace.write_files(dict.fromkeys(names, "staged\n"))
        workspace.run_git("add", "-A")
    if state != "clean":
        workspace.write_files(dict.fromkeys(names, "modified\n"))
    wait_for_stable_stamps(project)
    original_tree, original_index = read_tree(project), workspace.run_git("ls-files", "-s")
    with agent.run_call() as result:
        workspace.run_git("reset", "-q")
        for name in names:
            (project / name).unlink()
    assert ("destroyed" in result.after.get("systemMessage", "")) == (state != "clean")
    run_cli("snapshots")
    run_cli("undo", "--yes")
    assert read_tree(project) == original_tree
    assert workspace.run_git("ls-files", "-s") == original_index


@pytest.mark.parametrize("autocrlf", ["true", "input"])
@pytest.mark.parametrize("is_renamed", [False, True])
def test_clean_files_keep_line_endings(workspace, agent, project, run_cli, autocrlf, is_renamed):
    workspace.run_git("config", "--global", "core.autocrlf", autocrlf)
    workspace.commit_files({"text/unix.txt": "a\nb\n", "text/windows.txt": "c\r\nd\r\n"})
    wait_for_stable_stamps(project)
    original_tree = read_tree(project)
    with agent.run_call():
        if is_renamed:
            (project / "text").rename(project / "renamed")
        else:
            shutil.rmtree(project / "text")
    snapshot_id = run_cli("undo", "--yes").split()[0]
    assert read_tree(project) == original_tree
    assert "Nothing to restore" in run_cli("undo", snapshot_id, "--yes")


@pytest.mark.parametrize("names", [("data/big.bin", "moved.bin"), ("data", "moved")])
def test_renamed_file_over_the_size_limit_is_moved_back(workspace, agent, project, run_cli, names):
    workspace.write_files({POLICY: "snapshots.max_file_mb = 0.001\n", "data/big.bin": "x" * 2000})
    wait_for_stable_stamps(project)
    original_tree = read_tree(project)
    with agent.run_call():
        (project / "data/big.bin").chmod(0o600)
        (project / names[0]).rename(project / names[1])
    run_cli("undo", "--yes")
    assert read_tree(project) == original_tree


def test_new_file_over_the_size_limit_blocks_only_its_removal(workspace, agent, project, run_cli):
    workspace.write_files({POLICY: "snapshots.max_file_mb = 0.001\n"})
    agent.write_files({"notes.md": None, "big.bin": "x" * 2000})
    assert "--force" in run_cli("undo", "--yes", exit_code=1)
    assert (project / "notes.md").exists() and (project / "big.bin").exists()


def test_both_names_of_a_hard_link_are_restored(agent, project, run_cli):
    (project / "alias.md").hardlink_to(project / "notes.md")
    original_tree = read_tree(project)
    agent.write_files({"alias.md": ""})
    run_cli("undo", "--yes")
    assert read_tree(project) == original_tree


def test_files_in_read_only_directories_are_restored(workspace, agent, project):
    prefix = DROP_CAPABILITIES if os.geteuid() == 0 else ()
    if prefix and not shutil.which(prefix[0]):
        pytest.skip("root ignores permissions, and setpriv is not installed")
    original_tree = read_tree(project)
    with agent.run_call():
        (project / "src/app.py").write_text("")
        (project / "src/new.py").write_text("new\n")
        shutil.rmtree(project / "tests")
        for directory in (project, project / "src"):
            directory.chmod(0o555)
    command = [*prefix, sys.executable, "-m", "callfence", "undo", "--yes"]
    subprocess.run(command, cwd=project, env=workspace.env, check=True)
    assert read_tree(project) == original_tree
    for directory in (project, project / "src"):
        assert directory.stat().st_mode & 0o777 == 0o555
        directory.chmod(0o755)


@pytest.mark.parametrize("arguments", [(), ("app.py",)])
def test_undo_runs_in_a_deleted_working_directory(agent, project, run_cli, monkeypatch, arguments):
    directory = project / "src"
    monkeypatch.chdir(directory)
    with agent.run_call():
        shutil.rmtree(directory)
    run_cli("undo", "--yes", *arguments, env={"PWD": str(directory)})
    assert (directory / "app.py").read_text() == "print('newer')\n"


def test_swapped_files_stay_the_users(workspace, agent, project):
    workspace.write_files({"draft/util.py": "draft util\n"})
    wait_for_stable_stamps(project)
    with agent.run_call() as result:
        swap_directories(project)
    assert result.after == {}
    assert agent.get_verdicts("git checkout src/util.py", "rm draft/app.py") == "deny deny"


def test_blocked_move_keeps_the_only_copy(workspace, agent, project, run_cli):
    workspace.write_files({POLICY: "snapshots.max_file_mb = 0.001\n", "big.bin": "x" * 2000})
    with agent.run_call():
        (project / "big.bin").rename(project / "moved.bin")
        (project / "big.bin").write_text("y" * 2000)
    assert "--force" in run_cli("undo", "--yes", exit_code=1)
    assert (project / "moved.bin").read_text() == "x" * 2000
