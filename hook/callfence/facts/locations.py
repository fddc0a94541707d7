"""Where a path lies relative to the project, the home directory and the system."""

import os
from enum import StrEnum
from functools import cached_property

from callfence.facts.file_categories import FileCategory, has_category
from callfence.facts.overlay import FileOverlay
from callfence.facts.repository_finder import RepositoryFinder
from callfence.model.paths import is_within


class Location(StrEnum):
    """The values of the policy key `place`. Every path has exactly one of the first four."""

    PROJECT = "project"
    TEMP = "temp"  # inside a temporary directory
    SHARED_TEMP = "shared-temp"  # a temporary directory itself, such as /tmp
    OUTSIDE = "outside"
    PROJECT_ROOT = "project-root"  # the project directory, or an ancestor
    ROOT = "root"
    HOME = "home"  # a home directory, or an ancestor other than /
    SYSTEM = "system"
    HISTORY = "history"  # the objects and refs of the project's repository


class LocationClassifier:
    def __init__(
        self, home: str, project_dir: str, overlay: FileOverlay, repositories: RepositoryFinder
    ) -> None:
        self._unresolved_home = home
        self._unresolved_project_dir = project_dir
        self._overlay = overlay
        self._repositories = repositories

    @cached_property
    def home(self) -> str:
        """The user's home directory, with symbolic links resolved."""
        return self._overlay.resolve_path(self._unresolved_home)

    @cached_property
    def project_dir(self) -> str:
        """The project directory, with symbolic links resolved."""
        return self._overlay.resolve_path(self._unresolved_project_dir)

    def has_category(self, path: str, category: FileCategory) -> bool:
        """Return whether the absolute `path` belongs to `category`, for this user and project."""
        if (
            category is FileCategory.CACHE
            and is_within(path, self.project_dir)
            and has_category(self.project_dir, category, self.home)
        ):
            # A project that lies inside a cache directory is not itself a cache.
            path = path[len(self.project_dir) :]
        return has_category(path, category, self.home)

    def is_user_document(self, path: str) -> bool:
        """Return whether `path` is under `home`, and in no project or hidden directory."""
        if not is_within(path, self.home) or "/." in path[len(self.home) :]:
            return False
        if is_within(path, self.project_dir):
            return False
        return self._repositories.find_repository(path) is None

    def is_searchable(self, directory: str) -> bool:
        """Return whether `directory` may hold the user's files: it is not `.git` or a cache."""
        if directory.endswith("/.git"):
            return False
        return not self.has_category(directory, FileCategory.CACHE)

    def classify_location(self, path: str, is_local: bool = True) -> frozenset[Location]:
        """Return the locations of the resolved `path`. If not `is_local`, only its name counts."""
        locations = {self._get_primary_location(path, is_local)}
        if path == "/":
            locations.add(Location.ROOT)
        elif (is_local and is_within(self.home, path)) or has_category(path, FileCategory.HOME):
            locations.add(Location.HOME)
        if has_category(path, FileCategory.SYSTEM):
            locations.add(Location.SYSTEM)
        if is_local and is_within(self.project_dir, path):
            locations.add(Location.PROJECT_ROOT)
        if is_local and self._is_project_history(path):
            locations.add(Location.HISTORY)
        return frozenset(locations)

    def is_temporary(self, path: str) -> bool:
        """Return whether the local, resolved `path` has the location `TEMP`."""
        return self._get_primary_location(path, is_local=True) is Location.TEMP

    def _get_primary_location(self, path: str, is_local: bool) -> Location:
        # A project directory that contains the home directory does not delimit a project.
        is_in_project_dir = is_local and is_within(path, self.project_dir)
        if is_in_project_dir and not is_within(self.home, self.project_dir):
            return Location.PROJECT
        # A home directory is not temporary, even if it lies under /tmp.
        is_in_home = is_local and is_within(path, self.home) and self.home != "/"
        if is_in_home or not has_category(path, FileCategory.TEMP):
            return Location.OUTSIDE
        if has_category(os.path.dirname(path), FileCategory.TEMP):
            return Location.TEMP
        return Location.SHARED_TEMP

    def _is_project_history(self, path: str) -> bool:
        if "/.git" not in path or path.endswith(".lock"):
            return False
        repository = self._repositories.find_repository(self.project_dir)
        if repository is None or not is_within(path, repository.common_dir):
            return False
        return has_category(path, FileCategory.GIT_HISTORY)
