"""Library functions that pass values on, or build and query containers."""

from callfence.analysis.code.actions.members import get_item
from callfence.analysis.code.state import ProgramState
from callfence.analysis.code.values import ENVIRONMENT, LibraryCall, Value
from callfence.model.symbols import UNKNOWN


def return_argument(state: ProgramState, call: LibraryCall) -> Value:
    return call.get_argument(0)


def return_unknown(state: ProgramState, call: LibraryCall) -> Value:
    """Model a function whose result discloses nothing of its arguments, such as a length."""
    return UNKNOWN


def derive_value(state: ProgramState, call: LibraryCall) -> Value:
    """Model a function whose result inherits the taint of its arguments."""
    # The regular expression in `findall(r"^(\w+)=", text)` captures only variable names.
    captures_names = any(isinstance(arg, str) and arg.endswith(")=") for arg in call.args)
    return UNKNOWN if captures_names else state.derive_symbol(*call.args)


def serialize_json(state: ProgramState, call: LibraryCall) -> Value:
    """Like `derive_value`, except that the document of a GraphQL request stays readable."""
    value = call.get_argument(0)
    return state.convert_to_text(value) if isinstance(value, dict) else derive_value(state, call)


def create_list(state: ProgramState, call: LibraryCall) -> Value:
    return state.list_elements(call.get_argument(0, default=[]))


def create_dict(state: ProgramState, call: LibraryCall) -> Value:
    source = call.get_argument(0, default={})
    if isinstance(source, list):
        return {
            state.convert_to_text(get_item(state, pair, 0)): get_item(state, pair, 1)
            for pair in state.list_elements(source)
        }
    return source | call.keywords if isinstance(source, dict) else source


def extend_list(state: ProgramState, call: LibraryCall) -> None:
    receiver = call.get_argument(0)
    if not isinstance(receiver, list):
        return
    if call.name == ".extend":
        receiver.extend(state.list_elements(call.get_argument(1)))
    else:
        receiver.extend(call.args[1:])


def get_member(state: ProgramState, call: LibraryCall) -> Value:
    member = get_item(state, call.get_argument(0), call.get_argument(1, "key"))
    return call.get_argument(2, "default") if member is None else member


def get_variable(state: ProgramState, call: LibraryCall) -> Value:
    return get_member(state, LibraryCall(call.name, [ENVIRONMENT, *call.args], call.keywords))


def list_entries(state: ProgramState, call: LibraryCall) -> Value:
    """Return `[key, value]` pairs, as `dict.items` and `enumerate` do."""
    container = call.get_argument(0)
    if isinstance(container, dict):
        return [[key, container[key]] for key in state.list_elements(container)]
    if isinstance(container, list):
        return [[UNKNOWN, element] for element in state.list_elements(container)]
    return [[UNKNOWN, state.convert_to_text(container)]]


def slice_value(state: ProgramState, call: LibraryCall) -> Value:
    bounds = (call.get_argument(1), call.get_argument(2))
    start, stop = (bound if isinstance(bound, int) else None for bound in bounds)
    return get_item(state, call.get_argument(0), slice(start, stop))


def import_module(state: ProgramState, call: LibraryCall) -> Value:
    """The project's own modules, which have relative names, are not followed."""
    name = state.convert_to_text(call.get_argument(0))
    return UNKNOWN if name.startswith(".") else state.resolve_library_name(name)
