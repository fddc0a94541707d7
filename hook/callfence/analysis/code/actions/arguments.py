"""`argparse`: compute the options that a program parses from its command line."""

from callfence.analysis.code.state import ProgramState
from callfence.analysis.code.values import (
    FixedText,
    LibraryCall,
    Reference,
    Value,
    create_fixed_boolean,
    merge_values,
)
from callfence.model.symbols import UNKNOWN, is_concrete

# The parser of a subcommand that the command line does not name. Its callbacks never run.
UNSELECTED_SUBCOMMAND = Reference("<unselected>")


def declare_option(state: ProgramState, call: LibraryCall) -> None:
    spellings = [state.convert_to_text(arg) for arg in call.args[1:]] or [UNKNOWN]
    value = _compute_option_value(state, spellings, call.keywords)
    longest_spelling = max(spellings, key=len)
    name = call.keywords.get("dest") or longest_spelling.lstrip("-").replace("-", "_")
    state.parsed_options[state.convert_to_text(name)] = value


def declare_subcommand(state: ProgramState, call: LibraryCall) -> Value:
    names = state.convert_to_text([call.get_argument(1), call.get_option("aliases") or []])
    if not is_concrete(names) or not state.argv.is_concrete:
        return UNKNOWN
    is_selected = any(name in state.argv for name in names.split())
    return UNKNOWN if is_selected else UNSELECTED_SUBCOMMAND


def parse_arguments(state: ProgramState, call: LibraryCall) -> Value:
    return state.parsed_options


def _compute_option_value(
    state: ProgramState, spellings: list[str], keywords: dict[str, Value]
) -> Value:
    words = [
        FixedText(part)
        for word in state.list_elements(state.argv)[1:]
        for part in state.convert_to_text(word).split("=", 1)
    ]
    if not is_concrete("".join(words)) or "nargs" in keywords or "const" in keywords:
        return UNKNOWN
    if not spellings[0].startswith("-"):  # a positional argument may be any operand
        return merge_values(word for word in words if not word.startswith("-"))
    indices = [index for index, word in enumerate(words) if word in spellings]
    is_present = bool(indices)
    if keywords.get("action") == "store_true":
        return create_fixed_boolean(is_present)
    if keywords.get("action") == "store_false":
        return create_fixed_boolean(not is_present)
    if not is_present:
        return keywords.get("default", UNKNOWN)
    value_index = indices[-1] + 1
    return words[value_index] if value_index < len(words) else UNKNOWN
