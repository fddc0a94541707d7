"""Report the effects that a program's spec declares."""

import os
import re

from callfence.analysis.runtime.argument_matching import is_dry_run, matches_arguments
from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.environment import (
    create_remote_context,
    create_secret_symbol,
    create_tainted_symbol,
)
from callfence.analysis.runtime.execution import run_command, run_shell
from callfence.analysis.runtime.file_access import (
    clear_directory,
    delete_path,
    read_file,
    write_file,
)
from callfence.analysis.runtime.filter_output import derive_filter_output
from callfence.analysis.runtime.paths import is_file, resolve_path
from callfence.analysis.runtime.scripts import prepare_code
from callfence.analysis.runtime.truncation import report_truncated_input
from callfence.analysis.specs.program import OutputTaint
from callfence.model.effect_kinds import expand_effect_families
from callfence.model.symbols import UNKNOWN
from callfence.model.taint import TaintKind

SYSTEM_KINDS = expand_effect_families("system")
LIST_TAINT_KINDS = frozendict(
    {
        OutputTaint.REPOSITORY: TaintKind.REPOSITORY,
        OutputTaint.UNFILTERED_LIST: TaintKind.UNFILTERED_LIST,
    }
)
ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
PACKAGE_SCRIPT_SHORTHAND = re.compile(r"^(npm|pnpm|yarn|bun):")  # `concurrently npm:build`
VERSION_SPECIFIER = re.compile(r"(?<=\w)(?:@|==).*")  # `uvx ruff@0.4`


def apply_spec(context: CommandContext) -> str:
    """Report the declared effects, wrapped commands and file accesses. Return the output."""
    return _apply_patterns(context) + _run_wrapped_commands(context) + _access_files(context)


def _apply_patterns(context: CommandContext) -> str:
    spec = context.args.spec
    operands = context.args.operands
    if not (spec.effects or spec.output_taint):
        return ""
    if is_dry_run(context) or operands[:1] == ["help"]:
        return ""
    for pattern, kinds in spec.effects:
        if matches_arguments(context, pattern):
            for kind in kinds:
                if not (kind in SYSTEM_KINDS and context.command.is_in_container):
                    context.report_effect(kind)
    return "".join(
        _create_tainted_output(context, taint)
        for pattern, taint in spec.output_taint
        if matches_arguments(context, pattern)
    )


def _create_tainted_output(context: CommandContext, taint: OutputTaint) -> str:
    if taint is OutputTaint.SECRET:
        name = context.args.spec.secret_name or f"what {context.command.name} stores"
        return create_secret_symbol(context, name)
    return create_tainted_symbol(context, LIST_TAINT_KINDS[taint]) + "\n"


def _run_wrapped_commands(context: CommandContext) -> str:
    args = context.args
    if any(matches_arguments(context, pattern) for pattern in args.spec.dry_run_patterns):
        return ""
    if args.spec.runs_remotely:
        context = create_remote_context(context, context.command.name)
    if words := args.select_words(args.spec.script_args):
        return run_shell(context, prepare_code(context, " ".join(words)))
    if scripts := args.select_words(args.spec.script_list_args):
        scripts = [PACKAGE_SCRIPT_SHORTHAND.sub(r"\1 run ", script) for script in scripts]
        return "".join(run_shell(context, prepare_code(context, script)) for script in scripts)
    if argv := args.select_words(args.spec.command_args):
        return _run_wrapped_argv(context, argv)
    return ""


def _run_wrapped_argv(context: CommandContext, argv: list[str]) -> str:
    if argv[0] == "--":
        argv.pop(0)
    variables = {}
    while argv and ASSIGNMENT.match(argv[0]):
        name, _, value = argv.pop(0).partition("=")
        variables[name] = value
    if argv and context.args.spec.accepts_version_suffix:
        argv[0] = VERSION_SPECIFIER.sub("", argv[0])
    return run_command(context.with_variables(variables), argv)


def _report_misdirected_outputs(context: CommandContext) -> None:
    """Report each generated file that replaces a file of another type, as in `cc -o main.c`."""
    for selectors, suffixes in context.args.spec.generated_files:
        for word in context.args.select_words(selectors):
            if is_file(context, word) and not _may_be_earlier_output(context, word, suffixes):
                write_file(context, word, UNKNOWN, is_unrelated=True)


def _may_be_earlier_output(context: CommandContext, word: str, suffixes: tuple[str, ...]) -> bool:
    disk = context.facts.disk
    path = resolve_path(context, word)
    name = os.path.basename(path).lower()
    if "." not in name or name.endswith(suffixes):
        return True
    return disk.is_executable(path) and disk.read_text(path) is None  # `libshop.so.1`


def _access_files(context: CommandContext) -> str:
    args = context.args
    spec = args.spec
    for word in args.select_words(spec.input_files):
        read_file(context, word)
    output = ""
    if spec.printed_files:
        inputs = args.select_words(spec.printed_files) or ["-"]
        input_text = "\n".join(read_file(context, word) for word in inputs)
        output = derive_filter_output(context, input_text)
        if any(matches_arguments(context, pattern) for pattern in spec.no_output_patterns):
            output = UNKNOWN
    for word in args.select_words(spec.deleted_files):
        delete_path(context, word, is_recursive=args.has_option("--recursive"))
    for pattern, selectors in spec.cleared_directories:
        directories = args.select_words(selectors)
        if directories and matches_arguments(context, pattern) and not is_dry_run(context):
            for word in filter(None, directories):
                clear_directory(context, word)
    _report_misdirected_outputs(context)
    output_files = args.select_words(spec.output_files)
    for word in output_files:
        if not spec.selects_lines:  # `sort -o` and `sponge` read all of their input first
            report_truncated_input(context, word)
        write_file(context, word, output or UNKNOWN)
    is_redirected = bool(output_files) and output_files != ["-"]
    return UNKNOWN if is_redirected else output
