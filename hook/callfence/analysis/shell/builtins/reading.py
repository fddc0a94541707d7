"""`read` and `mapfile`: builtins that move input into variables."""

import re
from collections.abc import Mapping

from callfence.analysis.options import compile_options
from callfence.analysis.shell.builtins.call import BuiltinCall
from callfence.analysis.shell.expansion.expander import Expander
from callfence.analysis.shell.expansion.fields import (
    filter_whitespace,
    get_field_separators,
    split_at_separators,
)
from callfence.analysis.shell.state import ExitStatus
from callfence.model.symbols import UNKNOWN, UNKNOWN_WORDS, is_concrete

READ_OPTIONS = compile_options("-a= -d= -i= -n= -N= -p= -t= -u=")
MAPFILE_OPTIONS = compile_options("-d= -n= -O= -s= -u= -C= -c=")
# An escaped separator or line end, which changes where fields and lines are split.
SIGNIFICANT_ESCAPE = re.compile(r"\\(?:\W|$)")
COPIED_CHARACTERS_PER_CHARGE = 100  # each `read` copies the rest of its input


def run_read(call: BuiltinCall) -> None:
    expander = call.expander
    flags, names = call.parse_arguments(READ_OPTIONS)
    line = _consume_line(call, flags)
    array_name = flags.get("a", "")
    if not array_name and "A" in flags and names:  # zsh's spelling
        array_name = names[0]
    if not array_name and not names:
        expander.assign_variable("REPLY", line)
        return

    whitespace = filter_whitespace(get_field_separators(expander))
    tokens = split_at_separators(expander, line.strip(whitespace))
    fields = tokens[::2]
    if not fields[-1]:  # A trailing separator starts no field.
        fields.pop()
    if array_name:
        if not is_concrete(line):
            fields.append(UNKNOWN_WORDS)
        expander.assign_variable(array_name, tuple(fields))
        return
    if len(fields) > len(names):  # The last name gets the rest of the line, with its separators.
        last_index = len(names) - 1
        fields[last_index:] = ["".join(tokens[2 * last_index :])]
    _assign_fields(expander, names, fields, line)


def _get_delimiter(flags: Mapping[str, str]) -> str:
    """Return the line delimiter. `-d ''` means NUL."""
    return flags.get("d", "\n")[:1] or "\0"


def _consume_line(call: BuiltinCall, flags: Mapping[str, str]) -> str:
    """Remove one line from the input, set the exit status, and return the line."""
    state = call.state
    symbols = call.expander.session.symbols
    descriptor = flags.get("u", "0")
    is_stdin = descriptor == "0"
    text = state.stdin if is_stdin else state.descriptor_contents.get(descriptor, UNKNOWN)
    text = symbols.concretize(text)
    call.expander.budget.charge_characters(len(text) // COPIED_CHARACTERS_PER_CHARGE)

    line, delimiter, remainder = text.partition(_get_delimiter(flags))
    has_escapes = "r" not in flags and "\\" in line
    if "n" in flags or "N" in flags or (has_escapes and SIGNIFICANT_ESCAPE.search(line)):
        line = symbols.derive_symbol(text)  # Where this line ends is not modelled.
        remainder = ""
    # A symbol may hold more lines, so the input keeps one at its end, before any delimiter.
    if not is_concrete(line) and is_concrete(remainder[-2:]):
        remainder += symbols.derive_symbol(line) + delimiter
    if is_stdin:
        state.stdin = remainder
    else:
        state.descriptor_contents[descriptor] = remainder

    if not is_concrete(line):
        state.exit_status = ExitStatus.UNKNOWN
    else:
        state.exit_status = ExitStatus.SUCCESS if delimiter else ExitStatus.FAILURE
    return line.replace("\\", "") if has_escapes else line


def _assign_fields(expander: Expander, names: list[str], fields: list[str], line: str) -> None:
    for index, name in enumerate(names):
        value = fields[index] if index < len(fields) else ""
        is_key = index == 0 and len(names) > 1 and get_field_separators(expander) == "="
        if is_key and not is_concrete(value):
            value = UNKNOWN  # In `IFS== read name value`, only `value` can hold a secret.
        if not value and not is_concrete(line):  # A symbol may hold more fields.
            value = expander.session.symbols.derive_symbol(line)
        expander.assign_variable(name, value)


def run_mapfile(call: BuiltinCall) -> None:
    expander = call.expander
    flags, names = call.parse_arguments(MAPFILE_OPTIONS)
    text = expander.session.symbols.concretize(call.state.stdin)
    call.state.stdin = ""
    delimiter = _get_delimiter(flags)
    expander.budget.charge_words(text.count(delimiter))
    *lines, unterminated_line = text.split(delimiter)
    if "t" not in flags and delimiter != "\0":
        lines = [line + delimiter for line in lines]
    if unterminated_line:
        lines.append(unterminated_line)
    is_exact = is_concrete(text) and flags.keys() <= {"t", "d"}
    if not is_exact:
        lines.append(UNKNOWN_WORDS)
    expander.assign_variable(names[-1] if names else "MAPFILE", tuple(lines))
    if "C" in flags:  # a callback, which gets an index and a line as arguments
        callback = f"{call.host.prepare_code(flags['C'])} {UNKNOWN_WORDS}"
        call.interpreter.evaluate_source(callback, call.state.create_copy(), call.host)
