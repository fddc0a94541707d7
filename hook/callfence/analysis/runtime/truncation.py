"""Detect a file that is truncated before the command has read it, as in `sort f > f`."""

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.file_access import delete_path
from callfence.analysis.runtime.paths import is_file, resolve_path
from callfence.model.effect_kinds import EffectKind

# These take a path as an argument, but do not print from the file in the work tree.
NON_READING_PROGRAMS = ("echo", "printf", "git", "ls", "stat", "basename", "dirname", "realpath")


def report_truncated_input(context: CommandContext, word: str) -> None:
    """Report a delete of `word` if this command or its pipeline reads it.

    Call it for a writer that opens `word` first, unlike `sort -o` and `sponge`.
    """
    if not is_file(context, word):
        return
    start_order = context.expansion.pipeline_start_order or context.command.order
    path = resolve_path(context, word)
    if _is_read_since(context, path, start_order) or _is_argument_since(context, path, start_order):
        delete_path(context, word)


def _is_read_since(context: CommandContext, path: str, start_order: int) -> bool:
    overlay = context.facts.overlay
    resolved_path = overlay.resolve_path(path)
    for effect in reversed(context.facts.effect_log.effects):
        command = effect.command
        if command.order < start_order and effect.kind is EffectKind.RUN:
            break
        if (
            effect.kind is EffectKind.READ
            and command.order >= start_order
            and command.remote_host == context.command.remote_host
            and command.program_name not in NON_READING_PROGRAMS
            and overlay.resolve_path(effect.target) == resolved_path
        ):
            return True
    return False


def _is_argument_since(context: CommandContext, path: str, start_order: int) -> bool:
    """A program whose reads are not modelled presumably reads the files in its arguments."""
    writer_ancestry = list(context.command.iterate_ancestry())
    return any(
        command.is_program
        and command not in writer_ancestry
        and command.remote_host == context.command.remote_host
        and command.program_name not in NON_READING_PROGRAMS
        and command.has_path_operand(path)
        for command in context.state.commands[start_order:]
    )
