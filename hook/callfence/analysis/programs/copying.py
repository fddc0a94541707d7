"""`cp`, `mv`, `install` and `ln`."""

import os

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.file_access import add_path_effect, copy_file, move_file, read_file
from callfence.analysis.runtime.paths import is_directory, path_exists, resolve_path
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import WriteEffect

# Once a call has this many changes, a directory is reported as one copy instead of file by file.
MAX_MERGED_CHANGES = 300


def analyze_copy(context: CommandContext) -> str:
    args = context.args
    if args.spec.key == "git mv" and args.has_option("--dry-run"):
        return ""
    copies_directories = args.has_option("--recursive") or args.name == "ditto"
    for source, destination in _list_transfers(context):
        if _keeps_existing_files(context) and path_exists(context, destination):
            continue
        if args.spec.key == "ln" and args.has_option("--symbolic"):
            _create_symlink(context, source, destination)
        elif args.spec.key.endswith("mv"):  # also `git mv`
            move_file(context, source, destination)
        elif copies_directories or not is_directory(context, source):
            copy_tree(context, source, destination)
    return ""


def get_destination(
    context: CommandContext, source: str, target: str, must_be_directory: bool = False
) -> str:
    """Return the path that `source` gets when copied to `target`, which may be a directory."""
    if context.args.has_option("--no-target-directory"):
        return target
    if must_be_directory or target.endswith("/") or is_directory(context, target):
        return os.path.join(target, os.path.basename(source.rstrip("/")))
    return target


def copy_tree(context: CommandContext, source: str, destination: str) -> None:
    """Report a recursive copy. An existing `destination` keeps the entries that `source` lacks."""
    facts = context.facts
    is_merge = (
        is_directory(context, source)
        and is_directory(context, destination)
        and facts.locations.is_searchable(resolve_path(context, destination))
        and len(facts.effect_log.local_changes) <= MAX_MERGED_CHANGES
    )
    entries = facts.disk.list_directory(resolve_path(context, source)) if is_merge else []
    if not entries:
        copy_file(context, source, destination)
    for entry in entries:
        copy_tree(context, entry.path, os.path.join(destination, entry.name))


def _keeps_existing_files(context: CommandContext) -> bool:
    """`--interactive` declines to overwrite, unless piped input or `--force` may answer for it."""
    args = context.args
    if args.has_option("--no-clobber", "--backup") or args.get_value("--update").startswith("none"):
        return True
    return args.has_option("--interactive") and not (
        context.scope.stdin or args.has_option("--force")
    )


def _list_transfers(context: CommandContext) -> list[tuple[str, str]]:
    """Return each source with its destination."""
    target_directory = context.args.get_value("--target-directory")
    operands = [
        line
        for word in context.args.operands
        for line in context.symbols.concretize(word).split("\n")
    ]
    if target_directory:
        operands.append(target_directory)
    elif len(operands) < 2:  # `ln -s ../lib` links into the working directory
        operands.append(".")
    *sources, target = operands
    must_be_directory = bool(target_directory) or len(sources) > 1
    return [
        (source, get_destination(context, source, target, must_be_directory)) for source in sources
    ]


def _create_symlink(context: CommandContext, link_target: str, link_name: str) -> None:
    if path_exists(context, link_name) and not context.args.has_option("--force"):
        return
    source_path = resolve_path(context, os.path.join(os.path.dirname(link_name), link_target))
    effect = WriteEffect(
        EffectKind.WRITE_LINK,
        context.command,
        resolve_path(context, link_name),
        source_path=source_path,
        content=read_file(context, source_path),
    )
    add_path_effect(context, effect)


HANDLERS = frozendict({"cp": analyze_copy})
