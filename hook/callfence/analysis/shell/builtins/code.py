"""Builtins that run code, now or later: `eval`, `source`, `trap`, `alias` and `hash`."""

from callfence.analysis.options import compile_options
from callfence.analysis.shell.builtins.call import BuiltinCall
from callfence.analysis.shell.state import ExitStatus, ShellState
from callfence.model.symbols import is_concrete

ALIAS_OPTIONS = compile_options("-p=")  # `hash -p PATH NAME`


def run_eval(call: BuiltinCall) -> list[ShellState]:
    words = call.arguments
    if words and words[0] == "--":
        del words[0]
    code = call.host.prepare_code(" ".join(words))
    if not is_concrete(code):
        call.state.has_run_unknown_code = True
    return call.interpreter.evaluate_source(code, call.state, call.host)


def run_source(call: BuiltinCall) -> list[ShellState]:
    state = call.state
    operands = call.parse_arguments().operands
    script_host, code = call.host.load_script(operands[0]) if operands else (call.host, "")
    if "x" in state.options:  # `set -x` prints each line, including its secrets.
        call.host.show_output(code or "")
    if code is None or not is_concrete(code):
        state.has_run_unknown_code = True
    outer_args = state.args
    script_args = operands[1:]
    if script_args:
        state.args = (outer_args[0], *script_args)
    call.interpreter.source_depth += 1
    states = call.interpreter.evaluate_source(code or "", state, script_host)
    call.interpreter.source_depth -= 1
    for result in states:
        if script_args:
            result.args = outer_args
        result.exit_status = ExitStatus.UNKNOWN
        result.pending_jump = None  # Later commands are analyzed even if the file appears to exit.
    return states


def run_trap(call: BuiltinCall) -> None:
    """Record the code of `trap CODE SIGNAL...`. Resetting a trap does not remove it."""
    operands = call.parse_arguments().operands
    if len(operands) > 1 and operands[0] != "-":
        call.expander.budget.charge_words(len(call.state.traps))
        code = call.host.prepare_code(operands[0])
        if code not in call.state.traps:
            call.state.traps += (code,)


def run_alias(call: BuiltinCall) -> None:
    _define_aliases(call.state, call.parse_arguments(ALIAS_OPTIONS).operands)


def run_hash(call: BuiltinCall) -> None:
    """`hash -p PATH NAME` makes NAME run PATH, as an alias does."""
    flags, names = call.parse_arguments(ALIAS_OPTIONS)
    definitions = [f"{name}={flags['p']}" for name in names] if "p" in flags else []
    _define_aliases(call.state, definitions)


def _define_aliases(state: ShellState, definitions: list[str]) -> None:
    for definition in definitions:
        name, equals_sign, text = definition.partition("=")
        if equals_sign:
            state.aliases[name] = text
    state.exit_status = ExitStatus.UNKNOWN
