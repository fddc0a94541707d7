"""Remember how each entry of a file was parsed, so that an edit parses only what it changed."""

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache

from callfence.model.rules import Rule
from callfence.policy.policy import POLICY_CACHE_SIZE


class EntryCache:
    """Holds the entries of one file's latest two versions, however many entries those have."""

    def __init__(self) -> None:
        self._previous: dict[Hashable, Sequence[Rule]] = {}
        self._current: dict[Hashable, Sequence[Rule]] = {}

    def start_version(self) -> None:
        self._previous, self._current = self._current, {}

    def get_rules(self, key: Hashable, parse_entry: Callable[[], Sequence[Rule]]) -> Sequence[Rule]:
        """Return the rules stored under `key`, or else those from `parse_entry`."""
        rules = self._previous.get(key)
        if rules is None or key in self._current:  # a repeated entry has rules of its own
            rules = parse_entry()
        self._current[key] = rules
        return rules


@lru_cache(maxsize=POLICY_CACHE_SIZE)
def get_entry_cache(file_identity: Hashable) -> EntryCache:
    """`file_identity` must include everything, other than an entry, that its rules depend on."""
    return EntryCache()
