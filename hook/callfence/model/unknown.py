"""The result of a query that could not be answered."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import final


class UnknownCause(Enum):
    GIT_MISSING = auto()
    GIT_FAILED = auto()
    TIMEOUT = auto()
    LIMIT = auto()
    UNREADABLE = auto()  # a file or directory
    SYMBOLIC = auto()  # it depends on a value that exists only at run time


@final
@dataclass(frozen=True)
class Unknown:
    """Neither true, false, absent nor empty.

    mypy rejects using it as the value that it replaces, and a truth test raises `TypeError`.
    Narrow it with `isinstance`, and resolve it to whichever answer keeps a rule in force.
    """

    cause: UnknownCause
    description: str  # a clause for the user, such as "git was not found"

    def __bool__(self) -> bool:
        raise TypeError(f"an unknown fact has no truth value: {self.description}")


type Fact[T] = T | Unknown


class UnknownFactError(Exception):
    """Carries an `Unknown` out of a query that has no return value to put it in."""

    def __init__(self, unknown: Unknown) -> None:
        super().__init__(unknown.description)
        self.unknown = unknown


def require_known[T](fact: Fact[T]) -> T:
    """Return the value of `fact`, or raise `UnknownFactError`, which stops the call."""
    if isinstance(fact, Unknown):
        raise UnknownFactError(fact)
    return fact
