"""Separates the user's work from build output, among files that git does not track."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from callfence.facts.file_categories import FileCategory, has_category
from callfence.facts.filesystem import ELF_MAGIC, FileKind, require_readable
from callfence.facts.generated_files import (
    MAX_HEADER_LENGTH,
    has_generated_header,
    has_strict_generated_header,
)
from callfence.facts.loss.valuable_files import CACHE_MARKER_FILES, ValuableFileSearch
from callfence.facts.repository_finder import is_repository_root
from callfence.facts.secret_files import is_secret_file
from callfence.facts.traversal import walk_directory
from callfence.facts.workspace import Facts
from callfence.model.git_status import (
    TRACKED_STATUSES,
    UNCOMMITTED_OR_UNPUSHED_STATUSES,
    GitStatus,
)
from callfence.model.paths import is_within

MACH_O_MAGIC = b"\xcf\xfa\xed\xfe"
MACH_O_UNIVERSAL_MAGIC = b"\xca\xfe\xba\xbe"
EXECUTABLE_MAGIC_NUMBERS = (ELF_MAGIC, MACH_O_MAGIC, MACH_O_UNIVERSAL_MAGIC)
DATA_CATEGORIES = (FileCategory.DATA, FileCategory.IRREPLACEABLE)
REGENERATED_IF_UNTRACKED = (FileCategory.DISPOSABLE, FileCategory.LOCKFILE)
REGENERATED_IF_IGNORED = (*REGENERATED_IF_UNTRACKED, FileCategory.BUILD, FileCategory.GENERATED)


class UnrecoverableFile(NamedTuple):
    """A file whose content exists nowhere else.

    `path` may be a directory if `status` is `UNPUSHED` or `UNKNOWN`.
    """

    path: str
    status: GitStatus


# Takes a repository's root, and the statuses to report.
type RepositorySearch = Callable[[str, frozenset[GitStatus]], Iterator[UnrecoverableFile]]


def is_critical_file(facts: Facts, path: str) -> bool:
    """Return whether `path` is a database or a secret, which counts whatever its content is."""
    return facts.locations.has_category(path, FileCategory.DATABASE) or is_secret_file(facts, path)


@dataclass(frozen=True)
class UntrackedFileSearch:
    facts: Facts
    root: str  # the repository or project; file categories apply to paths relative to it
    status: GitStatus  # `UNTRACKED` or `IGNORED`
    reports_only_data: bool  # only `DATA_CATEGORIES` and critical files
    search_nested_repository: RepositorySearch | None = None  # None if those are left in place

    def find_files(self, path: str) -> Iterator[UnrecoverableFile]:
        """Yield the unrecoverable files at or under `path`."""
        yield from self._inspect_path(path)
        if self._should_enter(path):
            for entry in walk_directory(self.facts.disk, path, self._should_enter):
                yield from self._inspect_path(entry.path)

    def _should_enter(self, directory: str) -> bool:
        markers = (".git", "CMakeCache.txt", *CACHE_MARKER_FILES)
        if any(self.facts.disk.path_exists(f"{directory}/{marker}") for marker in markers):
            return False
        return not self._is_cache(directory) and not self._is_regenerated(directory)

    def _inspect_path(self, path: str) -> Iterator[UnrecoverableFile]:
        if self.facts.disk.is_symlink(path) or self._is_cache(path):
            return
        if self._is_regenerated(path):
            yield from self._find_edited_checkouts(path)
            if not self.reports_only_data:
                for valuable_path in ValuableFileSearch(self.facts, self.root).find_files(path):
                    yield UnrecoverableFile(valuable_path, self.status)
        elif is_repository_root(self.facts.disk, path):
            if self.search_nested_repository:
                yield from self.search_nested_repository(path, UNCOMMITTED_OR_UNPUSHED_STATUSES)
        elif (
            self._has_valuable_content(path)
            and not self.facts.provenance.is_agent_created(path)
            and not self._duplicates_project_file(path)
        ):
            yield UnrecoverableFile(path, self.status)

    def _find_edited_checkouts(self, build_directory: str) -> Iterator[UnrecoverableFile]:
        """A checkout in `tmp/` or `deps/` can be cloned again, but edits to it would be lost."""
        if not self.search_nested_repository or self.reports_only_data:
            return
        for entry in self.facts.disk.list_directory(build_directory):
            if entry.kind is FileKind.DIRECTORY and is_repository_root(self.facts.disk, entry.path):
                yield from self.search_nested_repository(entry.path, TRACKED_STATUSES)

    def _has_valuable_content(self, path: str) -> bool:
        header = self.facts.disk.read_prefix(path, MAX_HEADER_LENGTH)
        if header is None:
            require_readable(self.facts.disk, path)
            return False
        if self.reports_only_data:
            is_valuable = any(
                has_category(path[len(self.root) :], category) for category in DATA_CATEGORIES
            )
        else:
            is_valuable = not self._is_build_header(header)
        is_empty = not header
        return (is_valuable and not is_empty) or is_critical_file(self.facts, path)

    def _is_build_header(self, header: bytes) -> bool:
        if header.startswith(EXECUTABLE_MAGIC_NUMBERS):
            return True
        text = header.decode(errors="replace")
        if self.status is GitStatus.IGNORED:
            return has_generated_header(text)
        return has_strict_generated_header(text)

    def _duplicates_project_file(self, path: str) -> bool:
        """In a linked worktree, a file such as `.env` is often a copy of the project's."""
        project_path = self.facts.locations.project_dir + path[len(self.root) :]
        if project_path == path or not is_within(path, self.root):
            return False
        project_text = self.facts.disk.read_text(project_path)
        return bool(project_text) and project_text == self.facts.disk.read_text(path)

    def _is_cache(self, path: str) -> bool:
        return self.facts.locations.has_category(path, FileCategory.CACHE)

    def _is_regenerated(self, path: str) -> bool:
        """Return whether `path` is, or is inside, something that a build produces."""
        if not is_within(path, self.root):
            return False
        relative_path = path[len(self.root) :].removeprefix("/")
        is_ignored = self.status is GitStatus.IGNORED
        categories = REGENERATED_IF_IGNORED if is_ignored else REGENERATED_IF_UNTRACKED
        if any(has_category(relative_path, category) for category in categories):
            return True
        directory = self.root.removesuffix("/")
        for component in relative_path.split("/"):
            directory = f"{directory}/{component}"
            if has_category(component, FileCategory.BUILD) and self._is_build_output(directory):
                return True
        return False

    def _is_build_output(self, directory: str) -> bool:
        """`build/` or `cache/` is output only at a package's root, and with no tracked files."""
        siblings = self.facts.disk.list_directory(os.path.dirname(directory))
        is_at_package_root = any(
            sibling.name == ".git" or has_category(sibling.name, FileCategory.MANIFEST)
            for sibling in siblings
        )
        if not is_at_package_root:
            return False
        repository = self.facts.repositories.find_repository(directory)
        return repository is None or not repository.may_have_tracked_files(directory)
