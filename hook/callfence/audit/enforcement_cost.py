"""Compute what enforcing each rule in audit mode would have cost in interruptions."""

from collections import Counter
from collections.abc import Mapping, Sequence

from callfence.audit.counters import GroupedCounter, serialize_call_counts
from callfence.audit.records import CallOutcome, RecordFields
from callfence.model.decision import Verdict
from callfence.storage.json_documents import JsonObject

MAX_LISTED_RULES = 200
MAX_LISTED_VALUES = 5  # of one rule's people and commands
MAX_COMMAND_LENGTH = 200  # enough to recognize it, and it bounds the counter's memory
ALREADY_STOPPED = "already_stopped"


class EnforcementCostTally:
    """Counts, for each rule in audit mode, the calls that ran and that it would have stopped.

    A call that an enforced rule stopped anyway is no new interruption, and is counted apart.
    """

    def __init__(self) -> None:
        self._verdicts_by_rule = GroupedCounter()
        self._users_by_rule = GroupedCounter()
        self._commands_by_rule = GroupedCounter()
        self._days_by_rule = GroupedCounter()

    def add_calls(self, calls: Sequence[RecordFields]) -> None:
        verdicts: list[tuple[str, str]] = []
        interruptions: list[tuple[str, RecordFields]] = []
        for call in calls:
            if not call.would_be and not call.others:
                continue
            for rule_id, verdict in _get_suppressed_verdicts(call).items():
                if call.outcome == CallOutcome.AUDITED:
                    verdicts.append((rule_id, verdict))
                    interruptions.append((rule_id, call))
                else:
                    verdicts.append((rule_id, ALREADY_STOPPED))
        self._verdicts_by_rule.count_pairs(verdicts)
        self._users_by_rule.count_pairs((rule_id, call.user) for rule_id, call in interruptions)
        self._commands_by_rule.count_pairs(
            (rule_id, call.command[:MAX_COMMAND_LENGTH]) for rule_id, call in interruptions
        )
        self._days_by_rule.count_pairs(
            (rule_id, call.time.date().isoformat()) for rule_id, call in interruptions
        )

    def serialize_rules(self, rule_texts: Mapping[str, str]) -> list[JsonObject]:
        users_by_rule = self._users_by_rule.build_groups()
        commands_by_rule = self._commands_by_rule.build_groups()
        days_by_rule = self._days_by_rule.build_groups()
        rows = []
        for rule_id, verdicts in self._verdicts_by_rule.list_largest_groups(MAX_LISTED_RULES):
            users = users_by_rule.get(rule_id, Counter())
            commands = commands_by_rule.get(rule_id, Counter())
            days = days_by_rule.get(rule_id, Counter())
            rows.append(
                {
                    "rule": rule_id,
                    "text": rule_texts.get(rule_id, ""),
                    "would_deny": verdicts[Verdict.DENY],
                    "would_ask": verdicts[Verdict.ASK],
                    "already_stopped": verdicts[ALREADY_STOPPED],
                    "people_count": len(users),
                    "day_count": len(days),
                    "max_per_day": max(days.values(), default=0),
                    "people": serialize_call_counts(users, MAX_LISTED_VALUES),
                    "commands": serialize_call_counts(commands, MAX_LISTED_VALUES),
                }
            )
        return rows


def _get_suppressed_verdicts(call: RecordFields) -> dict[str, str]:
    """Return the strictest verdict that audit mode suppressed in `call`, by rule id."""
    verdicts: dict[str, str] = {}
    for finding in (call, *call.others):
        if finding.would_be and verdicts.get(finding.rule) != Verdict.DENY:
            verdicts[finding.rule] = finding.would_be
    return verdicts
