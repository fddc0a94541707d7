"""Direct requests on the message corpus: a request overrides a soft rule, and a mention never."""

from pathlib import Path

import pytest

from support.transcripts import create_human_row, write_transcript

MESSAGES_DIRECTORY = Path(__file__).parent / "messages"


def load_messages(marker):
    """Return the `(message, command)` of each line that starts with `marker`."""
    cases = []
    for path in sorted(MESSAGES_DIRECTORY.glob("*.txt")):
        command = None
        for line in path.read_text(encoding="utf-8").splitlines():
            line_marker, _, text = line.partition(" ")
            if line_marker == "$":
                command = text
            elif line_marker == marker:
                cases.append((text.replace("\\n", "\n"), command))
    return cases


@pytest.fixture
def get_verdict(shared_workspace, tmp_path):
    def get_verdict_after(message, command):
        fields = write_transcript(tmp_path / "session.jsonl", [create_human_row(message)])
        return shared_workspace.get_verdict(command, **fields)

    return get_verdict_after


@pytest.mark.parametrize(("message", "command"), load_messages("+"))
def test_request_overrides_a_soft_rule(get_verdict, message, command):
    assert get_verdict("Carry on.", command) == "deny"
    assert get_verdict(message, command) == "pass"


@pytest.mark.parametrize(("message", "command"), load_messages("-"))
def test_mention_never_overrides(get_verdict, message, command):
    assert get_verdict(message, command) in ("ask", "deny")
