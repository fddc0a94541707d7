"""Read a simple command: its assignments, words, redirections and here-documents."""

import re
from typing import NamedTuple

from callfence.analysis.budget import Budget
from callfence.analysis.shell.parsing.syntax import Assignment, Redirection, SimpleCommand, Word
from callfence.analysis.shell.parsing.word_reader import UNQUOTED_TEXT, WordReader, simplify_word

# The subscript's repetition is bounded, so that `a[;a[;a[;...` takes linear time.
ASSIGNMENT_PREFIX = re.compile(
    r"(?P<name>[A-Za-z_]\w*+)"
    r"(?:\[(?P<subscript>(?:[^][\n]++|\[[^][\n]*+\]){0,20}+)\])?"
    r"(?P<append>\+?)=",
    re.ASCII,
)
REDIRECTION_PREFIX = re.compile(
    r"(?P<descriptor>[0-9]*|\{\w+\})"
    r"(?P<operator><<<|<<-?|<>|<&|<(?!\()|&>>?|>>!?|>[&|]|>!(?= )|>(?!\())"
)
QUOTING_CHARACTER = re.compile(r"""['"\\]""")
LEADING_TABS = re.compile(r"^\t+", re.MULTILINE)
# Their operands are parsed as assignments.
DECLARATION_BUILTINS = ("export", "local", "declare", "typeset", "readonly")
# A delimiter is compiled into a regular expression, which is slow.
WORDS_CHARGED_PER_DELIMITER_CHARACTER = 10


class PendingHereDocument(NamedTuple):
    """A here-document whose body starts after the current line."""

    redirection: Redirection
    is_quoted: bool  # its delimiter has quotes, so its body is literal


class CommandReader(WordReader):
    def __init__(self, source: str, budget: Budget, nesting_depth: int = 0) -> None:
        super().__init__(source, budget, nesting_depth)
        self._pending_here_documents: list[PendingHereDocument] = []

    def read_simple_command(self, command: SimpleCommand) -> SimpleCommand:
        """Add everything up to the next control operator to `command`, and return it."""
        start = self.position
        words = command.words
        while True:
            self.skip_blanks()
            accepts_assignment = not words or words[0] in DECLARATION_BUILTINS
            if match := self.consume_pattern(REDIRECTION_PREFIX):
                command.redirections.append(self._read_redirection(match))
            elif accepts_assignment and (match := self.consume_pattern(ASSIGNMENT_PREFIX)):
                assignment = self._read_assignment(match)
                if words:
                    words.append(assignment)
                else:
                    command.assignments.append(assignment)
            elif (word := self.read_word()) is not None:
                words.append(word)
            elif self.position == start and not words:
                is_at_end = self.position >= len(self.source)
                raise self.create_error("a closing )" if is_at_end else "a command")
            else:
                return command

    def read_words(self) -> list[Word]:
        words: list[Word] = []
        while True:
            self.skip_blanks()
            word = self.read_word()
            if word is None:
                return words
            words.append(word)

    def read_required_word(self) -> Word:
        self.skip_blanks()
        word = self.read_word()
        if word is None:
            raise self.create_error("a word")
        return word

    def skip_blank_lines(self) -> bool:
        """Advance to the next token, and return whether there is one."""
        self.skip_blanks()
        while self.consume_token("\n"):
            self.budget.charge_words(1)
            self.read_here_documents()
            self.skip_blanks()
        return self.position < len(self.source)

    def read_here_documents(self) -> None:
        """Read the body of each pending here-document. `position` must follow a newline."""
        documents = self._pending_here_documents
        self._pending_here_documents = []
        for redirection, is_quoted in documents:
            strips_tabs = redirection.operator == "<<-"
            terminator = self._compile_terminator(str(redirection.word), is_quoted, strips_tabs)
            if match := terminator.search(self.source, self.position - 1):
                body = self.source[self.position : match.start() + 1]
                self.position = match.end()
            else:
                body = self.source[self.position :]
                self.position = len(self.source)
            if strips_tabs:
                body = LEADING_TABS.sub("", body)
            redirection.word = body if is_quoted else self.parse_expandable_text(body)

    def _compile_terminator(
        self, delimiter: str, is_quoted: bool, strips_tabs: bool
    ) -> re.Pattern[str]:
        """Return a pattern for the line that ends a here-document, and the newline before it."""
        self.budget.charge_words(WORDS_CHARGED_PER_DELIMITER_CHARACTER * len(delimiter))
        if is_quoted:
            line_start = r"\n"
            continuations = ""
        else:  # Continued lines are joined before they are compared with the delimiter.
            line_start = r"\n(?<![^\\]\\\n)"
            continuations = r"(?:\\\n)*+"
        indentation = r"\t*+" if strips_tabs else ""
        text = "".join(re.escape(character) + continuations for character in delimiter)
        # Inside a substitution, its closing parenthesis may follow the delimiter.
        line_end = r"(?:\n|\Z|(?=\)))" if self.nesting_depth else r"(?:\n|\Z)"
        return re.compile(line_start + indentation + text + line_end)

    def _read_assignment(self, prefix: re.Match[str]) -> Assignment:
        value: Word | list[Word]
        if self.consume_token("("):
            value = []
            while self.skip_blank_lines() and not self.is_at_token(")"):
                value.append(self.read_required_word())
            self.expect_token(")")
        else:
            value = simplify_word(self.read_word_parts(UNQUOTED_TEXT))
        self.budget.charge_words(1)
        subscript_text = prefix["subscript"]
        subscript = None if subscript_text is None else self.parse_expandable_text(subscript_text)
        return Assignment(prefix["name"], subscript, bool(prefix["append"]), value)

    def _read_redirection(self, prefix: re.Match[str]) -> Redirection:
        self.skip_blanks()
        start = self.position
        word = self.read_required_word()
        redirection = Redirection(prefix["descriptor"], prefix["operator"], word)
        if redirection.operator in ("<<", "<<-"):
            literal = self.source[start : self.position].replace("\\\n", "")
            if not isinstance(word, str):  # A delimiter is never expanded.
                redirection.word = QUOTING_CHARACTER.sub("", literal)
            is_quoted = literal != redirection.word
            self._pending_here_documents.append(PendingHereDocument(redirection, is_quoted))
        return redirection
