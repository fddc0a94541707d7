"""Parameter expansion: `$x`, `${x[1]}`, `${x:-default}`, `${#x}`, `${!x}`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from callfence.analysis.shell.expansion.fields import get_field_separators
from callfence.analysis.shell.expansion.fragments import Fragment, FragmentKind
from callfence.analysis.shell.expansion.operators import ALL_ELEMENTS, apply_operator
from callfence.analysis.shell.expansion.protocol import WordExpander
from callfence.analysis.shell.parsing.syntax import Parameter
from callfence.analysis.shell.state import PLACEHOLDER_VALUE, get_elements
from callfence.model.symbols import GENERATED, UNKNOWN, UNKNOWN_WORDS, is_concrete

# These test whether the parameter is set. With a leading colon, an empty value counts as unset.
CONDITIONAL_OPERATORS = frozenset({"-", "=", "?", "+", ":-", ":=", ":?", ":+"})
PARAMETER_NAME = re.compile(r"\w+")
ZSH_SPLITTING_FLAGS = re.compile(r"\([fzs@:. ]*\)")  # they split a value without changing it
COPIED_ELEMENTS_PER_WORD = 50  # what is charged to the budget as one word


class Selection(NamedTuple):
    values: list[str] | None  # None if the parameter is unset
    is_array: bool  # `values` are separate elements, as for `$@`, rather than one scalar


def expand_parameter(expander: WordExpander, parameter: Parameter) -> Iterator[Fragment]:
    values, is_array = _select_values(expander, parameter)
    if parameter.operator in CONDITIONAL_OPERATORS:
        if _select_operand(expander, parameter, values or []):
            yield from _expand_operand(expander, parameter)
            return
        if parameter.operator.endswith("+"):
            values = None
    elif values is None and "nounset" in expander.state.options and not is_array:
        # The shell would exit here, but the variable may be set where callfence cannot see it.
        values = [PLACEHOLDER_VALUE]
    elif values is None and _may_be_set_elsewhere(expander, parameter.name):
        values = [UNKNOWN]
    elif values is None:
        expander.metadata.unset_variables.append(parameter.name)
        expander.expand_text(parameter.operand)  # for the substitutions in them
        expander.expand_text(parameter.replacement)
    elif parameter.operator:
        values = apply_operator(expander, parameter, values, is_array)

    values = values or []
    if parameter.prefix == "#":
        values = [_compute_length(expander, values, is_array)]
        is_array = False
    elif "(" in parameter.prefix and not ZSH_SPLITTING_FLAGS.fullmatch(parameter.prefix):
        if "e" in parameter.prefix:  # zsh's `${(e)x}` expands the value again.
            expander.run_embedded_substitutions(" ".join(values))
        values = [expander.session.symbols.derive_symbol(*values)]
    yield from _create_fragments(expander, parameter, values, is_array)


def _may_be_set_elsewhere(expander: WordExpander, name: str) -> bool:
    is_inherited = name.isidentifier() and name not in expander.state.variables
    return expander.assumes_unset_is_unknown and is_inherited


def _select_values(expander: WordExpander, parameter: Parameter) -> Selection:
    """Look up the name of `parameter`, and apply its subscript and indirection."""
    value = expander.get_variable(parameter.name)
    subscript = None
    if parameter.subscript is not None:
        subscript = expander.expand_text(parameter.subscript)
        expander.run_embedded_substitutions(subscript)
    is_array = parameter.name in ALL_ELEMENTS or subscript in ALL_ELEMENTS
    if parameter.prefix == "!":
        name = value if isinstance(value, str) and not is_array else ""
        expander.run_embedded_substitutions(name)
        value = expander.get_variable(name) if PARAMETER_NAME.fullmatch(name) else UNKNOWN_WORDS
    if value is None:
        return Selection(None, is_array)
    if isinstance(value, str) and subscript is None:
        return Selection([value], is_array)

    elements = list(get_elements(value))
    expander.budget.charge_words(len(elements) // COPIED_ELEMENTS_PER_WORD)
    if is_array:
        return Selection(elements, is_array=True)
    # In zsh, indices start at 1, and a name without a subscript is the whole array.
    interpreter = expander.interpreter
    interpreter.is_dialect_dependent = True
    if interpreter.is_zsh and subscript is None:
        return Selection(elements, is_array=True)
    index = 0 if subscript is None else expander.expand_integer(subscript)
    if index is None or expander.session.has_unknown_count(elements):
        return Selection([expander.session.symbols.derive_symbol(*elements)], is_array=False)
    if interpreter.is_zsh and index > 0:
        index -= 1
    tail = elements[index:]
    return Selection([tail[0]] if tail else None, is_array=False)


def _select_operand(expander: WordExpander, parameter: Parameter, values: list[str]) -> bool:
    """Return whether a conditional operator uses its operand rather than `values`."""
    text = " ".join(values)
    is_set = bool(text) if parameter.operator.startswith(":") else bool(values)
    may_be_empty = len(text) == 1 and not is_concrete(text)
    if parameter.operator.endswith("+"):
        if may_be_empty:
            expander.metadata.is_uncertain = True
            return not expander.assumes_unknown_is_empty
        return is_set
    if may_be_empty:
        expander.expand_text(parameter.operand)  # The substitutions in it may run.
    return not is_set


def _expand_operand(expander: WordExpander, parameter: Parameter) -> Iterator[Fragment]:
    """Expand a conditional operator that uses its operand."""
    if parameter.operator.endswith("?"):
        # The shell would exit here. As under `set -u`, the commands after it are still analyzed.
        expander.expand_text(parameter.operand)
        expander.state.variables[parameter.name] = PLACEHOLDER_VALUE
        yield PLACEHOLDER_VALUE, FragmentKind.LITERAL
        return
    if parameter.operator.endswith("="):
        text = expander.expand_text(parameter.operand)
        expander.assign_variable(parameter.name, text)
        yield from _create_fragments(expander, parameter, [text], is_array=False)
        return
    if parameter.is_quoted:  # `"${x:-}"` is an empty argument rather than none.
        yield "", FragmentKind.LITERAL
    interpreter = expander.interpreter
    for text, kind in expander.expand_fragments(parameter.operand):
        if kind is FragmentKind.GLOB:  # bash splits the unquoted text of an operand; zsh does not.
            if " " in text:
                interpreter.is_dialect_dependent = True
            if not interpreter.is_zsh:
                kind = FragmentKind.SPLIT_AND_GLOB
        yield text, kind


def _compute_length(expander: WordExpander, values: list[str], is_array: bool) -> str:
    if is_array:
        return GENERATED if expander.session.has_unknown_count(values) else str(len(values))
    text = "".join(values)
    return str(len(text)) if is_concrete(text) else GENERATED


def _create_fragments(
    expander: WordExpander, parameter: Parameter, values: list[str], is_array: bool
) -> Iterator[Fragment]:
    interpreter = expander.interpreter
    separators = get_field_separators(expander)
    joiner = separators[:1]
    if parameter.is_quoted and (not is_array or "*" in (parameter.name, parameter.subscript)):
        yield joiner.join(values), FragmentKind.LITERAL
        return
    for index, text in enumerate(values):
        if index > 0:
            # Where no fields are made, bash joins the elements with a space, and zsh with `$IFS`.
            if joiner != " ":
                interpreter.is_dialect_dependent = True
            yield joiner if interpreter.is_zsh else " ", FragmentKind.FIELD_BREAK
        if parameter.is_quoted:
            yield text, FragmentKind.LITERAL
            continue
        # zsh splits and globs a value only when a prefix such as `=` or `~` requests it.
        text = expander.session.symbols.concretize(text)
        if any(character in text for character in f"{separators}*?"):
            interpreter.is_dialect_dependent = True
        is_literal = interpreter.is_zsh and text and not parameter.prefix
        yield text, FragmentKind.LITERAL if is_literal else FragmentKind.SPLIT_AND_GLOB
