"""One shell process: it applies syntax nodes to sets of states, and owns its output.

Evaluating a node maps each incoming state to the states of all paths through that node. The
function for each node type is passed in by `evaluator`, since those functions call back into here.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from callfence.analysis.shell.host import ShellHost
from callfence.analysis.shell.output import OutputBuffer
from callfence.analysis.shell.parsing.parser import parse_script
from callfence.analysis.shell.parsing.syntax import (
    Node,
    ShellSyntaxError,
    Substitution,
    SubstitutionKind,
)
from callfence.analysis.shell.session import ShellSession
from callfence.analysis.shell.state import ExitStatus, ShellState, merge_states

# After this many steps all states are widened into one, so that a long script reaches its end.
STATE_MERGE_STEP_THRESHOLD = 4_000
# A step may copy or compare its whole state, so a large state is charged extra steps.
STATE_ENTRIES_PER_STEP = 200
FIRST_PIPE_DESCRIPTOR = 63  # as in bash

# By node type, a function of the interpreter, a node of that type and a state.
type NodeEvaluators = Mapping[type[Node], Callable[..., list[ShellState]]]


class CallFrame(NamedTuple):
    """A running function."""

    function_name: str
    entry_state: ShellState
    fork_depth: int


class PipeReader(NamedTuple):
    """A process substitution `>(body)`. It is evaluated once its input has been written."""

    pipe_path: str
    body: Node


class PipelineStage(NamedTuple):
    node: Node
    first_order: int  # `Command.order` of the pipeline's first command


@dataclass(eq=False, repr=False)
class Interpreter:
    host: ShellHost
    session: ShellSession
    node_evaluators: NodeEvaluators
    output: OutputBuffer
    is_zsh: bool = False
    is_dialect_dependent: bool = False  # bash and zsh would evaluate the script differently
    pipe_readers: list[PipeReader] = field(default_factory=list)
    exec_readers: list[PipeReader] = field(default_factory=list)  # of `exec 3> >(body)`
    pipeline_stage: PipelineStage | None = None  # the one that started last
    call_stack: list[CallFrame] = field(default_factory=list)
    # How many of each construct enclose the current command:
    fork_depth: int = 0  # pipelines and background jobs
    loop_depth: int = 0
    source_depth: int = 0  # sourced files
    condition_depth: int = 0  # contexts in which `set -e` is ignored

    def evaluate_source(self, source: str, state: ShellState, host: ShellHost) -> list[ShellState]:
        """Parse and evaluate `source` in this shell, as children of the command `host`."""
        try:
            tree = parse_script(source, self.session.budget)
        except ShellSyntaxError as error:
            host.report_syntax_error(str(error))
            states = self.evaluate_nested(error.parsed_prefix, state, host)
            for result in states:
                result.has_run_unknown_code = True
                result.exit_status = ExitStatus.UNKNOWN
            return states
        return self.evaluate_nested(tree, state, host)

    def evaluate_nested(self, node: Node, state: ShellState, host: ShellHost) -> list[ShellState]:
        """Evaluate `node` one nesting level down, as children of the command `host`."""
        outer_host = self.host
        self.host = host
        try:
            with self.session.nest_evaluation():
                return self.evaluate_node(node, [state])
        finally:
            self.host = outer_host

    def evaluate_node(self, node: Node, states: list[ShellState]) -> list[ShellState]:
        """Evaluate `node` in each of `states`. One with a pending jump passes through unchanged."""
        if self.session.budget.step_count > STATE_MERGE_STEP_THRESHOLD:
            states = merge_states(states, max_states=1)
        if len(states) == 1:
            return states if states[0].pending_jump else self.evaluate_step(node, states[0])
        has_several_paths = sum(1 for state in states if not state.pending_jump) > 1
        results: list[ShellState] = []
        for state in states:
            with self.session.enter_branch(has_several_paths):
                results += [state] if state.pending_jump else self.evaluate_step(node, state)
        return merge_states(results)

    def evaluate_step(self, node: Node, state: ShellState) -> list[ShellState]:
        """Evaluate `node` in one `state`, which it may mutate."""
        self.session.budget.charge_steps(1 + state.entry_count // STATE_ENTRIES_PER_STEP)
        return self.node_evaluators[type(node)](self, node, state)

    def evaluate_condition(self, node: Node, states: list[ShellState]) -> list[ShellState]:
        """Evaluate `node` in a context where `set -e` is ignored."""
        self.condition_depth += 1
        states = self.evaluate_node(node, states)
        self.condition_depth -= 1
        return states

    def evaluate_subshell(self, node: Node, state: ShellState, stdin: str) -> list[ShellState]:
        """Evaluate `node` in a copy of `state`, and return the subshell's final states."""
        subshell_state = state.create_copy()
        subshell_state.stdin = stdin
        subshell_state.traps = ()
        outer_readers = self.take_pipe_readers()
        outer_exec_readers, self.exec_readers = self.exec_readers, []
        outer_loop_depth = self.loop_depth
        self.loop_depth = 0
        states = self.evaluate_node(node, [subshell_state])
        self.exit_shell(states)
        self.pipe_readers = outer_readers
        self.exec_readers = outer_exec_readers
        self.loop_depth = outer_loop_depth
        return states

    def evaluate_substitution(self, substitution: Substitution, state: ShellState) -> str:
        """Return the text that replaces `substitution`: its output, or the path of its pipe."""
        session = self.session
        pipe_path = f"/dev/fd/{FIRST_PIPE_DESCRIPTOR + len(session.pipes)}"
        if substitution.kind is SubstitutionKind.OUTPUT_PROCESS:
            session.pipes[pipe_path] = ""
            self.pipe_readers.append(PipeReader(pipe_path, substitution.body))
            return pipe_path
        self.condition_depth += 1  # A substitution does not inherit `set -e`.
        with self.capture_output() as output:
            self.evaluate_subshell(substitution.body, state, state.stdin)
        self.condition_depth -= 1
        if substitution.kind is SubstitutionKind.INPUT_PROCESS:
            # The suffix keeps the path distinct from those of the pipes opened by the body.
            pipe_path = f"{pipe_path}.{session.budget.step_count}"
            session.pipes[pipe_path] = output.text
            return pipe_path
        text = output.text.replace("\0", "").rstrip("\n")
        return text if output.is_certain else session.symbols.derive_symbol(text)

    def exit_shell(self, states: list[ShellState]) -> None:
        """Evaluate the traps and pipe readers that are outstanding in the final `states`."""
        readers = self.take_pipe_readers() + self.exec_readers
        if self.exec_readers:
            self.output.exec_path = ""  # the readers print to the original stdout
        for state in states:
            state.pending_jump = None
            self.run_traps(state.traps, state)
            self.run_pipe_readers(readers, state)

    def run_traps(self, traps: Iterable[str], state: ShellState) -> None:
        """Evaluate each of `traps` in a copy of `state`, as code that may not run."""
        for code in traps:
            trap_state = state.create_copy()
            trap_state.pending_jump = None
            with self.session.enter_branch():
                self.evaluate_source(code, trap_state, self.host)

    def get_pipeline_start(self, node: Node) -> int | None:
        """If `node` is a stage of a pipeline, return the order of that pipeline's first command."""
        stage = self.pipeline_stage
        return stage.first_order if stage and stage.node is node else None

    def take_pipe_readers(self) -> list[PipeReader]:
        """Remove and return the readers that have not been evaluated."""
        readers = self.pipe_readers
        self.pipe_readers = []
        return readers

    def run_pipe_readers(self, readers: Iterable[PipeReader], state: ShellState) -> None:
        for reader in readers:
            self.evaluate_subshell(reader.body, state, self.session.pipes[reader.pipe_path])

    def write_output(self, text: str) -> None:
        self.session.budget.charge_text(text)
        self.output.append_text(text, self.session.path_condition)

    @contextmanager
    def capture_output(self) -> Iterator[OutputBuffer]:
        """Divert standard output to a new buffer."""
        outer_output = self.output
        self.output = OutputBuffer(self.session.path_condition)
        try:
            yield self.output
        finally:
            self.output = outer_output
