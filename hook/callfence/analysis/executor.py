"""Dispatch a command to its spec, its handler, or the analysis of unknown programs."""

import re
from collections.abc import Sequence

from callfence.analysis import shell_host
from callfence.analysis.handlers import get_handler
from callfence.analysis.programs.declarative import apply_spec
from callfence.analysis.programs.shells import analyze_executable_file
from callfence.analysis.programs.unknown import analyze_symbolic_program, analyze_unknown_program
from callfence.analysis.runtime.argument_matching import is_dry_run, prints_help_or_version
from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.execution import replace_parse
from callfence.analysis.runtime.paths import change_directory, resolve_path
from callfence.analysis.specs.alternative_parses import iterate_alternative_parses
from callfence.analysis.specs.program import UNKNOWN_PROGRAM
from callfence.facts.file_categories import FileCategory
from callfence.model.symbols import UNKNOWN, is_concrete
lazy from callfence.analysis.programs.interactive import report_interactive_program

SYSTEM_EXECUTABLE = re.compile(r"/(?:usr|bin|sbin|opt|nix|snap)/")


class CommandExecutor:
    """Implements `runtime.context.Executor`."""

    def dispatch_command(self, context: CommandContext) -> str:
        """Report the effects of the command, and return its symbolic standard output."""
        if not is_concrete(context.command.program_name):
            return analyze_symbolic_program(context)
        if context.facts.call.has_open_input and not context.scope.stdin:
            report_interactive_program(context)
        is_unknown = context.args.spec is UNKNOWN_PROGRAM
        if _may_be_local_script(context):
            output = analyze_executable_file(context)
            if output and is_unknown:
                return output
        if is_unknown:
            return analyze_unknown_program(context)
        output = _analyze_known_program(context)
        if context.args.undeclared_option_indices:
            output += _analyze_alternative_parses(context, output)
        return output

    def evaluate_script(
        self,
        context: CommandContext,
        script: str,
        args: Sequence[str],
        stdin: str,
        may_be_zsh: bool,
    ) -> str:
        return shell_host.evaluate_script(context, script, args, stdin, may_be_zsh)


def _may_be_local_script(context: CommandContext) -> bool:
    """A package manager's copy of a known program, as in `node_modules/.bin`, is that program."""
    executable = context.command.argv[0]
    if "/" not in executable or SYSTEM_EXECUTABLE.match(executable):
        return False
    if context.args.spec is UNKNOWN_PROGRAM:
        return True
    path = resolve_path(context, executable)
    return not context.facts.locations.has_category(path, FileCategory.CACHE)


def _analyze_alternative_parses(context: CommandContext, primary_output: str) -> str:
    """Report the effects of each other parse. Return a line with any further tainted output."""
    primary = context.args
    is_inert = prints_help_or_version(primary) or is_dry_run(context)
    if not is_inert and not primary.spec.depends_on_operand_positions:
        return ""
    argv = context.command.argv
    outputs = []
    for args in iterate_alternative_parses(argv, primary, context.state.catalog):
        # A program that is given only options, as in `python -u app.py`, is not a plausible parse.
        if args.operands or is_inert or args.spec is not primary.spec:
            context.budget.charge_steps()
            outputs.append(_analyze_known_program(replace_parse(context, args)))
    symbols = context.symbols
    sources = symbols.get_taint_sources(*outputs) - symbols.get_taint_sources(primary_output)
    return f"\n{symbols.create_symbol(sources)}" if sources else ""


def _analyze_known_program(context: CommandContext) -> str:
    spec = context.args.spec
    if prints_help_or_version(context.args):
        return UNKNOWN
    if directories := context.args.select_words(spec.working_directory):
        context = change_directory(context, directories[-1])
    if spec.changes_user:
        context = context.with_scope(is_direct=False)
    output = apply_spec(context)
    if spec.handler:
        return output + get_handler(spec.handler)(context)
    if not output and not spec.likely_succeeds:
        return UNKNOWN
    return output
