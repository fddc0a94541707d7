"""The reverse line reader and the compiled-data cache."""

import io
from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from callfence.storage import resources, reverse_reader


@given(st.text("ab\n", min_size=1), st.integers(1, 8))
def test_lines_are_read_backwards_at_any_block_size(text, block_bytes):
    with mock.patch.object(reverse_reader, "BLOCK_BYTES", block_bytes):
        lines = list(reverse_reader.read_lines_backwards(io.BytesIO(text.encode())))
    assert lines == text.encode().split(b"\n")[::-1]


def test_a_line_that_the_window_cuts_is_omitted():
    file = io.BytesIO(b"first\nsecond\nthird")
    assert list(reverse_reader.read_lines_backwards(file, max_bytes=9)) == [b"third"]


def test_compiled_data_is_cached_until_its_source_changes(tmp_path, monkeypatch):
    monkeypatch.setattr(resources, "CACHE_DIR", str(tmp_path))
    source = tmp_path / "source.toml"
    source.write_text("a")
    assert resources.load_compiled("data", [str(source)], lambda: 1) == 1
    assert resources.load_compiled("data", [str(source)], lambda: 2) == 1
    source.write_text("ab")
    assert resources.load_compiled("data", [str(source)], lambda: 3) == 3
