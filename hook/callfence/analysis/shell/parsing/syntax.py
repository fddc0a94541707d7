"""The syntax tree of a shell script."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple


class ShellSyntaxError(Exception):
    """Part of the source text cannot be parsed."""

    parsed_prefix: Node  # the complete lines before the error, which a shell still runs


# Words


class Text(NamedTuple):
    text: str
    is_quoted: bool


class Parameter(NamedTuple):
    """`${<prefix><name>[<subscript>]<operator><operand>/<replacement>}`"""

    name: str
    is_quoted: bool
    prefix: str = ""  # `#`, `!`, or zsh's expansion flags
    subscript: Word | None = None
    operator: str = ""
    operand: tuple[WordPart, ...] = ()
    replacement: Word = ""


class SubstitutionKind(Enum):
    """The value is the opening token."""

    COMMAND = "$("
    INPUT_PROCESS = "<("
    OUTPUT_PROCESS = ">("


class Substitution(NamedTuple):
    kind: SubstitutionKind
    body: Node
    is_quoted: bool


class Arithmetic(NamedTuple):
    expression: Word


type WordPart = Text | Parameter | Substitution | Arithmetic
type Word = str | tuple[WordPart, ...]  # a string is a literal that needs no expansion


# Simple commands


class Assignment(NamedTuple):
    name: str
    subscript: Word | None
    is_append: bool
    value: Word | list[Word]  # a list is an array literal


@dataclass
class Redirection:
    descriptor: str  # a number, `{name}`, or empty for the operator's default
    operator: str
    word: Word  # for a here-document: its delimiter, and its body once the line has ended


@dataclass
class SimpleCommand:
    assignments: list[Assignment] = field(default_factory=list)
    words: list[Word | Assignment] = field(default_factory=list)  # `export a=b` has one of each
    redirections: list[Redirection] = field(default_factory=list)


# Compound commands


class Block(NamedTuple):
    statements: list[Node]


EMPTY_BLOCK = Block([])


class ListOperator(Enum):
    AND = "&&"
    OR = "||"


class AndOrList(NamedTuple):
    first: Node
    rest: list[tuple[ListOperator, Node]]


class Pipeline(NamedTuple):
    stages: list[Node]


class Modifier(Enum):
    SUBSHELL = auto()  # `( body )`
    BACKGROUND = auto()  # `body &` or `coproc body`
    NEGATION = auto()  # `! body`


class ModifiedCommand(NamedTuple):
    modifier: Modifier
    body: Node


class RedirectedCommand(NamedTuple):
    body: Node
    redirections: list[Redirection]


class IfCommand(NamedTuple):
    condition: Node
    then_branch: Node
    else_branch: Node


class WhileLoop(NamedTuple):
    condition: Node
    body: Node


class ForLoop(NamedTuple):
    variable_name: str
    words: list[Word]
    body: Node = EMPTY_BLOCK


class CaseTerminator(Enum):
    BREAK = ";;"
    FALL_THROUGH = ";&"  # run the next body without testing its patterns
    TEST_NEXT = ";;&"


class CaseItem(NamedTuple):
    patterns: list[Word]
    previous_terminator: CaseTerminator  # of the item before this one
    body: Node = EMPTY_BLOCK


class CaseCommand(NamedTuple):
    subject: Word
    items: list[CaseItem]


class FunctionDefinition(NamedTuple):
    name: str
    body: Node = EMPTY_BLOCK


# Not a `type` statement, so that it works with `isinstance`.
Node = (
    SimpleCommand
    | Block
    | AndOrList
    | Pipeline
    | ModifiedCommand
    | RedirectedCommand
    | IfCommand
    | WhileLoop
    | ForLoop
    | CaseCommand
    | FunctionDefinition
)
