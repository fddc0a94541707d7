"""Calls to shell functions."""

from callfence.analysis.shell.host import ShellHost
from callfence.analysis.shell.interpreter import CallFrame, Interpreter
from callfence.analysis.shell.parsing.syntax import Node
from callfence.analysis.shell.state import (
    ExitStatus,
    JumpKind,
    LocalScope,
    ShellState,
    merge_states,
)

# Beyond this many active calls of one function, the values that still change become unknown.
MAX_UNROLLED_RECURSION = 4


def call_function(
    interpreter: Interpreter, body: Node, argv: list[str], state: ShellState, host: ShellHost
) -> list[ShellState]:
    """Evaluate the function `body` for the command `argv`, whose host is `host`."""
    name, *arguments = argv
    entry_state = state.create_copy()
    entry_state.args = (state.args[0], *arguments)
    entry_state.local_scopes = ()  # They grow with each call, so they would hide a fixed point.
    active_frames = [frame for frame in interpreter.call_stack if frame.function_name == name]
    if len(active_frames) >= MAX_UNROLLED_RECURSION:
        entry_state.widen(active_frames[-1].entry_state)
    if any(frame.entry_state == entry_state for frame in active_frames):
        # The recursion has reached a fixed point, so another call would report nothing new.
        if interpreter.fork_depth > active_frames[0].fork_depth:
            host.report_fork_bomb()
        state.exit_status = ExitStatus.UNKNOWN
        return [state]

    body_state = entry_state.create_copy()
    body_state.local_scopes = (*state.local_scopes, LocalScope())
    interpreter.call_stack.append(CallFrame(name, entry_state, interpreter.fork_depth))
    outer_loop_depth = interpreter.loop_depth
    interpreter.loop_depth = 0
    states = interpreter.evaluate_nested(body, body_state, host)
    interpreter.loop_depth = outer_loop_depth
    interpreter.call_stack.pop()
    for result in states:
        _return_to_caller(interpreter, result, caller_state=state)
    return merge_states(states)


def _return_to_caller(
    interpreter: Interpreter, state: ShellState, caller_state: ShellState
) -> None:
    scope = state.local_scopes[-1]
    if scope.variables:  # A trap that the function set may fire while its locals still exist.
        interpreter.run_traps(state.traps[len(caller_state.traps) :], state)
    state.variables.update(scope.variables)
    state.assignment_targets.update(scope.assignment_targets)
    state.local_scopes = state.local_scopes[:-1]
    state.args = caller_state.args
    if state.pending_jump and state.pending_jump.kind is JumpKind.RETURN:
        state.pending_jump = None
