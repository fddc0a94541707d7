"""Load the program that an interpreter's command line names, and evaluate it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from callfence.analysis.code.actions.files import flush_all_files
from callfence.analysis.code.evaluator import Evaluator
from callfence.analysis.code.expressions import EXPRESSION_EVALUATORS
from callfence.analysis.code.library import Language
from callfence.analysis.code.state import BlockExit, ProgramState
from callfence.analysis.code.statements import STATEMENT_EVALUATORS
from callfence.analysis.code.syntax import Parser
from callfence.analysis.code.values import Value
from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.file_access import request_url
from callfence.analysis.runtime.scripts import enter_script, load_script, prepare_code
from callfence.model.effect_kinds import EffectKind
from callfence.model.limits import AnalysisLimitError
from callfence.model.symbols import SYMBOL_PATTERN, UNKNOWN

NODE_EVALUATORS = frozendict({**EXPRESSION_EVALUATORS, **STATEMENT_EVALUATORS})


def prepare_source(context: CommandContext, source: str) -> str:
    """Treat `source` as unread code if it has only symbols. Among literal code, they are data."""
    has_literal_code = bool(SYMBOL_PATTERN.sub("", source).strip())
    return source if has_literal_code else prepare_code(context, source)


def load_program(context: CommandContext, operands: Sequence[str]) -> tuple[CommandContext, str]:
    """Return the context and source of the program in `operands[0]`, or else in standard input."""
    if not operands or operands[0] in ("-", "/dev/stdin"):
        return context, prepare_source(context, context.scope.stdin)
    location = operands[0]
    if "://" in location:  # Deno and uv download it
        return context, prepare_code(context, request_url(context, location))
    source = load_script(context, location)
    if source is None:
        return context, ""
    # Library calls are effects of the interpreter's command, but the file is what contains them.
    script_context = enter_script(context, location)
    command = replace(context.command, script_path=script_context.scope.script_path)
    return replace(script_context, command=command), prepare_source(context, source)


def interpret_program(
    context: CommandContext,
    language: Language,
    parse_source: Parser,
    source: str,
    argv: Sequence[str],
    variables: Mapping[str, Value],
) -> str:
    """Report the effects of `source`, and return its output. `variables` are predefined."""
    state = ProgramState(context, language, argv)
    state.source = source
    evaluator = Evaluator(state, parse_source, NODE_EVALUATORS, variables)
    try:
        with suppress(BlockExit):
            result = evaluator.evaluate_source(source)
            if context.args.has_option("--print"):
                state.output.append(state.convert_to_text(result))
    except AnalysisLimitError as error:
        context.report_unknown(EffectKind.UNKNOWN_LIMIT, str(error))
    except RecursionError, MemoryError:  # `ast.parse` raises the latter when its stack overflows
        context.report_unknown(EffectKind.UNKNOWN_LIMIT, "the code is nested too deeply")
    flush_all_files(state)
    return "".join(state.output) or UNKNOWN
