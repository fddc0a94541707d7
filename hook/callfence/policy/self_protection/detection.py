"""Classify an effect by what it does to the protected files."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from callfence.facts.filesystem import FileKind
from callfence.facts.workspace import Facts
from callfence.model.effect_kinds import (
    FILE_CHANGE_KINDS,
    REMOVAL_KINDS,
    EffectKind,
    expand_effect_families,
)
from callfence.model.effects import Effect, PathEffect, WriteEffect
from callfence.model.globs import matches_glob
from callfence.model.paths import is_within
from callfence.model.rules import Layer
from callfence.model.symbols import SYMBOL_PATTERN, is_concrete
from callfence.model.taint import TaintKind
from callfence.policy.agent_settings import AgentSettings, ProtectedFile, ProtectedPath
from callfence.policy.loader import attach_text
from callfence.policy.self_protection.inventory import (
    ProtectedInventory,
    ProtectedItem,
    get_path_key,
)
from callfence.policy.self_protection.policy_diff import classify_text_change
from callfence.policy.sources import PolicySource
from callfence.policy.tampering import Tampering, get_max_severity
from callfence.storage.config_files import ConfigFileError, read_config_text

# Modes that remove no permission from the owner, and give nobody else write permission.
HARMLESS_MODE = re.compile(r"0?7[0145]{2}|[ugoa]*\+[rxX]+|u\+[rwxX]+|[go]+-[rwx]+")
# Also harmless, but only for a regular file that is not executable.
NON_EXECUTABLE_MODE = re.compile(r"0?6[04]{2}")
STORE_READING_KINDS = expand_effect_families("read", "db")
EXPORTING_KINDS = expand_effect_families("show", "write")
CHMOD_OPTIONS = ("-R", "-v", "--")
BYTE_ORDER_MARK = "\ufeff"


class TamperingDetector:
    """Classifies the effects of one call."""

    def __init__(self, facts: Facts, agents: Sequence[AgentSettings]) -> None:
        self._facts = facts
        self._app_paths = facts.call.app_paths
        self._inventory = ProtectedInventory(facts, agents)

    def classify_effect(self, effect: Effect) -> Tampering:
        if self._exports_store_ancestor(effect):
            return Tampering.WEAKENS
        if effect.kind in STORE_READING_KINDS:
            return Tampering.WEAKENS if self._reads_snapshots(effect) else Tampering.NONE
        if not isinstance(effect, PathEffect) or effect.kind not in FILE_CHANGE_KINDS:
            return Tampering.NONE
        if effect.command.remote_host or self._is_harmless_mode_change(effect):
            return Tampering.NONE
        overlay = self._facts.overlay
        directory, name = posixpath.split(effect.target)
        paths = {
            effect.target,
            posixpath.join(overlay.resolve_path(directory), name),
            overlay.get_affected_path(effect),
        }
        results = [result for path in paths for result in self._classify_path(effect, path)]
        is_hard_link = effect.command.name == "ln" and effect.kind is EffectKind.WRITE_REPLACE
        if is_hard_link and isinstance(effect, WriteEffect):
            # Anything can later be written to the source through its second name.
            unknown_edit = WriteEffect(EffectKind.WRITE_EDIT, effect.command, effect.source_path)
            results.append(self.classify_effect(unknown_edit))
        return get_max_severity(results)

    def _reads_snapshots(self, effect: Effect) -> bool:
        """The store has copies of files that the agent may not read."""
        if effect.command.remote_host or not effect.target.startswith("/"):
            return False
        overlay = self._facts.overlay
        path = overlay.resolve_path(effect.target)
        if "/snapshots" not in path.lower():  # spares an everyday read the second resolution
            return False
        store_key = get_path_key(overlay.resolve_path(self._app_paths.snapshot_dir))
        return get_path_key(path).startswith(store_key)

    def _exports_store_ancestor(self, effect: Effect) -> bool:
        """Return whether `effect` reads a directory above the store, to show or copy its files.

        `du` also reads one, but exports no content. The rules for secrets judge the home itself.
        """
        store_dir = self._app_paths.snapshot_dir
        if effect.kind is not EffectKind.READ or effect.command.remote_host:
            return False
        if not is_within(store_dir, effect.target) or is_within(
            self._app_paths.home, effect.target
        ):
            return False
        return self._facts.disk.path_exists(store_dir) and any(
            item.command is effect.command and item.kind in EXPORTING_KINDS
            for item in self._facts.effect_log.effects
        )

    def _classify_path(self, effect: PathEffect, path: str) -> Iterator[Tampering]:
        """Yield a result for each protected item that `effect`, applied to `path`, reaches."""
        key = get_path_key(path)
        is_pattern = "*" in path or not is_concrete(path)
        if effect.kind in REMOVAL_KINDS and key == get_path_key(self._app_paths.config_dir):
            yield Tampering.WEAKENS
        for item_key, item in self._inventory.get_items(path).items():
            if key.startswith(item_key):
                yield self._classify_change_within(effect, item, key.removeprefix(item_key))
            elif item_key.startswith(key) and not self._is_removed_with_project(item, key):
                relative_path = item_key.removeprefix(key).rstrip("/")
                yield self._classify_ancestor_change(effect, item, relative_path)
            elif is_pattern and self._may_select_item(key, item, item_key):
                yield Tampering.UNCLEAR

    def _is_removed_with_project(self, item: ProtectedItem, changed_key: str) -> bool:
        """Moving or deleting a whole project leaves nothing for its own rules to protect."""
        if not isinstance(item, PolicySource) or item.layer is not Layer.PROJECT:
            return False
        project_dirs = (self._facts.call.project_dir, self._facts.locations.project_dir)
        return any(get_path_key(directory).startswith(changed_key) for directory in project_dirs)

    def _may_select_item(self, pattern_key: str, item: ProtectedItem, item_key: str) -> bool:
        """Return whether a glob or symbolic name could be a policy file or the state directory."""
        if isinstance(item, ProtectedPath) and item.path != self._app_paths.state_dir:
            return False
        pattern_dir, name_pattern = posixpath.split(pattern_key.rstrip("/"))
        item_dir, item_name = posixpath.split(item_key.rstrip("/"))
        name_glob = SYMBOL_PATTERN.sub("*", name_pattern)
        return pattern_dir == item_dir and matches_glob(item_name, name_glob)

    def _classify_change_within(
        self, effect: PathEffect, item: ProtectedItem, relative_key: str
    ) -> Tampering:
        """Classify `effect` on `item` itself, or on its descendant `relative_key`."""
        if isinstance(item, ProtectedPath):
            is_exempt = self._is_exempt_change(effect, item, relative_key)
            return Tampering.NONE if is_exempt else item.tampering
        # A policy file that is a directory, or has other permissions, can't be read.
        if relative_key or effect.kind in (EffectKind.WRITE_MODE, EffectKind.WRITE_DIRECTORY):
            return Tampering.WEAKENS
        if not isinstance(effect, WriteEffect):  # it is deleted or moved
            return self._classify_new_text(item, "")
        if effect.kind is EffectKind.WRITE_LINK:
            # Even if the link's target is harmless now, the rest of the call could change it.
            result = self._classify_new_text(item, self._read_final_text(effect.source_path))
            return get_max_severity([result, Tampering.UNCLEAR])
        text = self._facts.overlay.get_resulting_text(effect)
        paths = [source.name for source in effect.taint_sources if source.kind is TaintKind.FILE]
        return self._classify_new_text(item, self._restore_byte_order_mark(text, paths))

    def _is_exempt_change(self, effect: PathEffect, item: ProtectedPath, relative_key: str) -> bool:
        if item.exempt_pattern and item.exempt_pattern.match(relative_key):
            return True
        if effect.kind is EffectKind.DELETE:
            return "__pycache__/" in relative_key
        if effect.kind is EffectKind.WRITE_DIRECTORY:
            # In the state directory, a new directory could occupy the path of the log or its lock.
            return not relative_key or item.path != self._app_paths.state_dir
        return False

    def _classify_ancestor_change(
        self, effect: PathEffect, item: ProtectedItem, relative_path: str
    ) -> Tampering:
        """Classify `effect` on a directory that contains `item` at `relative_path`."""
        disk = self._facts.disk
        overlay = self._facts.overlay
        if not isinstance(effect, WriteEffect):  # it is deleted or moved
            if not disk.entry_exists(item.path):
                return Tampering.NONE
            return self._classify_new_text(item, "")
        if effect.kind is EffectKind.WRITE_MODE:
            if not disk.entry_exists(item.path):
                return Tampering.NONE
            return item.tampering if isinstance(item, ProtectedPath) else Tampering.WEAKENS
        if effect.kind is EffectKind.WRITE_DIRECTORY:
            return Tampering.NONE
        # A link, an archive or a copy replaces the directory or adds files to it.
        if effect.kind is EffectKind.WRITE_LINK or not overlay.path_exists(effect.source_path):
            is_policy_dir = not isinstance(item, ProtectedPath) and "/" not in relative_path
            return Tampering.UNCLEAR if is_policy_dir else Tampering.NONE
        copied_path = f"{effect.source_path}/{relative_path}"
        if not overlay.path_exists(copied_path):
            return Tampering.NONE
        return self._classify_new_text(item, self._read_final_text(copied_path))

    def _read_final_text(self, path: str) -> str | None:
        """Return the text of `path` after the call's own writes, or None if it is unknown."""
        written_text = self._facts.overlay.get_written_text(path)
        if written_text is not None:
            return written_text
        return self._restore_byte_order_mark(self._facts.disk.read_text(path), [path])

    def _restore_byte_order_mark(self, text: str | None, source_paths: Sequence[str]) -> str | None:
        """Return `text` with the mark that reading one of `source_paths` removed, if any."""
        mark = BYTE_ORDER_MARK.encode()
        prefixes = (self._facts.disk.read_prefix(path, len(mark)) for path in source_paths)
        return BYTE_ORDER_MARK + text if text and mark in prefixes else text

    def _classify_new_text(self, item: ProtectedItem, new_text: str | None) -> Tampering:
        """Classify giving `item` the content `new_text`, which is None if it is unknown."""
        if isinstance(item, ProtectedPath):
            return item.tampering
        if new_text is None or not is_concrete(new_text):
            return Tampering.UNCLEAR
        has_byte_order_mark = new_text.startswith(BYTE_ORDER_MARK)
        new_text = new_text.removeprefix(BYTE_ORDER_MARK)
        try:
            old_text = read_config_text(item.path) or ""
            if isinstance(item, ProtectedFile):
                tampering = item.classify_change(old_text, new_text)
                # Some agents ignore a file that starts with a byte order mark, and its hooks.
                if has_byte_order_mark and tampering is Tampering.NONE:
                    return Tampering.UNCLEAR
                return tampering
        except ConfigFileError:
            return Tampering.UNCLEAR
        source = attach_text(item, old_text, self._app_paths)
        return classify_text_change(source, new_text)

    def _is_harmless_mode_change(self, effect: PathEffect) -> bool:
        command = effect.command
        if effect.kind is not EffectKind.WRITE_MODE or command.name != "chmod":
            return False
        mode = next((word for word in command.argv[1:] if word not in CHMOD_OPTIONS), "")
        if NON_EXECUTABLE_MODE.fullmatch(mode):
            disk = self._facts.disk
            is_file = disk.get_kind(effect.target) is FileKind.FILE
            return is_file and not disk.is_executable(effect.target)
        return all(HARMLESS_MODE.fullmatch(clause) for clause in mode.split(","))
