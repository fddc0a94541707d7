"""Read and assign the items and attributes of a value."""

from contextlib import suppress

from callfence.analysis.code.actions.paths import get_base_name, get_parent_directory
from callfence.analysis.code.library import Action
from callfence.analysis.code.state import ProgramState
from callfence.analysis.code.values import (
    ENVIRONMENT,
    FIXED_FALSE,
    ArgumentList,
    LibraryCall,
    Reference,
    Value,
    merge_values,
)
from callfence.analysis.runtime.environment import get_variable
from callfence.model.limits import MAX_DISCLOSED_SECRET_LENGTH
from callfence.model.symbols import UNKNOWN, is_concrete


def get_item(state: ProgramState, container: Value, key: Value) -> Value:
    """Return `container[key]`."""
    if isinstance(container, Reference | dict):
        return get_attribute(state, container, state.convert_to_text(key))
    if isinstance(container, ArgumentList) and container.is_concrete:
        if isinstance(key, slice):
            return ArgumentList(container[key])
        if isinstance(key, int) and key >= len(container):
            return FIXED_FALSE
    if isinstance(container, list) or (isinstance(container, str) and is_concrete(container)):
        if isinstance(key, int | slice):
            with suppress(IndexError):
                return container[key]
        if isinstance(container, list):
            return merge_values(state.list_elements(container))
        return UNKNOWN
    return UNKNOWN if _is_short_slice(key) else state.derive_symbol(container)


def get_attribute(state: ProgramState, owner: Value, name: str) -> Value:
    """Return `owner.name`. Objects are dicts, in which the key `UNKNOWN` stands for any key."""
    if owner is ENVIRONMENT:
        return get_variable(state.context, name) if is_concrete(name) else UNKNOWN
    if isinstance(owner, Reference):
        if owner.resource is not None:
            return UNKNOWN
        return state.resolve_library_name(f"{owner.name}.{name}")
    if isinstance(owner, dict) and not is_concrete(name):
        return merge_values(state.list_elements(list(owner.values())))
    if isinstance(owner, dict) and name != "length":
        return owner.get(name, owner.get(UNKNOWN, UNKNOWN))
    match state.actions.get(f".{name}"):  # the actions that also model properties
        case Action.RETURN_ARGUMENT:
            return owner
        case Action.RETURN_UNKNOWN:
            return UNKNOWN
        case Action.GET_PARENT_DIRECTORY:
            return get_parent_directory(state, LibraryCall(name, [owner]))
        case Action.GET_BASE_NAME:
            return get_base_name(state, LibraryCall(name, [owner]))
        case _:
            return state.derive_symbol(owner)


def set_member(state: ProgramState, owner: Value, key: Value, value: Value) -> None:
    """Assign `value` to the item or attribute `key` of `owner`."""
    if isinstance(owner, dict):
        owner[state.convert_to_text(key)] = value
    elif owner is ENVIRONMENT and is_concrete(name := state.convert_to_text(key)):
        state.context = state.context.with_variables({name: state.convert_to_text(value)})


def _is_short_slice(key: Value) -> bool:
    """Return whether `key` selects a prefix or suffix that is too short to disclose a secret."""
    if not isinstance(key, slice):
        return False
    prefix_length: int = key.stop or 0
    suffix_length: int = -(key.start or 0)
    return 0 < (prefix_length or suffix_length) <= MAX_DISCLOSED_SECRET_LENGTH
