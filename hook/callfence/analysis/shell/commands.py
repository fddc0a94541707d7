"""A simple command: its assignments, then an alias, a function, a builtin or a program."""

import shlex
from typing import NamedTuple

from callfence.analysis.options import compile_options, parse_builtin_arguments
from callfence.analysis.shell.builtins.call import BuiltinCall
from callfence.analysis.shell.builtins.conditionals import evaluate_double_brackets
from callfence.analysis.shell.builtins.registry import BUILTIN_LOADERS
from callfence.analysis.shell.expansion.assignments import compute_assigned_value
from callfence.analysis.shell.expansion.expander import Expander
from callfence.analysis.shell.functions import call_function
from callfence.analysis.shell.host import ShellHost
from callfence.analysis.shell.interpreter import Interpreter
from callfence.analysis.shell.network_clients import REMOTE_CLIENTS, REQUEST_CLIENTS, runs_client
from callfence.analysis.shell.parsing.syntax import Assignment, SimpleCommand
from callfence.analysis.shell.redirection import apply_redirections, write_exec_output
from callfence.analysis.shell.state import ExitStatus, ShellState, VariableValue, merge_states
from callfence.model.symbols import UNKNOWN, UNKNOWN_WORDS

# Each runs the command in its operands. The last three are zsh's.
PRECOMMAND_MODIFIERS = frozenset({"command", "builtin", "exec", "noglob", "nocorrect", "repeat"})
PRECOMMAND_OPTIONS = compile_options("-a=")  # `exec -a NAME`


class ExpandedCommand(NamedTuple):
    expander: Expander
    argv: list[str]
    assigned_values: dict[str, VariableValue]  # of the assignments in `argv`: `local a=(b c)`


def evaluate_simple_command(
    interpreter: Interpreter, node: SimpleCommand, state: ShellState
) -> list[ShellState]:
    expander = Expander(interpreter, state)
    expander.metadata.pipeline_start_order = interpreter.get_pipeline_start(node)
    if node.words and node.words[0] == "[[":
        return apply_redirections(
            expander, node.redirections, lambda: evaluate_double_brackets(expander, node)
        )
    command = _expand_command(expander, node)
    metadata = expander.metadata
    may_have_unseen_host = bool(metadata.unset_variables) and runs_client(
        command.argv, REMOTE_CLIENTS
    )
    if not metadata.is_uncertain and not may_have_unseen_host:
        return _run_with_redirections(node, command)

    # `${unknown:+--dry-run}` may expand to nothing, so report the effects of that variant too.
    variant_expander = Expander(interpreter, state.create_copy(), assumes_unknown_is_empty=True)
    variant_expander.assumes_unset_is_unknown = may_have_unseen_host
    states = _run_with_redirections(node, command)
    with interpreter.session.enter_branch(), interpreter.capture_output() as output:
        _run_with_redirections(node, _expand_command(variant_expander, node))
    interpreter.host.show_output(output.text)
    return states


def _expand_command(expander: Expander, node: SimpleCommand) -> ExpandedCommand:
    command = ExpandedCommand(expander, [], {})
    for word in node.words:
        if isinstance(word, Assignment):
            command.assigned_values[word.name] = compute_assigned_value(expander, word)
            command.argv.append(word.name)
        else:
            if not isinstance(word, str) and runs_client(command.argv, REQUEST_CLIENTS):
                expander.assumes_unset_is_unknown = True
            command.argv.extend(expander.expand_arguments(word))
    expander.assumes_unset_is_unknown = False
    return command


def _run_with_redirections(node: SimpleCommand, command: ExpandedCommand) -> list[ShellState]:
    if not node.redirections and not command.expander.interpreter.pipe_readers:
        states = _run_with_assignments(node, command)
    else:
        states = apply_redirections(
            command.expander,
            node.redirections,
            lambda: _run_with_assignments(node, command),
            is_persistent=command.argv == ["exec"],
        )
    write_exec_output(command.expander)
    return states


def _run_with_assignments(node: SimpleCommand, command: ExpandedCommand) -> list[ShellState]:
    """Apply the assignments of `node`. They last only for `command`, unless that is empty."""
    expander = command.expander
    state = expander.state
    if command.argv and not node.assignments:  # the common case
        state.exit_status = ExitStatus.LIKELY_SUCCESS
        return _dispatch_command(command)

    names: set[str] = set()
    outer_values = {}
    outer_exported_names = state.exported_names
    for assignment in node.assignments:
        name = assignment.name
        value = compute_assigned_value(expander, assignment)  # `${x:=a}` assigns the outer `x`
        if name not in names and name in state.variables:
            outer_values[name] = state.variables[name]
        names.add(name)
        expander.assign_variable(name, value)
    state.exit_status = ExitStatus.LIKELY_SUCCESS

    if not command.argv:
        if expander.has_run_substitution:  # `x=$(command)` has the status of `command`.
            state.exit_status = ExitStatus.UNKNOWN
        if not names and any(redirection.operator == "<" for redirection in node.redirections):
            expander.interpreter.write_output(state.stdin)  # `$(<file)` is `$(cat file)`.
        return [state]

    state.exported_names |= names
    states = _dispatch_command(command)
    for result in states:
        for name in names:
            result.variables.pop(name, None)
        result.variables.update(outer_values)
        result.exported_names -= names - outer_exported_names
    return states


def _dispatch_command(command: ExpandedCommand, allows_functions: bool = True) -> list[ShellState]:
    """Look up the command's name. `allows_functions` also controls aliases."""
    expander, argv, assigned_values = command
    interpreter = expander.interpreter
    state = expander.state
    name = argv[0]
    expander.metadata.is_user_defined = name in state.functions or name in state.aliases
    reported_argv = [word.replace(UNKNOWN_WORDS, UNKNOWN) for word in argv]
    host = interpreter.host.start_command(reported_argv, state, expander.metadata)
    alternative_states = _run_optional_definition(command, host) if allows_functions else []
    with interpreter.session.enter_branch(is_conditional=bool(alternative_states)):
        if allows_functions and name in state.functions:
            states = call_function(interpreter, state.functions[name], argv, state, host)
        elif name in PRECOMMAND_MODIFIERS:
            states = _run_precommand_modifier(command)
        elif load_builtin := BUILTIN_LOADERS.get(name):
            states = load_builtin()(BuiltinCall(expander, host, argv, assigned_values)) or [state]
        else:
            output, state.exit_status = host.execute_program()
            interpreter.write_output(output)
            states = [state]
    return merge_states(states + alternative_states)


def _run_precommand_modifier(command: ExpandedCommand) -> list[ShellState]:
    command.expander.budget.charge_words(len(command.argv))
    flags, argv = parse_builtin_arguments(command.argv[1:], PRECOMMAND_OPTIONS)
    if "v" in flags or "V" in flags:  # `command -v` only locates the program.
        argv = ["which", *argv]
    elif command.argv[0] == "repeat":
        argv = argv[1:]  # after the count
    if not argv:
        return [command.expander.state]
    return _dispatch_command(command._replace(argv=argv), allows_functions=False)


def _run_optional_definition(command: ExpandedCommand, host: ShellHost) -> list[ShellState]:
    """Evaluate the alias or exported function with the command's name, if there is one.

    Whether either applies depends on the shell and its options, so the caller evaluates the
    command without it as well.
    """
    interpreter = command.expander.interpreter
    session = interpreter.session
    state = command.expander.state
    name = command.argv[0]
    if alias := state.aliases.get(name):
        alias_state = state.create_copy()
        del alias_state.aliases[name]  # An alias is not expanded within itself.
        source = f"{alias} {shlex.join(command.argv[1:])}"
        with session.enter_branch():
            states = interpreter.evaluate_source(source, alias_state, host)
        for result in states:
            result.aliases[name] = alias
        return states
    if name not in state.functions and (body := session.exported_functions.get(name)):
        with session.enter_branch():
            return call_function(interpreter, body, command.argv, state.create_copy(), host)
    return []
