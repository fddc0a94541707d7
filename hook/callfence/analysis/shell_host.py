"""Connect the shell interpreter to the program analysis in `runtime`."""

from collections.abc import Sequence
from dataclasses import dataclass

from callfence.analysis.runtime import (
    environment,
    execution,
    file_access,
    paths,
    scripts,
    truncation,
)
from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.shell.evaluator import evaluate_process
from callfence.analysis.shell.metadata import ExpansionMetadata
from callfence.analysis.shell.state import ExitStatus, ShellState
from callfence.facts.filesystem import FileKind
from callfence.model.effect_kinds import EffectKind
from callfence.model.limits import AnalysisLimitError
from callfence.model.symbols import UNKNOWN

DEFAULT_ARGS = ("bash",)


def evaluate_script(
    context: CommandContext, script: str, args: Sequence[str], stdin: str, may_be_zsh: bool
) -> str:
    """Evaluate `script` in a new shell, and return its output. `args` begins with `$0`.

    With `may_be_zsh`, a script that bash and zsh interpret differently is evaluated as both.
    """
    session = context.state.session
    scope = context.scope
    outer_condition = session.path_condition
    output = ""
    for is_zsh in (False, True):
        state = ShellState(
            cwd=scope.cwd,
            args=tuple(args) or DEFAULT_ARGS,
            stdin=stdin,
            variables=dict(scope.env),
            exported_names=frozenset(scope.env),
        )
        try:
            result = evaluate_process(CommandHost(context), session, script, state, is_zsh)
        except AnalysisLimitError as error:
            session.path_condition = outer_condition
            is_separate_file = scope.script_path not in ("", context.command.script_path)
            if not is_separate_file:
                raise
            # Abandon only this file, so that the rest of the call is still analyzed.
            session.budget.refund_half()
            scripts.report_unread_script(context, str(error))
            return output + UNKNOWN
        output += result.output
        if not (may_be_zsh and result.is_dialect_dependent):
            break
    return output


@dataclass(eq=False, repr=False)
class CommandHost:
    """The `ShellHost` for the command of `context`."""

    context: CommandContext

    @property
    def script_path(self) -> str:
        return self.context.scope.script_path

    @property
    def next_command_order(self) -> int:
        return len(self.context.state.commands)

    def start_command(
        self, argv: Sequence[str], state: ShellState, metadata: ExpansionMetadata
    ) -> CommandHost:
        parent = self.context.with_scope(
            cwd=state.cwd, stdin=state.stdin, env=state.build_environment()
        )
        return CommandHost(execution.start_command(parent, argv, metadata))

    def execute_program(self) -> tuple[str, ExitStatus]:
        output = execution.execute_command(self.context)
        if self.context.args.spec.likely_succeeds:
            return output, ExitStatus.LIKELY_SUCCESS
        return output, ExitStatus.UNKNOWN

    def get_environment_variable(self, name: str) -> str | None:
        return environment.get_variable(self.context, name)

    def create_environment_symbol(self) -> str:
        return environment.get_environment_symbol(self.context)

    def expand_glob(
        self, pattern: str, cwd: str, include_hidden: bool, globstar: bool
    ) -> list[str]:
        return paths.find_glob_matches(self.context, pattern, cwd, include_hidden, globstar)

    def get_file_kind(self, path: str) -> FileKind:
        return paths.get_file_kind(self.context, path)

    def read_file(self, path: str) -> str:
        return file_access.read_file(self.context, path)

    def write_file(self, path: str, content: str, is_append: bool) -> None:
        kind = EffectKind.WRITE_APPEND if is_append else EffectKind.WRITE_REPLACE
        if not is_append:
            truncation.report_truncated_input(self.context, path)
        file_access.write_file(self.context, path, content, kind)

    def load_script(self, path: str) -> tuple[CommandHost, str | None]:
        script_context, code = scripts.load_shell_script(self.context, path)
        return CommandHost(script_context), code

    def prepare_code(self, code: str) -> str:
        return scripts.prepare_code(self.context, code)

    def show_output(self, text: str) -> None:
        file_access.show_output(self.context, text)

    def report_syntax_error(self, message: str) -> None:
        cause = f"it can't be parsed as shell: {message}"
        self.context.report_unknown(EffectKind.UNKNOWN_CODE, cause)

    def report_fork_bomb(self) -> None:
        self.context.report_effect(EffectKind.CODE_FORK_BOMB)
