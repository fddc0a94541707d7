"""`cd`, `pushd` and `popd`."""

from callfence.analysis.options import BuiltinArguments
from callfence.analysis.shell.builtins.call import BuiltinCall
from callfence.analysis.shell.state import ExitStatus, ShellState, get_elements
from callfence.facts.filesystem import FileKind
from callfence.model.paths import join_normalized
from callfence.model.symbols import UNKNOWN, is_concrete

# Path characters or stack entries that are charged to the budget as one word.
COPIED_ITEMS_PER_WORD = 50


def run_cd(call: BuiltinCall) -> list[ShellState]:
    """Return the state in the new directory and, if the change may fail, one in the old."""
    state = call.state
    arguments = call.parse_arguments()
    stack = get_elements(state.variables.get("DIRSTACK"))
    if call.name == "popd" and not call.arguments:
        directory = stack[-1] if stack else "."
        stack = stack[:-1]
    else:
        directory = _get_target_directory(call, arguments)
    if is_concrete(directory[:1]):  # A leading symbol may be an absolute path.
        directory = join_normalized(state.cwd, directory)
    call.expander.budget.charge_words(
        len(directory) // COPIED_ITEMS_PER_WORD + len(stack) // COPIED_ITEMS_PER_WORD
    )

    states = [state]
    if len(arguments.operands) > 1 or _may_continue_after_failure(call, directory):
        states.append(state.create_copy(ExitStatus.FAILURE))
    state.variables["OLDPWD"] = state.cwd
    state.variables["DIRSTACK"] = (*stack, state.cwd) if call.name == "pushd" else stack
    state.variables.pop("PWD", None)
    state.cwd = directory
    return states


def _get_target_directory(call: BuiltinCall, arguments: BuiltinArguments) -> str:
    flags, operands = arguments
    expander = call.expander
    operand = expander.session.symbols.concretize(operands[0]) if operands else ""
    rotates_stack = call.name == "pushd" and (flags or not operand or operand.startswith("+"))
    if rotates_stack or call.name == "popd":
        return UNKNOWN
    if not operands:
        return str(expander.get_variable("HOME") or "")
    if operand == "-":
        return str(expander.get_variable("OLDPWD") or "")
    if call.state.variables.get("CDPATH") and operand and not operand.startswith((".", "/")):
        return f"{UNKNOWN}/{operand}"
    return operand


def _may_continue_after_failure(call: BuiltinCall, directory: str) -> bool:
    """Return whether later commands may run in the old directory, since `directory` is missing."""
    exits_on_failure = "errexit" in call.state.options and not call.interpreter.condition_depth
    if exits_on_failure or not is_concrete(directory):
        return False
    return call.host.get_file_kind(directory) is not FileKind.DIRECTORY
