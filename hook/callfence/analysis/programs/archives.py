"""Programs that create and extract archives."""

import os
import re
from typing import NamedTuple

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.file_access import (
    overwrite_tracked_files,
    read_file,
    remove_moved_source,
    write_file,
)
from callfence.analysis.runtime.paths import change_directory, is_directory, resolve_path
from callfence.model.effect_kinds import EffectKind
from callfence.model.symbols import UNKNOWN
from callfence.model.taint import RepositoryScope
lazy from callfence.analysis.programs.extraction import Extraction, report_overwritten_files

ARCHIVE_SUFFIX = re.compile(r"\.(?:tar|t?[gx]z|t?bz2?|t?zst|zip)\b", re.IGNORECASE)
UNZIP_READ_ONLY_OPTIONS = ("-l", "-t", "-p", "-c", "-v", "-z", "-Z")
TAR_NON_OVERWRITING_OPTIONS = ("--no-clobber", "--backup", "--one-top-level", "--to-command")


class TarArguments(NamedTuple):
    bundled_options: str  # the `czf` of `tar czf a.tgz`, which has no dash
    archive: str
    members: list[str]


def analyze_tar(context: CommandContext) -> str:
    args = context.args
    tar_args = _parse_tar_arguments(context)
    if not args.has_option("--create") and "c" not in tar_args.bundled_options:
        return _read_tar_archive(context, tar_args)
    member_context = change_directory(context, args.get_value("--directory"))
    inputs = [read_file(member_context, member) for member in tar_args.members]
    if args.has_option("--files-from"):
        inputs.append(context.scope.stdin)
    content = context.symbols.derive_symbol(*inputs)
    paths = [resolve_path(member_context, member) for member in tar_args.members]
    return _write_archive(context, tar_args.archive, content, paths, EffectKind.WRITE_REPLACE)


def analyze_zip(context: CommandContext) -> str:
    archive, *members = context.args.operands or ["-"]
    content = context.symbols.derive_symbol(*(read_file(context, member) for member in members))
    return _write_archive(context, archive, content, members, EffectKind.WRITE_APPEND)


def analyze_unzip(context: CommandContext) -> str:
    """unzip prompts before it overwrites a file, so only `-o` or piped input can confirm that."""
    args = context.args
    if args.has_option(*UNZIP_READ_ONLY_OPTIONS):
        return UNKNOWN
    _write_unknown_members(context)
    is_confirmed = args.has_option("-o") or bool(context.scope.stdin)
    if is_confirmed and args.operands and not args.has_option("-n"):
        archive, *names = args.operands
        words = args.canonical_words
        excluded_names = words[words.index("-x") :] if args.has_option("-x") else []
        extraction = Extraction(
            archive=archive,
            output_directory=args.get_value("--directory"),
            selected_names=[name for name in names if name not in excluded_names],
            excluded_names=[name for name in names if name in excluded_names],
            flattens_paths=args.has_option("-j"),
            is_forced=True,
        )
        report_overwritten_files(context, extraction)
    return UNKNOWN


def analyze_template_download(context: CommandContext) -> str:
    """With `--force`, degit and giget extract a template over the files of their second operand."""
    directory = context.args.get_operand(1, ".")
    is_forced = context.args.has_option("--force") and is_directory(context, directory)
    if is_forced and context.facts.disk.list_directory(resolve_path(context, directory)):
        overwrite_tracked_files(context, directory)
    return UNKNOWN


def _parse_tar_arguments(context: CommandContext) -> TarArguments:
    operands = list(context.args.operands)
    bundled_options = ""
    if operands and operands[0] == context.command.argv[1]:
        bundled_options = operands.pop(0)
    if "f" in bundled_options and operands:
        archive = operands.pop(0)
    else:
        archive = context.args.get_value("--file") or "-"
    return TarArguments(bundled_options, archive, operands)


def _read_tar_archive(context: CommandContext, tar_args: TarArguments) -> str:
    args = context.args
    content = read_file(context, tar_args.archive)
    sources = context.symbols.get_taint_sources(content)
    if any(source.scope is RepositoryScope.COMPLETE_TREE for source in sources):
        # `git archive HEAD | tar -x` overwrites every tracked file.
        overwrite_tracked_files(context, args.get_value("--directory"))
    if args.has_option("--to-stdout") or "O" in tar_args.bundled_options:
        return context.symbols.derive_symbol(content)
    if args.has_option("--extract") or "x" in tar_args.bundled_options:
        _extract_tar_archive(context, tar_args)
    return UNKNOWN


def _extract_tar_archive(context: CommandContext, tar_args: TarArguments) -> None:
    args = context.args
    _write_unknown_members(context)
    if args.has_option(*TAR_NON_OVERWRITING_OPTIONS) or "k" in tar_args.bundled_options:
        return
    stripped_count = args.get_value("--strip-components")
    extraction = Extraction(
        archive=tar_args.archive,
        output_directory=args.get_value("--directory"),
        selected_names=tar_args.members,
        excluded_names=args.get_values("--exclude"),
        stripped_component_count=int(stripped_count[:9]) if stripped_count.isdecimal() else 0,
        is_forced=args.has_option("--overwrite"),
    )
    report_overwritten_files(context, extraction)


def _write_unknown_members(context: CommandContext) -> None:
    output_directory = resolve_path(context, context.args.get_value("--directory"))
    write_file(context, os.path.join(output_directory, UNKNOWN), UNKNOWN, EffectKind.WRITE_EDIT)


def _write_archive(
    context: CommandContext, archive: str, content: str, members: list[str], kind: EffectKind
) -> str:
    """Report a write of `content` to `archive`, and return the command's standard output."""
    if archive != "-":
        # `tar cf a.py b.py` takes the first member for the archive's name.
        is_misdirected = ARCHIVE_SUFFIX.search(archive) is None
        write_file(context, archive, content, kind, is_unrelated=is_misdirected)
    if context.args.has_option("--move"):
        for member in members:
            remove_moved_source(context, member, archive)
    return content if archive == "-" else ""


HANDLERS = frozendict(
    {
        "tar": analyze_tar,
        "zip": analyze_zip,
        "unzip": analyze_unzip,
        "template": analyze_template_download,
    }
)
