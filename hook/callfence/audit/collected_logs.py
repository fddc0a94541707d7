"""Merge log files that were collected from several machines, in bounded memory."""

import codecs
import gzip
import io
import re
import sqlite3
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from callfence.audit.records import RecordFields, decode_lines

# Also `audit.jsonl.1` and `audit.jsonl.gz`. A hidden file, such as macOS's `._name`, is no log.
LOG_FILE_NAME = re.compile(r"[^.].*\.(jsonl?|ndjson)(\..*)?", re.IGNORECASE)
# Twice the largest record that the hook can write. A longer line is read in parts, all invalid.
MAX_LINE_BYTES = 4_000_000
GZIP_MAGIC = b"\x1f\x8b"
UTF16_BOMS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)  # as Windows PowerShell's `>` writes
# A line of only these is not a damaged record. The brackets enclose the output of `log --json`.
FILLER_BYTES = b" \t\r\n[]" + codecs.BOM_UTF8
SCHEMA = """
PRAGMA page_size = 16384;
PRAGMA journal_mode = OFF;
CREATE TABLE records (timestamp REAL, identity INTEGER, line BLOB, UNIQUE (timestamp, identity));
"""


class LogInputError(Exception):
    """An input cannot be read as a log. The message names its path."""


class CollectedLog:
    """The distinct records of several files, in time order.

    They are sorted in a private temporary database, which SQLite deletes when it is closed.
    """

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._database.executescript(SCHEMA)
        self.valid_line_count = 0
        self.invalid_line_counts: dict[Path, int] = {}

    def add_file(self, path: Path, predicate: Callable[[RecordFields], bool] | None) -> None:
        """Add the records in `path` that satisfy `predicate`. Raises `LogInputError`."""
        records = filter(predicate, self._read_records(path))
        rows = (
            (fields.time.timestamp(), _compute_identity(fields), fields.line) for fields in records
        )
        try:
            self._database.executemany("INSERT OR IGNORE INTO records VALUES (?, ?, ?)", rows)
        except OSError as error:
            raise LogInputError(f"{path}: {error.strerror or error}") from error
        except (EOFError, zlib.error) as error:
            raise LogInputError(f"{path}: invalid gzip data: {error}") from error
        except sqlite3.Error as error:
            raise LogInputError(f"{path}: cannot sort in a temporary file: {error}") from error

    def read_oldest_first(self) -> Iterator[RecordFields]:
        return self._select_records("SELECT line FROM records ORDER BY timestamp, rowid")

    def read_newest_first(self) -> Iterator[RecordFields]:
        return self._select_records("SELECT line FROM records ORDER BY timestamp DESC, rowid DESC")

    def _select_records(self, statement: str) -> Iterator[RecordFields]:
        return decode_lines(line for (line,) in self._database.execute(statement))

    def _read_records(self, path: Path) -> Iterator[RecordFields]:
        """Yield the valid records in `path`, and count its valid and invalid lines."""
        line_count = record_count = 0

        def read_content_lines() -> Iterator[bytes]:
            nonlocal line_count
            for line in _read_lines(path):
                if line.strip(FILLER_BYTES):
                    line_count += 1
                    yield line

        for fields in decode_lines(read_content_lines()):
            record_count += 1
            yield fields
        self.valid_line_count += record_count
        if line_count > record_count:
            self.invalid_line_counts[path] = line_count - record_count


@contextmanager
def open_collected_log(
    input_paths: Iterable[Path], predicate: Callable[[RecordFields], bool] | None = None
) -> Iterator[CollectedLog]:
    """Merge the files, and directories of files, at `input_paths`. Raises `LogInputError`."""
    file_paths = sorted({path for item in input_paths for path in _list_log_files(item)})
    with closing(sqlite3.connect("")) as database:
        log = CollectedLog(database)
        for path in file_paths:
            log.add_file(path, predicate)
        if log.invalid_line_counts and not log.valid_line_count:
            path = next(iter(log.invalid_line_counts))
            raise LogInputError(
                f"{path} is not a callfence log: no line is a whole JSON record. "
                "For a reformatted array, `jq -c '.[]'` restores one record per line."
            )
        yield log


def _list_log_files(input_path: Path) -> list[Path]:
    if not input_path.is_dir():
        return [input_path]

    def raise_error(error: OSError) -> None:
        raise LogInputError(f"{error.filename}: {error.strerror}") from error

    paths = [
        directory / name
        for directory, _, names in input_path.walk(on_error=raise_error)
        for name in names
        if LOG_FILE_NAME.fullmatch(name) and (directory / name).is_file()
    ]
    if not paths:
        raise LogInputError(f"{input_path} has no .jsonl file")
    return paths


def _read_lines(path: Path) -> Iterator[bytes]:
    """Yield the lines of a file or a pipe in UTF-8, from gzip or UTF-16 if necessary."""
    with path.open("rb") as file:
        prefix = file.peek()
        if prefix.startswith(UTF16_BOMS):
            with io.TextIOWrapper(file, "utf-16", errors="replace") as text_file:
                yield from map(str.encode, iter(partial(text_file.readline, MAX_LINE_BYTES), ""))
        else:
            stream = gzip.GzipFile(fileobj=file) if prefix.startswith(GZIP_MAGIC) else file
            for chunk in iter(partial(stream.readline, MAX_LINE_BYTES), b""):
                yield from chunk.splitlines()  # also at a bare CR


def _compute_identity(fields: RecordFields) -> int:
    """Return a value that, with its time, is equal only for copies of one record."""
    if fields.id:
        return hash((fields.id, fields.user, fields.host))
    return hash(fields.line.strip(FILLER_BYTES + b","))
