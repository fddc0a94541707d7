"""The state of one interpreted program, and the conversions between its values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from callfence.analysis.code.library import Action, Language, load_library
from callfence.analysis.code.values import (
    ENVIRONMENT,
    Alternatives,
    ArgumentList,
    FixedText,
    Reference,
    UnreadFile,
    Value,
)
from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.environment import get_environment_symbol
from callfence.analysis.runtime.file_access import delete_path
from callfence.model.effect_kinds import EffectKind
from callfence.model.limits import AnalysisLimitError
from callfence.model.symbols import UNKNOWN, is_concrete

# A step is one syntax node, one element of a container, or `CHARACTERS_PER_STEP` of text.
MAX_PROGRAM_STEPS = 200_000
CHARACTERS_PER_STEP = 100
MAX_TEXT_CONVERSION_DEPTH = 3  # of nested containers, which may be cyclic
MAX_INTEGER_BITS = 64  # `str` rejects very large integers
# The parts of a name that do not change what it does: `node:fs/promises`, `fs-extra`, `rmSync`.
IGNORED_NAME_PARTS = re.compile(
    r"^(node:|builtins\.|globalThis\.)|[./]promises|-extra|\.default\b|Sync$"
)


class BlockExit(Exception):
    """Control leaves the current block, through `return` or an exit of the program."""


@dataclass
class PendingWrite:
    """The text written to an open file, which is reported as one effect."""

    kind: EffectKind
    chunks: list[str] = field(default_factory=list)


class ProgramState:
    """Everything about a program except its variables, which the evaluator holds."""

    def __init__(self, context: CommandContext, language: Language, argv: Sequence[str]) -> None:
        self.context = context  # replaced when the program changes its directory or environment
        self.actions = load_library()[language]
        self.argv = ArgumentList(FixedText(word) if is_concrete(word) else word for word in argv)
        self.source = ""
        self.step_count = 0
        self.output: list[str] = []
        self.parsed_options: dict[str, Value] = {}  # what argparse's `parse_args` returns
        self.has_listed_directory = False
        self.read_paths: set[str] = set()
        self.pending_writes: dict[str, PendingWrite] = {}  # by path
        self.base_url = ""  # of the latest session or connection
        self.last_url = ""
        self.last_response = ""  # the symbol for the response from `last_url`
        self._constants: dict[Action, Value] = {
            Action.GET_ARGV: self.argv,
            Action.GET_ENVIRONMENT: ENVIRONMENT,
            Action.GET_INTERPRETER: context.command.program_name,
            Action.GET_STDIN: context.scope.stdin,
        }

    def charge_steps(self, count: int = 1) -> None:
        self.step_count += count
        if self.step_count > MAX_PROGRAM_STEPS:
            raise AnalysisLimitError(
                f"code that takes more than {MAX_PROGRAM_STEPS:,} steps to read"
            )

    def report_if_truncated(self, path: str) -> None:
        """Report a delete if the program reads `path` right after opening it for writing."""
        pending = self.pending_writes.get(path)
        is_truncated = pending and pending.kind is EffectKind.WRITE_REPLACE and not pending.chunks
        if is_truncated and is_concrete(path):
            delete_path(self.context, path)

    def consume_value(self, value: Value) -> Value:
        """If `value` is an open file, read it and return its content. Otherwise return `value`."""
        if not isinstance(value, UnreadFile):
            return value
        self.report_if_truncated(value.path)
        value.is_consumed = True
        return str(value)

    def resolve_library_name(self, name: str) -> Value:
        """Return the value of the dotted `name`: a constant such as `sys.argv`, or a reference."""
        name = IGNORED_NAME_PARTS.sub("", name)
        action = self.actions.get(name)
        if action is not None and action in self._constants:
            return self._constants[action]
        return Reference(name)

    def convert_to_text(self, value: Value, max_depth: int = MAX_TEXT_CONVERSION_DEPTH) -> str:
        """Return `value` as a symbolic string. A list's elements are joined by spaces."""
        if isinstance(value, str):
            self.charge_steps(len(value) // CHARACTERS_PER_STEP)
            return value
        if isinstance(value, list | dict | Alternatives) and max_depth > 0:
            self.charge_steps(len(value))
            elements = value.values() if isinstance(value, dict) else value
            texts = [self.convert_to_text(element, max_depth - 1) for element in elements]
            if isinstance(value, list):
                return " ".join(texts)
            symbol = self.context.symbols.derive_symbol(*texts)
            query = value.get("query") if isinstance(value, dict) else None
            is_mutation = isinstance(query, str) and "mutation" in query
            return f"{symbol} query={query}" if is_mutation else symbol
        if value is ENVIRONMENT:
            return get_environment_symbol(self.context)
        if isinstance(value, int) and value.bit_length() < MAX_INTEGER_BITS:
            return str(value)
        return UNKNOWN

    def derive_symbol(self, *values: Value) -> str:
        """Return a symbol for a result computed from `values`. It inherits their taint."""
        return self.context.symbols.derive_symbol(*map(self.convert_to_text, values))

    def concatenate_values(self, *values: Value) -> str:
        return "".join(map(self.convert_to_text, values))

    def list_elements(self, value: Value) -> list[Value]:
        """Return the values that a loop over `value` iterates over."""
        if isinstance(value, Alternatives):
            return [element for alternative in value for element in self.list_elements(alternative)]
        if isinstance(value, list | dict):
            self.charge_steps(len(value))
            return list(value)
        if value is ENVIRONMENT:  # iteration yields the names, which are not secret
            return [UNKNOWN]
        return [self.consume_value(value)]
