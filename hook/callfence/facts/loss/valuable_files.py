"""Finds the user's data among files whose name or directory suggests that a build made them."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from callfence.facts.file_categories import FileCategory, has_category
from callfence.facts.filesystem import TEXT_PROBE_BYTES, FileKind
from callfence.facts.loss.overwrites import has_substantial_size
from callfence.facts.secret_files import is_secret_file
from callfence.facts.traversal import walk_directory
from callfence.facts.workspace import Facts

# Deleting a large build directory must not wait for a walk of all of it. The walk is breadth first,
# and what people save in such a directory lies near its top. A scratch directory has no such limit.
MAX_BUILD_ENTRIES = 5_000
# Larger files are not compared, and so never count as copies.
MAX_COMPARED_BYTES = 4_000_000
SUFFIX_CACHE_SIZE = 256
SQLITE_MAGIC = b"SQLite format 3\0"
BACKUP_SUFFIX = re.compile(r"(?:[.-]\d[\d_-]*)?(?:\.bak|\.orig|~)$", re.IGNORECASE)
# As text, these are a 3D mesh and a molecular structure. A compiler writes binary ones.
AMBIGUOUS_SUFFIXES = (".obj", ".pdb")
COMPILED_SUFFIXES = (".c", ".cc", ".cpp", ".asm")
TYPESETTING_SUFFIXES = (".aux", ".tex", ".typ", ".md", ".qmd")
BUNDLED_ASSET = re.compile(r"/(?:assets|static|media)/")
# The directories that a tool creates, and would recreate, have one of these.
CACHE_MARKER_FILES = ("CACHEDIR.TAG", "pyvenv.cfg")
# Relative to a package's root: where a build copies files from.
ASSET_DIRECTORIES = (".", "public", "static", "assets", "src", "resources", "src/main/resources")


@dataclass(frozen=True)
class ValuableFileSearch:
    facts: Facts
    root: str  # the repository or project; file categories apply to paths relative to it

    def find_files(self, path: str) -> Iterator[str]:
        """Yield the user's files at or under `path`, whose name says that it is disposable."""
        disk = self.facts.disk
        relative_path = self._get_relative_path(path)
        if has_category(relative_path, FileCategory.DEPENDENCIES):
            return
        if disk.get_kind(path) is not FileKind.DIRECTORY:
            if self._is_valuable(path):
                yield path
            return
        if self._has_cache_marker(path):
            return
        entries = walk_directory(disk, path, self._should_enter)
        if not has_category(relative_path, FileCategory.SCRATCH):
            entries = islice(entries, MAX_BUILD_ENTRIES)
        for entry in entries:
            if entry.kind is FileKind.FILE and self._is_valuable(entry.path):
                yield entry.path

    def _should_enter(self, directory: str) -> bool:
        name = os.path.basename(directory)
        return not (
            name in (".git", "cache")
            or has_category(name, FileCategory.DEPENDENCIES)
            or has_category(name, FileCategory.CACHE)
            or self._has_cache_marker(directory)
            or self.facts.disk.entry_exists(f"{directory}/.git")
        )

    def _has_cache_marker(self, directory: str) -> bool:
        return any(
            self.facts.disk.path_exists(f"{directory}/{name}") for name in CACHE_MARKER_FILES
        )

    def _is_valuable(self, path: str) -> bool:
        if path.endswith((".bak", ".orig", "~")):
            return self._is_only_backup(path)
        suffix = os.path.splitext(path)[1].lower()
        if suffix in AMBIGUOUS_SUFFIXES:
            has_value = self._is_text_outside_build(path)
        elif _is_artifact_suffix(suffix):
            return False
        else:
            has_value = self._has_valuable_name(path) and not self._is_copied_asset(path)
        return (
            has_value
            and bool(self.facts.disk.read_prefix(path, 1))
            and not self.facts.provenance.is_agent_created(path)
        )

    def _has_valuable_name(self, path: str) -> bool:
        relative_path = self._get_relative_path(path)
        name = os.path.basename(path)
        has_secret_name = has_category(name, FileCategory.SECRET) or name.endswith(".pem")
        if not (
            has_category(relative_path, FileCategory.IRREPLACEABLE)
            or has_category(name, FileCategory.DATABASE)
            or (has_secret_name and is_secret_file(self.facts, path))
            or self._is_document(path)
        ):
            return False
        return not (
            has_category(relative_path, FileCategory.TOOL_STATE)
            or has_category(relative_path, FileCategory.TEST)
        )

    def _is_document(self, path: str) -> bool:
        """Outside a scratch directory, only a PDF counts, and only if no bundler put it there."""
        name = os.path.basename(path)
        if not has_category(name, FileCategory.DOCUMENT):
            return False
        relative_path = self._get_relative_path(path)
        is_scratch = has_category(relative_path, FileCategory.SCRATCH)
        if not name.lower().endswith(".pdf"):
            return is_scratch
        if self._has_source(path, TYPESETTING_SUFFIXES):
            return False
        return is_scratch or not BUNDLED_ASSET.search(relative_path)

    def _has_source(self, path: str, suffixes: Sequence[str]) -> bool:
        """Return whether a file with the stem of `path` is beside it, or one level up."""
        directory, name = os.path.split(os.path.splitext(path)[0])
        return any(
            self.facts.disk.path_exists(f"{source_directory}/{name}{suffix}")
            for source_directory in (directory, os.path.dirname(directory))
            for suffix in suffixes
        )

    def _is_text_outside_build(self, path: str) -> bool:
        is_in_build = has_category(self._get_relative_path(path), FileCategory.BUILD)
        if is_in_build or self._has_source(path, COMPILED_SUFFIXES):
            return False
        return b"\0" not in (self.facts.disk.read_prefix(path, TEXT_PROBE_BYTES) or b"")

    def _is_only_backup(self, path: str) -> bool:
        """A backup holds the user's data even if the agent made it, unless the original does."""
        disk = self.facts.disk
        provenance = self.facts.provenance
        original = BACKUP_SUFFIX.sub("", path)
        is_database = disk.read_prefix(path, len(SQLITE_MAGIC)) == SQLITE_MAGIC
        is_critical = is_database or self._has_valuable_name(original)
        if not disk.path_exists(original):
            is_data = has_category(os.path.basename(original), FileCategory.DATA)
            has_value = is_critical or is_data or has_substantial_size(disk, path)
            return has_value and not provenance.is_agent_created(path)
        if not is_critical or self._is_same_content(path, original):
            return False
        if provenance.is_agent_created(original) and provenance.is_agent_created(path):
            return False
        backup_text, original_text = disk.read_text(path), disk.read_text(original)
        if backup_text is None or original_text is None:
            return True
        return not set(backup_text.splitlines()) <= set(original_text.splitlines())

    def _is_copied_asset(self, path: str) -> bool:
        """Return whether `path`, such as `dist/a/b.db`, is a copy of a file in the sources."""
        components = self._get_relative_path(path).split("/")
        for index, component in enumerate(components[:-1]):
            if has_category(component, FileCategory.BUILD):
                package_root = os.path.join(self.root, *components[:index])
                return any(
                    self._is_same_content(
                        path, os.path.join(package_root, directory, *components[start:])
                    )
                    for start in range(index + 1, len(components))
                    for directory in ASSET_DIRECTORIES
                )
        return False

    def _is_same_content(self, path: str, other_path: str) -> bool:
        other_content = self.facts.disk.read_prefix(other_path, MAX_COMPARED_BYTES)
        if other_content is None or len(other_content) == MAX_COMPARED_BYTES:
            return False
        return other_content == self.facts.disk.read_prefix(path, MAX_COMPARED_BYTES)

    def _get_relative_path(self, path: str) -> str:
        return path[len(self.root) :].removeprefix("/")


@lru_cache(maxsize=SUFFIX_CACHE_SIZE)
def _is_artifact_suffix(suffix: str) -> bool:
    """Most files in a build directory are decided here, without matching their paths."""
    name = f"file{suffix}"
    return has_category(name, FileCategory.GENERATED) or has_category(name, FileCategory.DISPOSABLE)
