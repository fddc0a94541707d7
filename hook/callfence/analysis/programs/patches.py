"""`apply_patch`, as an agent's tool and as the shell command that Codex provides."""

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.file_access import delete_path, move_file, write_file
from callfence.analysis.runtime.paths import resolve_path
from callfence.model.effect_kinds import EffectKind
from callfence.model.patches import FileAction, FileChange, Hunk, PatchSyntaxError, parse_patch
from callfence.model.symbols import UNKNOWN, is_concrete


def analyze_patch(context: CommandContext, text: str) -> None:
    """Report the changes that the symbolic patch `text` makes."""
    try:
        changes = parse_patch(text)
    except PatchSyntaxError as error:
        context.report_unknown(EffectKind.UNKNOWN_CODE, f"the patch is invalid: {error}")
        return
    for change in changes:
        context.budget.charge_steps()
        match change.action:
            case FileAction.ADD:
                lines = [line for hunk in change.hunks for line in hunk.new_lines]
                write_file(context, change.path, _join_lines(lines))
            case FileAction.DELETE:
                delete_path(context, change.path)
            case FileAction.UPDATE:
                _update_file(context, change)


def analyze_apply_patch_command(context: CommandContext) -> str:
    text = context.args.get_operand(0) or context.scope.stdin
    if not is_concrete(text.lstrip()[:1]):  # it comes from a file or another command
        text = context.symbols.concretize(text)
    analyze_patch(context, text)
    return UNKNOWN


def _update_file(context: CommandContext, change: FileChange) -> None:
    path = resolve_path(context, change.path)
    for hunk in change.hunks:
        context.facts.call.deadline.check_analysis_time()
        new_text = _join_lines(hunk.new_lines)
        if not hunk.old_lines:
            write_file(context, change.path, new_text, EffectKind.WRITE_APPEND)
            continue
        old_text = _find_replaced_text(context, path, hunk)
        if old_text and not old_text.endswith("\n"):  # it ends the file
            new_text = new_text.removesuffix("\n")
        write_file(context, change.path, new_text, EffectKind.WRITE_EDIT, replaced_text=old_text)
    if change.destination and resolve_path(context, change.destination) != path:
        move_file(context, change.path, change.destination)


def _find_replaced_text(context: CommandContext, path: str, hunk: Hunk) -> str:
    """Return the text of `path` that `hunk` replaces, or "" unless it has exactly one position.

    Clients ignore the whitespace around a line, and choose among several matches differently.
    """
    text = context.facts.overlay.get_written_text(path)
    if text is None:
        text = context.facts.disk.read_text(path) or ""
    lines = text.split("\n")
    stripped_lines = [line.strip() for line in lines]
    expected_lines = [line.strip() for line in hunk.old_lines]
    line_count = len(expected_lines)
    indices = [
        index
        for index, line in enumerate(stripped_lines)
        if line == expected_lines[0]
        and stripped_lines[index : index + line_count] == expected_lines
    ]
    if len(indices) != 1:
        return ""
    offset = len(_join_lines(lines[: indices[0]]))
    length = len(_join_lines(lines[indices[0] : indices[0] + line_count]))
    old_text = text[offset : offset + length]
    return old_text if text.find(old_text) == offset else ""


def _join_lines(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


HANDLERS = frozendict({"apply_patch": analyze_apply_patch_command})
