"""Merging the log files of several machines."""

import codecs
import gzip
import random

import pytest

from callfence.audit import collected_logs
from callfence.audit.collected_logs import LogInputError, open_collected_log
from support.audit_records import create_record, encode_record

LINES = [encode_record(create_record(day)) for day in (1, 2, 3)]
CONTENT = b"".join(LINES)


def read_ids(*paths):
    with open_collected_log(paths) as log:
        ids = [record.id for record in log.read_oldest_first()]
        assert [record.id for record in log.read_newest_first()] == ids[::-1]
        return ids


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(CONTENT.rstrip(), id="no-final-newline"),
        pytest.param(codecs.BOM_UTF8 + CONTENT.replace(b"\n", b"\r\n"), id="bom-crlf"),
        pytest.param(CONTENT.replace(b"\n", b"\r"), id="cr"),
        pytest.param(b"".join(codecs.BOM_UTF8 + line for line in LINES), id="concatenated-boms"),
        pytest.param(CONTENT.decode().encode("utf-16"), id="utf-16"),
        pytest.param(gzip.compress(CONTENT, mtime=0), id="gzip"),
        pytest.param(b"[\n" + b",\n".join(CONTENT.splitlines()) + b"\n]\n", id="log-json"),
        pytest.param(b"".join(LINES[::-1]) + CONTENT, id="unordered-duplicates"),
    ],
)
def test_file_format_does_not_change_the_records(tmp_path, content):
    path = tmp_path / "alice.jsonl"
    path.write_bytes(content)
    assert read_ids(path) == ["id1", "id2", "id3"]
    with open_collected_log([path]) as log:
        assert not log.invalid_line_counts


def test_overlapping_files_merge_in_any_order(tmp_path):
    generator = random.Random(1)
    lines = [encode_record(create_record(day)) for day in range(1, 29)]
    for index, subset in enumerate([lines[:20], lines[10:], lines[::3]]):
        (tmp_path / f"host{index}").mkdir()
        shuffled_lines = generator.sample(subset, len(subset))
        (tmp_path / f"host{index}/audit.jsonl").write_bytes(b"".join(shuffled_lines))
    (tmp_path / "notes.txt").write_bytes(encode_record(create_record(30)))
    expected_ids = [f"id{day}" for day in range(1, 29)]
    assert read_ids(tmp_path) == expected_ids
    assert read_ids(tmp_path / "host2", tmp_path / "host1/audit.jsonl", tmp_path) == expected_ids


def test_only_copies_of_one_record_are_duplicates(tmp_path):
    records = [
        create_record(1, user="alice"),
        create_record(1, user="alice", added_by_shipper=True),
        create_record(1, user="bob"),
        *(create_record(2, id="", command=command) for command in ("a", "b", "a")),
    ]
    (tmp_path / "all.jsonl").write_bytes(b"".join(map(encode_record, records)))
    assert read_ids(tmp_path) == ["id1", "id1", "", ""]


def test_invalid_lines_are_counted_and_skipped(tmp_path, monkeypatch):
    monkeypatch.setattr(collected_logs, "MAX_LINE_BYTES", 1000)
    torn_then_complete = b'{"version":1,"ti' + encode_record({"version": 1, **create_record(4)})
    invalid_lines = [b'{"time": "2026-03\n', b'{"time": "0001-01-01T00:00:00Z"}\n', b"x" * 1500]
    path = tmp_path / "alice.jsonl"
    path.write_bytes(CONTENT + torn_then_complete + b"".join(invalid_lines))
    assert read_ids(path) == ["id1", "id2", "id3", "id4"]
    with open_collected_log([path]) as log:
        assert log.invalid_line_counts == {path: 4}  # the long line is read in two parts


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (None, "a.jsonl: No such file"),
        (b"name,count\n", "a.jsonl is not a callfence log"),
        (gzip.compress(CONTENT, mtime=0)[:-12], "a.jsonl: invalid gzip data"),
    ],
)
def test_unreadable_input_is_named(tmp_path, content, expected_message):
    if content:
        (tmp_path / "a.jsonl").write_bytes(content)
    with pytest.raises(LogInputError, match=expected_message):
        read_ids(tmp_path / "a.jsonl")


def test_directory_without_logs_is_rejected(tmp_path):
    with pytest.raises(LogInputError, match=r"has no \.jsonl file"):
        read_ids(tmp_path)
