"""Commands that group or wrap others: blocks, pipelines, subshells and function definitions."""

from callfence.analysis.shell.expansion.expander import Expander
from callfence.analysis.shell.interpreter import Interpreter, PipelineStage
from callfence.analysis.shell.parsing import syntax
from callfence.analysis.shell.redirection import apply_redirections, write_exec_output
from callfence.analysis.shell.state import ExitStatus, ShellState

NEGATED_STATUSES = frozendict(
    {ExitStatus.SUCCESS: ExitStatus.FAILURE, ExitStatus.FAILURE: ExitStatus.SUCCESS}
)


def evaluate_block(
    interpreter: Interpreter, node: syntax.Block, state: ShellState
) -> list[ShellState]:
    session = interpreter.session
    outer_condition = session.path_condition
    states = [state]
    for statement in node.statements:
        states = interpreter.evaluate_node(statement, states)
        # Once one path has jumped out of the block, the remaining statements are conditional.
        if (
            len(states) > 1
            and session.path_condition == outer_condition
            and any(result.pending_jump for result in states)
        ):
            session.extend_path_condition()
    session.path_condition = outer_condition
    return states


def evaluate_pipeline(
    interpreter: Interpreter, node: syntax.Pipeline, state: ShellState
) -> list[ShellState]:
    *leading_stages, last_stage = node.stages
    stdin = state.stdin
    interpreter.fork_depth += 1
    first_order = interpreter.host.next_command_order
    for stage in leading_stages:
        interpreter.pipeline_stage = PipelineStage(stage, first_order)
        with interpreter.capture_output() as output:
            interpreter.evaluate_subshell(stage, state, stdin)
        stdin = output.text
    interpreter.pipeline_stage = PipelineStage(last_stage, first_order)
    last_stage_states = interpreter.evaluate_subshell(last_stage, state, stdin)
    interpreter.fork_depth -= 1
    for result in last_stage_states:
        result.stdin = state.stdin
        result.traps = state.traps
        result.exit_status = ExitStatus.UNKNOWN
    # zsh runs the last stage in the shell itself, so its changes persist.
    if last_stage_states != [state]:
        interpreter.is_dialect_dependent = True
    if interpreter.is_zsh or "lastpipe" in state.options:
        return last_stage_states
    return [state.create_copy(ExitStatus.UNKNOWN)]


def evaluate_modified_command(
    interpreter: Interpreter, node: syntax.ModifiedCommand, state: ShellState
) -> list[ShellState]:
    match node.modifier:
        case syntax.Modifier.NEGATION:
            states = interpreter.evaluate_condition(node.body, [state])
            for result in states:
                result.exit_status = NEGATED_STATUSES.get(result.exit_status, ExitStatus.UNKNOWN)
            return states
        case syntax.Modifier.SUBSHELL:
            interpreter.evaluate_subshell(node.body, state, state.stdin)
        case syntax.Modifier.BACKGROUND:
            interpreter.fork_depth += 1
            with interpreter.session.enter_branch():  # Later commands may run before it does.
                interpreter.evaluate_subshell(node.body, state, state.stdin)
            interpreter.fork_depth -= 1
    state.exit_status = ExitStatus.UNKNOWN
    return [state]


def evaluate_redirected_command(
    interpreter: Interpreter, node: syntax.RedirectedCommand, state: ShellState
) -> list[ShellState]:
    expander = Expander(interpreter, state)
    expander.metadata.pipeline_start_order = interpreter.get_pipeline_start(node)
    states = apply_redirections(
        expander, node.redirections, lambda: interpreter.evaluate_step(node.body, state)
    )
    write_exec_output(expander)
    return states


def define_function(
    interpreter: Interpreter, node: syntax.FunctionDefinition, state: ShellState
) -> list[ShellState]:
    state.functions = {**state.functions, node.name: node.body}
    state.exit_status = ExitStatus.LIKELY_SUCCESS
    return [state]
