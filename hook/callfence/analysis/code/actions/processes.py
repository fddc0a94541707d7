"""Library functions that start or end processes."""

import re

from callfence.analysis.code.actions.files import flush_all_files
from callfence.analysis.code.actions.paths import expand_listing, resolve_path_value
from callfence.analysis.code.state import BlockExit, ProgramState
from callfence.analysis.code.values import LibraryCall, Value
from callfence.analysis.programs.process_names import create_process_list, find_shared_name
from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.execution import run_command, run_shell
from callfence.analysis.runtime.paths import change_directory
from callfence.model.symbols import LISTING_WILDCARD, UNKNOWN, is_concrete

QUOTED_NAME = re.compile(r"""["']([\w. -]+)["']""")


def exit_program(state: ProgramState, call: LibraryCall) -> None:
    state.output.append(state.derive_symbol(*call.args))  # `sys.exit(message)` prints it
    raise BlockExit


def list_processes(state: ProgramState, call: LibraryCall) -> Value:
    """Assume that the program selects by each shared name that it quotes, unless by arguments."""
    literals = [] if "cmdline" in state.source else QUOTED_NAME.findall(state.source)
    name = next(filter(None, map(find_shared_name, literals)), None)
    return [create_process_list(state.context, name)] if name else UNKNOWN


def kill_process(state: ProgramState, call: LibraryCall) -> None:
    """Model `os.kill(pid, signal)` as the `kill` command."""
    if call.is_method and state.derive_symbol(call.get_argument(0)) == UNKNOWN:
        return  # the program's own child process
    signal = "-0" if call.get_argument(1) == 0 else "-TERM"
    run_command(state.context, ["kill", signal, state.derive_symbol(call.get_argument(0))])


def run_process(state: ProgramState, call: LibraryCall) -> Value:
    """Model a function whose child process inherits standard output by default."""
    output = capture_process(state, call)
    if call.get_option("capture_output", "stdout") is None:
        state.output.append(output)
        return UNKNOWN
    return output


def capture_process(state: ProgramState, call: LibraryCall) -> str:
    """Model a function that returns the output of its child process."""
    flush_all_files(state)
    words = _list_command_words(state, call)
    context = _create_child_context(state, call)
    input_value = call.get_option("input")
    stdin = None if input_value is None else state.convert_to_text(input_value)
    if call.get_option("shell") or len(words) == 1:
        output = run_shell(context, " ".join(words).replace(LISTING_WILDCARD, "*"), stdin=stdin)
    else:
        argv = [path for word in words for path in expand_listing(state, word)]
        output = run_command(context, argv, stdin)
    if "inherit" in state.convert_to_text(call.get_option("stdio")):
        state.output.append(output)
    return output


def _list_command_words(state: ProgramState, call: LibraryCall) -> list[str]:
    further_args = [arg for arg in call.args[1:] if isinstance(arg, str | list)]
    words = [
        state.convert_to_text(word)
        for arg in [call.get_argument(0, "args"), *further_args]
        for word in state.list_elements(arg)
    ]
    if call.name.startswith("os.exec"):  # `argv[0]` repeats the program
        del words[1:2]
    if call.name.endswith("popen"):  # the second argument is a mode
        del words[1:]
    return words


def _create_child_context(state: ProgramState, call: LibraryCall) -> CommandContext:
    context = state.context
    if cwd := call.get_option("cwd"):
        context = change_directory(context, resolve_path_value(state, cwd))
    env = call.get_option("env")
    if not isinstance(env, dict):
        return context
    return context.with_variables(
        {name: state.convert_to_text(value) for name, value in env.items() if is_concrete(name)}
    )
