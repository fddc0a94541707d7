"""The three-valued logic of conditions."""

import pytest

from callfence.policy.conditions.result import (
    FALSE_RESULT,
    TRUE_RESULT,
    UNKNOWN_RESULT,
    combine_all,
    combine_any,
    create_path_result,
    negate_result,
)

FIRST_PATH = create_path_result("/a")
SECOND_PATH = create_path_result("/b")


@pytest.mark.parametrize(
    ("results", "expected_all", "expected_any"),
    [
        ([], TRUE_RESULT, FALSE_RESULT),
        ([UNKNOWN_RESULT, FALSE_RESULT], FALSE_RESULT, UNKNOWN_RESULT),
        ([UNKNOWN_RESULT, FIRST_PATH], UNKNOWN_RESULT, FIRST_PATH),
        ([FIRST_PATH, SECOND_PATH, TRUE_RESULT], SECOND_PATH, FIRST_PATH),
    ],
)
def test_combining_results(results, expected_all, expected_any):
    assert combine_all(results) == expected_all
    assert combine_any(results) == expected_any


def test_negation_drops_evidence_and_preserves_unknown():
    assert negate_result(FIRST_PATH) == FALSE_RESULT
    assert negate_result(FALSE_RESULT) == TRUE_RESULT
    assert negate_result(UNKNOWN_RESULT) == UNKNOWN_RESULT
