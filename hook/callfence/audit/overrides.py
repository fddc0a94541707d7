"""Count the rules that people override: by request, and by timed exception."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence

from callfence.audit.counters import GroupedCounter, serialize_call_counts
from callfence.audit.records import RecordFields
from callfence.model.decision import OverrideKind
from callfence.model.rules import Tier
from callfence.storage.json_documents import JsonObject

MIN_OVERRIDES_FOR_SUGGESTION = 3


class OverrideTally:
    """Keeps the `row_count` most overridden rules of each kind."""

    def __init__(self, row_count: int) -> None:
        self._row_count = row_count
        self._requested_layers_by_rule = GroupedCounter()
        self._exception_uses_by_rule = GroupedCounter()
        self._exception_users_by_rule = GroupedCounter()

    def add_calls(self, calls: Sequence[RecordFields]) -> None:
        requests = []
        for call in calls:
            for finding in (call, *call.others):
                if finding.lifted_by == OverrideKind.USER_REQUEST:
                    if finding.tier == Tier.SOFT_DENY:
                        requests.append((finding.rule, finding.layer))
                elif finding.lifted_by == OverrideKind.EXCEPTION:
                    self._exception_uses_by_rule.add_amount(finding.rule, "calls", 1)
                    self._exception_users_by_rule.add_amount(finding.rule, call.user, 1)
        self._requested_layers_by_rule.count_pairs(requests)

    def add_exception_grant(self, record: RecordFields) -> None:
        self._exception_uses_by_rule.add_amount(record.rule, "grants", 1)
        self._exception_users_by_rule.add_amount(record.rule, record.user, 0)

    def serialize_exceptions(self, rule_texts: Mapping[str, str]) -> list[JsonObject]:
        users_by_rule = self._exception_users_by_rule.build_groups()
        return [
            {
                "rule": rule_id,
                "text": rule_texts.get(rule_id, ""),
                "grants": uses["grants"],
                "calls": uses["calls"],
                "people": serialize_call_counts(
                    users_by_rule.get(rule_id, Counter()), self._row_count
                ),
            }
            for rule_id, uses in self._exception_uses_by_rule.list_largest_groups(self._row_count)
        ]

    def serialize_suggestions(self, rule_texts: Mapping[str, str]) -> list[JsonObject]:
        """Return the allow entries that would make repeated requests unnecessary."""
        groups = self._requested_layers_by_rule.list_largest_groups(self._row_count)
        return [
            {
                "rule": rule_id,
                "text": rule_texts.get(rule_id, ""),
                "lifts": layer_counts.total(),
                "line": f"allow = [{json.dumps(rule_id, ensure_ascii=False)}]",
                "layer": max(layer_counts, key=layer_counts.__getitem__),
            }
            for rule_id, layer_counts in groups
            if layer_counts.total() >= MIN_OVERRIDES_FOR_SUGGESTION
        ]
