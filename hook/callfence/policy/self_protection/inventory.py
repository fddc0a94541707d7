"""The files and directories that self-protection covers."""

import os
import posixpath
import sys
from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from callfence.facts.workspace import Facts
from callfence.model.app_paths import POLICY_FILE_NAME
from callfence.model.paths import fold_path_case
from callfence.model.rules import Layer
from callfence.policy.agent_settings import (
    AgentSettings,
    ProtectedEntry,
    ProtectedFile,
    ProtectedPath,
    SettingsFile,
)
from callfence.policy.loader import (
    PROJECT_POLICY_DIR_NAME,
    create_settings_source,
    list_policy_files,
)
from callfence.policy.sources import LOCK_FILE_NAME, PolicySource, get_lock_path
from callfence.policy.tampering import Tampering
from callfence.storage.resources import PACKAGE_DIR, RULES_DIR

# A change to a `PolicySource` or a `ProtectedFile` is classified by the file's new text.
type ProtectedItem = ProtectedPath | ProtectedFile | PolicySource


def get_path_key(path: str) -> str:
    """Return `path` in a form where a descendant's key starts with its ancestor's key."""
    return fold_path_case(path).rstrip("/") + "/"


class ProtectedInventory:
    """The protected items for one call."""

    def __init__(self, facts: Facts, agents: Sequence[AgentSettings]) -> None:
        self._facts = facts
        self._agents = agents
        self._resolved_paths: dict[str, str] = {"": ""}

    def get_items(self, changed_path: str) -> dict[str, ProtectedItem]:
        """Return the items that a change to `changed_path` could affect, by their path keys."""
        inferred = {get_path_key(item.path): item for item in self._infer_sources(changed_path)}
        return inferred | self._known_items

    @cached_property
    def _known_items(self) -> dict[str, ProtectedItem]:
        """Each item, under every name that symbolic links give it."""
        items: dict[str, ProtectedItem] = {}
        # If two items resolve to one file, the one with the stronger protection comes last.
        for item in sorted(self._iterate_known_items(), key=_get_protection_strength):
            for path in (item.path, self._resolve_parent(item.path), self._resolve_path(item.path)):
                items[get_path_key(path)] = item
        return items

    def _iterate_known_items(self) -> Iterator[ProtectedItem]:
        call = self._facts.call
        app_paths = call.app_paths
        for agent in self._agents:
            for entry in agent.list_protected_paths(app_paths, call.env):
                yield _create_item(entry, agent)
        for source in reversed(list_policy_files(app_paths, call.project_dir, self._agents)):
            yield source
            if not source.is_native:
                yield PolicySource(source.layer, get_lock_path(source.path))
        yield ProtectedPath(app_paths.state_dir)
        yield ProtectedPath(f"{app_paths.home}/.local/bin/callfence")
        yield ProtectedPath(f"{app_paths.home}/.local/share/callfence")
        yield from map(ProtectedPath, _list_installation_dirs())
        if call.history_path:
            yield ProtectedPath(call.history_path)

    def _infer_sources(self, path: str) -> Iterator[ProtectedItem]:
        """Yield the files recognized by name only, such as another project's policy."""
        for directory in (path, posixpath.dirname(path)):
            if get_path_key(directory).endswith(f"/{PROJECT_POLICY_DIR_NAME}/"):
                yield PolicySource(Layer.PROJECT, f"{directory}/{POLICY_FILE_NAME}")
                yield PolicySource(Layer.PROJECT, f"{directory}/{LOCK_FILE_NAME}")
        app_paths = self._facts.call.app_paths
        for agent in self._agents:
            for file in agent.infer_settings_files(
                path, app_paths, self._facts.call.env, self._facts.overlay.resolve_path
            ):
                yield _create_item(file, agent)

    def _resolve_parent(self, path: str) -> str:
        """Resolve the symbolic links in `path`, except for its last component."""
        directory, _, name = path.rpartition("/")
        return f"{self._resolve_path(directory)}/{name}"

    def _resolve_path(self, path: str) -> str:
        """Resolve one component at a time: the items share directories, each examined once."""
        if path not in self._resolved_paths:
            resolved_path = self._resolve_parent(path)
            if self._facts.disk.is_symlink(resolved_path):
                resolved_path = self._facts.overlay.resolve_path(resolved_path)
            self._resolved_paths[path] = resolved_path
        return self._resolved_paths[path]


def _create_item(entry: ProtectedEntry, agent: AgentSettings) -> ProtectedItem:
    return create_settings_source(entry, agent) if isinstance(entry, SettingsFile) else entry


def _get_protection_strength(item: ProtectedItem) -> int:
    if not isinstance(item, ProtectedPath):
        return 1
    return 2 if item.tampering is Tampering.WEAKENS else 0


@cache
def _list_installation_dirs() -> tuple[str, ...]:
    """Return the virtual environment and the package that this process runs from."""
    directories = []
    # With `python -S`, `sys.prefix` is the base interpreter's rather than the environment's.
    environment_dir = os.path.dirname(os.path.dirname(sys.executable))
    if os.path.exists(f"{environment_dir}/pyvenv.cfg"):
        directories.append(environment_dir)
    # `rules` is a link only in a source checkout, which is a project that the agent may edit.
    if not os.path.islink(RULES_DIR):
        directories.append(PACKAGE_DIR)
    return tuple(directories)
