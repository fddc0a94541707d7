"""What the implementation of a builtin receives."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from callfence.analysis.options import BuiltinArguments, OptionTable, parse_builtin_arguments
from callfence.analysis.shell.expansion.expander import Expander
from callfence.analysis.shell.host import ShellHost
from callfence.analysis.shell.interpreter import Interpreter
from callfence.analysis.shell.state import ShellState, VariableValue

# Returns the resulting states, or None to continue with `call.state`, which it may have mutated.
# The exit status is `LIKELY_SUCCESS` unless it sets another.
type Builtin = Callable[[BuiltinCall], list[ShellState] | None]


class BuiltinCall(NamedTuple):
    expander: Expander
    host: ShellHost  # for this command
    argv: list[str]
    assigned_values: Mapping[str, VariableValue]  # of the assignments in `argv`: `local a=(b c)`

    @property
    def name(self) -> str:
        return self.argv[0]

    @property
    def arguments(self) -> list[str]:
        return self.argv[1:]

    @property
    def state(self) -> ShellState:
        return self.expander.state

    @property
    def interpreter(self) -> Interpreter:
        return self.expander.interpreter

    def parse_arguments(self, options: OptionTable = frozendict()) -> BuiltinArguments:
        """Split `arguments` into flags and operands. `options` declares those that take a value."""
        return parse_builtin_arguments(self.arguments, options)
