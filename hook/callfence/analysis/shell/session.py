"""The state that all shells of one call share."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field

from callfence.analysis.budget import Budget
from callfence.analysis.shell.parsing.syntax import Node
from callfence.model.command import UNCONDITIONAL
from callfence.model.limits import MAX_NESTING_DEPTH, NestingLimitError
from callfence.model.path_condition import BranchKind, PathCondition
from callfence.model.symbols import UNKNOWN_WORDS, SymbolTable

NO_BRANCH = nullcontext()
DESCRIPTOR_DIRECTORIES = ("/dev/fd", "/proc/self/fd")


@dataclass(eq=False, repr=False)
class ShellSession:
    symbols: SymbolTable
    budget: Budget = field(default_factory=Budget)
    path_condition: PathCondition = UNCONDITIONAL  # of the command being evaluated
    pipes: dict[str, str] = field(default_factory=dict)  # the content of each `/dev/fd/N`
    # The file that each descriptor above 2 was last opened on for writing. Children inherit it.
    descriptor_paths: dict[str, str] = field(default_factory=dict)
    exported_functions: dict[str, Node] = field(default_factory=dict)  # by `export -f`
    # Symbols that went through field splitting, and so stand for any number of words.
    multiword_symbols: set[str] = field(default_factory=lambda: {UNKNOWN_WORDS})
    nesting_depth: int = 0

    def get_descriptor_path(self, path: str) -> str | None:
        """If `path` is `/dev/fd/N`, return the file that descriptor N writes to."""
        directory, _, descriptor = path.rpartition("/")
        if directory not in DESCRIPTOR_DIRECTORIES:
            return None
        return self.descriptor_paths.get(descriptor)

    def has_unknown_count(self, words: Iterable[str]) -> bool:
        """Return whether `words` may be more or fewer words at run time."""
        return not self.multiword_symbols.isdisjoint(words)

    def nest_evaluation(self) -> AbstractContextManager[None]:
        """Count one level of nesting. Raises `NestingLimitError` beyond `MAX_NESTING_DEPTH`."""
        return _NestingLevel(self)

    def extend_path_condition(self) -> None:
        """Add a new conditional branch to `path_condition`. The caller restores the old value."""
        self.budget.charge_steps()
        identifier = self.budget.step_count
        self.path_condition = self.path_condition.enter_branch(BranchKind.CONDITIONAL, identifier)

    def enter_branch(self, is_conditional: bool = True) -> AbstractContextManager[None]:
        """Mark the commands evaluated inside as ones that may not run, if `is_conditional`."""
        return _ConditionalBranch(self, self.path_condition) if is_conditional else NO_BRANCH


# These are entered for every command, and a class is several times faster than `contextmanager`.


@dataclass(eq=False, repr=False)
class _NestingLevel:
    session: ShellSession

    def __enter__(self) -> None:
        if self.session.nesting_depth >= MAX_NESTING_DEPTH:
            raise NestingLimitError
        self.session.nesting_depth += 1

    def __exit__(self, *exception_info: object) -> None:
        self.session.nesting_depth -= 1


@dataclass(eq=False, repr=False)
class _ConditionalBranch:
    session: ShellSession
    outer_condition: PathCondition

    def __enter__(self) -> None:
        self.session.extend_path_condition()

    def __exit__(self, *exception_info: object) -> None:
        self.session.path_condition = self.outer_condition
