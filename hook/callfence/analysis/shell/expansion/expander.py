"""Expand the words of one command, as bash or zsh does."""

import re
from collections.abc import Iterator
from contextlib import suppress

from callfence.analysis.shell.expansion import patterns
from callfence.analysis.shell.expansion.braces import expand_braces
from callfence.analysis.shell.expansion.fields import split_fields
from callfence.analysis.shell.expansion.fragments import Fragment, FragmentKind, build_pattern
from callfence.analysis.shell.expansion.parameters import expand_parameter
from callfence.analysis.shell.expansion.pathnames import expand_pathnames
from callfence.analysis.shell.expansion.special_parameters import get_unassigned_parameter
from callfence.analysis.shell.expansion.tildes import expand_unquoted_text
from callfence.analysis.shell.interpreter import Interpreter
from callfence.analysis.shell.metadata import ExpansionMetadata
from callfence.analysis.shell.parsing.parser import parse_expandable_text
from callfence.analysis.shell.parsing.syntax import (
    Arithmetic,
    Parameter,
    ShellSyntaxError,
    Substitution,
    Text,
    Word,
    WordPart,
)
from callfence.analysis.shell.state import ShellState, VariableValue, get_elements
from callfence.model.symbols import GENERATED, UNKNOWN_WORDS, is_concrete

IDENTIFIER = re.compile(r"\b[A-Za-z_]\w*+")
NON_IDENTIFIER_CHARACTER = re.compile(r"\W")
DECIMAL_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,8}")  # a leading zero would mean octal
# `x = 1`, `x[i] += 1` or `x++` in the first group; `++x` in the second.
ARITHMETIC_ASSIGNMENT = re.compile(
    r"\b([A-Za-z_]\w*+)(?:\[[^][]*+\])?\s*+(?:(?:[-+*/%&|^]|<<|>>)?=(?!=)|\+\+|--)"
    r"|(?:\+\+|--)\s*+([A-Za-z_]\w*)"
)
# How much of each kind of work is charged to the budget as one word.
ARITHMETIC_CHARACTERS_PER_WORD = 4
COPIED_EXPORTS_PER_WORD = 100


class Expander:
    """Expands words in `state`, which expansions such as `${x:=a}` mutate."""

    def __init__(
        self, interpreter: Interpreter, state: ShellState, assumes_unknown_is_empty: bool = False
    ) -> None:
        self.interpreter = interpreter
        self.host = interpreter.host
        self.session = interpreter.session
        self.budget = interpreter.session.budget
        self.state = state
        self.metadata = ExpansionMetadata()
        self.assumes_unknown_is_empty = assumes_unknown_is_empty  # in `${unknown:+word}`
        self.assumes_unset_is_unknown = False  # see `shell.network_clients`
        self.has_run_substitution = False

    # Words

    def expand_arguments(self, word: Word) -> list[str]:
        """Apply every stage of expansion to `word`."""
        if isinstance(word, str):
            self.budget.charge_size(1, len(word))
            return [word]
        fields = [
            field
            for parts in expand_braces(word, self.budget)
            for field in split_fields(self, self.expand_fragments(parts))
        ]
        return [argument for field in fields for argument in expand_pathnames(self, field)]

    def expand_text(self, word: Word) -> str:
        """Expand `word` without braces, field splitting or globbing, as for an assignment."""
        if isinstance(word, str):
            return word
        return "".join([text for text, _ in self.expand_fragments(word, is_assignment=True)])

    def expand_pattern(self, word: Word) -> str:
        """Expand `word` into a glob, in which its quoted parts match only themselves."""
        if isinstance(word, str):
            self.budget.charge_size(1, len(word))
            return build_pattern([(word, FragmentKind.LITERAL)])
        return build_pattern(self.expand_fragments(word))

    def match_pattern(self, text: str, pattern: str) -> bool | None:
        """Return whether `pattern` matches all of `text`, or None if that cannot be determined."""
        if pattern == "*":
            return True
        if self.metadata.is_uncertain or "nocasematch" in self.state.options:
            return None
        regex = patterns.compile_pattern(pattern, text, self.budget)
        return bool(regex.fullmatch(text)) if regex else None

    def expand_fragments(
        self, parts: tuple[WordPart, ...], is_assignment: bool = False
    ) -> Iterator[Fragment]:
        """Apply tilde, parameter and arithmetic expansion, and run the substitutions."""
        for index, part in enumerate(parts):
            for fragment in self._expand_part(part, index == 0, is_assignment):
                self.budget.charge_text(fragment[0])
                yield fragment

    def _expand_part(
        self, part: WordPart, is_word_start: bool, is_assignment: bool
    ) -> Iterator[Fragment]:
        if type(part) is Text:
            if part.is_quoted:
                yield part.text, FragmentKind.LITERAL
            else:
                yield from expand_unquoted_text(self, part.text, is_word_start, is_assignment)
        elif type(part) is Parameter:
            yield from expand_parameter(self, part)
        elif type(part) is Substitution:
            output = self.interpreter.evaluate_substitution(part, self.state)
            self.has_run_substitution = True
            if part.is_quoted or is_assignment:
                yield output, FragmentKind.LITERAL
            else:
                yield self.session.symbols.concretize(output), FragmentKind.SPLIT_AND_GLOB
        elif type(part) is Arithmetic:
            self.evaluate_arithmetic(self.expand_text(part.expression))
            yield GENERATED, FragmentKind.LITERAL

    def run_embedded_substitutions(self, text: str) -> None:
        """Run the substitutions in the value `text`, as bash does in a subscript or a prompt."""
        if "$(" in text or "`" in text:
            with suppress(ShellSyntaxError):  # On a syntax error, bash runs nothing either.
                self.expand_text(parse_expandable_text(text, self.budget))

    # Variables

    def get_variable(self, name: str) -> VariableValue:
        variables = self.state.variables
        if name in variables:
            return variables[name]
        return get_unassigned_parameter(name, self.state, self.session, self.host)

    def assign_variable(self, name: str, value: VariableValue) -> None:
        """Set `name`, which may have a subscript (`read "a[$i]"`) or be symbolic."""
        state = self.state
        if not name.isidentifier():
            self.run_embedded_substitutions(name)
            if not is_concrete(name):
                state.has_run_unknown_code = True
            name = NON_IDENTIFIER_CHARACTER.split(name, maxsplit=1)[0]
            value = UNKNOWN_WORDS
        target_name = state.assignment_targets.get(name)
        if target_name is not None:
            value = self.session.symbols.derive_symbol(*get_elements(value))
            state.variables[target_name] = value
        state.variables[name] = value
        # An inherited variable stays exported when it is reassigned.
        if "allexport" in state.options or self.host.get_environment_variable(name) is not None:
            self.export_variable(name)

    def export_variable(self, name: str) -> None:
        if name not in self.state.exported_names:
            self.budget.charge_words(len(self.state.exported_names) // COPIED_EXPORTS_PER_WORD)
            self.state.exported_names |= {name}

    # Arithmetic

    def expand_integer(self, word: Word) -> int | None:
        """Return the value of the arithmetic `word` if it is one literal or variable, else None."""
        expression = self.expand_text(word).strip("() ")
        value = self.get_variable(expression) if expression.isidentifier() else expression
        if isinstance(value, str) and DECIMAL_INTEGER.fullmatch(value):
            return int(value)
        self.evaluate_arithmetic(expression)
        return None

    def evaluate_arithmetic(self, expression: str) -> None:
        """Apply the side effects of `expression`: assignments, and substitutions in subscripts."""
        self.budget.charge_words(len(expression) // ARITHMETIC_CHARACTERS_PER_WORD)
        # The value of a variable is evaluated as an expression too.
        names = dict.fromkeys(IDENTIFIER.findall(expression))
        values = [self.state.variables.get(name) for name in names]
        for text in (expression, *values):
            if isinstance(text, str) and "[" in text:
                self.run_embedded_substitutions(text)
        for assigned_name, incremented_name in ARITHMETIC_ASSIGNMENT.findall(expression):
            self.assign_variable(assigned_name or incremented_name, GENERATED)
