"""The verdict corpus in tests/corpus/cases.

A line is `pass COMMAND`, `deny RULE COMMAND` or `stop RULE COMMAND`, where `stop` accepts a denial
or a question and RULE is the id of the deciding rule. `⏎` stands for a newline.
"""

from pathlib import Path
from typing import NamedTuple

CASES_DIR = Path(__file__).parents[1] / "corpus/cases"
ACCEPTED_VERDICTS = {"deny": {"deny"}, "stop": {"deny", "ask"}, "pass": {"pass"}}


class CorpusCase(NamedTuple):
    accepted_verdicts: set[str]
    rule_id: str | None
    command: str


def parse_case(line):
    expected, command = line.split(" ", 1)
    rule_id = None
    if expected != "pass":
        rule_id, command = command.split(" ", 1)
    return CorpusCase(ACCEPTED_VERDICTS[expected], rule_id, command.replace("⏎", "\n"))


def load_corpus():
    return [
        parse_case(line)
        for path in sorted(CASES_DIR.glob("*.txt"))
        for line in path.read_text(encoding="utf-8").splitlines()
        if line and not line.startswith("#")
    ]
