"""Library functions that compute paths and list directories."""

import os
import re

from callfence.analysis.code.state import ProgramState
from callfence.analysis.code.values import LibraryCall, Value
from callfence.analysis.runtime.environment import get_variable
from callfence.analysis.runtime.paths import change_directory, find_glob_matches, resolve_path
from callfence.model.symbols import GENERATED, LISTING_WILDCARD, UNKNOWN, is_concrete

# Covers both `expanduser` and `expandvars`, which also replaces `$HOME` inside a path.
HOME_REFERENCE = re.compile(r"^~(?![^/])|\$HOME\b")
RECURSIVE_WILDCARD = LISTING_WILDCARD * 2
# The pattern component that a `pathlib.Path` method inserts after its receiver.
IMPLICIT_GLOB_COMPONENTS = frozendict({".rglob": "**", ".iterdir": "*"})


def resolve_path_value(state: ProgramState, value: Value) -> str:
    return resolve_path(state.context, state.convert_to_text(value))


def list_paths(state: ProgramState, value: Value) -> list[str]:
    """Return the paths that `value`, a path or a list of paths, names."""
    words = [
        state.context.symbols.concretize(state.convert_to_text(element)).rstrip("\n")
        for element in state.list_elements(value)
    ]
    return [path for word in words if word for path in expand_listing(state, word)]


def expand_listing(state: ProgramState, word: str) -> list[str]:
    """Match the listing wildcards in `word` against the disk."""
    if LISTING_WILDCARD not in word or not is_concrete(word):
        return [word.replace(LISTING_WILDCARD, UNKNOWN)]
    pattern = word.replace(LISTING_WILDCARD, "*")
    matches = find_glob_matches(state.context, pattern, include_hidden=True, globstar=True)
    return matches or [pattern]


def join_paths(state: ProgramState, call: LibraryCall) -> str:
    components = [state.convert_to_text(arg) for arg in call.args] or ["."]
    if call.name == "path.join":  # in Node, an absolute component does not restart the path
        return "/".join(components)
    return os.path.join(*components)


def get_absolute_path(state: ProgramState, call: LibraryCall) -> Value:
    return resolve_path(state.context, join_paths(state, call))


def get_parent_directory(state: ProgramState, call: LibraryCall) -> Value:
    path = state.convert_to_text(call.get_argument(0))
    if not is_concrete(path[-1:]):  # the symbol may stand for several components
        return state.derive_symbol(path)
    return os.path.dirname(path) or "."


def get_base_name(state: ProgramState, call: LibraryCall) -> Value:
    path = state.convert_to_text(call.get_argument(0))
    return os.path.basename(path) if is_concrete(path) else UNKNOWN


def expand_home(state: ProgramState, call: LibraryCall) -> Value:
    home = get_variable(state.context, "HOME") or UNKNOWN
    path = state.convert_to_text(call.get_argument(0, default="~"))
    return HOME_REFERENCE.sub(lambda _: home, path)


def create_temporary_path(state: ProgramState, call: LibraryCall) -> Value:
    return "/tmp" if call.name.endswith(("gettempdir", "tmpdir")) else f"/tmp/tmp{GENERATED}"


def set_working_directory(state: ProgramState, call: LibraryCall) -> None:
    state.context = change_directory(state.context, resolve_path_value(state, call.get_argument(0)))


def expand_glob(state: ProgramState, call: LibraryCall) -> Value:
    """Return a listing, which `expand_listing` matches only if an effect needs its paths."""
    state.has_listed_directory = True
    path_args = call.args[:2] if call.is_method else call.args[:1]
    components = [state.convert_to_text(arg) for arg in path_args] or ["."]
    if implicit_component := IMPLICIT_GLOB_COMPONENTS.get(call.name):
        components.insert(1, implicit_component)
    return [os.path.join(*components).replace("*", LISTING_WILDCARD)]


def list_directory(state: ProgramState, call: LibraryCall) -> Value:
    state.has_listed_directory = True
    return [LISTING_WILDCARD]


def walk_directory(state: ProgramState, call: LibraryCall) -> Value:
    """Model `os.walk` as one iteration that stands for every directory."""
    directory = f"{state.convert_to_text(call.get_argument(0))}/{RECURSIVE_WILDCARD}"
    return [[directory, list_directory(state, call), list_directory(state, call)]]
