"""Selecting log records, and parsing the times that select them."""

from datetime import datetime, timedelta

import pytest

from callfence.audit.query import LocalLog, LogQuery
from callfence.audit.time_expressions import parse_time_expression
from support.audit_records import create_audited_record, create_record, write_log


@pytest.mark.parametrize(
    ("filters", "expected_days"),
    [
        ({"since": parse_time_expression("2026-03-04")}, [9, 5]),
        ({"until": parse_time_expression("2026-03-06", use_end_of_day=True)}, [5, 1]),
        ({"project": "shop"}, [9, 1]),
        ({"project": "/code/shop"}, [9, 1]),
        ({"session_prefix": "s2"}, [5]),
        ({"id_prefix": "id5"}, [5]),
        ({"rule": "git"}, [9, 1]),
        ({"rule": "*.drop"}, [9, 5]),
        ({"verdict": "lifted"}, [9]),
        ({"verdict": "pass"}, [9]),
    ],
)
def test_filters_select_records(tmp_path, filters, expected_days):
    not_a_record = []
    asked = create_record(5, "ask", "db.drop", project="/code/shop2", session="s2")
    overridden = create_record(9, "pass", others=[{"rule": "db.drop"}])
    write_log(tmp_path, [create_record(1), not_a_record, asked, overridden])
    records = LocalLog(str(tmp_path), LogQuery(**filters)).read_newest_first()
    assert [record.id for record in records] == [f"id{day}" for day in expected_days]


@pytest.mark.parametrize(
    ("filters", "expected_ids"),
    [
        ({"verdict": "audit"}, ["id1"]),
        ({"verdict": "lifted"}, ["id2"]),
        ({"verdict": "pass"}, ["id2"]),
        ({"verdict": "deny"}, ["id3"]),
        ({"user": "Alice"}, ["id2", "id1"]),
        ({"user": "alice@laptop"}, ["id1"]),
        ({"agent": "claude"}, ["id3", "id2"]),
    ],
)
def test_team_filters_select_records(tmp_path, filters, expected_ids):
    audited = create_audited_record(1, user="alice", host="laptop", agent="codex")
    allowed_by_entry = create_record(2, "pass", lifted_by="audit", user="alice", host="server")
    write_log(tmp_path, [audited, allowed_by_entry, create_record(3)])
    records = LocalLog(str(tmp_path), LogQuery(**filters)).read_newest_first()
    assert [record.id for record in records] == expected_ids


def test_age_counts_back_from_now():
    earliest = datetime.now().astimezone()
    parsed = parse_time_expression("90M")
    assert earliest <= parsed + timedelta(minutes=90) <= datetime.now().astimezone()


def test_end_of_day_applies_only_to_a_date():
    end_of_day = parse_time_expression("2026-03-14", use_end_of_day=True)
    assert end_of_day == parse_time_expression("2026-03-15")
    exact_time = parse_time_expression("2026-03-14T09:30", use_end_of_day=True)
    assert exact_time == parse_time_expression("2026-03-14t09:30")


def test_an_age_has_a_maximum():
    with pytest.raises(ValueError, match="the maximum is 3650 days"):
        parse_time_expression("9999999999999w")


@pytest.mark.parametrize("text", ["soon", ""])
def test_invalid_time_is_rejected(text):
    with pytest.raises(ValueError, match="is not a time"):
        parse_time_expression(text)
