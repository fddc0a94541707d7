"""Records as read back from a log. Any field except `time` may be absent or of any type."""

import json
import math
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated

import msgspec

from callfence.model.decision import Verdict
from callfence.storage.json_documents import JsonObject, get_objects, get_string, get_strings

type LogRecord = JsonObject

RECORD_START = b'{"version":'
UNKNOWN_USER = "(unknown)"  # of a record older than 0.2.0
DEFAULT_AGENT = "claude"  # the only one before 0.2.0
# A time outside this range could overflow `datetime` on conversion to another zone.
MIN_TIME = datetime(1000, 1, 1, tzinfo=UTC)
MAX_TIME = datetime(9999, 1, 1, tzinfo=UTC)


class CallOutcome(StrEnum):
    """How listings and reports group the verdicts of logged calls."""

    DENIED = "deny"
    ASKED = "ask"
    AUDITED = "audit"  # the call ran, and would have been stopped without audit mode
    OVERRIDDEN = "lifted"  # `pass` or `allow`: such a call is logged only if a rule matched it


NON_STOPPING_VERDICTS = frozenset([Verdict.PASS.value, Verdict.ALLOW.value])


class FindingFields(msgspec.Struct, gc=False, kw_only=True):
    """The fields of a finding that filters and reports read."""

    rule: str = ""
    rule_text: str = ""
    tier: str = ""
    layer: str = ""
    lifted_by: str = ""
    would_be: str = ""
    verdict: str = ""
    outcome: str = ""  # derived: a `CallOutcome` value, or empty for an event other than a call

    def __post_init__(self) -> None:
        if self.verdict not in NON_STOPPING_VERDICTS:
            self.outcome = self.verdict
        else:
            self.outcome = CallOutcome.AUDITED if self.would_be else CallOutcome.OVERRIDDEN


class RecordFields(FindingFields, gc=False, kw_only=True):
    """The typed fields of a record, which decode several times faster than the whole record.

    The inherited fields are those of the strictest finding.
    """

    time: Annotated[datetime, msgspec.Meta(tz=True)]
    id: str = ""
    event: str = ""
    user: str = UNKNOWN_USER
    host: str = ""
    agent: str = DEFAULT_AGENT
    session: str = ""
    project: str = ""
    command: str = ""
    target: str = ""
    others: tuple[FindingFields, ...] = ()
    secrets: tuple[str, ...] = ()
    count: int = 0
    line: bytes = b""  # the source, for `parse_record`


FIELDS_DECODER = msgspec.json.Decoder(RecordFields)
FINDING_TEXT_FIELDS = ("rule", "rule_text", "tier", "layer", "lifted_by", "would_be", "verdict")
RECORD_TEXT_FIELDS = (
    *FINDING_TEXT_FIELDS,
    *("id", "event", "user", "host", "agent", "session", "project", "command", "target"),
)


def decode_lines(lines: Iterable[bytes]) -> Iterator[RecordFields]:
    """Yield the fields of each valid record. A crash or a full disk can leave a partial line."""
    for line in lines:
        try:
            fields = FIELDS_DECODER.decode(line)
        except ValueError, OverflowError, RecursionError:
            try:
                fields = extract_fields(parse_record(line))
            except ValueError, OverflowError:
                continue
        if MIN_TIME <= fields.time < MAX_TIME:
            fields.line = line
            yield fields


def parse_record(line: bytes) -> LogRecord:
    """Return every field of the record in `line`, or an empty record if there is none.

    `line` may have a BOM, or a trailing comma as in the output of `log --json`. Concatenating
    files can put a partial line before the record.
    """
    for candidate in (line, line[max(0, line.rfind(RECORD_START)) :]):
        text = candidate.decode("utf-8-sig", errors="replace").rstrip().removesuffix(",")
        try:
            record = json.loads(text, parse_float=_parse_finite_float, parse_constant=str)
        except ValueError, RecursionError:
            continue
        if isinstance(record, dict):
            return record
    return {}


def extract_fields(record: LogRecord) -> RecordFields:
    """Convert `record`, whatever its values' types. Raises `ValueError` without a valid `time`."""
    count = record.get("count")
    document = {
        "time": datetime.fromisoformat(get_string(record, "time")).astimezone(UTC),
        **_extract_texts(record, RECORD_TEXT_FIELDS),
        "others": [
            _extract_texts(finding, FINDING_TEXT_FIELDS)
            for finding in get_objects(record, "others")
        ],
        "secrets": get_strings(record, "secrets"),
        "count": int(count) if isinstance(count, int) else 0,
    }
    return msgspec.convert(document, RecordFields)


def _extract_texts(document: JsonObject, names: Iterable[str]) -> dict[str, str]:
    return {name: str(document[name]) for name in names if document.get(name) is not None}


def _parse_finite_float(text: str) -> float | str:
    """Keep `1e999` as text, because infinity cannot be serialized as JSON again."""
    value = float(text)
    return value if math.isfinite(value) else text
