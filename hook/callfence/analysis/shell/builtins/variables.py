"""`getopts`, `let` and `printf -v`: builtins that store a computed value in a variable."""

from callfence.analysis.options import compile_options
from callfence.analysis.shell.builtins.call import BuiltinCall
from callfence.analysis.shell.state import ExitStatus
from callfence.model.symbols import UNKNOWN

PRINTF_OPTIONS = compile_options("-v=")


def run_getopts(call: BuiltinCall) -> None:
    """`getopts OPTSTRING NAME [ARG...]`, which parses the positional parameters by default."""
    arguments = call.arguments
    has_input = len(arguments) > 2 or len(call.state.args) > 1
    if len(arguments) > 1:
        call.expander.assign_variable(arguments[1], UNKNOWN)
    call.expander.assign_variable("OPTARG", UNKNOWN)
    call.expander.assign_variable("OPTIND", UNKNOWN if has_input else "1")
    call.state.exit_status = ExitStatus.UNKNOWN if has_input else ExitStatus.FAILURE


def run_let(call: BuiltinCall) -> None:
    call.expander.evaluate_arithmetic(" ".join(call.arguments))
    call.state.exit_status = ExitStatus.UNKNOWN


def run_printf(call: BuiltinCall) -> None:
    """The `printf` program does the formatting. With `-v NAME`, its output is assigned."""
    flags, operands = call.parse_arguments(PRINTF_OPTIONS)
    if "v" in flags:
        argv = ["printf", "--", *operands]
        program_host = call.host.start_command(argv, call.state, call.expander.metadata)
        output, _ = program_host.execute_program()
        call.expander.assign_variable(flags["v"], output)
    else:
        output, _ = call.host.execute_program()
        call.interpreter.write_output(output)
