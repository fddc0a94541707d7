"""`declare`, `export`, `local`, `readonly`, `typeset` and `unset`."""

from collections.abc import Mapping

from callfence.analysis.shell.builtins.call import BuiltinCall
from callfence.analysis.shell.state import ExitStatus, LocalScope, get_elements
from callfence.model.symbols import UNKNOWN

TRANSFORMING_ATTRIBUTES = frozenset("nilu")  # name reference, integer, lowercase, uppercase
GLOBAL_DECLARATION_BUILTINS = ("export", "readonly")  # the others declare locals in a function


def run_declare(call: BuiltinCall) -> None:
    flags, operands = call.parse_arguments()
    if "f" in flags or "F" in flags:
        _declare_functions(call, operands)
    elif "p" in flags or (not operands and flags.keys() <= {"x"}):
        _print_variables(call, operands)
    else:
        _declare_variables(call, flags, operands)


def _declare_functions(call: BuiltinCall, names: list[str]) -> None:
    functions = call.state.functions
    for name in names:
        if name in functions:
            call.expander.session.exported_functions[name] = functions[name]
    call.state.exit_status = ExitStatus.UNKNOWN
    call.interpreter.write_output("" if call.name == "export" else UNKNOWN)


def _print_variables(call: BuiltinCall, names: list[str]) -> None:
    """Print the variables `names`, or the whole environment if there are none."""
    expander = call.expander
    if names:
        values = [value for name in names for value in get_elements(expander.get_variable(name))]
        output = expander.session.symbols.derive_symbol(*values)
    else:
        output = call.host.create_environment_symbol()
    call.state.exit_status = ExitStatus.UNKNOWN
    call.interpreter.write_output(output)


def _declare_variables(call: BuiltinCall, flags: Mapping[str, str], operands: list[str]) -> None:
    state = call.state
    expander = call.expander
    if call.name == "local" and not state.local_scopes:  # an error in bash, an assignment in zsh
        call.interpreter.is_dialect_dependent = True
        if not call.interpreter.is_zsh:
            return
    is_global = call.name in GLOBAL_DECLARATION_BUILTINS or "g" in flags or not state.local_scopes
    is_transforming = call.name != "export" and not TRANSFORMING_ATTRIBUTES.isdisjoint(flags)
    scope = LocalScope() if is_global else state.local_scopes[-1]
    shadowed_variables = dict(scope.variables)
    shadowed_targets = dict(scope.assignment_targets)
    for operand in operands:
        name, equals_sign, text = operand.partition("=")
        value = text if equals_sign else call.assigned_values.get(name)
        if not is_global and name not in shadowed_variables:
            shadowed_variables[name] = expander.get_variable(name)
            shadowed_targets[name] = state.assignment_targets.get(name)
            state.variables[name] = None
            state.assignment_targets[name] = None
        if is_transforming:
            target_name = value if "n" in flags and isinstance(value, str) else name
            state.assignment_targets[name] = target_name
        if value is not None:
            expander.assign_variable(name, value)
        if call.name == "export" or "x" in flags:
            expander.export_variable(name)
    if not is_global:
        updated_scope = LocalScope(shadowed_variables, shadowed_targets)
        state.local_scopes = (*state.local_scopes[:-1], updated_scope)


def run_unset(call: BuiltinCall) -> None:
    """Without `-f` or `-v`, a name refers to a function only if no variable has it."""
    state = call.state
    flags, names = call.parse_arguments()
    function_names = {name for name in names if "f" in flags or state.variables.get(name) is None}
    if "v" not in flags and not function_names.isdisjoint(state.functions):
        state.functions = {
            name: body for name, body in state.functions.items() if name not in function_names
        }
    if "f" not in flags:
        for name in names:
            call.expander.assign_variable(name, None)
