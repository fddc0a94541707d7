"""A position in shell source text, and the primitives that advance it."""

import re

from callfence.analysis.budget import Budget
from callfence.analysis.shell.parsing.syntax import ShellSyntaxError

BLANKS_AND_COMMENT = re.compile(r"(?:[ \t]+|\\\n)*+(?:#[^\n]*)?")
BLANK_OR_COMMENT_START = (" ", "\t", "\\", "#")


class Scanner:
    def __init__(self, source: str, budget: Budget, nesting_depth: int = 0) -> None:
        self.source = source
        self.position = 0
        self.budget = budget
        self.nesting_depth = nesting_depth  # how many words enclose `position`
        budget.charge_characters(len(source))

    def consume_pattern(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Advance past `pattern` if it matches at `position`."""
        if match := pattern.match(self.source, self.position):
            self.position = match.end()
        return match

    def skip_blanks(self) -> None:
        """Advance past blanks, line continuations and a comment, but not past a newline."""
        if self.source.startswith(BLANK_OR_COMMENT_START, self.position):
            self.consume_pattern(BLANKS_AND_COMMENT)

    def is_at_token(self, token: str) -> bool:
        return self.source.startswith(token, self.position)

    def consume_token(self, token: str) -> bool:
        """Advance past `token` if it is at `position`, and return whether it was."""
        if not self.source.startswith(token, self.position):
            return False
        self.position += len(token)
        return True

    def expect_token(self, token: str) -> None:
        """Advance past `token`. Raises `ShellSyntaxError` if it is not at `position`."""
        if not self.consume_token(token):
            raise self.create_error(token)

    def create_error(self, expected: str) -> ShellSyntaxError:
        line_number = self.source.count("\n", 0, self.position) + 1
        return ShellSyntaxError(f"expected {expected} on line {line_number}")
