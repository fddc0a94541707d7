"""The interface to a git repository. `facts.git` implements it, and tests can fake it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, Protocol

from callfence.model.git_status import GitStatus
from callfence.model.unknown import Fact


class StashedFile(NamedTuple):
    path: str
    base_blob_id: str  # the content in the commit on which the stash was made
    stashed_blob_id: str


class Repository(Protocol):
    """One work tree. Paths are absolute. Whatever git could not answer is an `Unknown`."""

    @property
    def root(self) -> str:
        """The top directory of the work tree, with symbolic links resolved."""

    @property
    def git_dir(self) -> str:
        """`root/.git`, or the directory that it names in a linked worktree or a submodule."""

    @property
    def common_dir(self) -> str:
        """The git directory that all worktrees share."""

    @property
    def submodule_paths(self) -> Fact[Sequence[str]]: ...

    @property
    def current_branch(self) -> Fact[str]:
        """The branch that is checked out or being rebased; empty if HEAD is detached."""

    @property
    def default_branch(self) -> Fact[str]:
        """The branch that `origin/HEAD` names, or an empty string."""

    @property
    def tracked_env_files(self) -> Fact[Sequence[str]]:
        """The tracked `.env*` and `*.env` files, at any depth."""

    @property
    def has_assumed_unchanged_files(self) -> Fact[bool]: ...

    @property
    def conflict_time(self) -> float:
        """The Unix time at which a merge, rebase or similar stopped; 0 if none is in progress."""

    @property
    def has_stopped_operation(self) -> bool:
        """Whether there is a merge, rebase, cherry-pick, revert or `git am` to abort."""

    @property
    def config(self) -> Fact[Mapping[str, str]]:
        """The last value of each key in the effective configuration."""

    @property
    def remote_urls(self) -> Fact[Mapping[str, str]]:
        """The URL of each remote, by name."""

    def get_config_values(self, key: str) -> Fact[list[str]]:
        """Return every value of a key that may be repeated, such as `remote.origin.push`."""

    def run_query(
        self, *args: str, input_text: str = "", success_codes: Collection[int] = (0,)
    ) -> Fact[str]:
        """Return the output of the read-only command `git args`, which reads no work tree file."""

    def run_work_tree_query(self, *args: str, input_text: str = "") -> Fact[str]:
        """Like `run_query`, for a command that reads work tree files. Filters are disabled."""

    def get_statuses(self, path: str) -> Fact[Mapping[str, GitStatus]]:
        """Return the paths at, under or above `path` that differ from HEAD.

        A directory that is untracked or ignored as a whole is one entry.
        """

    def get_reported_statuses(self, path: str) -> Fact[Mapping[str, GitStatus]]:
        """Like `get_statuses`, but faster: it omits the edits that git itself does not notice."""

    def has_revision(self, revision: str) -> Fact[bool]: ...

    def hash_files(self, paths: Iterable[str]) -> Fact[dict[str, str]]:
        """Return the blob id that git would give to each of `paths` that is a regular file."""

    def get_worktree_path(self, name: str) -> str | None:
        """Return the root of the linked worktree called `name`, if there is one."""

    def list_files(self, cwd: str, options: Iterable[str], pathspecs: Iterable[str]) -> Fact[str]:
        """Return the output of `git ls-files` in `cwd`."""

    def may_have_tracked_files(self, directory: str) -> bool:
        """Return whether a file under `directory` is tracked, or that is unknown.

        Hidden files do not count, because they are placeholders such as `.gitkeep`.
        """

    def get_last_commit_time(self, path: str) -> Fact[int | None]:
        """Return the Unix time of the last commit that changed `path`, if there is one."""

    def list_stashed_files(self, stash: str) -> Fact[list[StashedFile]]:
        """Return the files that `stash` changes or adds, including its untracked files."""

    def read_blob(self, name: str) -> Fact[str]:
        """Return the text of a blob id or `revision:path`, with LF line endings."""
