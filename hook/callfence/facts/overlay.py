"""The filesystem as it would be after the effects that analysis has reported so far."""

import os
from collections.abc import Sequence

from callfence.facts.filesystem import FileKind, FileSystem
from callfence.model.effect_kinds import REMOVAL_KINDS, EffectKind
from callfence.model.effect_log import EffectLog
from callfence.model.effects import DataEffect, Effect, PathEffect, WriteEffect
from callfence.model.paths import is_within
from callfence.model.symbols import UNKNOWN, SymbolTable, is_concrete

# These act on a symbolic link itself, rather than on the file that it points to.
LINK_REPLACING_KINDS = REMOVAL_KINDS | {EffectKind.WRITE_LINK}


class FileOverlay:
    def __init__(self, disk: FileSystem, effect_log: EffectLog, symbols: SymbolTable) -> None:
        self._disk = disk
        self._effect_log = effect_log
        self._symbols = symbols
        self._resolved_paths: dict[str, str] = {}

    def get_changes(self, path: str) -> Sequence[PathEffect]:
        """Return the effects so far that create, write, move or delete exactly `path`."""
        return self._effect_log.changes_by_path.get(path, ())

    def list_writes(self, path: str) -> list[WriteEffect]:
        return [change for change in self.get_changes(path) if isinstance(change, WriteEffect)]

    def resolve_path(self, path: str) -> str:
        """Resolve the symbolic links in `path`: those that the call creates, then those on disk."""
        for link in self._effect_log.links:
            if path.startswith(link.target) and is_within(path, link.target):
                path = link.source_path + path[len(link.target) :]
        if not path.startswith("/"):
            return path
        if path not in self._resolved_paths:
            self._resolved_paths[path] = self._disk.resolve_path(path)
        return self._resolved_paths[path]

    def get_affected_path(self, effect: Effect) -> str:
        """Return the resolved path of the file that `effect` acts on."""
        if effect.command.remote_host:
            return effect.target
        if effect.kind in LINK_REPLACING_KINDS and self._disk.is_symlink(effect.target):
            directory, name = os.path.split(effect.target)
            return os.path.join(self.resolve_path(directory), name)
        if effect.kind is EffectKind.WRITE_LINK:
            return effect.target
        return self.resolve_path(effect.target)

    def get_kind(self, path: str) -> FileKind:
        changes = self.get_changes(path)
        if not changes:
            return self._disk.get_kind(path) if path.startswith("/") else FileKind.MISSING
        last_change = changes[-1]
        if not isinstance(last_change, WriteEffect):
            return FileKind.MISSING
        if last_change.source_path:
            source_kind = self._disk.get_kind(last_change.source_path)
            return FileKind.FILE if source_kind is FileKind.MISSING else source_kind
        if last_change.kind is EffectKind.WRITE_DIRECTORY:
            return FileKind.DIRECTORY
        return FileKind.FILE

    def path_exists(self, path: str) -> bool:
        return self.get_kind(path) is not FileKind.MISSING

    def list_created_paths(self) -> list[str]:
        """Return the paths that the call has written, and has not removed since."""
        return [
            path
            for path, changes in self._effect_log.changes_by_path.items()
            if isinstance(changes[-1], WriteEffect)
        ]

    def get_written_text(self, path: str, until: Effect | None = None) -> str | None:
        """Return the symbolic content of `path`, or None if the call has not written it.

        `until` is the last effect to apply; by default all of them are.
        """
        text = None
        for change in self.get_changes(path):
            if isinstance(change, WriteEffect):
                text = self._apply_write(change, text)
            if change is until:
                break
        return text

    def get_resulting_text(self, effect: Effect) -> str | None:
        """Return the whole content of the file that `effect` writes, if it is concrete."""
        if not isinstance(effect, DataEffect) or effect.content is None:
            return None
        text = self._symbols.concretize(self.get_written_text(effect.target, effect) or "")
        return text if is_concrete(text) else None

    def _apply_write(self, write: WriteEffect, text: str | None) -> str | None:
        """Return the content after `write`. A `text` of None stands for the content on disk."""
        content = UNKNOWN if write.content is None else write.content
        if write.kind in (EffectKind.WRITE_REPLACE, EffectKind.WRITE_LINK):
            return content
        if write.kind not in (EffectKind.WRITE_APPEND, EffectKind.WRITE_EDIT):
            return text
        if text is None:
            text = self._disk.read_text(write.target) or ""
        if write.kind is EffectKind.WRITE_APPEND:
            return text + content
        if not write.replaced_text or write.replaced_text not in text:
            # The position is unknown: keep the old text, and make the result symbolic.
            return f"{text}\n{self._symbols.derive_symbol(content)}"
        if write.replaces_all:
            return text.replace(write.replaced_text, content)
        return text.replace(write.replaced_text, content, count=1)
