"""Commands that choose a branch: `&&` and `||` lists, `if` and `case`.

A command with `ExitStatus.LIKELY_SUCCESS` can still fail. Its failure handler is evaluated, so that
the handler's effects are reported, but the resulting *unlikely* states continue only where needed.
"""

from callfence.analysis.shell.expansion.expander import Expander
from callfence.analysis.shell.interpreter import Interpreter
from callfence.analysis.shell.parsing import syntax
from callfence.analysis.shell.parsing.syntax import CaseTerminator, ListOperator
from callfence.analysis.shell.state import (
    ExitStatus,
    ShellState,
    is_every_state_jumping,
    merge_states,
    partition_by_status,
)
from callfence.model.path_condition import BranchKind

# Each `&&` nests the path condition one level deeper. The cap keeps a long chain linear in time.
MAX_AND_CHAIN_DEPTH = 8


def evaluate_and_or_list(
    interpreter: Interpreter, node: syntax.AndOrList, state: ShellState
) -> list[ShellState]:
    session = interpreter.session
    outer_condition = session.path_condition
    may_fail_condition = outer_condition.enter_branch(BranchKind.MAY_FAIL)
    max_depth = len(outer_condition.branches) + MAX_AND_CHAIN_DEPTH
    if any(operator is ListOperator.OR for operator, _ in node.rest):
        session.path_condition = may_fail_condition
    states = interpreter.evaluate_condition(node.first, [state])
    unlikely_states: list[ShellState] = []  # those that wait for the next `||`
    for index, (operator, command) in enumerate(node.rest):
        succeeded, failed, unlikely_failed = partition_by_status(states)
        unlikely_states = merge_states(unlikely_states + unlikely_failed)
        branch_identifier = session.budget.step_count
        if operator is ListOperator.AND:
            entering = succeeded
            skipping = failed
            if skipping:
                enclosing_condition = session.path_condition.limit_depth(max_depth)
                session.path_condition = enclosing_condition.enter_branch(
                    BranchKind.CONDITIONAL, branch_identifier
                )
        else:
            entering = failed
            skipping = succeeded
            if skipping or session.path_condition != may_fail_condition:
                # A failure handler cannot assume that the earlier commands of the list have run.
                session.path_condition = outer_condition.enter_branch(
                    BranchKind.AFTER_FAILURE, branch_identifier
                )
            recovered = _evaluate_unlikely_branch(interpreter, command, unlikely_states)
            skipping += [result for result in recovered if result not in skipping]
            unlikely_states = []
        if index < len(node.rest) - 1:
            results = interpreter.evaluate_condition(command, entering)
        else:
            results = interpreter.evaluate_node(command, entering)
        states = merge_states(results + skipping)
    session.path_condition = outer_condition
    # If every likely path jumps (`mkdir lock && exit; cmd`), keep the unlikely states so that
    # `cmd` is still analyzed.
    if is_every_state_jumping(states):
        return states + unlikely_states
    return states


def evaluate_if_command(
    interpreter: Interpreter, node: syntax.IfCommand, state: ShellState
) -> list[ShellState]:
    condition_states = interpreter.evaluate_condition(node.condition, [state])
    succeeded, failed, unlikely_failed = partition_by_status(condition_states)
    unlikely_states = _evaluate_unlikely_branch(interpreter, node.else_branch, unlikely_failed)
    with interpreter.session.enter_branch(is_conditional=bool(failed)):
        then_states = interpreter.evaluate_node(node.then_branch, succeeded)
    for else_state in failed + unlikely_states:
        else_state.exit_status = ExitStatus.LIKELY_SUCCESS  # A failed condition fails no `if`.
    with interpreter.session.enter_branch(is_conditional=bool(succeeded)):
        else_states = interpreter.evaluate_node(node.else_branch, failed)
    states = then_states + else_states
    if node.else_branch != syntax.EMPTY_BLOCK or is_every_state_jumping(states):
        states += [unlikely for unlikely in unlikely_states if unlikely not in states]
    return merge_states(states)


def _evaluate_unlikely_branch(
    interpreter: Interpreter, node: syntax.Node, states: list[ShellState]
) -> list[ShellState]:
    """Evaluate a failure handler, and return the states that continue after it.

    Its output counts as shown, but stays out of the enclosing pipe or substitution.
    """
    if not states:
        return []
    with interpreter.session.enter_branch(), interpreter.capture_output() as output:
        states = interpreter.evaluate_node(node, states)
    interpreter.host.show_output(output.text)
    return [state for state in states if not state.pending_jump]


def evaluate_case_command(
    interpreter: Interpreter, node: syntax.CaseCommand, state: ShellState
) -> list[ShellState]:
    expander = Expander(interpreter, state)
    subject = expander.expand_text(node.subject)
    state.exit_status = ExitStatus.LIKELY_SUCCESS
    unmatched = [state]
    matched: list[ShellState] = []
    finished: list[ShellState] = []
    for item in node.items:
        if item.previous_terminator is not CaseTerminator.FALL_THROUGH:
            if item.previous_terminator is CaseTerminator.TEST_NEXT:
                unmatched += matched
            else:
                finished += matched
            matched = []
            unmatched = merge_states(unmatched)
            finished = merge_states(finished)
        if unmatched:
            match_results = {
                expander.match_pattern(subject, expander.expand_pattern(pattern))
                for pattern in item.patterns
            }
            if True in match_results:
                matched = matched + unmatched
                unmatched = []
            elif None in match_results:
                matched += [candidate.create_copy() for candidate in unmatched]
        is_conditional = bool(matched and (unmatched or finished))
        with interpreter.session.enter_branch(is_conditional):
            matched = interpreter.evaluate_node(item.body, matched)
    return merge_states(finished + matched + unmatched)
