"""Dispatch a library call to the function that implements its action."""

from collections.abc import Callable, Mapping

from callfence.analysis.code.actions import (
    arguments,
    containers,
    files,
    network,
    paths,
    processes,
    text,
)
from callfence.analysis.code.library import Action
from callfence.analysis.code.state import ProgramState
from callfence.analysis.code.values import LibraryCall, Value
from callfence.model.symbols import UNKNOWN

ACTION_FUNCTIONS: Mapping[Action, Callable[[ProgramState, LibraryCall], Value]] = frozendict(
    {
        Action.RETURN_ARGUMENT: containers.return_argument,
        Action.RETURN_UNKNOWN: containers.return_unknown,
        Action.SERIALIZE_JSON: containers.serialize_json,
        Action.DERIVE_VALUE: containers.derive_value,
        Action.CREATE_LIST: containers.create_list,
        Action.CREATE_DICT: containers.create_dict,
        Action.EXTEND_LIST: containers.extend_list,
        Action.GET_MEMBER: containers.get_member,
        Action.LIST_ENTRIES: containers.list_entries,
        Action.SLICE_VALUE: containers.slice_value,
        Action.GET_VARIABLE: containers.get_variable,
        Action.IMPORT_MODULE: containers.import_module,
        Action.CONCATENATE_VALUES: text.concatenate_values,
        Action.DECODE_TEXT: text.decode_text,
        Action.FORMAT_TEXT: text.format_text,
        Action.JOIN_TEXT: text.join_text,
        Action.REPLACE_TEXT: text.replace_text,
        Action.SPLIT_TEXT: text.split_text,
        Action.SPLIT_SHELL_WORDS: text.split_shell_words,
        Action.JOIN_PATHS: paths.join_paths,
        Action.GET_ABSOLUTE_PATH: paths.get_absolute_path,
        Action.GET_PARENT_DIRECTORY: paths.get_parent_directory,
        Action.GET_BASE_NAME: paths.get_base_name,
        Action.EXPAND_HOME: paths.expand_home,
        Action.CREATE_TEMPORARY_PATH: paths.create_temporary_path,
        Action.SET_WORKING_DIRECTORY: paths.set_working_directory,
        Action.EXPAND_GLOB: paths.expand_glob,
        Action.LIST_DIRECTORY: paths.list_directory,
        Action.WALK_DIRECTORY: paths.walk_directory,
        Action.DECLARE_OPTION: arguments.declare_option,
        Action.DECLARE_SUBCOMMAND: arguments.declare_subcommand,
        Action.PARSE_ARGUMENTS: arguments.parse_arguments,
        Action.OPEN_FILE: files.open_file,
        Action.READ_CONTENT: files.read_content,
        Action.WRITE_CONTENT: files.write_content,
        Action.LOAD_OBJECT: files.load_object,
        Action.SAVE_OBJECT: files.save_object,
        Action.TRUNCATE_STREAM: files.truncate_stream,
        Action.READ_STREAM: files.read_stream,
        Action.WRITE_STREAM: files.write_stream,
        Action.PRINT_VALUES: files.print_values,
        Action.LOAD_DOTENV: files.load_dotenv,
        Action.COPY_PATH: files.copy_path,
        Action.MOVE_PATH: files.move_path,
        Action.REMOVE_FILE: files.remove_file,
        Action.REMOVE_TREE: files.remove_tree,
        Action.RUN_PROCESS: processes.run_process,
        Action.CAPTURE_PROCESS: processes.capture_process,
        Action.LIST_PROCESSES: processes.list_processes,
        Action.KILL_PROCESS: processes.kill_process,
        Action.EXIT_PROGRAM: processes.exit_program,
        Action.SEND_REQUEST: network.send_request,
        Action.SET_REQUEST_OPTION: network.set_request_option,
        Action.CREATE_SESSION: network.create_session,
        Action.CONNECT_SOCKET: network.connect_socket,
        Action.DUPLICATE_DESCRIPTOR: network.duplicate_descriptor,
        Action.CONNECT_DATABASE: network.connect_database,
        Action.EXECUTE_SQL: network.execute_sql,
        # `calls.call_value` evaluates the code; only a call with no arguments arrives here.
        Action.EVALUATE_CODE: containers.return_unknown,
        # `ProgramState.resolve_library_name` replaces these names with their values.
        Action.GET_ARGV: containers.return_unknown,
        Action.GET_ENVIRONMENT: containers.return_unknown,
        Action.GET_INTERPRETER: containers.return_unknown,
        Action.GET_STDIN: containers.return_unknown,
    }
)
NON_READING_ACTIONS = (Action.RETURN_UNKNOWN, Action.TRUNCATE_STREAM)  # such as `.close()`
# Any other function is assumed to write to a stream that it receives, as `json.dump` does.
STREAM_AWARE_ACTIONS = (Action.WRITE_STREAM, Action.PRINT_VALUES, Action.RETURN_UNKNOWN)


def call_library(state: ProgramState, call: LibraryCall) -> Value:
    """Report the effects of `call`, and return its result.

    The result of an unknown function has no taint, since passing a key to a client is its normal
    use. The result of an unknown method has the taint of its receiver.
    """
    state.context.facts.call.deadline.check_analysis_time()
    action = state.actions.get(call.name)
    if call.name == ".replace" and len(call.args) == 2:  # `Path.replace`, not `str.replace`
        action = Action.MOVE_PATH
    if action not in NON_READING_ACTIONS:
        call.args = list(map(state.consume_value, call.args))
    if action is None and (request := network.parse_generic_delete(call)):
        return network.send_request(state, request)
    if action not in STREAM_AWARE_ACTIONS:
        for stream in filter(files.is_output_stream, [*call.args, *call.keywords.values()]):
            content = state.derive_symbol(*call.args) if action is None else UNKNOWN
            files.write_to_stream(state, stream, content)
    if action is not None:
        return ACTION_FUNCTIONS[action](state, call)
    return state.derive_symbol(call.get_argument(0)) if call.is_method else UNKNOWN
