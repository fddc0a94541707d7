"""Library functions that read, write, copy and delete files, and that print."""

import os
from collections.abc import Callable

from callfence.analysis.code.actions.network import send_request, write_to_connection
from callfence.analysis.code.actions.paths import (
    RECURSIVE_WILDCARD,
    expand_listing,
    list_paths,
    resolve_path_value,
)
from callfence.analysis.code.state import PendingWrite, ProgramState
from callfence.analysis.code.values import LibraryCall, Reference, UnreadFile, Value
from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.file_access import (
    copy_file,
    delete_path,
    move_file,
    read_file,
    write_file,
)
from callfence.analysis.runtime.paths import is_directory
from callfence.model.effect_kinds import EffectKind
from callfence.model.symbols import UNKNOWN, is_concrete

OPEN_FILE = "open file"  # the name of a reference to a file that is open for writing
STANDARD_OUTPUT = Reference("stdout")
STDIN_ARGUMENTS = (0, "/dev/stdin")
WRITE_MODE_LETTERS = frozenset("wax")
SAVED_PATH_OPTIONS = ("path_or_buf", "path", "excel_writer", "file", "f", "filename")
# Given a directory as the destination, the functions of these modules copy or move into it.
DIRECTORY_AWARE_MODULES = ("shutil", "FileUtils")


def is_output_stream(value: Value) -> bool:
    return isinstance(value, Reference) and value.name.endswith((OPEN_FILE, "stdout", "stderr"))


def flush_file(state: ProgramState, path: str) -> None:
    """Report the pending write to `path`, if any. Rewriting a file that was read is an edit."""
    pending = state.pending_writes.pop(path, None)
    if pending is None:
        return
    kind = pending.kind
    if kind is EffectKind.WRITE_REPLACE and pending.chunks and path in state.read_paths:
        kind = EffectKind.WRITE_EDIT
    for matched_path in filter(is_concrete, expand_listing(state, path)):
        write_file(state.context, matched_path, "".join(pending.chunks), kind)


def flush_all_files(state: ProgramState) -> None:
    for path in list(state.pending_writes):
        flush_file(state, path)


def write_to_stream(state: ProgramState, stream: Value, value: Value) -> None:
    write_stream(state, LibraryCall("", [stream, value]))


def open_file(state: ProgramState, call: LibraryCall) -> Value:
    """Return a reference for a file opened for writing, and otherwise the file's content."""
    if call.name.endswith("WriteStream"):
        mode = state.convert_to_text(call.get_option("flags") or "w")
    else:
        mode = state.convert_to_text(call.get_argument(1, "mode", default="r"))
    path = resolve_path_value(state, call.get_argument(0, "file"))
    if call.name.endswith("ReadStream") or WRITE_MODE_LETTERS.isdisjoint(mode):
        stream = UnreadFile(state.convert_to_text(read_content(state, call)))
        stream.path = path
        if mode.startswith("r") and "+" in mode and is_concrete(path):  # open for update
            write_file(state.context, path, UNKNOWN, EffectKind.WRITE_EDIT)
        return stream
    flush_file(state, path)
    kind = EffectKind.WRITE_APPEND if "a" in mode else EffectKind.WRITE_REPLACE
    state.pending_writes[path] = PendingWrite(kind)
    return Reference(OPEN_FILE, path)


def read_content(state: ProgramState, call: LibraryCall) -> Value:
    source = call.get_argument(0, "file")
    if source in STDIN_ARGUMENTS:
        return state.context.scope.stdin
    source_text = state.convert_to_text(source)
    if source_text.startswith(("http://", "https://")):
        return send_request(state, call)
    source_path = resolve_path_value(state, source_text)
    state.report_if_truncated(source_path)
    state.read_paths.add(source_path)
    if RECURSIVE_WILDCARD in source_text:  # a search of a whole tree
        return UNKNOWN
    paths = filter(is_concrete, list_paths(state, source))
    return "".join(read_file(state.context, path) for path in paths) or UNKNOWN


def write_content(state: ProgramState, call: LibraryCall) -> None:
    default_mode = "a" if "append" in call.name else "w"
    path = call.get_argument(0)
    stream = open_file(state, LibraryCall("", [path, call.get_option("flag") or default_mode]))
    write_to_stream(state, stream, call.get_argument(1, "data"))
    flush_file(state, resolve_path_value(state, path))


def load_object(state: ProgramState, call: LibraryCall) -> Value:
    """Model `pandas.read_csv(path)` and the like, so that saving to `path` again is an edit."""
    state.read_paths.add(resolve_path_value(state, call.get_argument(0)))
    return UNKNOWN


def save_object(state: ProgramState, call: LibraryCall) -> Value:
    """Model `frame.to_csv(path)` and `torch.save(model, path)`. Without a path, return the text."""
    content = state.derive_symbol(call.get_argument(0))
    path = call.get_argument(1, default=None) or call.get_option(*SAVED_PATH_OPTIONS)
    if not isinstance(path, str):
        return content
    options = {"flag": call.get_option("mode")}
    write_content(state, LibraryCall("", [path, content], options))
    return UNKNOWN


def truncate_stream(state: ProgramState, call: LibraryCall) -> None:
    """Truncating a file that has been read is part of an edit. Otherwise its content is lost."""
    stream = call.get_argument(0)
    if not isinstance(stream, UnreadFile) or stream.is_consumed:
        return
    if is_concrete(stream.path) and call.get_argument(1, default=0) == 0:
        delete_path(state.context, stream.path)


def read_stream(state: ProgramState, call: LibraryCall) -> Value:
    """Model `file.read()`, whose receiver is the content, and configparser's `.read(path)`."""
    receiver = call.get_argument(0)
    if isinstance(receiver, dict):
        receiver[UNKNOWN] = read_content(state, LibraryCall("", call.args[1:]))
    return receiver


def write_stream(state: ProgramState, call: LibraryCall) -> None:
    stream = call.get_argument(0)
    text = state.convert_to_text(call.get_argument(1, default=""))
    if not is_output_stream(stream):
        write_to_connection(state, call, text)
    elif isinstance(stream, Reference) and stream.resource:
        # After a flush, further text is appended.
        continuation = PendingWrite(EffectKind.WRITE_APPEND)
        state.pending_writes.setdefault(stream.resource, continuation).chunks.append(text)
    else:
        state.output.append(text)


def print_values(state: ProgramState, call: LibraryCall) -> None:
    line = " ".join(map(state.convert_to_text, call.args)) + "\n"
    write_to_stream(state, call.keywords.get("file", STANDARD_OUTPUT), line)


def load_dotenv(state: ProgramState, call: LibraryCall) -> Value:
    path = call.get_option("path", "dotenv_path") or call.get_argument(0, default=".env")
    if isinstance(path, dict):  # an options object with no path
        path = ".env"
    return {UNKNOWN: read_content(state, LibraryCall("", [path]))}


def remove_file(state: ProgramState, call: LibraryCall) -> None:
    if call.get_option("recursive"):
        remove_tree(state, call)
        return
    for path in filter(is_concrete, list_paths(state, call.get_argument(0, "path"))):
        delete_path(state.context, path)


def remove_tree(state: ProgramState, call: LibraryCall) -> None:
    for path in list_paths(state, call.get_argument(0, "path")):
        delete_path(state.context, path, is_recursive=True)


def copy_path(state: ProgramState, call: LibraryCall) -> None:
    _transfer_paths(state, call, copy_file)


def move_path(state: ProgramState, call: LibraryCall) -> None:
    _transfer_paths(state, call, move_file)


def _transfer_paths(
    state: ProgramState,
    call: LibraryCall,
    transfer_file: Callable[[CommandContext, str, str], None],
) -> None:
    destination = resolve_path_value(state, call.get_argument(1, "dst"))
    if not is_concrete(destination):
        return
    accepts_directory = call.name.startswith(DIRECTORY_AWARE_MODULES)
    if call.name == "shutil.copytree":
        accepts_directory = False
    for source in filter(is_concrete, list_paths(state, call.get_argument(0, "src"))):
        target = destination
        if accepts_directory and is_directory(state.context, destination):
            target = os.path.join(destination, os.path.basename(source))
        transfer_file(state.context, source, target.rstrip("/"))
