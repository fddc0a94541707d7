"""The values of parameters that the script has not assigned: the shell's own and inherited ones."""

import re

from callfence.analysis.shell.host import ShellHost
from callfence.analysis.shell.session import ShellSession
from callfence.analysis.shell.state import ShellState, VariableValue
from callfence.model.symbols import GENERATED, UNKNOWN_WORDS

DEFAULT_IFS = " \t\n"
MAX_POSITION_DIGITS = 9  # `int` rejects very long strings, and no script has that many arguments
NUMERIC_PARAMETER = re.compile(r"[$!?]|S?RANDOM|SECONDS|LINENO|BASHPID|PPID|EPOCH[A-Z]+|UID")
SHELL_DEFINED_PARAMETER = re.compile(
    r"BASH.*|ZSH_.*|[A-Z]+TYPE|HOSTNAME|EUID|OLDPWD|PIPESTATUS|FUNCNAME|GROUPS|OPTIND|SHLVL|[-_]"
)


def get_unassigned_parameter(
    name: str, state: ShellState, session: ShellSession, host: ShellHost
) -> VariableValue:
    """Return the value of `name`, which is not in `state.variables`."""
    if name.isdecimal():
        return _get_positional_parameter(int(name[:MAX_POSITION_DIGITS]), state.args, session)
    match name:
        case "@" | "*":
            return state.args[1:]
        case "#":
            return GENERATED if session.has_unknown_count(state.args) else str(len(state.args) - 1)
        case "PWD":
            return state.cwd
        case "IFS":
            return DEFAULT_IFS
        case "BASH_SOURCE":
            return host.script_path or None
    if NUMERIC_PARAMETER.fullmatch(name):
        return GENERATED
    value = host.get_environment_variable(name)
    if value is None and (state.has_run_unknown_code or SHELL_DEFINED_PARAMETER.fullmatch(name)):
        return UNKNOWN_WORDS
    return value


def _get_positional_parameter(
    index: int, args: tuple[str, ...], session: ShellSession
) -> str | None:
    if session.has_unknown_count(args[:index]):  # Any argument may end up at `index`.
        return session.symbols.derive_symbol(*args)
    return args[index] if index < len(args) else None
