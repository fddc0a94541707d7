"""Expand the right side of an assignment, and combine it with the variable's current value."""

import re

from callfence.analysis.shell.expansion.expander import Expander
from callfence.analysis.shell.expansion.parameters import COPIED_ELEMENTS_PER_WORD
from callfence.analysis.shell.parsing.syntax import Assignment, Word
from callfence.analysis.shell.state import VariableValue, get_elements
from callfence.model.symbols import UNKNOWN_WORDS

ELEMENT_KEY = re.compile(r"\A\[[^]]*+\]\+?=")  # in `a=([key]=value)`
APPENDED_CHARACTERS_PER_CHARGE = 10  # copying is cheaper than expanding


def compute_assigned_value(expander: Expander, assignment: Assignment) -> VariableValue:
    """Return the value that the variable has after `assignment`. This does not store it."""
    name, subscript, is_append, word = assignment
    if is_append or subscript is not None:
        old_value = expander.get_variable(name)
    else:
        old_value = expander.state.variables.get(name)
    elements = get_elements(old_value)
    expander.budget.charge_words(len(elements) // COPIED_ELEMENTS_PER_WORD)
    if isinstance(word, list):
        new_elements = _expand_array_literal(expander, word)
        return elements + new_elements if is_append else new_elements

    index = 0 if subscript is None else expander.expand_integer(subscript)
    text = expander.expand_text(word)
    if (
        index is None
        or not 0 <= index <= len(elements)
        or (index > 0 and expander.session.has_unknown_count(elements))
    ):
        return (*elements, text, UNKNOWN_WORDS)  # The indices of the elements are now unknown.
    if is_append:
        if index < len(elements):
            text = elements[index] + text
        expander.budget.charge_characters(len(text) // APPENDED_CHARACTERS_PER_CHARGE)
    if subscript is None and not isinstance(old_value, tuple):
        return text
    return (*elements[:index], text, *elements[index + 1 :])


def _expand_array_literal(expander: Expander, words: list[Word]) -> tuple[str, ...]:
    elements = [element for word in words for element in expander.expand_arguments(word)]
    if any(map(ELEMENT_KEY.match, elements)):  # Keys are not tracked, so every index is unknown.
        return (*(ELEMENT_KEY.sub("", element) for element in elements), UNKNOWN_WORDS)
    return tuple(elements)
