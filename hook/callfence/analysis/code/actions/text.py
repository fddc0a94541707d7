"""Library functions that compute strings."""

import base64
import re
import shlex

from callfence.analysis.code.actions.containers import derive_value
from callfence.analysis.code.state import ProgramState
from callfence.analysis.code.values import LibraryCall, Value
from callfence.analysis.runtime.environment import create_tainted_symbol
from callfence.model.symbols import LISTING_WILDCARD, UNKNOWN, escape_reserved, is_concrete
from callfence.model.taint import TaintKind

# Matches a regular expression, such as `=.*`, that covers the value in `NAME=value`.
VALUE_MASKING_REGEX = re.compile(r"=\)?\.[*+]")
URL_SAFE_TO_STANDARD_BASE64 = str.maketrans("-_", "+/")
BRACE_FIELD = re.compile(r"\{(?P<name>\w*+)[^{}]*+\}")
PERCENT_FIELD = re.compile(r"%(?P<name>)[-.\d]*+[a-z]")  # always positional


def concatenate_values(state: ProgramState, call: LibraryCall) -> Value:
    return state.concatenate_values(*call.args)


def decode_text(state: ProgramState, call: LibraryCall) -> Value:
    """Decode hexadecimal text, or base64 text in either alphabet."""
    text = state.convert_to_text(call.get_argument(0))
    encoding = state.convert_to_text(call.get_argument(1))
    if call.name == "Buffer.from" and len(call.args) == 1:
        return text
    try:
        if "hex" in call.name or "hex" in encoding:
            decoded = bytes.fromhex(text)
        else:
            decoded = base64.b64decode(text.translate(URL_SAFE_TO_STANDARD_BASE64) + "==")
        return escape_reserved(decoded.decode())
    except ValueError:
        return state.derive_symbol(text, create_tainted_symbol(state.context, TaintKind.DECODER))


def format_text(state: ProgramState, call: LibraryCall) -> Value:
    """Model `str.format`, `%` and `sprintf`."""
    positional_values = iter(call.args[1:])
    values_by_name = {str(index): arg for index, arg in enumerate(call.args[1:])} | call.keywords

    def format_field(field: re.Match[str]) -> str:
        name = field["name"]
        value = values_by_name.get(name) if name else next(positional_values, None)
        return state.convert_to_text(value)

    field_pattern = BRACE_FIELD if call.name == ".format" else PERCENT_FIELD
    return field_pattern.sub(format_field, state.convert_to_text(call.get_argument(0)))


def split_text(state: ProgramState, call: LibraryCall) -> Value:
    text = state.convert_to_text(call.get_argument(0))
    separator = state.convert_to_text(call.get_argument(1, default=" "))
    if separator == "=" and not is_concrete(text):
        return [UNKNOWN, text]  # a variable's name is not secret
    return state.list_elements(text.split(separator if separator.strip(" ") else None))


def split_shell_words(state: ProgramState, call: LibraryCall) -> Value:
    try:
        return state.list_elements(shlex.split(state.convert_to_text(call.get_argument(0))))
    except ValueError:
        return [derive_value(state, call)]


def join_text(state: ProgramState, call: LibraryCall) -> Value:
    """Model Python's `separator.join(elements)` and JavaScript's `elements.join(separator)`."""
    receiver = call.get_argument(0)
    argument = call.get_argument(1, default=",")
    if isinstance(receiver, list):
        return _join_elements(state, separator=argument, elements=receiver)
    return _join_elements(state, separator=receiver, elements=argument)


def replace_text(state: ProgramState, call: LibraryCall) -> Value:
    arguments = [state.convert_to_text(call.get_argument(index)) for index in range(3)]
    is_regex = call.name == "re.sub"
    if is_regex:
        pattern, replacement, text = arguments
    else:
        text, pattern, replacement = arguments
    if VALUE_MASKING_REGEX.search(pattern):
        return UNKNOWN
    if is_regex or not pattern or not is_concrete(text + pattern) or LISTING_WILDCARD in text:
        return state.derive_symbol(text, replacement)
    # Unlike `str.replace`, this charges steps before the result is built.
    return _join_elements(state, separator=replacement, elements=text.split(pattern))


def _join_elements(state: ProgramState, separator: Value, elements: Value) -> str:
    parts = [part for element in state.list_elements(elements) for part in (separator, element)]
    return state.concatenate_values(*parts[1:])
