"""Break a log's records down by person."""

import re
from collections import Counter
from collections.abc import Sequence

from callfence.audit.counters import GroupedCounter
from callfence.audit.records import CallOutcome, RecordFields
from callfence.audit.serialization import LogEvent
from callfence.storage.json_documents import JsonObject

MAX_LISTED_PEOPLE = 1000
MAX_LISTED_HOSTS = 10  # a person who works in containers has a new host for each one
COUNT_KEYS = (*map(str, CallOutcome), "restored", "masked")
# An entry such as "3 more" ends a long list of secrets' names.
OMITTED_SECRETS_ENTRY = re.compile(r"([0-9]{1,9}) more")


class PeopleTally:
    """Counts each person's outcomes, and the events that protected their files and secrets."""

    def __init__(self) -> None:
        self._counts_by_user = GroupedCounter()
        self._hosts_by_user = GroupedCounter()
        self._agents_by_user = GroupedCounter()
        self._events_by_secret = GroupedCounter()

    def add_calls(self, user: str, host: str, agent: str, outcome: str, call_count: int) -> None:
        self._counts_by_user.add_amount(user, outcome, call_count)
        self._hosts_by_user.add_amount(user, host, call_count)
        self._agents_by_user.add_amount(user, agent, call_count)

    def add_event(self, record: RecordFields) -> None:
        self._hosts_by_user.add_amount(record.user, record.host, 1)
        if record.event in (LogEvent.LOSS, LogEvent.MASK, LogEvent.LEAK):  # a call caused it
            self._agents_by_user.add_amount(record.user, record.agent, 1)
        match record.event:
            case LogEvent.LOSS:
                self._counts_by_user.add_amount(record.user, "losses", 1)
            case LogEvent.UNDO:
                self._counts_by_user.add_amount(record.user, "undos", 1)
                self._counts_by_user.add_amount(record.user, "restored", max(0, record.count))
            case LogEvent.MASK:
                self._add_secrets(record, "masked")
            case LogEvent.LEAK:
                self._add_secrets(record, "leaked")
            case _:  # a person who only paused is still listed
                self._counts_by_user.add_amount(record.user, "events", 1)

    def sum_counts(self, keys: Sequence[str]) -> dict[str, int]:
        groups = self._counts_by_user.build_groups().values()
        return {key: sum(counts[key] for counts in groups) for key in keys}

    def serialize_people(self) -> list[JsonObject]:
        hosts_by_user = self._hosts_by_user.build_groups()
        agents_by_user = self._agents_by_user.build_groups()
        return [
            {
                "name": user,
                "hosts": _list_most_common(hosts_by_user.get(user, Counter())),
                "agents": _list_most_common(agents_by_user.get(user, Counter())),
                **{key: counts[key] for key in COUNT_KEYS},
            }
            for user, counts in self._counts_by_user.list_largest_groups(MAX_LISTED_PEOPLE)
        ]

    def serialize_secrets(self, row_count: int) -> list[JsonObject]:
        return [
            {"name": name, "masked": counts["masked"], "leaked": counts["leaked"]}
            for name, counts in self._events_by_secret.list_largest_groups(row_count)
        ]

    def _add_secrets(self, record: RecordFields, key: str) -> None:
        for name in record.secrets:
            if omitted := OMITTED_SECRETS_ENTRY.fullmatch(name):
                self._counts_by_user.add_amount(record.user, key, int(omitted[1]))
            else:
                self._counts_by_user.add_amount(record.user, key, 1)
                self._events_by_secret.add_amount(name, key, 1)


def _list_most_common(counts: Counter[str]) -> list[str]:
    return [name for name, _ in counts.most_common(MAX_LISTED_HOSTS) if name]
