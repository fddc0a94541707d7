"""Limits that several stages share. A call that exceeds one asks, and the reason names it."""

import time
from dataclasses import dataclass
from typing import Self

# Shorter than the timeout registered with the agent, so that callfence always answers first.
DECISION_TIMEOUT_SECONDS = 20
# Analysis stops this long before the deadline, which leaves time to match the effects found.
ANALYSIS_RESERVE_SECONDS = 2
# Of syntax, wrappers and scripts together. It keeps recursion within Python's stack limit.
MAX_NESTING_DEPTH = 64
MAX_EFFECTS = 50_000
# A prefix or suffix of this length identifies a key, and is too short to reconstruct it.
MAX_DISCLOSED_SECRET_LENGTH = 8


class AnalysisLimitError(Exception):
    """The call exceeds a documented limit. The message names the limit and its value."""


class NestingLimitError(AnalysisLimitError):
    def __init__(self) -> None:
        super().__init__(f"it nests more than {MAX_NESTING_DEPTH} levels deep")


@dataclass(frozen=True)
class Deadline:
    """The time by which a decision is due, on the monotonic clock."""

    expires_at: float

    @classmethod
    def from_now(cls, seconds: float = DECISION_TIMEOUT_SECONDS) -> Self:
        return cls(time.monotonic() + seconds)

    @property
    def remaining_seconds(self) -> float:
        return self.expires_at - time.monotonic()

    def check_analysis_time(self) -> None:
        """Raise `AnalysisLimitError` once only the time reserved for matching remains."""
        if self.remaining_seconds < ANALYSIS_RESERVE_SECONDS:
            raise AnalysisLimitError(f"analysis exceeded the {DECISION_TIMEOUT_SECONDS} s timeout")
