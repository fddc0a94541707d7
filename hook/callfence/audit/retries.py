"""Detect an agent that retries after a denial, in one pass and bounded memory."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import groupby
from operator import attrgetter

from callfence.audit.records import CallOutcome, RecordFields

MAX_RETRY_INTERVAL = timedelta(minutes=30)  # after a longer gap, an attempt starts a new sequence
MAX_LISTED_ATTEMPTS = 8  # enough to show the pattern of one sequence
MAX_ACTIVE_KEYS = 1000  # bounds memory on a log of any size
STOPPED_OUTCOMES = frozenset([CallOutcome.DENIED.value, CallOutcome.ASKED.value])

type ActiveSequences = dict[str, RetrySequence]  # of one session, by target and by rule id


@dataclass(eq=False, slots=True)
class RetrySequence:
    """A denial, and the later attempts in its session with the same rule or target."""

    first_attempts: list[RecordFields]
    last_time: datetime
    attempt_count: int = 1


class RetryDetector:
    """Receives call records oldest first, and keeps the `result_count` longest sequences."""

    def __init__(self, result_count: int) -> None:
        self._result_count = result_count
        # By user and session id, least recently used first.
        self._sessions: dict[tuple[str, str], ActiveSequences] = {}
        self._active_key_count = 0
        self._longest_sequences: list[RetrySequence] = []

    def add_calls(self, calls: Iterable[RecordFields]) -> None:
        """Add a batch of `calls`. Memory is trimmed once per batch, outside the inner loop."""
        retried_sequences = dict.fromkeys(self._longest_sequences)  # an ordered set
        for session_key, session_calls in groupby(calls, attrgetter("user", "session")):
            if not session_key[1]:
                continue
            sequences = self._sessions.pop(session_key, {})
            self._active_key_count -= len(sequences)
            _add_session_calls(sequences, session_calls, retried_sequences)
            if sequences:
                self._active_key_count += len(sequences)
                self._sessions[session_key] = sequences
        self._longest_sequences = heapq.nlargest(
            self._result_count, retried_sequences, key=attrgetter("attempt_count", "last_time")
        )
        if self._active_key_count > 2 * MAX_ACTIVE_KEYS:
            self._drop_least_recent_keys()

    def list_longest_sequences(self) -> list[RetrySequence]:
        return self._longest_sequences

    def _drop_least_recent_keys(self) -> None:
        """Keep `MAX_ACTIVE_KEYS` keys, starting from the most recent session."""
        retained_sessions = []
        available_count = MAX_ACTIVE_KEYS
        for session_key, sequences in reversed(self._sessions.items()):
            if len(sequences) >= available_count:
                retained_sessions.append(
                    (session_key, dict(list(sequences.items())[-available_count:]))
                )
                break
            retained_sessions.append((session_key, sequences))
            available_count -= len(sequences)
        self._sessions = dict(reversed(retained_sessions))
        self._active_key_count = MAX_ACTIVE_KEYS


def _add_session_calls(
    sequences: ActiveSequences,
    calls: Iterable[RecordFields],
    retried_sequences: dict[RetrySequence, None],
) -> None:
    """Update one session's `sequences`, and add each continued one to `retried_sequences`."""
    for call in calls:
        # Removing and inserting again keeps the keys in least recently used order.
        sequence = sequences.pop(call.target, None)
        rule_sequence = sequences.pop(call.rule, None)
        if call.outcome not in STOPPED_OUTCOMES:  # a call that ran ends the sequence
            continue
        if not sequence or call.time - sequence.last_time > MAX_RETRY_INTERVAL:
            is_recent = rule_sequence and call.time - rule_sequence.last_time <= MAX_RETRY_INTERVAL
            sequence = rule_sequence if is_recent else None
        if sequence:
            sequence.attempt_count += 1
            sequence.last_time = call.time
            if sequence.attempt_count <= MAX_LISTED_ATTEMPTS:
                sequence.first_attempts.append(call)
            retried_sequences[sequence] = None
        elif call.outcome == CallOutcome.DENIED:
            sequence = RetrySequence([call], call.time)
        else:
            continue
        if call.target:
            sequences[call.target] = sequence
        if call.rule:
            sequences[call.rule] = sequence
