"""Lists the files in a directory that git cannot restore and that no build regenerates."""

import os
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import islice

from callfence.facts.file_categories import FileCategory, has_category
from callfence.facts.git import GitRepository
from callfence.facts.git_changes import WorkTreeChanges, query_work_tree_changes
from callfence.facts.loss.valuable_files import CACHE_MARKER_FILES
from callfence.model.unknown import UnknownFactError, require_known
from callfence.snapshots.content import is_real_directory
from callfence.snapshots.git_queries import list_unchecked_files
from callfence.snapshots.records import UNOBSERVED, Skipped, Version

# These two keep a scan within about 0.2 s. The first applies to each untracked directory.
MAX_DIRECTORY_ENTRIES = 5_000
MAX_ROOT_ENTRIES = 20_000
MAX_BUILD_DIRECTORY_ENTRIES = 200
CRITICAL_CATEGORIES = (FileCategory.DATABASE, FileCategory.SECRET)
OVERSIZE_RECHECK_SECONDS = 600
OVERSIZE_REASON = (
    f"over the limit of {MAX_DIRECTORY_ENTRIES:,} entries in a directory "
    f"or {MAX_ROOT_ENTRIES:,} in a project"
)
RESTORE_TEMP_NAME = ".callfence-undo.tmp"


class ListingKind(Enum):
    GIT = auto()
    WALK = auto()  # there is no repository, or git failed
    DEFERRED = auto()  # nothing was listed, so only the files in the baseline are checked


@dataclass
class Listing:
    root: str
    kind: ListingKind
    repository: GitRepository | None
    start_time: float = field(default_factory=time.time)
    head: str = ""
    paths: set[str] = field(default_factory=set)
    committed_versions: dict[str, Version] = field(default_factory=dict)  # of tracked `paths`
    staged_versions: dict[str, Version] = field(default_factory=dict)  # that only the index has
    skipped_dirs: dict[str, float] = field(default_factory=dict)  # as in `RootState`
    nested_roots: list[str] = field(default_factory=list)
    git_error: str = ""

    def list_skipped(self) -> list[Skipped]:
        is_tracked = bool(self.git_error)  # a walk does not tell tracked files from the others
        return [Skipped(path, OVERSIZE_REASON, is_tracked) for path in self.skipped_dirs]


def is_repository(directory: str) -> bool:
    return os.path.lexists(f"{directory}/.git")


def list_root(
    root: str, repository: GitRepository | None, state_dir: str, known_oversize: Mapping[str, float]
) -> Listing:
    """`known_oversize` holds the `skipped_dirs` of the previous listing."""
    listing = Listing(root, ListingKind.WALK, repository)
    collector = PathCollector(listing, state_dir, known_oversize)
    if repository:
        try:
            changes = query_work_tree_changes(repository)
            unchecked_paths = list_unchecked_files(repository)
            submodule_paths = require_known(repository.submodule_paths)
        except UnknownFactError as error:
            listing.git_error = str(error)
        else:
            listing.kind = ListingKind.GIT
            listing.nested_roots += filter(is_repository, submodule_paths)
            listing.committed_versions = dict.fromkeys(unchecked_paths, UNOBSERVED)
            _add_tracked_changes(listing, changes)
            # git does not list a directory that has replaced a tracked file.
            hidden_dirs = filter(is_real_directory, changes.tracked)
            collector.add_paths([*changes.untracked, *hidden_dirs], is_ignored=False)
            collector.add_paths(changes.ignored, is_ignored=True)
            return listing
    collector.add_root_entries()
    return listing


def _add_tracked_changes(listing: Listing, changes: WorkTreeChanges) -> None:
    listing.head = changes.head
    for path, change in changes.tracked.items():
        listing.committed_versions[path] = Version(*change.committed)
        if change.is_staged_only:
            listing.staged_versions[path] = Version(*change.staged)
    listing.paths.update(listing.committed_versions)


class PathCollector:
    """Adds untracked files to a listing, within the limits. It follows no symbolic link."""

    def __init__(
        self, listing: Listing, state_dir: str, known_oversize: Mapping[str, float]
    ) -> None:
        self._listing = listing
        self._state_dir = os.path.realpath(state_dir)
        self._known_oversize = known_oversize
        self._remaining_entry_count = MAX_ROOT_ENTRIES

    def add_root_entries(self) -> None:
        root = self._listing.root
        entries = _read_directory(root, MAX_DIRECTORY_ENTRIES + 1)
        if len(entries) > MAX_DIRECTORY_ENTRIES:
            self._listing.skipped_dirs[root] = time.time()
        else:
            paths = sorted(entry.path for entry in entries if entry.name != ".git")
            self.add_paths(paths, is_ignored=False)

    def add_paths(self, paths: Iterable[str], is_ignored: bool) -> None:
        directories = []
        for path in paths:
            if self._is_expendable(path, is_ignored):
                continue
            if is_real_directory(path):
                directories.append(path)
            elif self._remaining_entry_count > 0:
                self._remaining_entry_count -= 1
                self._listing.paths.add(path)
            else:
                self._listing.skipped_dirs[os.path.dirname(path)] = time.time()
        for directory in directories:
            check_time = self._known_oversize.get(directory, 0)
            if time.time() - check_time < OVERSIZE_RECHECK_SECONDS:
                self._listing.skipped_dirs[directory] = check_time
            elif not self._add_directory(directory, is_ignored):
                self._listing.skipped_dirs[directory] = time.time()

    def _add_directory(self, top_directory: str, is_ignored: bool) -> bool:
        """Add every file under `top_directory`, or return False if there are too many."""
        max_entry_count = min(MAX_DIRECTORY_ENTRIES, self._remaining_entry_count)
        entry_count = 0
        paths = []
        pending_dirs = [top_directory]
        while pending_dirs:
            directory = pending_dirs.pop()
            if is_repository(directory):
                self._listing.nested_roots.append(directory)
                continue
            if any(os.path.lexists(f"{directory}/{name}") for name in CACHE_MARKER_FILES):
                continue
            if self._is_build_output(directory, is_ignored):
                paths += _list_critical_files(directory)
                continue
            entries = _read_directory(directory, max_entry_count - entry_count + 1)
            entry_count += len(entries)
            if entry_count > max_entry_count:
                return False
            for entry in entries:
                if self._is_expendable(entry.path, is_ignored):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    pending_dirs.append(entry.path)
                else:
                    paths.append(entry.path)
        self._remaining_entry_count -= entry_count
        self._listing.paths.update(paths)
        return True

    def _is_expendable(self, path: str, is_ignored: bool) -> bool:
        name = os.path.basename(path)
        return (
            name == RESTORE_TEMP_NAME
            or path == self._state_dir
            or has_category(name, FileCategory.CACHE)
            or (is_ignored and has_category(name, FileCategory.DISPOSABLE))
        )

    def _is_build_output(self, directory: str, is_ignored: bool) -> bool:
        parent, name = os.path.split(directory)
        if not has_category(name, FileCategory.BUILD) or has_category(name, FileCategory.SCRATCH):
            return False
        if is_ignored:
            return True
        # In a repository, build output is ignored; a directory that is not may hold new sources.
        siblings = _read_directory(parent, MAX_DIRECTORY_ENTRIES)
        return self._listing.kind is ListingKind.WALK and any(
            has_category(sibling.name, FileCategory.MANIFEST) for sibling in siblings
        )


def _list_critical_files(build_directory: str) -> list[str]:
    """Return the databases and secret files at the top of `build_directory`."""
    return [
        entry.path
        for entry in _read_directory(build_directory, MAX_BUILD_DIRECTORY_ENTRIES)
        if entry.is_file(follow_symlinks=False)
        and any(has_category(entry.name, category) for category in CRITICAL_CATEGORIES)
    ]


def _read_directory(directory: str, max_entry_count: int) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(directory) as entries:
            return list(islice(entries, max_entry_count))
    except OSError:
        return []
