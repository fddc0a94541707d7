"""The entry point: follow every path through a script, and pass each command to the host."""

from typing import NamedTuple

from callfence.analysis.shell import branching, commands, compound, loops
from callfence.analysis.shell.host import ShellHost
from callfence.analysis.shell.interpreter import Interpreter, NodeEvaluators
from callfence.analysis.shell.output import OutputBuffer
from callfence.analysis.shell.parsing import syntax
from callfence.analysis.shell.session import ShellSession
from callfence.analysis.shell.state import ShellState
from callfence.model.symbols import UNKNOWN, UNKNOWN_WORDS

NODE_EVALUATORS: NodeEvaluators = frozendict(
    {
        syntax.SimpleCommand: commands.evaluate_simple_command,
        syntax.Block: compound.evaluate_block,
        syntax.Pipeline: compound.evaluate_pipeline,
        syntax.ModifiedCommand: compound.evaluate_modified_command,
        syntax.RedirectedCommand: compound.evaluate_redirected_command,
        syntax.FunctionDefinition: compound.define_function,
        syntax.AndOrList: branching.evaluate_and_or_list,
        syntax.IfCommand: branching.evaluate_if_command,
        syntax.CaseCommand: branching.evaluate_case_command,
        syntax.WhileLoop: loops.evaluate_while_loop,
        syntax.ForLoop: loops.evaluate_for_loop,
    }
)


class ProcessResult(NamedTuple):
    output: str  # everything that the script may print
    is_dialect_dependent: bool  # bash and zsh would evaluate the script differently


def evaluate_process(
    host: ShellHost, session: ShellSession, source: str, state: ShellState, is_zsh: bool = False
) -> ProcessResult:
    """Evaluate `source` as the whole script of a new shell that starts in `state`."""
    if state.args[-1] == UNKNOWN:  # It may be several arguments, as from `xargs`.
        state.args = (*state.args[:-1], UNKNOWN_WORDS)
    output = OutputBuffer(session.path_condition)
    interpreter = Interpreter(host, session, NODE_EVALUATORS, output, is_zsh)
    interpreter.exit_shell(interpreter.evaluate_source(source, state, host))
    return ProcessResult(output.text, interpreter.is_dialect_dependent)
