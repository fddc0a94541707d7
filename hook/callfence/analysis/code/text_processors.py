"""The `awk`, `perl`, `ruby` and `php` commands."""

import os
import re
from collections.abc import Mapping, Sequence

from callfence.analysis.code.actions.text import VALUE_MASKING_REGEX
from callfence.analysis.code.approximate_parser import ApproximateParser
from callfence.analysis.code.approximate_tokenizer import Dialect
from callfence.analysis.code.interpreter import interpret_program, load_program, prepare_source
from callfence.analysis.code.library import Language
from callfence.analysis.programs.process_names import filter_with_awk_program
from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.execution import run_command
from callfence.analysis.runtime.file_access import delete_path, read_file, write_file
from callfence.analysis.runtime.filter_output import limit_to_excerpt
from callfence.analysis.runtime.paths import resolve_path
from callfence.model.effect_kinds import EffectKind
from callfence.model.symbols import UNKNOWN
from callfence.model.taint import Excerpt
lazy from callfence.analysis.programs.file_servers import report_served_directory

INPUT_NAMES = ("$_", "$F", "$0", "$NF", "STDIN", "ARGF", "gets")
PHP_FRAMEWORK_SCRIPTS = ("artisan", "console")
AWK_ASSIGNMENT = re.compile(r"\w+=")
AWK_LINE_SELECTION = re.compile(r"F?NR *(?P<operator>==|<=?) *(?P<number>[0-9]{1,9})")
FIELD_VARIABLE = re.compile(r"\$\d+")
SUBSTITUTION = re.compile(r"\bs[/|#]|sub\(")
# `FS = "="` and `/(\w+)=/` both put the NAME of `NAME=value` in `$1`.
NAME_EXTRACTION = re.compile(r'FS *= *"="|\)=/')


def analyze_awk(context: CommandContext) -> str:
    args = context.args
    operands = args.operands
    program_files = args.get_values("--file")
    source = "\n".join(args.get_values("--source"))
    if not source and not program_files and operands:
        source, *operands = operands
    assignments = [word for word in operands if AWK_ASSIGNMENT.match(word)]
    input_files = [word for word in operands if word not in assignments]
    variables = {}
    for assignment in [*args.get_values("--assign"), *assignments]:
        name, _, value = assignment.partition("=")
        variables[name] = value
    if program_files:
        context, source = load_program(context, program_files)
    else:
        source = prepare_source(context, source)
    is_in_place = "inplace" in args.get_values("--include")
    output = _filter_lines(context, Dialect.AWK, source, input_files, is_in_place, variables)
    if selection := AWK_LINE_SELECTION.fullmatch(source.strip()):
        line_count = 1 if selection["operator"] == "==" else int(selection["number"])
        return limit_to_excerpt(context, output, Excerpt(line_count))
    return output


def analyze_scripting_language(context: CommandContext) -> str:
    """Analyze `perl`, `ruby` or `php`."""
    args = context.args
    operands = args.operands
    dialect = Dialect(args.spec.key)
    script_name = os.path.basename(args.get_operand(0))
    if dialect is Dialect.PHP and script_name in PHP_FRAMEWORK_SCRIPTS:
        return run_command(context, [script_name, *operands[1:]])
    if dialect is Dialect.PHP and args.has_option("-S"):
        report_served_directory(context, args.get_value("-t") or ".", args.get_value("-S"))
    if args.get_values("-r", "--eval") == ["un", "httpd"]:  # `ruby -run -e httpd`
        return run_command(context, ["ruby-httpd", *operands])
    if args.has_option("--check"):
        return UNKNOWN
    if args.has_option("--eval"):
        source = prepare_source(context, "\n".join(args.get_values("--eval")))
    else:
        context, source = load_program(context, operands)
        operands = operands[1:]
    if args.has_option("-p"):
        source += "\n;print $_"
    if args.has_option("-n", "-p") or "<>" in source or "ARGF" in source:
        return _filter_lines(context, dialect, source, operands, args.has_option("-i"), {})
    variables = dict.fromkeys(INPUT_NAMES, context.scope.stdin)
    return _interpret_dialect(context, dialect, source, operands, variables)


def _filter_lines(
    context: CommandContext,
    dialect: Dialect,
    source: str,
    input_files: list[str],
    is_in_place: bool,
    variables: dict[str, str],
) -> str:
    """Evaluate a program that loops over the lines of `input_files`, or of standard input."""
    contents = [read_file(context, word) for word in input_files or ["-"]]
    contents = [filter_with_awk_program(context, content, source) for content in contents]
    masks_values = SUBSTITUTION.search(source) and VALUE_MASKING_REGEX.search(source)
    line = UNKNOWN if masks_values else context.symbols.derive_symbol(*contents)
    line_names = [*INPUT_NAMES, "$", *FIELD_VARIABLE.findall(source)]
    variables = variables | dict.fromkeys(line_names, line)
    if context.args.get_value("-F") == "=" or NAME_EXTRACTION.search(source):
        variables["$1"] = UNKNOWN  # a variable's name is not secret
    output = _interpret_dialect(context, dialect, source, input_files, variables)
    if not is_in_place:
        _report_overwritten_inputs(context, input_files)
        return output
    for word, content in zip(input_files, contents, strict=False):
        write_file(context, word, context.symbols.derive_symbol(content), EffectKind.WRITE_EDIT)
    return ""


def _report_overwritten_inputs(context: CommandContext, input_files: list[str]) -> None:
    """`awk '{ print > "f" }' f` truncates `f` when it has read only the first buffer."""
    for word in input_files:
        if any(
            write.command.order == context.command.order and write.kind is EffectKind.WRITE_REPLACE
            for write in context.facts.overlay.list_writes(resolve_path(context, word))
        ):
            delete_path(context, word)


def _interpret_dialect(
    context: CommandContext,
    dialect: Dialect,
    source: str,
    argv: Sequence[str],
    variables: Mapping[str, str],
) -> str:
    parse_source = ApproximateParser(dialect).parse_source
    return interpret_program(context, Language.SCRIPTING, parse_source, source, argv, variables)


HANDLERS = frozendict({"awk": analyze_awk, "scripting_language": analyze_scripting_language})
