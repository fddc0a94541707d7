"""Evaluate the commands and shell scripts that a command starts."""

from collections.abc import Sequence
from dataclasses import replace

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.shell.metadata import ExpansionMetadata
from callfence.analysis.specs.catalog import load_read_only_commands
from callfence.analysis.specs.command_line import (
    CommandLine,
    format_normal_form,
    parse_command_line,
)
from callfence.model.command import Command
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import Effect


def start_command(
    parent: CommandContext, argv: Sequence[str], expansion: ExpansionMetadata | None = None
) -> CommandContext:
    """Record the command `argv` in the scope of `parent`, and return its context.

    This reports only the `run` effect; `execute_command` reports the others.
    """
    state = parent.state
    scope = parent.scope
    state.facts.call.deadline.check_analysis_time()
    expansion = expansion or parent.expansion
    args = parse_command_line(argv, state.catalog)
    is_redefined = expansion.is_user_defined or bool(args.global_options)
    command = Command(
        argv=tuple(argv),
        name=args.name,
        cwd=scope.cwd,
        options=args.options,
        operands=tuple(args.operands),
        ambiguous_operand_indices=frozenset(args.ambiguous_operand_indices),
        env=scope.env,
        normal_form=format_normal_form(args, argv),
        parent=parent.command if parent.command.order > 0 else None,
        remote_host=scope.remote_host,
        is_direct=scope.is_direct and not is_redefined and not scope.is_speculative,
        is_read_only=args.name in load_read_only_commands(),
        script_path=scope.script_path,
        is_speculative=scope.is_speculative,
        order=len(state.commands),
        path_condition=state.session.path_condition,
    )
    state.commands.append(command)
    if command.is_program:
        parent.add_effect(Effect(EffectKind.RUN, command))
    return CommandContext(state, command, args, expansion, scope)


def replace_parse(context: CommandContext, args: CommandLine) -> CommandContext:
    """Return the context of the same command, parsed as `args`.

    It keeps its `order`, so a copy made under one parse is no backup for another.
    """
    command = replace(
        context.command,
        name=args.name,
        options=args.options,
        operands=tuple(args.operands),
        ambiguous_operand_indices=frozenset(args.ambiguous_operand_indices),
    )
    return replace(context, command=command, args=args)


def execute_command(context: CommandContext) -> str:
    """Report the effects of a started command, and return its standard output."""
    state = context.state
    context.budget.charge_steps()
    with state.session.nest_evaluation():
        output = state.executor.dispatch_command(context)
    for source in context.symbols.get_taint_sources(output):
        if source.is_secret:
            state.secret_printers.setdefault(source, context.command)
    return output


def run_command(parent: CommandContext, argv: Sequence[str], stdin: str | None = None) -> str:
    """Start and execute `argv`. With `stdin` None, it inherits the input of `parent`."""
    if not argv:
        return ""
    if stdin is not None:
        parent = parent.with_scope(stdin=stdin)
    return execute_command(start_command(parent, argv))


def run_shell(
    parent: CommandContext,
    script: str,
    args: Sequence[str] = (),
    stdin: str | None = None,
    may_be_zsh: bool = False,
) -> str:
    """Evaluate `script` in a new shell, and return its output. `args` begins with `$0`.

    With `may_be_zsh`, a script that bash and zsh interpret differently is evaluated as both.
    """
    stdin = parent.scope.stdin if stdin is None else stdin
    return parent.state.executor.evaluate_script(parent, script, args, stdin, may_be_zsh)
