"""The semantics of a phrase: a disjunction of cases, each a conjunction of match conditions."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from callfence.model.rules import MatchKey

# Nested lists multiply their cases. Beyond this count, the judge gets the sentence instead.
MAX_CASES = 100


class ExtensionKey(StrEnum):
    """A condition that exists only during parsing. `merge_conditions` resolves it."""

    # Effects that a prohibition covers, but a permission does not.
    EXTRA_DENIED_EFFECTS = "extra_denied_effects"
    # The directories under which the `path` patterns apply.
    PARENT_DIRECTORY = "parent_directory"


type ConditionKey = MatchKey | ExtensionKey
type ConditionValue = tuple[str, ...] | bool
# A `Match` in hashable form. Unlike a mapping, it can hold conflicting values for one key.
type Conditions = frozenset[tuple[ConditionKey, ConditionValue]]


class Case(NamedTuple):
    conditions: Conditions = frozenset()
    exceptions: frozenset[Conditions] = frozenset()
    judge_questions: frozenset[str] = frozenset()
    unless_requested: bool = False  # the sentence says "without asking" or the like

    def get_values(self, key: ConditionKey) -> tuple[str, ...]:
        return get_condition_values(self.conditions, key)


type Semantics = frozenset[Case]

UNCONSTRAINED: Semantics = frozenset([Case()])  # of a phrase that adds no condition
INVALID: Semantics = frozenset()  # of a phrase that is unparsable, ambiguous or contradictory


def create_conditions(key: ConditionKey, *values: str) -> Conditions:
    return frozenset([(key, values)])


def get_condition_values(conditions: Conditions, key: ConditionKey) -> tuple[str, ...]:
    """Return the alternatives under `key`. A flag or an absent key has none."""
    value = dict(conditions).get(key, ())
    return () if isinstance(value, bool) else value


def conjoin_semantics(left: Semantics, right: Semantics) -> Semantics:
    """Return `left` AND `right`, or `INVALID` if that gives any key two different values."""
    if left == UNCONSTRAINED:
        return right
    if right == UNCONSTRAINED:
        return left
    if len(left) * len(right) > MAX_CASES:
        return INVALID
    cases = frozenset(_conjoin_cases(first, second) for first in left for second in right)
    return INVALID if any(map(_has_conflicting_values, cases)) else cases


def _conjoin_cases(left: Case, right: Case) -> Case:
    return Case(
        left.conditions | right.conditions,
        left.exceptions | right.exceptions,
        left.judge_questions | right.judge_questions,
        left.unless_requested or right.unless_requested,
    )


def _has_conflicting_values(case: Case) -> bool:
    return len(dict(case.conditions)) != len(case.conditions)


def disjoin_semantics(left: Semantics, right: Semantics) -> Semantics:
    """Return `left` OR `right`, or `INVALID` if either one is."""
    if not left or not right or len(left) >= MAX_CASES:
        return INVALID
    return left | right


def negate_semantics(semantics: Semantics) -> Semantics:
    """Return one case that has the cases of `semantics` as its exceptions.

    An exception holds only conditions, so the result is `INVALID` if a case has anything else.
    """
    if not semantics:
        return INVALID
    if any(case.exceptions or case.judge_questions or not case.conditions for case in semantics):
        return INVALID
    return frozenset([Case(exceptions=frozenset(case.conditions for case in semantics))])


def create_semantics(alternatives: Iterable[Conditions]) -> Semantics:
    return frozenset(map(Case, alternatives))
