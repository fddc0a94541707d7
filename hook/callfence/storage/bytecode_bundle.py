"""Every module's bytecode in one file, which spares an import its path search and its file.

The file holds the size of the index, the index, and the code objects. A module whose source has
changed since is imported in the usual way. Like `__pycache__`, it is trusted as far as the code is.
"""

import marshal
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import CodeType, ModuleType
from typing import BinaryIO

from callfence.storage.resources import CACHE_DIR, PACKAGE_DIR
lazy from callfence.storage.config_files import write_atomically
lazy from callfence.storage.installation import iterate_source_paths

BUNDLE_PATH = f"{CACHE_DIR}/modules.{sys.implementation.cache_tag}.bundle"
IMPORT_ROOT = os.path.dirname(PACKAGE_DIR)
PACKAGE_FILE_SUFFIX = "/__init__.py"
INDEX_SIZE_BYTES = 4
MAX_INDEX_BYTES = 1_000_000  # twenty times the real size; it bounds the read of a corrupt file
READ_ERRORS = (OSError, EOFError, ValueError, TypeError)  # all but the first come from `marshal`

type SourceStamp = tuple[int, int]  # modification time in nanoseconds, and size
# By module name: its path relative to `IMPORT_ROOT`, its stamp, and its code's offset and size.
type BundleIndex = dict[str, tuple[str, SourceStamp, int, int]]


class _BundleLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, code: CodeType) -> None:
        super().__init__(name, path)
        self._code = code

    def get_code(self, fullname: str) -> CodeType:
        return self._code


class BundleFinder:
    """A meta path finder. It keeps the bundle open, so a replacement does not affect it."""

    def __init__(self) -> None:
        with open(BUNDLE_PATH, "rb", buffering=0) as file:
            self._index = _read_index(file)
            self._code_offset = file.tell()
            self._descriptor = os.dup(file.fileno())

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self._index:
            return None
        relative_path, stamp, offset, size = self._index[name]
        source_path = f"{IMPORT_ROOT}/{relative_path}"
        try:
            if _get_stamp(source_path) != stamp:
                return None
            code = marshal.loads(os.pread(self._descriptor, size, self._code_offset + offset))
        except READ_ERRORS:
            return None
        spec = ModuleSpec(name, _BundleLoader(name, source_path, code), origin=source_path)
        spec.has_location = True
        if source_path.endswith(PACKAGE_FILE_SUFFIX):
            spec.submodule_search_locations = [source_path.removesuffix(PACKAGE_FILE_SUFFIX)]
        return spec


def install_bundle_finder() -> None:
    """Import callfence's modules from the bundle from now on, if there is one."""
    with suppress(*READ_ERRORS):
        sys.meta_path.insert(0, BundleFinder())


def update_bundle() -> None:
    """Write the bundle, unless it is current or the installation is read-only."""
    with suppress(OSError, SyntaxError):
        if not os.access(CACHE_DIR, os.W_OK) or _is_bundle_current():
            return
        index: BundleIndex = {}
        code_bytes = bytearray()
        for path in sorted(iterate_source_paths((".py",))):
            relative_path = path.removeprefix(f"{IMPORT_ROOT}/")
            module_path = relative_path.removesuffix(PACKAGE_FILE_SUFFIX).removesuffix(".py")
            name = module_path.replace("/", ".")
            stamp = _get_stamp(path)  # before the code, so that a concurrent edit invalidates it
            content = marshal.dumps(SourceFileLoader(name, path).get_code(name))
            index[name] = relative_path, stamp, len(code_bytes), len(content)
            code_bytes += content
        index_bytes = marshal.dumps(index)
        content = len(index_bytes).to_bytes(INDEX_SIZE_BYTES) + index_bytes + code_bytes
        write_atomically(BUNDLE_PATH, content, 0o644)


def _is_bundle_current() -> bool:
    with suppress(*READ_ERRORS), open(BUNDLE_PATH, "rb") as file:
        entries = _read_index(file).values()
        stamps = {f"{IMPORT_ROOT}/{path}": stamp for path, stamp, _, _ in entries}
        return stamps == {path: _get_stamp(path) for path in iterate_source_paths((".py",))}
    return False


def _read_index(file: BinaryIO) -> BundleIndex:
    index_size = int.from_bytes(file.read(INDEX_SIZE_BYTES))
    return dict(marshal.loads(file.read(min(index_size, MAX_INDEX_BYTES))))


def _get_stamp(path: str) -> SourceStamp:
    status = os.stat(path)
    return status.st_mtime_ns, status.st_size
