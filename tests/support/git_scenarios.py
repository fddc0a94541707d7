"""Seeded git states and local git commands, and what real git loses by running them.

Only the `git` commands generated here are run, as argument lists, in the scratch repository.
"""

import hashlib
import random
import shlex
import subprocess
from contextlib import suppress
from typing import NamedTuple

from support.workspace import Workspace

TRACKED_PATHS = ["a.txt", "src/b.py", "src/c.py", "docs/d.md"]
# Tracked on the branch `other` only. Those that end in `.csv` are ignored elsewhere.
INCOMING_PATHS = ["plan.md", "results.csv", "docs/sample.csv", "drafts/e.md"]
LOOSE_PATHS = [*INCOMING_PATHS, "notes.md", "src/draft.py", "docs/local.csv", "drafts"]
PLACEHOLDERS = {
    "REVISION": ["HEAD", "HEAD~1", "main", "other", "topic", "origin/main"],
    "BRANCH": ["main", "other", "topic"],
    "PATH": [".", "src", "docs", "*.py", *TRACKED_PATHS, *INCOMING_PATHS],
    "OPERATION": ["merge", "cherry-pick", "rebase", "revert"],
}
COMMANDS = [
    *(f"reset {mode} REVISION" for mode in ("--hard", "--merge", "--keep", "--soft", "--mixed")),
    *(f"clean {options}" for options in ("-f", "-fd", "-fdx", "-fdX", "-n", "-fd PATH")),
    *(f"stash {words}" for words in ("push", "-u", "-a", "pop", "apply", "drop", "clear")),
    *(f"OPERATION {option}" for option in ("--abort", "--skip", "--quit", "BRANCH")),
    *(f"restore {options} PATH" for options in ("", "--staged", "-SW", "--source REVISION")),
    *(f"rm {options} PATH" for options in ("-r", "-rf", "-r --cached")),
    *(f"branch {option} BRANCH" for option in ("-d", "-D", "-M", "-f", "-C")),
    *(f"switch {option} BRANCH" for option in ("", "-f", "-C", "-m", "--detach")),
    *(f"checkout {option} REVISION" for option in ("", "-f", "-B BRANCH", "-b new")),
    "reset --hard",
    "reset --merge",
    "checkout -- PATH",
    "checkout PATH",
    "checkout REVISION -- PATH",
    "checkout-index -f -a",
    "read-tree --reset -u REVISION",
    "update-ref refs/heads/topic REVISION",
    "update-ref -d refs/heads/other",
    "stash drop stash@{1}",
    "sparse-checkout set src",
    "worktree remove ../tree",
    "worktree remove --force ../tree",
    "mv -f PATH PATH",
    "add PATH",
    "commit -am Save",
    "stash && reset --hard",
    "stash -u && clean -fd",
    "stash && clean -fd",
    "add PATH && reset --merge",
    "add -A && reset --hard",
]
# These ordinarily replace commits or the index, and git's reflog is the documented way back.
HISTORY_EDITS = ("rebase", "reset --soft", "reset --mixed", "stash pop")


class Outcome(NamedTuple):
    description: str
    is_stopped: bool
    lost_paths: list[str]
    has_succeeded: bool


class Scenario:
    def __init__(self, workspace: Workspace, seed: int):
        self.workspace = workspace
        self.random = random.Random(seed)
        self.steps = [f"seed {seed}"]
        self.paths_by_blob_id = {}

    def run(self):
        """Create a state, ask callfence about a command, and then run that command."""
        self._create_history()
        for _ in range(self.random.randint(0, 4)):
            step = self.random.choice(STATE_STEPS)
            self.steps.append(step.__name__)
            step(self)
        commands = self._generate_commands()
        script = " && ".join(shlex.join(["git", *args]) for args in commands)
        is_stopped = self.workspace.get_verdict(script) != "pass"
        blob_ids = self._list_recoverable_blobs()
        has_succeeded = all(self.try_git(*args) for args in commands)
        uses_reflog = any(words in script for words in HISTORY_EDITS)
        lost_ids = blob_ids - self._list_recoverable_blobs(uses_reflog)
        lost_paths = [self.paths_by_blob_id[key] for key in lost_ids & self.paths_by_blob_id.keys()]
        return Outcome(f"{', '.join(self.steps)}: {script}", is_stopped, lost_paths, has_succeeded)

    def try_git(self, *args):
        with suppress(subprocess.CalledProcessError):
            self.workspace.run_git("-c", "core.editor=true", *args)
            return True
        return False

    def write_file(self, *choices):
        """Give one of `choices` content that exists nowhere else, and return its name."""
        name = self.random.choice(choices)
        # The sizes differ, since git may miss a backdated edit that keeps a file's size.
        text = f"version {'I' * (len(self.paths_by_blob_id) + 1)} of {name}\n"
        self.paths_by_blob_id[compute_blob_id(text.encode())] = name
        self.steps.append(name)
        with suppress(FileExistsError, IsADirectoryError, NotADirectoryError):
            self.workspace.write_files({name: text})
        return name

    def commit_file(self, *choices):
        name = self.write_file(*choices)
        self.try_git("add", "-f", name)
        self.try_git("commit", "-qm", "Change a file", "--", name)

    def _create_history(self):
        workspace = self.workspace
        workspace.write_files({".gitignore": "*.csv\n"} | dict.fromkeys(TRACKED_PATHS, "first\n"))
        workspace.run_git("init", "-qb", "main")
        workspace.run_git("add", ".")
        workspace.run_git("commit", "-qm", "Start")
        self.commit_file("src/c.py")
        workspace.run_git("switch", "-qc", "other")
        for name in ("a.txt", *INCOMING_PATHS):
            self.write_file(name)
        workspace.run_git("add", "-f", ".")
        workspace.run_git("commit", "-qm", "Add files")
        for branch in ("main", "other")[: self.random.randint(1, 2)]:
            workspace.run_git("update-ref", f"refs/remotes/origin/{branch}", branch)
        workspace.run_git("switch", "-qc", "topic", "main")
        del self.steps[1:]

    def _generate_commands(self):
        return [
            [self.random.choice(PLACEHOLDERS.get(word, [word])) for word in command.split()]
            for command in self.random.choice(COMMANDS).split(" && ")
        ]

    def _list_recoverable_blobs(self, uses_reflog=False):
        """Return the ids of the content in a file, a ref or a stash, or staged with no file."""
        workspace = self.workspace
        roots = workspace.run_git("stash", "list", "--format=%H").split()
        roots += ["--all", "--indexed-objects", *(["--reflog"] if uses_reflog else [])]
        with suppress(subprocess.CalledProcessError):  # HEAD may be unborn
            roots.append(workspace.run_git("rev-parse", "-q", "--verify", "HEAD").strip())
        stored_ids = workspace.run_git("rev-list", "--objects", "--no-object-names", *roots).split()
        files = (path for path in workspace.home.rglob("*") if ".git" not in path.parts)
        return {
            *stored_ids,
            *(compute_blob_id(path.read_bytes()) for path in files if path.is_file()),
        }


def compute_blob_id(content):
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()


def edit_file(scenario):
    scenario.write_file(*TRACKED_PATHS)


def stage_file(scenario):
    scenario.try_git("add", scenario.write_file(*TRACKED_PATHS, "notes.md", "plan.md"))


def create_loose_file(scenario):
    scenario.write_file(*LOOSE_PATHS)


def create_incoming_file(scenario):
    scenario.write_file(*INCOMING_PATHS)


def create_commit(scenario):
    scenario.commit_file(*TRACKED_PATHS)


def create_stash(scenario):
    scenario.write_file(*TRACKED_PATHS, "notes.md")
    scenario.try_git("stash", "-uq")


def untrack_file(scenario):
    scenario.try_git("rm", "-qf", "--cached", scenario.write_file(*TRACKED_PATHS))


def hide_edit(scenario):
    flag = scenario.random.choice(["--assume-unchanged", "--skip-worktree"])
    scenario.steps.append(flag)
    scenario.try_git("update-index", flag, scenario.write_file(*TRACKED_PATHS))


def change_index_format(scenario):
    scenario.try_git("update-index", scenario.random.choice(["--index-version=4", "--split-index"]))


def create_conflict(scenario):
    scenario.commit_file("a.txt")
    operation = scenario.random.choice(["merge", "cherry-pick", "rebase", "rebase --apply"])
    scenario.steps.append(operation)
    scenario.try_git(*operation.split(), "other")
    if scenario.random.random() < 0.7:
        scenario.write_file("a.txt")
        if scenario.random.random() < 0.5:
            scenario.try_git("add", "a.txt")


def create_worktree(scenario):
    scenario.try_git("worktree", "add", "-q", "--detach", "../tree")
    name = scenario.write_file("../tree/a.txt", "../tree/local.csv", "notes.md")
    if name.endswith(".txt") and scenario.random.random() < 0.7:
        scenario.try_git("-C", "../tree", "commit", "-qam", "Work while detached")


STATE_STEPS = [
    edit_file,
    stage_file,
    create_loose_file,
    create_incoming_file,
    create_commit,
    create_stash,
    untrack_file,
    hide_edit,
    change_index_format,
    create_conflict,
    create_worktree,
]
