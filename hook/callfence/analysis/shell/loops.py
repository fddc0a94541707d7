"""`for`, `while` and `until`: unrolled while that is exact, then widened to a fixed point."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from callfence.analysis.shell.expansion.expander import Expander
from callfence.analysis.shell.interpreter import Interpreter
from callfence.analysis.shell.parsing import syntax
from callfence.analysis.shell.state import (
    ExitStatus,
    Jump,
    JumpKind,
    ShellState,
    is_every_state_jumping,
    merge_states,
    partition_by_status,
)
from callfence.model.symbols import ANY_NUMBER, GENERATED, is_concrete

# After this many iterations, the values that still change become unknown.
MAX_UNROLLED_ITERATIONS = 1_000
# The same limit, for iterations that may or may not happen. They add states without precision.
MAX_UNCERTAIN_ITERATIONS = 2

type LoopCondition = Callable[[list[ShellState]], list[ShellState]]


def evaluate_while_loop(
    interpreter: Interpreter, node: syntax.WhileLoop, state: ShellState
) -> list[ShellState]:
    loop = _Loop(interpreter, node.body)
    condition = partial(interpreter.evaluate_condition, node.condition)
    return loop.merge_final_states(loop.iterate_to_fixed_point(condition, [state]))


def evaluate_for_loop(
    interpreter: Interpreter, node: syntax.ForLoop, state: ShellState
) -> list[ShellState]:
    expander = Expander(interpreter, state)
    items = [item for word in node.words for item in expander.expand_arguments(word)]
    loop = _Loop(interpreter, node.body)
    states = [state]
    for item in items:
        assign_item = partial(_assign_loop_variable, interpreter, node.variable_name, item)
        may_be_no_item = interpreter.session.has_unknown_count([item])
        if not may_be_no_item:
            states = loop.evaluate_iteration(assign_item(states))
        is_unexpanded_glob = "*" in item and not is_concrete(item)
        is_long_sequence = item in (GENERATED, ANY_NUMBER)  # from `seq 999` or `{1..999}`
        if may_be_no_item or is_unexpanded_glob or is_long_sequence:
            states = loop.iterate_to_fixed_point(assign_item, states)
    return loop.merge_final_states(states)


def _assign_loop_variable(
    interpreter: Interpreter, name: str, item: str, states: list[ShellState]
) -> list[ShellState]:
    """Assign `item` in `states`. As a loop condition, this may succeed or fail."""
    for state in states:
        Expander(interpreter, state).assign_variable(name, item)
        state.exit_status = ExitStatus.UNKNOWN
    return states


@dataclass(eq=False, repr=False)
class _Loop:
    interpreter: Interpreter
    body: syntax.Node
    exited_states: list[ShellState] = field(default_factory=list)  # those that jumped out

    def evaluate_iteration(self, states: list[ShellState]) -> list[ShellState]:
        """Evaluate the body once, and return the states that reach the next iteration."""
        interpreter = self.interpreter
        interpreter.loop_depth += 1
        with interpreter.session.enter_branch(is_conditional=bool(self.exited_states)):
            states = interpreter.evaluate_node(self.body, states)
        interpreter.loop_depth -= 1
        continuing = []
        for state in states:
            jump = state.pending_jump
            if jump is None or jump == Jump(JumpKind.CONTINUE, loop_count=1):
                continuing.append(state)
            else:
                self.exited_states.append(state)
            if jump and jump.loop_count:
                outer_loop_count = jump.loop_count - 1
                state.pending_jump = Jump(jump.kind, outer_loop_count) if outer_loop_count else None
        self.exited_states = merge_states(self.exited_states)
        return merge_states(continuing)

    def iterate_to_fixed_point(
        self, condition: LoopCondition, states: list[ShellState]
    ) -> list[ShellState]:
        """Iterate until no new state appears. Return the states in which `condition` fails."""
        stopped_states: list[ShellState] = []
        unlikely_states: list[ShellState] = []
        previous_states: list[ShellState] = []  # at the start of the previous iteration
        iteration_count = 0
        uncertain_iteration_count = 0
        while states:
            input_length = _count_unread_input(states)
            entering, failed, unlikely_failed = partition_by_status(condition(states))
            stopped_states = merge_states(stopped_states + failed)
            unlikely_states = unlikely_failed or unlikely_states
            iteration_count += 1
            # A loop that consumes its input ends when that does, so it is worth unrolling.
            has_consumed_input = _count_unread_input(entering) < input_length
            if (failed or unlikely_failed) and not has_consumed_input:
                uncertain_iteration_count += 1
            if (
                iteration_count > MAX_UNROLLED_ITERATIONS
                or uncertain_iteration_count > MAX_UNCERTAIN_ITERATIONS
            ):
                for state in entering:
                    for previous_state in previous_states:
                        state.widen(previous_state)
            new_states = [state for state in merge_states(entering) if state not in previous_states]
            if not new_states:
                unlikely_states = unlikely_states or previous_states
                break
            previous_states = [state.create_copy() for state in new_states]
            with self.interpreter.session.enter_branch(is_conditional=bool(stopped_states)):
                states = self.evaluate_iteration(new_states)
        # If the loop appears never to end, the commands after it are still analyzed.
        if not stopped_states and is_every_state_jumping(self.exited_states):
            return unlikely_states
        return stopped_states

    def merge_final_states(self, completed_states: list[ShellState]) -> list[ShellState]:
        """Return the states after the loop: `completed_states`, and those that jumped out."""
        states = completed_states + self.exited_states
        for state in states:
            if not state.pending_jump:
                state.exit_status = ExitStatus.UNKNOWN
        return merge_states(states)


def _count_unread_input(states: list[ShellState]) -> int:
    return sum(len(state.stdin) for state in states)
