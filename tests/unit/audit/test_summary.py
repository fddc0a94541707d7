"""The data of `callfence report`."""

import json

from callfence.audit.counters import GroupedCounter
from callfence.audit.retries import MAX_ACTIVE_KEYS
from callfence.audit.summary import BATCH_SIZE
from support.audit_records import create_audited_record, create_record, create_summary


def count_attempts(records):
    return [sequence["attempts"] for sequence in create_summary(records)["retries"]]


def test_retries_share_a_session_and_a_rule_or_target():
    retries = [
        create_record(1, target="/a"),
        create_record(1, rule="files.delete", target="/a"),
        create_record(1, "ask"),
    ]
    unrelated = [create_record(1, session="s2"), create_record(1, rule="db.drop"), create_record(2)]
    assert count_attempts(retries + unrelated) == [3]


def test_override_ends_a_retry_sequence():
    assert count_attempts([create_record(1), create_record(1, "pass"), create_record(1)]) == []


def test_summary_has_the_released_keys():
    denied = [create_record(1)] * 2
    overridden = [create_record(2, "pass", lifted_by="request")] * 3
    summary = create_summary(denied + overridden)
    assert set(summary) >= {
        *("made", "totals", "hours", "rules", "projects"),
        *("retries", "suggestions", "records"),
    }
    assert summary["totals"] == {"deny": 2, "ask": 0, "audit": 0, "lifted": 3}
    assert summary["rules"] == [{"name": "git.discard", "deny": 2, "lifted": 3, "text": ""}]
    [sequence] = summary["retries"]
    assert list(sequence) == ["steps", "last", "project", "session", "attempts", "user", "text"]
    assert list(sequence["steps"][0]) == ["time", "verdict", "rule", "command"]
    assert summary["suggestions"] == [
        {
            "rule": "git.discard",
            "text": "",
            "lifts": 3,
            "line": 'allow = ["git.discard"]',
            "layer": "built-in",
        }
    ]


def test_retry_sequence_spans_batches():
    assert count_attempts([create_record(1)] * (3 * BATCH_SIZE)) == [3 * BATCH_SIZE]


def test_call_in_audit_mode_is_neither_stopped_nor_overridden():
    summary = create_summary([create_audited_record(1)] * 3)
    assert summary["totals"] == {"deny": 0, "ask": 0, "audit": 3, "lifted": 0}
    assert summary["hours"] == {"2026-03-01T12": {"audit": 3}}
    assert summary["retries"] == summary["suggestions"] == []


def test_enforcement_cost_counts_only_new_interruptions():
    finding = {"rule": "project.4aa22b", "rule_text": "Never deploy", "lifted_by": "audit"}
    deploy = {"rule": finding["rule"], "rule_text": "Never deploy", "command": "shipit deploy"}
    other_finding = {**finding, "verdict": "pass", "would_be": "ask"}
    records = [
        create_audited_record(1, user="alice", others=[other_finding], **deploy),
        create_audited_record(1, user="bob", **deploy),
        create_audited_record(2, "ask", user="bob", **deploy),
        create_record(3, user="carol", others=[other_finding]),
    ]
    assert create_summary(records)["audited_rules"] == [
        {
            "rule": "project.4aa22b",
            "text": "Never deploy",
            "would_deny": 2,
            "would_ask": 1,
            "already_stopped": 1,
            "people_count": 2,
            "day_count": 2,
            "max_per_day": 2,
            "people": [{"name": "bob", "calls": 2}, {"name": "alice", "calls": 1}],
            "commands": [{"name": "shipit deploy", "calls": 3}],
        }
    ]


def test_files_secrets_and_exceptions_are_counted_by_person():
    alice = {"user": "alice", "host": "laptop"}
    records = [
        create_record(1, "", event="loss", agent="codex", **alice),
        create_record(1, "", event="undo", count=4, **alice),
        create_record(
            1, "", event="mask", secrets=["KEY (.env)", "2 more"], agent="codex", **alice
        ),
        create_record(1, "", event="leak", secrets=["KEY (.env)"], user="bob"),
        create_record(2, "", event="allow", user="bob"),
        create_record(2, "pass", lifted_by="exception", user="bob"),
        create_record(3),
    ]
    summary = create_summary(records)
    assert summary["files"] == {"losses": 1, "undos": 1, "restored": 4}
    assert summary["secrets"] == {
        "masked": 3,
        "leaked": 1,
        "names": [{"name": "KEY (.env)", "masked": 1, "leaked": 1}],
    }
    [exception] = summary["exceptions"]
    assert (exception["grants"], exception["people"]) == (1, [{"name": "bob", "calls": 1}])
    people = {person["name"]: person for person in summary["people"]}
    assert (people["alice"]["hosts"], people["alice"]["agents"]) == (["laptop"], ["codex"])
    assert (people["alice"]["restored"], people["alice"]["masked"]) == (4, 3)
    assert (people["bob"]["lifted"], people["(unknown)"]["deny"]) == (1, 1)


def test_collected_projects_are_grouped_by_name():
    records = [create_record(1, project=f"/home/{user}/shop") for user in ("alice", "bob")]
    assert create_summary(records, is_collected=True)["projects"] == [{"name": "shop", "deny": 2}]


def test_unexpected_values_are_counted_and_serialize_as_json():
    odd_fields = {"user": 7, "command": "\ud800", "others": [1], "count": "x", "n": float("nan")}
    records = [
        create_record(1, nested=json.loads("[" * 100 + "]" * 100), **odd_fields),
        create_record(1, time="2026-03-01T18:00:00+05:30", host=None),
    ]
    summary = create_summary(records)
    assert summary["hours"] == {"2026-03-01T12": {"deny": 2}}
    assert "[" * 10 not in json.dumps(summary, allow_nan=False)


def test_counter_keeps_frequent_groups_and_the_total_within_its_bound():
    counter = GroupedCounter(max_pairs=20)
    for index in range(500):
        counter.count_pairs([(f"rare{index}", "deny"), ("frequent", "deny")])
    groups = counter.build_groups()
    assert len(groups) <= 20
    assert groups["frequent"]["deny"] == 500
    assert sum(counts.total() for counts in groups.values()) == 1000


def test_retry_sequence_survives_the_eviction_of_older_sessions():
    records = []
    for index in range(5 * MAX_ACTIVE_KEYS):
        records.append(create_record(1, session=f"other{index}"))
        if index % 100 == 0:
            records.append(create_record(1))
    assert count_attempts(records) == [5 * MAX_ACTIVE_KEYS // 100]
