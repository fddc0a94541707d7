"""Aggregate log records, in one pass and bounded memory, into the data of `callfence report`."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import batched

from callfence.audit.counters import MAX_COUNTED_PAIRS, OVERFLOW_GROUP, GroupedCounter
from callfence.audit.enforcement_cost import EnforcementCostTally
from callfence.audit.overrides import OverrideTally
from callfence.audit.people import PeopleTally
from callfence.audit.records import CallOutcome, FindingFields, RecordFields, parse_record
from callfence.audit.retries import RetryDetector, RetrySequence
from callfence.audit.serialization import LogEvent
from callfence.storage.json_documents import JsonObject

# Counting a batch runs in `Counter`'s C loop. A larger batch no longer fits the processor's cache.
BATCH_SIZE = 250
MAX_LISTED_RECORDS = 2000  # the page embeds this many in full, and must stay quick to search
MAX_RECORD_DEPTH = 8  # of an embedded record; the page's recursion must not overflow its stack
MAX_RANKING_ROWS = 10
MAX_COUNTED_HOUR_PAIRS = 200_000  # each outcome in each hour of five years
ONE_HOUR = timedelta(hours=1)
ISO_HOUR_LENGTH = len("2000-01-01T00")
CALL_OUTCOMES = frozenset(outcome.value for outcome in CallOutcome)


class LogSummary:
    """Receives batches of records, oldest first, and serializes the `report --json` document."""

    def __init__(self, is_collected: bool) -> None:
        self._is_collected = is_collected
        self._record_count = 0
        self._newest_lines: deque[bytes] = deque(maxlen=MAX_LISTED_RECORDS)
        self._outcomes_by_hour = GroupedCounter(MAX_COUNTED_HOUR_PAIRS)
        self._outcomes_by_rule = GroupedCounter()
        self._outcomes_by_project = GroupedCounter()
        self._rule_texts: dict[str, str] = {}
        self._people = PeopleTally()
        self._enforcement_costs = EnforcementCostTally()
        self._overrides = OverrideTally(MAX_RANKING_ROWS)
        self._retry_detector = RetryDetector(MAX_RANKING_ROWS)

    def add_batch(self, records: Sequence[RecordFields]) -> None:
        self._record_count += len(records)
        self._newest_lines.extend([record.line for record in records])
        calls = [record for record in records if record.outcome in CALL_OUTCOMES]
        if len(calls) < len(records):
            for record in records:
                if record.outcome not in CALL_OUTCOMES:
                    self._add_event(record)
        self._count_calls(calls)
        self._add_findings([*calls, *[finding for call in calls for finding in call.others]])
        # Only these calls can have an overridden finding.
        candidates = [call for call in calls if call.lifted_by or call.others]
        self._enforcement_costs.add_calls(candidates)
        self._overrides.add_calls(candidates)
        self._retry_detector.add_calls(calls)

    def serialize_document(self) -> JsonObject:
        retry_sequences = self._retry_detector.list_longest_sequences()
        records = map(parse_record, reversed(self._newest_lines))
        return {
            "made": datetime.now(UTC).isoformat(timespec="seconds"),
            "totals": self._people.sum_counts(list(map(str, CallOutcome))),
            "hours": self._serialize_hours(),
            "rules": [
                {**row, "text": self._rule_texts.get(row["name"], "")}
                for row in _serialize_ranking(self._outcomes_by_rule)
            ],
            "projects": _serialize_ranking(self._outcomes_by_project),
            "people": self._people.serialize_people(),
            "audited_rules": self._enforcement_costs.serialize_rules(self._rule_texts),
            "exceptions": self._overrides.serialize_exceptions(self._rule_texts),
            "files": self._people.sum_counts(["losses", "undos", "restored"]),
            "secrets": {
                **self._people.sum_counts(["masked", "leaked"]),
                "names": self._people.serialize_secrets(MAX_RANKING_ROWS),
            },
            "retries": [_serialize_retries(sequence) for sequence in retry_sequences],
            "suggestions": self._overrides.serialize_suggestions(self._rule_texts),
            "record_count": self._record_count,
            "records": [_limit_depth(record, MAX_RECORD_DEPTH) for record in records if record],
        }

    def _count_calls(self, calls: Sequence[RecordFields]) -> None:
        """Count by hour, project and person. Grouping first hashes each call's fields only once."""
        for hour, hour_calls in _split_by_hour(calls):
            groups = Counter(
                [
                    (call.user, call.host, call.agent, call.project, call.outcome)
                    for call in hour_calls
                ]
            )
            for (user, host, agent, project_dir, outcome), call_count in groups.items():
                project = project_dir.rpartition("/")[2] if self._is_collected else project_dir
                self._outcomes_by_hour.add_amount(hour, outcome, call_count)
                self._outcomes_by_project.add_amount(project, outcome, call_count)
                self._people.add_calls(user, host, agent, outcome, call_count)

    def _add_findings(self, findings: Sequence[FindingFields]) -> None:
        self._outcomes_by_rule.count_pairs(
            [(finding.rule or "(no rule)", finding.outcome) for finding in findings]
        )
        if len(self._rule_texts) < MAX_COUNTED_PAIRS:
            self._rule_texts |= {
                finding.rule: finding.rule_text for finding in findings if finding.rule_text
            }

    def _add_event(self, record: RecordFields) -> None:
        self._people.add_event(record)
        if record.event == LogEvent.ALLOW:
            self._overrides.add_exception_grant(record)

    def _serialize_hours(self) -> JsonObject:
        hours = self._outcomes_by_hour.build_groups()
        return {hour: hours[hour] for hour in sorted(hours) if hour != OVERFLOW_GROUP}


def summarize_records(records: Iterable[RecordFields], *, is_collected: bool = False) -> JsonObject:
    """Return the `report --json` document for `records`, which are given oldest first.

    With `is_collected`, a project is its directory's name, because its path differs by machine.
    """
    summary = LogSummary(is_collected)
    for batch in batched(records, BATCH_SIZE, strict=False):
        summary.add_batch(batch)
    return summary.serialize_document()


def _split_by_hour(calls: Sequence[RecordFields]) -> Iterator[tuple[str, Sequence[RecordFields]]]:
    """Yield each run of consecutive `calls` within one UTC hour, with that hour in ISO format."""
    start_index = 0
    while start_index < len(calls):
        start_time = (
            calls[start_index].time.astimezone(UTC).replace(minute=0, second=0, microsecond=0)
        )
        end_time = start_time + ONE_HOUR
        end_index = len(calls)
        for index in range(start_index, len(calls)):
            if not start_time <= calls[index].time < end_time:
                end_index = index
                break
        yield start_time.isoformat()[:ISO_HOUR_LENGTH], calls[start_index:end_index]
        start_index = end_index


def _serialize_ranking(counter: GroupedCounter) -> list[JsonObject]:
    groups = counter.list_largest_groups(MAX_RANKING_ROWS)
    return [
        {"name": name, **{key: count for key, count in counts.items() if key in CALL_OUTCOMES}}
        for name, counts in groups
    ]


def _serialize_retries(sequence: RetrySequence) -> JsonObject:
    denial = sequence.first_attempts[0]
    return {
        "steps": [
            {
                "time": call.time.isoformat().replace("+00:00", "Z"),
                "verdict": call.verdict,
                "rule": call.rule,
                "command": call.command,
            }
            for call in sequence.first_attempts
        ],
        "last": sequence.last_time.astimezone(UTC).isoformat(),
        "project": denial.project,
        "session": denial.session,
        "attempts": sequence.attempt_count,
        "user": denial.user,
        "text": denial.rule_text,
    }


def _limit_depth(value: object, max_depth: int) -> object:
    if isinstance(value, dict | list) and max_depth == 0:
        return "…"
    if isinstance(value, dict):
        return {name: _limit_depth(item, max_depth - 1) for name, item in value.items()}
    if isinstance(value, list):
        return [_limit_depth(item, max_depth - 1) for item in value]
    return value
