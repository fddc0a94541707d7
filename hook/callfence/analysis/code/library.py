"""Load `rules/library.toml`, which maps library function names to the actions that model them."""

from collections.abc import Mapping
from enum import StrEnum
from functools import cache

from callfence.storage.resources import load_resource

COMMON_TABLE = "common"


class Language(StrEnum):
    """A table of `rules/library.toml`."""

    PYTHON = "python"
    JAVASCRIPT = "javascript"
    SCRIPTING = "scripting"  # awk, Perl, Ruby and PHP


class Action(StrEnum):
    """A key of `rules/library.toml`."""

    # Names that evaluate to a value without being called
    GET_ARGV = "get_argv"
    GET_ENVIRONMENT = "get_environment"
    GET_INTERPRETER = "get_interpreter"
    GET_STDIN = "get_stdin"

    # Values and containers
    RETURN_ARGUMENT = "return_argument"
    RETURN_UNKNOWN = "return_unknown"
    SERIALIZE_JSON = "serialize_json"
    DERIVE_VALUE = "derive_value"
    CREATE_LIST = "create_list"
    CREATE_DICT = "create_dict"
    EXTEND_LIST = "extend_list"
    GET_MEMBER = "get_member"
    LIST_ENTRIES = "list_entries"
    SLICE_VALUE = "slice_value"
    GET_VARIABLE = "get_variable"
    IMPORT_MODULE = "import_module"
    EVALUATE_CODE = "evaluate_code"

    # Text
    CONCATENATE_VALUES = "concatenate_values"
    DECODE_TEXT = "decode_text"
    FORMAT_TEXT = "format_text"
    JOIN_TEXT = "join_text"
    REPLACE_TEXT = "replace_text"
    SPLIT_TEXT = "split_text"
    SPLIT_SHELL_WORDS = "split_shell_words"

    # Paths
    JOIN_PATHS = "join_paths"
    GET_ABSOLUTE_PATH = "get_absolute_path"
    GET_PARENT_DIRECTORY = "get_parent_directory"
    GET_BASE_NAME = "get_base_name"
    EXPAND_HOME = "expand_home"
    CREATE_TEMPORARY_PATH = "create_temporary_path"
    SET_WORKING_DIRECTORY = "set_working_directory"
    EXPAND_GLOB = "expand_glob"
    LIST_DIRECTORY = "list_directory"
    WALK_DIRECTORY = "walk_directory"

    # Command-line parsing
    DECLARE_OPTION = "declare_option"
    DECLARE_SUBCOMMAND = "declare_subcommand"
    PARSE_ARGUMENTS = "parse_arguments"

    # Files and streams
    OPEN_FILE = "open_file"
    READ_CONTENT = "read_content"
    WRITE_CONTENT = "write_content"
    LOAD_OBJECT = "load_object"
    SAVE_OBJECT = "save_object"
    TRUNCATE_STREAM = "truncate_stream"
    READ_STREAM = "read_stream"
    WRITE_STREAM = "write_stream"
    PRINT_VALUES = "print_values"
    LOAD_DOTENV = "load_dotenv"
    COPY_PATH = "copy_path"
    MOVE_PATH = "move_path"
    REMOVE_FILE = "remove_file"
    REMOVE_TREE = "remove_tree"

    # Processes
    RUN_PROCESS = "run_process"
    CAPTURE_PROCESS = "capture_process"
    LIST_PROCESSES = "list_processes"
    KILL_PROCESS = "kill_process"
    EXIT_PROGRAM = "exit_program"

    # Network and databases
    SEND_REQUEST = "send_request"
    SET_REQUEST_OPTION = "set_request_option"
    CREATE_SESSION = "create_session"
    CONNECT_SOCKET = "connect_socket"
    DUPLICATE_DESCRIPTOR = "duplicate_descriptor"
    CONNECT_DATABASE = "connect_database"
    EXECUTE_SQL = "execute_sql"


type ActionTable = Mapping[str, Action]  # by library function name


@cache
def load_library() -> Mapping[Language, ActionTable]:
    return compile_library(load_resource("library"))


def compile_library(tables: Mapping[str, Mapping[str, str]]) -> Mapping[Language, ActionTable]:
    """Return each language's actions. Raises `ValueError` for an unknown table or key."""
    allowed_names = [COMMON_TABLE, *Language]
    for table_name in tables:
        if table_name not in allowed_names:
            raise ValueError(
                f"library.toml: unknown table [{table_name}]; "
                f"expected one of {', '.join(allowed_names)}"
            )
    common_actions = _compile_table(COMMON_TABLE, tables.get(COMMON_TABLE, {}))
    return frozendict(
        (language, frozendict(common_actions | _compile_table(language, tables.get(language, {}))))
        for language in Language
    )


def _compile_table(table_name: str, table: Mapping[str, str]) -> dict[str, Action]:
    actions: dict[str, Action] = {}
    for key, function_names in table.items():
        if key not in Action:
            raise ValueError(
                f"library.toml: unknown action {key!r} in [{table_name}]; "
                f"expected one of {', '.join(sorted(Action))}"
            )
        actions |= dict.fromkeys(function_names.split(), Action(key))
    return actions
