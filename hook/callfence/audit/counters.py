"""A two-level counter whose memory is bounded."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterable

from callfence.storage.json_documents import JsonObject

MAX_COUNTED_PAIRS = 20_000  # a few megabytes, and far more than any ranking shows
OVERFLOW_GROUP = "(others)"


class GroupedCounter:
    """Counts of keys in each group, such as outcomes for each rule.

    Beyond `max_pairs`, the less frequent half of the pairs is merged into `OVERFLOW_GROUP`.
    """

    def __init__(self, max_pairs: int = MAX_COUNTED_PAIRS) -> None:
        self._max_pairs = max_pairs
        self._counts: Counter[tuple[str, str]] = Counter()

    def count_pairs(self, pairs: Iterable[tuple[str, str]]) -> None:
        self._counts.update(pairs)
        self._merge_overflow()

    def add_amount(self, group: str, key: str, amount: int) -> None:
        self._counts[group, key] += amount
        self._merge_overflow()

    def build_groups(self) -> dict[str, Counter[str]]:
        groups: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for (group, key), count in self._counts.items():
            groups[group][key] = count
        return dict(groups)

    def list_largest_groups(self, group_count: int) -> list[tuple[str, Counter[str]]]:
        groups = self.build_groups().items()
        return heapq.nlargest(group_count, groups, key=lambda item: item[1].total())

    def _merge_overflow(self) -> None:
        if len(self._counts) <= self._max_pairs:
            return
        ranked_pairs = self._counts.most_common()
        retained_count = self._max_pairs // 2
        self._counts = Counter(dict(ranked_pairs[:retained_count]))
        for (_, key), count in ranked_pairs[retained_count:]:
            # A key that is itself unbounded, such as a command, is dropped once the map is full.
            pair = (OVERFLOW_GROUP, key)
            if pair in self._counts or len(self._counts) < retained_count * 3 // 2:
                self._counts[pair] += count


def serialize_call_counts(counts: Counter[str], row_count: int) -> list[JsonObject]:
    return [{"name": name, "calls": count} for name, count in counts.most_common(row_count)]
