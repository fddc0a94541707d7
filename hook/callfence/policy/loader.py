"""Find, read and combine the files that make up the policy for a project."""

import os
import stat
from _thread import allocate_lock  # `threading` would slow a call that finds no worker
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache

from callfence.model.app_paths import POLICY_FILE_NAME, AppPaths
from callfence.model.rules import Layer
from callfence.policy.agent_settings import AgentSettings, SettingsFile
from callfence.policy.diagnostics import Diagnostic
from callfence.policy.file_parser import parse_source
from callfence.policy.file_trust import FileTrust
from callfence.policy.layering import merge_policy_files
from callfence.policy.policy import POLICY_CACHE_SIZE, Policy
from callfence.policy.sources import (
    LOCK_FILE_NAME,
    LockSource,
    ParsedPolicyFile,
    PolicySource,
    Terms,
    get_lock_path,
)
from callfence.policy.trust import (
    compute_digest,
    get_project_dir,
    has_legacy_pin,
    read_pinned_digests,
    write_trust_pin,
)
from callfence.storage.config_files import ConfigFileError, read_config_text
lazy from callfence.policy.parse_cache import ParseCache

PROJECT_POLICY_DIR_NAME = ".claude"  # holds a project's callfence.toml, whichever agent runs

_parse_cache_state_dir = ""  # empty while the cache on disk is disabled


def enable_parse_cache(state_dir: str) -> None:
    """Cache parsed files under `state_dir`. A worker keeps each parsed entry in memory instead."""
    global _parse_cache_state_dir
    _parse_cache_state_dir = state_dir


def load_policy(app_paths: AppPaths, project_dir: str, agents: Sequence[AgentSettings]) -> Policy:
    """An invalid file yields diagnostics, never an exception."""
    sources = read_sources(app_paths, project_dir, agents)
    if any(map(needs_pin_migration, sources)):
        _migrate_pins(app_paths, sources)
    return build_policy(sources, agents)


def needs_pin_migration(source: PolicySource) -> bool:
    """Return whether only a version 1 pin, which any edit invalidates, covers `source`."""
    return source.is_trusted and compute_digest(source.text) not in source.pinned_digests


def _migrate_pins(app_paths: AppPaths, sources: Sequence[PolicySource]) -> None:
    for file in parse_sources(sources):
        if needs_pin_migration(file.source):
            digests = FileTrust(file).compute_approved_digests()
            with suppress(OSError):  # the version 1 pin stays, and still holds
                write_trust_pin(app_paths, get_project_dir(file.source.path), digests)


def list_policy_files(
    app_paths: AppPaths, project_dir: str, agents: Sequence[AgentSettings]
) -> list[PolicySource]:
    """Return every policy and settings file that applies, existing or not, highest layer first."""
    sources = [
        PolicySource(Layer.MANAGED, f"{app_paths.managed_dir}/{POLICY_FILE_NAME}"),
        PolicySource(Layer.USER, f"{app_paths.config_dir}/{POLICY_FILE_NAME}"),
    ]
    for directory in _list_enclosing_directories(project_dir, app_paths.home):
        policy_dir = f"{directory}/{PROJECT_POLICY_DIR_NAME}"
        if policy_dir != app_paths.config_dir:
            sources.append(PolicySource(Layer.PROJECT, f"{policy_dir}/{POLICY_FILE_NAME}"))
    for agent in agents:
        for file in agent.list_settings_files(app_paths, project_dir):
            sources.append(create_settings_source(file, agent))
    return sorted(sources, key=lambda source: source.layer.rank, reverse=True)


def create_settings_source(file: SettingsFile, agent: AgentSettings) -> PolicySource:
    return PolicySource(file.layer, file.path, agent=agent, pattern_root=file.pattern_root)


def _list_enclosing_directories(project_dir: str, home: str) -> list[str]:
    """Return `project_dir` and the parents whose policies apply to it too, outermost first."""
    directories = [project_dir]
    while _inherits_parent_policy(directories[0], home):
        directories.insert(0, os.path.dirname(directories[0]))
    return directories


def _inherits_parent_policy(directory: str, home: str) -> bool:
    """A conversation may start in a subdirectory, so search up to the repository's root."""
    parent = os.path.dirname(directory)
    if parent == directory or home in (directory, parent) or os.path.lexists(f"{directory}/.git"):
        return False
    try:
        # Any user can create a policy in a sticky directory such as /tmp.
        return not os.stat(parent).st_mode & stat.S_ISVTX
    except OSError:
        return False


def read_sources(
    app_paths: AppPaths, project_dir: str, agents: Sequence[AgentSettings]
) -> tuple[PolicySource, ...]:
    """Return the files that exist, each with its text or its `read_error`."""
    sources = []
    for source in list_policy_files(app_paths, project_dir, agents):
        try:
            text = read_config_text(source.path)
        except ConfigFileError as error:
            read_error = Diagnostic(
                source.path, error.line_number, error.message, weakens_policy=True
            )
            sources.append(source._replace(read_error=read_error))
            continue
        if text is not None:
            sources.append(attach_text(source, text, app_paths))
    return tuple(sources)


def attach_text(source: PolicySource, text: str, app_paths: AppPaths) -> PolicySource:
    """Return `source` with `text`, its lock, and what the user has approved in its project."""
    source = source._replace(text=text)
    if source.layer is Layer.PROJECT and not source.is_native:
        project_dir = get_project_dir(source.path)
        digests = read_pinned_digests(app_paths, project_dir)
        is_trusted = compute_digest(text) in digests or has_legacy_pin(app_paths, project_dir, text)
        source = source._replace(is_trusted=is_trusted, pinned_digests=digests)
    return source._replace(lock=_read_lock(source, app_paths))


def _read_lock(source: PolicySource, app_paths: AppPaths) -> LockSource | None:
    """The user's and the managed lock also cover that layer's sentences in an agent's settings."""
    if not source.is_native:
        path = get_lock_path(source.path)
    elif source.layer is Layer.PROJECT:
        return None
    else:
        is_managed = source.layer is Layer.MANAGED
        path = f"{app_paths.managed_dir if is_managed else app_paths.config_dir}/{LOCK_FILE_NAME}"
    try:
        text = read_config_text(path)
    except ConfigFileError as error:
        return LockSource(path, read_error=error.message)
    return None if text is None else LockSource(path, text)


def parse_sources(
    sources: Iterable[PolicySource], cache: ParseCache | None = None
) -> list[ParsedPolicyFile]:
    """Parse `sources`, highest layer first. Terms apply to lower layers, not to other projects."""
    files = []
    inherited_terms: Terms = {}
    for source in sources:
        parse = cache.parse_source if cache else parse_source
        file = parse(source, inherited_terms)
        files.append(file)
        if source.layer is not Layer.PROJECT:
            inherited_terms = file.terms
    return files


def parse_project_file(sources: Iterable[PolicySource], path: str) -> FileTrust:
    """Parse the source at `path`, with the terms that it inherits from the other `sources`."""
    return next(FileTrust(file) for file in parse_sources(sources) if file.source.path == path)


def build_policy(
    sources: Sequence[PolicySource], agents: Sequence[AgentSettings], trust_all: bool = False
) -> Policy:
    """Return the policy made of `sources`. With `trust_all`, no project needs a trust pin."""
    return _get_policy_builder(tuple(sources), tuple(agents), trust_all).get_policy()


class _PolicyBuilder:
    """Builds one policy once. Simultaneous calls wait for it instead of each parsing the files."""

    def __init__(
        self, sources: tuple[PolicySource, ...], agents: tuple[AgentSettings, ...], trust_all: bool
    ) -> None:
        self._sources = sources
        self._agents = agents
        self._trust_all = trust_all
        self._lock = allocate_lock()
        self._policy: Policy | None = None

    def get_policy(self) -> Policy:
        with self._lock:
            if self._policy is None:
                has_cache = self._sources and _parse_cache_state_dir
                cache = ParseCache(_parse_cache_state_dir) if has_cache else None
                files = parse_sources(self._sources, cache)
                self._policy = merge_policy_files(files, self._agents, self._trust_all)
            return self._policy


# The key includes each file's text, so an entry can't become stale.
_get_policy_builder = lru_cache(maxsize=POLICY_CACHE_SIZE)(_PolicyBuilder)
