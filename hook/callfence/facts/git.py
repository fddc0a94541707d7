"""The `Repository` on disk. git itself reads the index, the refs and the configuration."""

import os
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property, partial

from callfence.facts.filesystem import FileKind, FileSystem
from callfence.facts.git_cache import get_or_run_query
from callfence.facts.git_config import CONFIG_QUERY, ConfigEntry, list_config_paths, parse_config
from callfence.facts.git_conflicts import CONFLICT_STATE_FILES
from callfence.facts.git_history import list_changed_files, list_commit_times
from callfence.facts.git_index import INDEX_QUERY
from callfence.facts.git_process import GitRunner
from callfence.facts.git_work_tree import (
    ScopedStatusCache,
    find_unreported_edits,
    query_reported_statuses,
)
from callfence.facts.repository import StashedFile
from callfence.model.app_paths import AppPaths
from callfence.model.git_status import GitStatus
from callfence.model.limits import Deadline
from callfence.model.paths import join_normalized
from callfence.model.text import normalize_newlines
from callfence.model.unknown import Fact, Unknown, UnknownFactError, require_known

REFTABLE_LIST = "reftable/tables.list"  # rewritten by every ref update, if refs are in a reftable
REBASED_BRANCH_FILES = ("rebase-merge/head-name", "rebase-apply/head-name")
OPERATION_STATE_DIRECTORIES = ("rebase-merge", "rebase-apply", "sequencer")
ENV_FILE_PATHSPECS = (":(glob)**/.env*", ":(glob)**/*.env")
SUCCESS_OR_NOT_FOUND = (0, 1)
PATH_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r"})


class GitRepository:
    """Caches its results, so an instance serves one call. `Repository` documents the members."""

    def __init__(
        self, root: str, disk: FileSystem, app_paths: AppPaths, deadline: Deadline
    ) -> None:
        self.root = root
        self._disk = disk
        self._app_paths = app_paths
        self._deadline = deadline
        self._has_tracked_files: dict[str, bool] = {}

    @cached_property
    def runner(self) -> GitRunner:
        return GitRunner(self.root, self.git_dir, self._app_paths, self._deadline)

    @cached_property
    def git_dir(self) -> str:
        dot_git = f"{self.root}/.git"
        if self._disk.get_kind(dot_git) is FileKind.MISSING:  # `root` is itself a git directory
            return self.root
        pointer = self._disk.read_text(dot_git) or ".git"
        return join_normalized(self.root, pointer.removeprefix("gitdir:").strip())

    @cached_property
    def common_dir(self) -> str:
        return join_normalized(self.git_dir, self._read_value(f"{self.git_dir}/commondir"))

    @cached_property
    def submodule_paths(self) -> Fact[list[str]]:
        gitmodules = f"{self.root}/.gitmodules"
        if self._disk.get_kind(gitmodules) is not FileKind.FILE:
            return []
        output = self._run_cached_query([gitmodules], *CONFIG_QUERY, "--file", gitmodules)
        if isinstance(output, Unknown):
            return output
        entries = (entry for entry in parse_config(output) if entry.key.endswith(".path"))
        return [join_normalized(self.root, entry.value) for entry in entries]

    @cached_property
    def current_branch(self) -> Fact[str]:
        ref = self._read_symbolic_ref(self.git_dir, "HEAD")
        if isinstance(ref, Unknown):
            return ref
        for name in REBASED_BRANCH_FILES:
            ref = ref or self._read_value(f"{self.git_dir}/{name}")
        return ref.partition("refs/heads/")[2]

    @cached_property
    def default_branch(self) -> Fact[str]:
        ref = self._read_symbolic_ref(self.common_dir, "refs/remotes/origin/HEAD")
        return ref if isinstance(ref, Unknown) else ref.removeprefix("refs/remotes/origin/")

    @cached_property
    def tracked_env_files(self) -> Fact[list[str]]:
        query = ("--no-literal-pathspecs", "ls-files", "-z", "--", *ENV_FILE_PATHSPECS)
        output = self._query_index(*query)
        if isinstance(output, Unknown):
            return output
        return [f"{self.root}/{name}" for name in output.split("\0")[:-1]]

    @cached_property
    def has_assumed_unchanged_files(self) -> Fact[bool]:
        output = self._query_index("ls-files", "-z", "-v")
        return output if isinstance(output, Unknown) else "\0h " in f"\0{output}"

    @cached_property
    def conflict_time(self) -> float:
        state_paths = (f"{self.git_dir}/{name}" for name in CONFLICT_STATE_FILES)
        return max(map(self._disk.get_modification_time, state_paths))

    @property
    def has_stopped_operation(self) -> bool:
        state_paths = (f"{self.git_dir}/{name}" for name in OPERATION_STATE_DIRECTORIES)
        return bool(self.conflict_time) or any(map(self._disk.path_exists, state_paths))

    @cached_property
    def config(self) -> Fact[Mapping[str, str]]:
        entries = self._config_entries
        if isinstance(entries, Unknown):
            return entries
        return {entry.key: entry.value for entry in entries}

    @cached_property
    def remote_urls(self) -> Fact[dict[str, str]]:
        if isinstance(self.config, Unknown):
            return self.config
        return {
            key.removeprefix("remote.").removesuffix(".url"): url
            for key, url in self.config.items()
            if key.startswith("remote.") and key.endswith(".url")
        }

    def get_config_values(self, key: str) -> Fact[list[str]]:
        entries = self._config_entries
        if isinstance(entries, Unknown):
            return entries
        return [entry.value for entry in entries if entry.key == key]

    def run_query(
        self, *args: str, input_text: str = "", success_codes: Collection[int] = (0,)
    ) -> Fact[str]:
        return self.runner.run_query(*args, input_text=input_text, success_codes=success_codes)

    def run_work_tree_query(self, *args: str, input_text: str = "") -> Fact[str]:
        if isinstance(self.config, Unknown):
            return self.config
        filter_keys = [key for key in self.config if key.startswith("filter.")]
        return self.runner.run_query(*args, input_text=input_text, cleared_config_keys=filter_keys)

    def get_reported_statuses(self, path: str) -> Fact[Mapping[str, GitStatus]]:
        return self._reported_statuses.get_statuses(path)

    def get_statuses(self, path: str) -> Fact[Mapping[str, GitStatus]]:
        reported = self.get_reported_statuses(path)
        if isinstance(reported, Unknown):
            return reported
        if reported.get(path) in (GitStatus.UNTRACKED, GitStatus.IGNORED, GitStatus.EDITED):
            return reported
        unreported = self._unreported_edits.get_statuses(path)
        return unreported if isinstance(unreported, Unknown) else {**reported, **unreported}

    def has_revision(self, revision: str) -> Fact[bool]:
        # Unlike `rev-parse --verify`, this distinguishes a missing revision from a failure.
        output = self.run_query("cat-file", "--batch-check=found", input_text=f"{revision}\n")
        return output if isinstance(output, Unknown) else output == "found\n"

    def hash_files(self, paths: Iterable[str]) -> Fact[dict[str, str]]:
        files = [path for path in paths if self._disk.get_kind(path) is FileKind.FILE]
        if not files:
            return {}
        lines = "".join(f'"{path.translate(PATH_ESCAPES)}"\n' for path in files)
        output = self.run_work_tree_query("hash-object", "--stdin-paths", input_text=lines)
        if isinstance(output, Unknown):
            return output
        return dict(zip(files, output.split(), strict=True))

    def get_worktree_path(self, name: str) -> str | None:
        directory = f"{self.common_dir}/worktrees/{name}"
        dot_git_path = self._read_value(f"{directory}/gitdir")
        return os.path.dirname(join_normalized(directory, dot_git_path)) if dot_git_path else None

    def list_files(self, cwd: str, options: Iterable[str], pathspecs: Iterable[str]) -> Fact[str]:
        global_options = ("-C", self._disk.resolve_path(cwd), "--no-literal-pathspecs")
        return self.run_query(*global_options, "ls-files", *options, "--", *pathspecs)

    def may_have_tracked_files(self, directory: str) -> bool:
        if directory not in self._has_tracked_files:
            output = self._query_index("ls-files", "-z", "--", directory)
            self._has_tracked_files[directory] = isinstance(output, Unknown) or any(
                not os.path.basename(path).startswith(".") for path in output.split("\0")[:-1]
            )
        return self._has_tracked_files[directory]

    def get_last_commit_time(self, path: str) -> Fact[int | None]:
        try:
            return next(iter(list_commit_times(self, "-1", "HEAD", "--", path)), None)
        except UnknownFactError as error:
            return error.unknown

    def list_stashed_files(self, stash: str) -> Fact[list[StashedFile]]:
        diff = ("diff-tree", "--no-commit-id", "--root", "--end-of-options")
        try:
            files = list_changed_files(self, *diff, f"{stash}^", stash)
            if require_known(self.has_revision(f"{stash}^3")):  # a root commit of untracked files
                files += list_changed_files(self, *diff, f"{stash}^3")
        except UnknownFactError as error:
            return error.unknown
        return [StashedFile(*file) for file in files]

    def read_blob(self, name: str) -> Fact[str]:
        output = self.run_query("cat-file", "blob", name)
        return output if isinstance(output, Unknown) else normalize_newlines(output)

    @cached_property
    def _reported_statuses(self) -> ScopedStatusCache:
        def query_statuses(scope: str) -> dict[str, GitStatus]:
            statuses = query_reported_statuses(self, self._disk, scope)
            # git omits a directory that it may not read, such as a container's data volume.
            unreadable = (f"{self.root}/{name}" for name in self.runner.unreadable_directories)
            return dict.fromkeys(unreadable, GitStatus.UNTRACKED) | statuses

        return ScopedStatusCache(self.root, query_statuses)

    @cached_property
    def _unreported_edits(self) -> ScopedStatusCache:
        def query_edits(scope: str) -> dict[str, GitStatus]:
            listing = require_known(self._query_index(*INDEX_QUERY, "--", scope))
            return find_unreported_edits(self, self._disk, listing)

        return ScopedStatusCache(self.root, query_edits)

    @cached_property
    def _config_entries(self) -> Fact[list[ConfigEntry]]:
        home = self._app_paths.home

        def list_dependencies(output: str) -> list[str]:
            paths = [f"{self.common_dir}/config", f"{self.git_dir}/config.worktree"]
            if "includeif.onbranch:" in output:
                paths += [f"{self.git_dir}/HEAD", f"{self.git_dir}/{REFTABLE_LIST}"]
            return [*paths, *list_config_paths(output, home)]

        run_query = partial(self.run_query, *CONFIG_QUERY)
        output = get_or_run_query((self.git_dir, home), run_query, list_dependencies)
        return output if isinstance(output, Unknown) else list(parse_config(output))

    def _read_symbolic_ref(self, directory: str, name: str) -> Fact[str]:
        """Return the ref that `name` points to; empty if it is missing or not symbolic."""
        dependencies = [f"{directory}/{name}", f"{directory}/{REFTABLE_LIST}"]
        output = self._run_cached_query(
            dependencies, "symbolic-ref", "--quiet", name, success_codes=SUCCESS_OR_NOT_FOUND
        )
        return output if isinstance(output, Unknown) else output.strip()

    def _query_index(self, *args: str) -> Fact[str]:
        return self._run_cached_query([f"{self.git_dir}/index"], *args)

    def _run_cached_query(
        self, dependencies: list[str], *args: str, success_codes: Collection[int] = (0,)
    ) -> Fact[str]:
        run_query = partial(self.run_query, *args, success_codes=success_codes)
        return get_or_run_query((self.git_dir, *args), run_query, lambda _output: dependencies)

    def _read_value(self, path: str) -> str:
        """Return the content of a one-line state file, or an empty string."""
        return (self._disk.read_text(path) or "").strip()
