"""Path conditions: the branches of a script that must be taken for a command to run."""

from enum import Enum, auto
from typing import NamedTuple


class BranchKind(Enum):
    CONDITIONAL = auto()  # may or may not be taken: an `if` body, a loop body, the right of `&&`
    MAY_FAIL = auto()  # always taken, but its failure is handled: the left of `||`
    AFTER_FAILURE = auto()  # taken only if an earlier command failed: the right of `||`


class Branch(NamedTuple):
    kind: BranchKind
    identifier: int = 0  # distinguishes sibling branches of one kind


class PathCondition(NamedTuple):
    branches: tuple[Branch, ...] = ()  # outermost first; empty for a command that always runs

    def enter_branch(self, kind: BranchKind, identifier: int = 0) -> PathCondition:
        return PathCondition((*self.branches, Branch(kind, identifier)))

    def limit_depth(self, depth: int) -> PathCondition:
        """Return the condition made of the outermost `depth` branches."""
        return PathCondition(self.branches[:depth])

    def implies_condition(self, other: PathCondition) -> bool:
        """Return whether `other` holds whenever this condition does."""
        return self.branches[: len(other.branches)] == other.branches

    def is_certain_within(self, outer: PathCondition) -> bool:
        """Return whether a command under this condition runs whenever `outer` is reached."""
        nested = self.branches[len(outer.branches) :]
        return all(branch.kind is BranchKind.MAY_FAIL for branch in nested)

    @property
    def follows_failure(self) -> bool:
        return any(branch.kind is BranchKind.AFTER_FAILURE for branch in self.branches)
