"""Evaluate Make's `ifeq`, `ifdef` and `else` directives."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from callfence.analysis.tasks.make_syntax import split_outside_brackets
from callfence.analysis.tasks.make_variables import MakeVariables
from callfence.model.symbols import is_concrete

CONDITION = re.compile(r"(?P<else>else\s+)?if(?P<negation>n?)(?P<test>eq|def)\b\s*(?P<operands>.*)")
QUOTED_OPERAND = re.compile(r"""["'](.*?)["']""")


@dataclass
class Conditional:
    """The state of one `if` ... `endif` block."""

    is_active: bool  # the current branch may be taken
    is_decided: bool  # no later branch can be taken


def iterate_active_lines(lines: Iterable[str], variables: MakeVariables) -> Iterator[str]:
    """Yield the `lines` that conditionals keep. An undecidable condition keeps both branches.

    Conditions are evaluated lazily, so they see the assignments in the lines already yielded.
    """
    stack: list[Conditional] = []
    for line in lines:
        directive = "" if line.startswith("\t") else line.partition("#")[0].strip()
        condition = CONDITION.match(directive)
        if condition and not condition["else"]:
            stack.append(Conditional(is_active=True, is_decided=not _is_active(stack)))
        if stack and (condition or directive == "else"):
            _enter_branch(stack[-1], condition, variables)
        elif stack and directive == "endif":
            stack.pop()
        elif _is_active(stack):
            yield line


def _is_active(stack: list[Conditional]) -> bool:
    return all(conditional.is_active for conditional in stack)


def _enter_branch(
    conditional: Conditional, condition: re.Match[str] | None, variables: MakeVariables
) -> None:
    if conditional.is_decided:
        conditional.is_active = False
        return
    truth_value = _evaluate_condition(condition, variables) if condition else True
    conditional.is_active = truth_value is not False
    conditional.is_decided = truth_value is True


def _evaluate_condition(condition: re.Match[str], variables: MakeVariables) -> bool | None:
    """Return whether `condition` holds, or None if that is unknown."""
    text = condition["operands"]
    if condition["test"] == "def":
        is_true = bool(variables.get_definition(variables.expand_text(text)))
    else:
        if text.startswith("("):
            operands = split_outside_brackets(text[1:-1], ",", max_splits=1)
        else:
            operands = QUOTED_OPERAND.findall(text)
        values = [variables.expand_text(operand).strip() for operand in operands]
        if not is_concrete("".join(values)):
            return None
        is_true = len(set(values)) == 1
    return not is_true if condition["negation"] else is_true
