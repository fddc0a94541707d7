"""Read Claude Code's transcripts: JSON Lines files with one row per message or event.

The format is undocumented, so a row of an unexpected shape reads as empty. A file is read from its
end and only up to a fixed size, which keeps the cost constant however long it grows.
"""

import io
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from enum import Enum, auto
from typing import Any, BinaryIO, NamedTuple
lazy from datetime import datetime

from callfence.storage.json_documents import JsonObject, get_object, get_objects, get_string
from callfence.storage.reverse_reader import read_lines_backwards

type Row = JsonObject

MAX_TAIL_BYTES = 8 * 1024 * 1024  # rows further than this from the end are ignored
MAX_HEAD_BYTES = 1024 * 1024  # searched for the first timestamp
DENIAL_PREFIX_LENGTH = 80  # a denial names callfence within this many characters
PASTE_PLACEHOLDER = "[pasted text]"
SLASH_COMMAND_MARKUP = r"<command-message>[^<]*</command-message>|</?command-(name|args)>"


class CallOutcome(Enum):
    SUCCEEDED = auto()  # or it has no result yet
    FAILED = auto()
    DENIED = auto()


class CallResult(NamedTuple):
    outcome: CallOutcome = CallOutcome.SUCCEEDED
    details: Mapping[str, Any] = frozendict()  # the row's `toolUseResult`
    end_time: float = 0


NO_RESULT = CallResult()


class PastCall(NamedTuple):
    tool_name: str
    arguments: Mapping[str, Any]
    cwd: str
    start_time: float  # 0 if its row has no timestamp
    call_id: str = ""
    result: CallResult = NO_RESULT

    @property
    def end_time(self) -> float:
        return max(self.start_time, self.result.end_time)


def read_rows(path: str, *markers: bytes, max_bytes: int = MAX_TAIL_BYTES) -> Iterator[Row]:
    """Yield the rows at `path`, newest first. An unreadable file has none.

    If `markers` are given, only the lines that contain one of them are parsed.
    """
    with suppress(OSError, ValueError), _open_regular_file(path) as file:
        for line in read_lines_backwards(file, max_bytes):
            if not markers or any(marker in line for marker in markers):
                yield _parse_row(line)


def read_start_time(path: str) -> float | None:
    """Return the first timestamp at `path`, or None if there is none."""
    with suppress(OSError, ValueError), _open_regular_file(path) as file:
        for line in io.BytesIO(file.read(MAX_HEAD_BYTES)):
            if timestamp := get_timestamp(_parse_row(line)):
                return timestamp
    return None


def read_past_calls(path: str, max_bytes: int = MAX_TAIL_BYTES) -> Iterator[PastCall]:
    """Yield the tool calls in the transcript at `path`, newest first."""
    results: dict[str, CallResult] = {}  # by call id; a result is read before its call
    for row in read_rows(path, b'"tool_use', max_bytes=max_bytes):
        for block in _get_blocks(row, "tool_result"):
            results[get_string(block, "tool_use_id")] = CallResult(
                _get_outcome(row, block), get_object(row, "toolUseResult"), get_timestamp(row)
            )
        if row.get("type") != "assistant":
            continue
        for block in reversed(_get_blocks(row, "tool_use")):
            call_id = get_string(block, "id")
            yield PastCall(
                tool_name=get_string(block, "name"),
                arguments=get_object(block, "input"),
                cwd=get_string(row, "cwd"),
                start_time=get_timestamp(row),
                call_id=call_id,
                result=results.pop(call_id, NO_RESULT),
            )


def get_timestamp(row: Row) -> float:
    """Return the Unix time of `row`, or 0 if it has none."""
    try:
        return datetime.fromisoformat(get_string(row, "timestamp")).timestamp()
    except ValueError:
        return 0


def get_typed_text(row: Row) -> str | None:
    """Return the text that the human typed in `row`, or None if `row` is not from the human."""
    if row.get("isSidechain") or row.get("isMeta") or row.get("isCompactSummary"):
        return None
    attachment = get_object(row, "attachment")
    if row.get("type") == "attachment" and attachment.get("type") == "queued_command":
        origin = get_string(attachment, "origin", "kind")
        text = _get_text(attachment, "prompt")
    elif row.get("type") == "user" and not _get_blocks(row, "tool_result"):
        origin = get_string(row, "origin", "kind")
        text = _get_text(get_object(row, "message"), "content")
    else:
        return None
    if origin != "human":
        return None
    return re.sub(SLASH_COMMAND_MARKUP, "", _replace_pasted_content(text)).strip()


def get_assistant_text(row: Row) -> str:
    """Return the agent's text in `row`, or an empty string if `row` is not from the agent."""
    if row.get("type") != "assistant":
        return ""
    return _get_text(get_object(row, "message"), "content")


def is_queued_message(row: Row) -> bool:
    """Return whether `row` queues a typed message. Queued notifications start with a tag."""
    return row.get("operation") == "enqueue" and not get_string(row, "content").startswith("<")


def list_denial_texts(row: Row) -> list[str]:
    """Return the tool results in `row` that are denials by callfence."""
    blocks = _get_blocks(row, "tool_result")
    return [_get_text(block, "content") for block in blocks if _is_callfence_denial(block)]


def list_answers(row: Row) -> list[tuple[str, str]]:
    """Return each (question, answer) in an `AskUserQuestion` result.

    The question is followed by the description of the chosen option.
    """
    result = get_object(row, "toolUseResult")
    if row.get("isSidechain") or not isinstance(result.get("questions"), list):
        return []
    descriptions = {
        get_string(option, "label"): get_string(option, "description")
        for question in get_objects(result, "questions")
        for option in get_objects(question, "options")
    }
    return [
        (f"{question} {descriptions.get(str(answer), '')}", str(answer))
        for question, answer in get_object(result, "answers").items()
    ]


def _replace_pasted_content(text: str) -> str:
    # From the first opening tag to the last closing tag, since a paste can contain such tags.
    before, opening_tag, remainder = text.partition("<pasted_content")
    if not opening_tag:
        return text
    _, closing_tag, tail = remainder.rpartition("</pasted_content")
    after = tail.partition(">")[2] if closing_tag else ""
    return before + PASTE_PLACEHOLDER + after


def _get_outcome(row: Row, result_block: JsonObject) -> CallOutcome:
    if row.get("toolDenialKind"):
        return CallOutcome.DENIED
    if not result_block.get("is_error"):
        return CallOutcome.SUCCEEDED
    return CallOutcome.DENIED if _is_callfence_denial(result_block) else CallOutcome.FAILED


def _is_callfence_denial(result_block: JsonObject) -> bool:
    return "callfence" in _get_text(result_block, "content")[:DENIAL_PREFIX_LENGTH]


def _get_text(container: JsonObject, key: str) -> str:
    """Return the text under `key`, which holds a string or a list of content blocks."""
    content = container.get(key)
    if isinstance(content, str):
        return content
    blocks = get_objects(container, key)
    return "\n".join(get_string(block, "text") for block in blocks if block.get("type") == "text")


def _get_blocks(row: Row, block_type: str) -> list[JsonObject]:
    blocks = get_objects(row, "message", "content")
    return [block for block in blocks if block.get("type") == block_type]


def _open_regular_file(path: str) -> BinaryIO:
    if not os.path.isfile(path):  # opening a FIFO would block
        raise FileNotFoundError(path)
    return open(path, "rb")


def _parse_row(line: bytes) -> Row:
    try:
        row = json.loads(line)
    except ValueError, RecursionError:
        return {}
    return row if isinstance(row, dict) else {}
