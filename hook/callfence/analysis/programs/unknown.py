"""Programs with no spec. They pass, unless their arguments look like a command that they run."""

import re

from callfence.analysis.programs.uploads import analyze_possible_upload
from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.execution import run_command
from callfence.analysis.runtime.scripts import prepare_code
from callfence.model.symbols import is_concrete
from callfence.model.taint import TaintKind

CANDIDATE_PROGRAMS = ("git", "docker", "kubectl", "terraform")
RM_OPTION = re.compile(r"-[rRf]+$|--recursive|--force")
MAX_WRAPPER_ARGUMENTS = 11  # how far into the arguments a wrapped command may start


def analyze_symbolic_program(context: CommandContext) -> str:
    """For `$PROGRAM -rf /`, evaluate the arguments with each program that they could suit."""
    executable, *arguments = context.command.argv
    concretized = prepare_code(context, executable)
    if concretized != executable:
        return run_command(context, [*concretized.split(), *arguments])
    speculative = context.with_scope(is_speculative=True)
    if arguments and RM_OPTION.match(arguments[0]):
        run_command(speculative, ["rm", *arguments])
    if arguments and is_concrete(arguments[0]):
        for program in CANDIDATE_PROGRAMS:
            run_command(speculative, [program, *arguments])
    return analyze_unknown_program(context)


def analyze_unknown_program(context: CommandContext) -> str:
    """For `some-wrapper git reset --hard`, evaluate the trailing command speculatively."""
    argv = context.command.argv
    for index, word in enumerate(argv[1:-1][:MAX_WRAPPER_ARGUMENTS], 1):
        spec = context.state.catalog.find_program(word.rpartition("/")[2])
        is_plain_rm_operand = spec.key == "rm" and not RM_OPTION.match(argv[index + 1])
        if spec.detect_after_unknown_wrapper and not is_plain_rm_operand:
            run_command(context.with_scope(is_speculative=True), argv[index:])
            break
    analyze_possible_upload(context)
    # It consumes a secret or a file on its input; other input may reappear in its output.
    return context.symbols.create_symbol(
        source
        for source in context.symbols.get_taint_sources(context.scope.stdin)
        if not source.is_secret and source.kind is not TaintKind.FILE
    )
