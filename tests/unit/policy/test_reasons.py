"""Formatting typed evidence."""

import pytest

from callfence.model.decision import DirectoryContentsEvidence, PathEvidence, TextEvidence
from callfence.policy.reasons import format_evidence


@pytest.mark.parametrize(
    ("evidence", "expected"),
    [
        ([PathEvidence("/home/u/app/src/a.py"), PathEvidence("/home/u/b")], "src/a.py, ~/b"),
        ([PathEvidence("/srv/a", "state unknown")], "/srv/a (state unknown)"),
        ([DirectoryContentsEvidence("/home/u")], "everything in ~"),
        ([TextEvidence("/home/u/b")], "/home/u/b"),
        ([TextEvidence(name) for name in "abc"], "a, b, c"),
        ([TextEvidence(name) for name in "abcd"], "a, b, c and more"),
    ],
)
def test_format_evidence(evidence, expected):
    assert format_evidence(evidence, "/home/u/app", "/home/u") == expected
