"""The interface through which the stages of expansion call back into `Expander`."""

from collections.abc import Iterator
from typing import Protocol

from callfence.analysis.budget import Budget
from callfence.analysis.shell.expansion.fragments import Fragment
from callfence.analysis.shell.host import ShellHost
from callfence.analysis.shell.interpreter import Interpreter
from callfence.analysis.shell.metadata import ExpansionMetadata
from callfence.analysis.shell.parsing.syntax import Word, WordPart
from callfence.analysis.shell.session import ShellSession
from callfence.analysis.shell.state import ShellState, VariableValue


class WordExpander(Protocol):
    """`Expander` implements and documents each member."""

    interpreter: Interpreter
    host: ShellHost
    session: ShellSession
    budget: Budget
    state: ShellState
    metadata: ExpansionMetadata
    assumes_unknown_is_empty: bool
    assumes_unset_is_unknown: bool

    def get_variable(self, name: str) -> VariableValue: ...

    def assign_variable(self, name: str, value: VariableValue) -> None: ...

    def expand_fragments(self, parts: tuple[WordPart, ...]) -> Iterator[Fragment]: ...

    def expand_text(self, word: Word) -> str: ...

    def expand_pattern(self, word: Word) -> str: ...

    def expand_integer(self, word: Word) -> int | None: ...

    def run_embedded_substitutions(self, text: str) -> None: ...
