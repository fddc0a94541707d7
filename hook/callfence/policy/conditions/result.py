"""The three-valued result of a condition."""

from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple

from callfence.model.decision import Evidence, PathEvidence
from callfence.model.unknown import Unknown


class Truth(Enum):
    FALSE = auto()
    UNKNOWN = auto()  # it depends on a part of the call that analysis could not determine
    TRUE = auto()


class ConditionResult(NamedTuple):
    truth: Truth
    evidence: tuple[Evidence, ...] = ()  # what makes it true, if the condition can name that
    failed_query: Unknown | None = None  # what makes it unknown, unless a symbolic value does

    @property
    def is_true(self) -> bool:
        return self.truth is Truth.TRUE

    @property
    def is_false(self) -> bool:
        return self.truth is Truth.FALSE

    @property
    def is_unknown(self) -> bool:
        return self.truth is Truth.UNKNOWN


TRUE_RESULT = ConditionResult(Truth.TRUE)
FALSE_RESULT = ConditionResult(Truth.FALSE)
UNKNOWN_RESULT = ConditionResult(Truth.UNKNOWN)


def create_result(is_true: bool) -> ConditionResult:
    return TRUE_RESULT if is_true else FALSE_RESULT


def create_unknown_result(failed_query: Unknown) -> ConditionResult:
    return ConditionResult(Truth.UNKNOWN, failed_query=failed_query)


def create_evidence_result(evidence: Iterable[Evidence]) -> ConditionResult:
    """Return a result that is true if there is any `evidence`."""
    items = tuple(evidence)
    return ConditionResult(Truth.TRUE, items) if items else FALSE_RESULT


def create_path_result(path: str | None) -> ConditionResult:
    """Return a true result with `path` as its evidence, or a false one if there is no `path`."""
    return ConditionResult(Truth.TRUE, (PathEvidence(path),)) if path else FALSE_RESULT


def negate_result(result: ConditionResult) -> ConditionResult:
    return result if result.is_unknown else create_result(result.is_false)


def combine_any(results: Iterable[ConditionResult]) -> ConditionResult:
    """Three-valued OR. Stops at the first true result, and returns it with its evidence."""
    combined = FALSE_RESULT
    for result in results:
        if result.is_true:
            return result
        if result.is_unknown and combined.failed_query is None:
            combined = result
    return combined


def combine_all(results: Iterable[ConditionResult]) -> ConditionResult:
    """Three-valued AND. Stops at the first false result; a true one keeps the last evidence."""
    combined = TRUE_RESULT
    unknown_result = None
    for result in results:
        if result.is_false:
            return FALSE_RESULT
        if result.is_unknown:
            if unknown_result is None or unknown_result.failed_query is not None:
                unknown_result = result  # a symbolic value would leave it unknown in any case
        elif result.evidence:
            combined = result
    return combined if unknown_result is None else unknown_result
