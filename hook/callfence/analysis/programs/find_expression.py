"""Evaluate a `find` expression for one path, in three-valued logic."""

import os
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from callfence.analysis.programs.posix_regex import compile_posix_regex
from callfence.model.globs import matches_glob
from callfence.model.symbols import is_concrete

type Truth = bool | None  # None is unknown: the test, such as `-mtime`, is not evaluated

MAX_REGEX_PATH_LENGTH = 300  # bounds backtracking
OR_OPERATORS = ("-o", "-or", ",")
ALWAYS_TRUE_PRIMARIES = ("-a", "-and", "-prune")
# Two primaries that `find` does not have.
ACTION_PRIMARY = "-action"  # its value identifies a `-print`, `-delete` or `-exec`
NAME_REGEX_PRIMARY = "-search"  # fd's pattern, which is searched for in the base name


class Token(NamedTuple):
    """An operator, or a primary with its value."""

    name: str
    value: str = ""


PRINT_ACTION = Token(ACTION_PRIMARY, "print")
PRUNE_ACTION = Token("-prune")


def find_reached_actions(tokens: Sequence[Token], path: str, is_directory: bool) -> set[Token]:
    """Return the actions that may run for `path`, and `PRUNE_ACTION` only if it certainly does."""
    evaluator = _Evaluator(deque(tokens), path, is_directory)
    evaluator.evaluate_disjunction(is_reached=True)
    return evaluator.reached_actions


@dataclass(slots=True)
class _Evaluator:
    """A recursive descent parser. `is_reached` is whether short-circuiting lets `find` get here."""

    remaining: deque[Token]
    path: str
    is_directory: bool
    reached_actions: set[Token] = field(default_factory=set)

    def evaluate_disjunction(self, is_reached: Truth) -> Truth:
        result = self._evaluate_conjunction(is_reached)
        while self.remaining and self.remaining[0].name in OR_OPERATORS:
            self.remaining.popleft()
            alternative = self._evaluate_conjunction(_apply_and(is_reached, _apply_not(result)))
            result = _apply_or(result, alternative)
        return result

    def _evaluate_conjunction(self, is_reached: Truth) -> Truth:
        result: Truth = True
        while self.remaining and self.remaining[0].name not in (*OR_OPERATORS, ")"):
            result = _apply_and(result, self._evaluate_operand(_apply_and(is_reached, result)))
        return result

    def _evaluate_operand(self, is_reached: Truth) -> Truth:
        if not self.remaining:
            return None
        token = self.remaining.popleft()
        if token.name in ("!", "-not"):
            return _apply_not(self._evaluate_operand(is_reached))
        if token.name == "(":
            result = self.evaluate_disjunction(is_reached)
            if self.remaining:
                self.remaining.popleft()  # the closing parenthesis
            return result
        may_run_action = token.name == ACTION_PRIMARY and is_reached is not False
        if may_run_action or (token == PRUNE_ACTION and is_reached):
            self.reached_actions.add(token)
        return self._evaluate_primary(token) if is_concrete(token.value) else None

    def _evaluate_primary(self, token: Token) -> Truth:
        path = self.path
        value = token.value
        if token.name.startswith("-i"):  # the case-insensitive variants
            path = path.lower()
            value = value.lower()
        match token.name:
            case "-name" | "-iname":
                return matches_glob(os.path.basename(path), value)
            case "-path" | "-ipath" | "-wholename":
                return matches_glob(path, value)
            case "-regex" | "-iregex":
                return None if _may_match_regex(path, value) else False
            case name if name == NAME_REGEX_PRIMARY:
                regex = compile_posix_regex(value, is_basic=False, ignore_case=True)
                return bool(regex.search(os.path.basename(path))) if regex else None
            case "-empty" | "-xtype" | "-size" if value in ("", "l", "0"):
                return False  # an empty file or a broken link holds no data, so ignore its fate
            case "-type":
                return {"d": self.is_directory, "f": not self.is_directory, "l": False}.get(value)
            case name if name in ALWAYS_TRUE_PRIMARIES or name.endswith("depth"):
                return True
            case _:
                return None


def _may_match_regex(path: str, pattern: str) -> bool:
    """Try both syntaxes, since the dialect depends on the implementation and `-regextype`."""
    regexes = [compile_posix_regex(pattern, is_basic=is_basic) for is_basic in (True, False)]
    return any(not regex or regex.fullmatch(path[-MAX_REGEX_PATH_LENGTH:]) for regex in regexes)


def _apply_not(value: Truth) -> Truth:
    return None if value is None else not value


def _apply_and(left: Truth, right: Truth) -> Truth:
    return False if left is False or right is False else left and right


def _apply_or(left: Truth, right: Truth) -> Truth:
    return _apply_not(_apply_and(_apply_not(left), _apply_not(right)))
