"""`LocalFileSystem` keeps text from disk distinct from symbols."""

import os

from callfence.facts.filesystem import LocalFileSystem
from callfence.model.symbols import GENERATED, UNKNOWN, escape_reserved, is_concrete


def test_reserved_code_points_in_names_and_text_are_escaped(tmp_path):
    (tmp_path / f"a{UNKNOWN}").write_text(f"b{UNKNOWN}")
    disk = LocalFileSystem()
    (entry,) = disk.list_directory(str(tmp_path))
    assert is_concrete(entry.name + entry.path)
    assert os.fsencode(entry.name) == f"a{UNKNOWN}".encode()
    assert disk.read_text(entry.path) == escape_reserved(f"b{UNKNOWN}")


def test_resolution_escapes_link_target_and_keeps_symbols(tmp_path):
    (tmp_path / "link").symlink_to(f"a{UNKNOWN}")
    resolved_path = LocalFileSystem().resolve_path(f"{tmp_path}/link/{GENERATED}")
    assert resolved_path == escape_reserved(f"{tmp_path.resolve()}/a{UNKNOWN}/") + GENERATED
