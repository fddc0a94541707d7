"""Read the lines of a file from last to first."""

import os
from collections.abc import Callable, Iterator
from typing import BinaryIO

BLOCK_BYTES = 256 * 1024


def read_lines_backwards(
    file: BinaryIO,
    max_bytes: int | None = None,
    block_filter: Callable[[bytes], bool] | None = None,
) -> Iterator[bytes]:
    """Yield the complete lines within the last `max_bytes` of `file`, without their newlines.

    `block_filter` receives blocks of complete lines, and skips a block by returning False.
    """
    end = file.seek(0, os.SEEK_END)
    first_offset = 0 if max_bytes is None else max(0, end - max_bytes)
    partial_line = b""
    while end > first_offset:
        # Growing the read with `partial_line` keeps the time linear in the length of a line.
        start = file.seek(max(first_offset, end - max(BLOCK_BYTES, len(partial_line))))
        block = file.read(end - start) + partial_line
        end = start
        if start > 0:
            partial_line, newline, block = block.partition(b"\n")
            if not newline:
                continue
        if block_filter is None or block_filter(block):
            yield from reversed(block.split(b"\n"))
