"""`exit`, `return`, `break` and `continue`. Where one is invalid, bash warns and carries on."""

import re

from callfence.analysis.shell.builtins.call import BuiltinCall
from callfence.analysis.shell.state import ExitStatus, Jump, JumpKind

SMALL_INTEGER = re.compile(r"[0-9]{1,2}")  # a larger status may wrap around to 0


def run_exit(call: BuiltinCall) -> None:
    _exit_with_status(call, JumpKind.EXIT, is_valid=True)


def run_return(call: BuiltinCall) -> None:
    has_caller = bool(call.state.local_scopes or call.interpreter.source_depth)
    _exit_with_status(call, JumpKind.RETURN, is_valid=has_caller)


def run_break(call: BuiltinCall) -> None:
    _exit_loops(call, JumpKind.BREAK)


def run_continue(call: BuiltinCall) -> None:
    _exit_loops(call, JumpKind.CONTINUE)


def _parse_integer_argument(call: BuiltinCall) -> int | None:
    text = " ".join(call.arguments)
    return int(text) if SMALL_INTEGER.fullmatch(text) else None


def _exit_with_status(call: BuiltinCall, kind: JumpKind, is_valid: bool) -> None:
    exit_code = _parse_integer_argument(call)
    if exit_code is None:
        call.state.exit_status = ExitStatus.UNKNOWN
    else:
        call.state.exit_status = ExitStatus.FAILURE if exit_code else ExitStatus.SUCCESS
    if is_valid and call.arguments != ["--help"]:
        call.state.pending_jump = Jump(kind)


def _exit_loops(call: BuiltinCall, kind: JumpKind) -> None:
    loop_count = min(_parse_integer_argument(call) or 1, call.interpreter.loop_depth)
    call.state.pending_jump = Jump(kind, loop_count) if loop_count else None
    call.state.exit_status = ExitStatus.UNKNOWN
