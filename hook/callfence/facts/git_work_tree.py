"""The status of the files in a work tree, cached for one call."""

from bisect import bisect_left
from collections.abc import Callable, Mapping
from functools import cached_property

from callfence.facts.filesystem import FileSystem
from callfence.facts.git_conflicts import classify_merged_files
from callfence.facts.git_index import find_unverified_files
from callfence.facts.repository import Repository
from callfence.model.git_status import GitStatus
from callfence.model.paths import iterate_parents
from callfence.model.unknown import Fact, Unknown, UnknownFactError, require_known

# After this many queries for single paths, one query for the whole work tree is cheaper.
MAX_SCOPED_QUERIES = 2
STATUS_OPTIONS = (
    "--porcelain",
    "-z",
    "--ignored=matching",
    "--untracked-files=normal",
    "--no-renames",
    "--ignore-submodules=all",
)


class StatusTable:
    """The result of one query, indexed for lookups by path."""

    def __init__(self, statuses: dict[str, GitStatus]) -> None:
        self._statuses = statuses

    @cached_property
    def _sorted_paths(self) -> list[str]:
        return sorted(self._statuses)

    def select_related(self, path: str) -> dict[str, GitStatus]:
        """Return the entries at, under or above `path`."""
        directory = path.rstrip("/")
        start = bisect_left(self._sorted_paths, f"{directory}/")
        end = bisect_left(self._sorted_paths, f"{directory}0")  # `0` is the character after `/`
        candidates = (*iterate_parents(path), path, *self._sorted_paths[start:end])
        return {name: self._statuses[name] for name in candidates if name in self._statuses}


class ScopedStatusCache:
    """Runs `query` for the first few paths, and then once for the whole work tree."""

    def __init__(self, root: str, query: Callable[[str], dict[str, GitStatus]]) -> None:
        self._root = root
        self._query = query
        self._tables: dict[str, Fact[StatusTable]] = {}

    def get_statuses(self, path: str) -> Fact[Mapping[str, GitStatus]]:
        tables = self._tables
        uses_whole_tree = self._root in tables or len(tables) >= MAX_SCOPED_QUERIES
        scope = self._root if uses_whole_tree and path not in tables else path
        if scope not in tables:
            try:
                tables[scope] = StatusTable(self._query(scope))
            except UnknownFactError as error:
                tables[scope] = error.unknown
        table = tables[scope]
        return table if isinstance(table, Unknown) else table.select_related(path)


def query_reported_statuses(
    repository: Repository, disk: FileSystem, scope: str
) -> dict[str, GitStatus]:
    output = require_known(repository.run_work_tree_query("status", *STATUS_OPTIONS, "--", scope))
    prefix = repository.root.rstrip("/")
    statuses = {
        f"{prefix}/{entry[3:].rstrip('/')}": _parse_status_code(entry[:2])
        for entry in output.split("\0")[:-1]
    }
    return statuses | classify_merged_files(repository, disk, statuses)


def find_unreported_edits(
    repository: Repository, disk: FileSystem, index_listing: str
) -> dict[str, GitStatus]:
    files = list(find_unverified_files(disk, repository.root, index_listing))
    blob_ids = require_known(repository.hash_files(file.path for file in files))
    return {
        file.path: file.status_if_edited
        for file in files
        if blob_ids.get(file.path, file.blob_id) != file.blob_id
    }


def _parse_status_code(code: str) -> GitStatus:
    """Convert the two letters of `git status --porcelain`: the index's, then the work tree's."""
    if code == "??":
        return GitStatus.UNTRACKED
    if code == "!!":
        return GitStatus.IGNORED
    if "U" in code or code == "AA":
        return GitStatus.CONFLICT
    if code in ("AD", "MD"):  # the index has the only copy
        return GitStatus.STAGED
    if "D" in code:
        return GitStatus.DELETED
    return GitStatus.STAGED if code.endswith(" ") else GitStatus.EDITED
