"""Synthetic audit log records."""

import json
from pathlib import Path

from callfence.audit.query import LocalLog, LogQuery
from callfence.audit.records import decode_lines, parse_record
from callfence.audit.store import get_log_path
from callfence.audit.summary import summarize_records


def create_record(day, verdict="deny", rule="git.discard", **fields):
    """Return a call record for noon on this `day` of March 2026, with the id `id<day>`."""
    return {
        "time": f"2026-03-{day:02}T12:00:00Z",
        "verdict": verdict,
        "rule": rule,
        "id": f"id{day}",
        "project": "/code/shop",
        "session": "s1",
        "tier": "soft_deny",
        "layer": "built-in",
        **fields,
    }


def write_log(state_dir, records):
    log_path = Path(get_log_path(str(state_dir)))
    log_path.parent.mkdir(parents=True, exist_ok=True)
    log_path.write_text("".join(f"{json.dumps(record)}\n" for record in records))


def read_log(state_dir):
    """Return every field of each record, oldest first."""
    records = LocalLog(str(state_dir), LogQuery()).read_oldest_first()
    return [parse_record(record.line) for record in records]


def create_summary(records, **options):
    return summarize_records(decode_lines(map(encode_record, records)), **options)


def encode_record(record):
    return json.dumps(record).encode() + b"\n"


def create_audited_record(day, would_be="deny", **fields):
    return create_record(day, "pass", lifted_by="audit", would_be=would_be, **fields)
