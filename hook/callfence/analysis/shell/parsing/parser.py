"""Parse shell source text into a syntax tree.

tree-sitter-bash knows the grammar, but silently misreads some words (`$a-b`, a backslash that
starts a line, two backtick pairs in a row) and most lines that hold a here-document. So this module
reads each simple command itself, and gives tree-sitter only an outline of the script. The `outline`
module defines that format.
"""

import re
from collections.abc import Iterator

from callfence.analysis.budget import MAX_COMMANDS, Budget, CommandLimitError
from callfence.analysis.shell.parsing.command_reader import CommandReader
from callfence.analysis.shell.parsing.outline import (
    CASE_PATTERN_TOKEN,
    CASE_SUBJECT_TOKEN,
    COMMAND_TOKEN,
    COPROC_MARKER,
    LOOP_HEADER_TOKEN,
    NEGATION_MARKER,
    PREFIX_TOKEN,
    SUFFIX_TOKEN,
    UNTIL_MARKER,
    CaseSubject,
    Leaf,
    build_tree,
)
from callfence.analysis.shell.parsing.syntax import (
    EMPTY_BLOCK,
    Arithmetic,
    Block,
    CaseItem,
    CaseTerminator,
    ForLoop,
    FunctionDefinition,
    Node,
    Parameter,
    RedirectedCommand,
    ShellSyntaxError,
    SimpleCommand,
    Word,
)
from callfence.model.limits import MAX_NESTING_DEPTH, AnalysisLimitError, NestingLimitError

MAX_SOURCE_LENGTH = 16_000_000  # characters in one script; more would not parse within the timeout
MAX_OUTLINE_TOKENS = 2 * MAX_COMMANDS  # a command and a separator each

CONTROL_OPERATOR = re.compile(r"\n|&&|\|[|&]?|;;&?|;&?|&(?!>)[|!]?|\(|\)")
RESERVED_WORD = re.compile(
    r"(?:if|then|elif|else|fi|while|until|do|done|for|select|case|esac|function|[{}!]|\[\["
    r"|time(?=(?:[ \t]+-[p-])*[ \t]+[^-])(?:[ \t]+-[p-])*|coproc(?:[ \t]+\w+(?=[ \t]+[{(]))?)"
    r"(?=[ \t\n;&|<>()]|\Z)"
)
FUNCTION_HEADER = re.compile(r"""(?P<name>[^ \t\n;&|<>()'"\\$`=]+)[ \t]*\([ \t]*\)""")
CONDITIONAL_OPERATOR = re.compile(r"&&|\|\||[()|;&]|[<>](?!\()")  # inside `[[ ]]`
CONDITIONAL_END = re.compile(r"\]\](?=[ \t\n;&|<>)]|\Z)")
IN_KEYWORD = re.compile(r"in(?=[ \t\n;]|\Z)")
ESAC_KEYWORD = re.compile(r"esac(?=[ \t\n;&|<>)]|\Z)")

CASE_TERMINATORS = frozendict({terminator.value: terminator for terminator in CaseTerminator})
EQUIVALENT_OPERATORS = frozendict({"|&": "|", "&|": "&", "&!": "&"})
OPENING_TOKENS = frozenset({"(", "{", "if", "while", LOOP_HEADER_TOKEN, "case"})
CLOSING_TOKENS = frozenset({")", "}", "fi", "done", "esac"})
COMMAND_ENDING_TOKENS = CLOSING_TOKENS | {COMMAND_TOKEN, SUFFIX_TOKEN}
LIST_ENDING_TOKENS = frozenset({"}", "fi", "done", "then", "do", "else", "elif"})


def parse_script(source: str, budget: Budget) -> Node:
    """Raises `ShellSyntaxError`, whose `parsed_prefix` holds the lines before the error."""
    if len(source) > MAX_SOURCE_LENGTH:
        raise AnalysisLimitError(f"it is longer than {MAX_SOURCE_LENGTH:,} characters")
    statements: list[Node] = []
    try:
        for statement in ScriptReader(source.replace("\0", ""), budget).iterate_statements():
            statements.append(statement)
            if len(statements) > MAX_COMMANDS:
                raise CommandLimitError
    except ShellSyntaxError as error:
        error.parsed_prefix = Block(statements)
        raise
    return statements[0] if len(statements) == 1 else Block(statements)


def parse_expandable_text(text: str, budget: Budget) -> Word:
    """Parse `text` like an unquoted here-document: only expansions are special."""
    return ScriptReader("", budget).parse_expandable_text(text)


class ScriptReader(CommandReader):
    def read_script(self, is_parenthesized: bool = False) -> Node:
        return Block(list(self.iterate_statements(is_parenthesized)))

    def iterate_statements(self, is_parenthesized: bool = False) -> Iterator[Node]:
        """Yield a tree for each line, joined with the lines that close its compound commands."""
        tokens: list[str] = []
        leaves: list[Leaf] = []
        depth = 0
        while True:
            self.skip_blanks()
            self.budget.charge_words(1)
            if self.position == len(self.source) and not is_parenthesized:
                break
            previous_token = tokens[-1] if tokens else ""
            follows_compound = previous_token in CLOSING_TOKENS
            token = self._read_token(leaves, follows_compound)
            if token == "\n":
                if previous_token not in COMMAND_ENDING_TOKENS:
                    continue
                if not depth:
                    yield build_tree(tokens, leaves)
                    tokens = []
                    leaves = []
                    continue
                token = ";"  # tree-sitter can misread a newline as a space.
            if not token:
                continue
            if token == ")" and is_parenthesized and not depth:
                break
            if token in OPENING_TOKENS:
                depth += 1
            elif token in CLOSING_TOKENS:
                depth -= 1
            if depth > MAX_NESTING_DEPTH:
                raise NestingLimitError
            if len(tokens) > MAX_OUTLINE_TOKENS:
                raise CommandLimitError
            if follows_compound and token in LIST_ENDING_TOKENS:
                tokens.append(";")  # Optional in bash, but required by tree-sitter.
            if token == "case":
                tokens += (token, self._read_case_subject(leaves))
                tokens.append(self._read_case_patterns(leaves, CaseTerminator.BREAK))
            elif terminator := CASE_TERMINATORS.get(token):
                tokens += (";;", self._read_case_patterns(leaves, terminator))
            else:
                tokens.append(token)
        if tokens:
            yield build_tree(tokens, leaves)

    def _read_token(self, leaves: list[Leaf], follows_compound: bool) -> str:
        """Return the next outline token, and append to `leaves` if it has a placeholder."""
        if arithmetic := self.read_arithmetic():
            leaves.append(_create_let_command(arithmetic))
            return COMMAND_TOKEN
        if match := self.consume_pattern(CONTROL_OPERATOR):
            if match[0] == "\n":
                self.read_here_documents()
            return EQUIVALENT_OPERATORS.get(match[0], match[0])
        if match := self.consume_pattern(RESERVED_WORD):
            return self._read_after_keyword(match[0], leaves)
        if match := self.consume_pattern(FUNCTION_HEADER):
            leaves.append(FunctionDefinition(match["name"]))
            return PREFIX_TOKEN
        command = self.read_simple_command(SimpleCommand())
        if follows_compound and not command.words:
            leaves.append(RedirectedCommand(EMPTY_BLOCK, command.redirections))
            return SUFFIX_TOKEN
        leaves.append(command)
        return COMMAND_TOKEN

    def _read_after_keyword(self, keyword: str, leaves: list[Leaf]) -> str:
        """Read the header that `keyword` starts. Return its outline token, which may be empty."""
        self.skip_blanks()
        if keyword == "!":
            leaves.append(NEGATION_MARKER)
            return PREFIX_TOKEN
        if keyword.startswith("coproc"):
            leaves.append(COPROC_MARKER)
            return PREFIX_TOKEN
        if keyword == "until":
            leaves.append(UNTIL_MARKER)
            return LOOP_HEADER_TOKEN
        if keyword == "[[":
            leaves.append(self._read_conditional_command())
            return COMMAND_TOKEN
        if keyword == "function":
            header = self.consume_pattern(FUNCTION_HEADER)
            name = header["name"] if header else str(self.read_required_word())
            leaves.append(FunctionDefinition(name))
            return PREFIX_TOKEN
        if keyword in ("for", "select"):
            leaves.append(self._read_for_header())
            self.skip_blanks()
            self.consume_token(";")
            return LOOP_HEADER_TOKEN
        return "" if keyword.startswith("time") else keyword

    def _read_for_header(self) -> Node:
        if arithmetic := self.read_arithmetic():
            return _create_let_command(arithmetic)
        variable_name = str(self.read_required_word())
        self.skip_blank_lines()
        if self.consume_pattern(IN_KEYWORD):
            return ForLoop(variable_name, self.read_words())
        return ForLoop(variable_name, [(Parameter("@", is_quoted=True),)])

    def _read_case_subject(self, leaves: list[Leaf]) -> str:
        leaves.append(CaseSubject(self.read_required_word()))
        self.skip_blank_lines()
        self.expect_token("in")
        return CASE_SUBJECT_TOKEN

    def _read_case_patterns(self, leaves: list[Leaf], previous_terminator: CaseTerminator) -> str:
        """Return the outline token for the next item's patterns; empty if `esac` is next."""
        self.skip_blank_lines()
        if ESAC_KEYWORD.match(self.source, self.position):
            return ""
        self.consume_token("(")
        patterns = self.read_words()
        while self.consume_token("|"):
            patterns += [self.read_required_word(), *self.read_words()]
        self.expect_token(")")
        leaves.append(CaseItem(patterns, previous_terminator))
        return CASE_PATTERN_TOKEN

    def _read_conditional_command(self) -> SimpleCommand:
        """Read the rest of `[[ ... ]]`, as a command named `[[` without the closing `]]`."""
        command = SimpleCommand(words=["[["])
        while self.skip_blank_lines() and not self.consume_pattern(CONDITIONAL_END):
            self.budget.charge_words(1)
            operator = self.consume_pattern(CONDITIONAL_OPERATOR)
            command.words.append(operator[0] if operator else self.read_required_word())
        return self.read_simple_command(command)


def _create_let_command(arithmetic: Arithmetic) -> SimpleCommand:
    """Return the simple command that is equivalent to `((...))`."""
    return SimpleCommand(words=["let", (arithmetic,)])
