"""Format log records for a terminal. Logged text must not control it, or imitate another row."""

import json
import os
import re
import shutil
import sys
from collections.abc import Sequence

import click

from callfence.audit.records import CallOutcome, LogRecord, RecordFields, parse_record
from callfence.cli.output import escape_control_characters, print_text
from callfence.storage.json_documents import JsonObject

OUTCOME_COLORS: frozendict[str, str] = frozendict(
    {
        CallOutcome.DENIED: "red",
        CallOutcome.ASKED: "yellow",
        CallOutcome.AUDITED: "magenta",
        CallOutcome.OVERRIDDEN: "green",
    }
)
# By key in a person's row of the summary.
COUNT_HEADINGS: frozendict[str, str] = frozendict(
    {
        CallOutcome.DENIED: "denied",
        CallOutcome.ASKED: "asked",
        CallOutcome.AUDITED: "would have stopped",
        CallOutcome.OVERRIDDEN: "overridden",
        "restored": "files restored",
        "masked": "secrets masked",
    }
)
# A row for an event other than a call lists the record's fields, except these.
ENVELOPE_FIELDS = ("version", "time", "event", "user", "host", "id", "project")
GENERATED_RULE_ID = re.compile(r"(project|user|managed)\.[0-9a-f]{6}")
SHORT_ID_LENGTH = 8
OUTCOME_WIDTH = len("would deny")
USER_WIDTH = 10
MAX_RULE_TEXT_LENGTH = 40
COLUMN_SEPARATOR = "  "
MIN_DETAILS_WIDTH = 70  # a narrower terminal wraps rows, rather than hiding the command
FIELD_NAME_WIDTH = 10


def format_row(record: RecordFields, *, includes_user: bool) -> str:
    local_time = record.time.astimezone()
    heading = _escape_line(f"{record.id[:SHORT_ID_LENGTH]}  {local_time:%Y-%m-%d %H:%M:%S}")
    is_audited = record.outcome == CallOutcome.AUDITED
    outcome = _escape_line(
        f"would {record.would_be}" if is_audited else record.outcome or record.event
    )
    columns = [
        *([record.user.ljust(USER_WIDTH)] if includes_user else []),
        f"{os.path.basename(record.project):12}",
        f"{_describe_rule(record):20}",
        _describe_record(record),
    ]
    details = _escape_line(COLUMN_SEPARATOR.join(columns))
    if sys.stdout.isatty():
        used_width = len(heading) + OUTCOME_WIDTH + 2 * len(COLUMN_SEPARATOR)
        available_width = max(MIN_DETAILS_WIDTH, shutil.get_terminal_size().columns - used_width)
        details = _truncate_end(details, available_width)
    styled_outcome = click.style(outcome.ljust(OUTCOME_WIDTH), OUTCOME_COLORS.get(record.outcome))
    return COLUMN_SEPARATOR.join([click.style(heading, dim=True), styled_outcome, details])


def print_fields(record: LogRecord) -> None:
    """Print each non-empty field. A bar marks continuation lines, so none imitates a field."""
    continuation = "\n" + "│".rjust(FIELD_NAME_WIDTH) + " "
    for name, value in record.items():
        label = _escape_line(name).ljust(FIELD_NAME_WIDTH)
        items = value if isinstance(value, list) else [value]
        for item in items:
            text = json.dumps(item, ensure_ascii=False) if isinstance(item, dict) else str(item)
            if text:
                print_text(f"{label} {text.replace('\n', continuation)}")


def print_people(people: Sequence[JsonObject]) -> None:
    """Print the summary's `people` as a table."""
    names = [_escape_line(person["name"]) for person in people]
    name_width = max(map(len, ["person", *names]))
    print_text(COLUMN_SEPARATOR.join(["person".ljust(name_width), *COUNT_HEADINGS.values()]))
    for name, person in zip(names, people, strict=True):
        counts = (f"{person[key]:{len(heading)},}" for key, heading in COUNT_HEADINGS.items())
        print_text(COLUMN_SEPARATOR.join([name.ljust(name_width), *counts]))


def _describe_rule(record: RecordFields) -> str:
    """Return the rule's id, or its words if the id was generated from a list entry."""
    if record.rule_text and GENERATED_RULE_ID.fullmatch(record.rule):
        return f'"{_truncate_end(record.rule_text, MAX_RULE_TEXT_LENGTH)}"'
    return record.rule


def _describe_record(record: RecordFields) -> str:
    if record.secrets:
        return f"{', '.join(record.secrets)} in the output of {record.command}"
    if record.command:
        return record.command
    fields = parse_record(record.line).items()
    return " ".join(f"{name}={value}" for name, value in fields if name not in ENVELOPE_FIELDS)


def _truncate_end(text: str, max_length: int) -> str:
    return text if len(text) <= max_length else text[: max_length - 1] + "…"


def _escape_line(text: str) -> str:
    return escape_control_characters(text).replace("\n", "\\n").replace("\t", "\\t")
