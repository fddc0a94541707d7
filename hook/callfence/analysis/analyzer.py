"""The entry point of analysis."""

from callfence.analysis.executor import CommandExecutor
from callfence.analysis.operations import analyze_operation
from callfence.analysis.result import Analysis
from callfence.analysis.runtime.context import AnalysisState, CommandContext, Scope
from callfence.analysis.runtime.file_access import show_output
from callfence.analysis.shell.metadata import ExpansionMetadata
from callfence.analysis.shell.session import ShellSession
from callfence.analysis.specs.catalog import Catalog, load_catalog
from callfence.analysis.specs.command_line import CommandLine
from callfence.analysis.specs.program import UNKNOWN_PROGRAM
from callfence.facts.filesystem import FileSystem
from callfence.facts.workspace import Facts, create_facts
from callfence.model.command import Command
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import ToolEffect
from callfence.model.limits import AnalysisLimitError, NestingLimitError
from callfence.model.operations import CallMcpTool, OtherOperation
from callfence.model.symbols import escape_reserved
from callfence.model.tool_call import SHELL_POLICY_NAME, ToolCall
from callfence.model.unknown import UnknownFactError


def analyze(
    call: ToolCall, disk: FileSystem | None = None, catalog: Catalog | None = None
) -> Analysis:
    """Predict the effects of `call` without running any of it.

    `disk` defaults to the real one, and `catalog` to the built-in program specs.
    """
    facts = create_facts(call, disk)
    context = _create_root_context(facts, load_catalog() if catalog is None else catalog)
    context.add_effect(_create_tool_effect(call, context.command))
    try:
        for operation in call.operations:
            show_output(context, analyze_operation(context, operation))
    except AnalysisLimitError as error:
        context.report_unknown(EffectKind.UNKNOWN_LIMIT, str(error))
    except UnknownFactError as error:
        context.report_unknown(EffectKind.UNKNOWN_FACT, str(error))
    except RecursionError:
        context.report_unknown(EffectKind.UNKNOWN_LIMIT, str(NestingLimitError()))
    return Analysis(call, tuple(facts.effect_log.effects), facts, context.state.catalog)


def _create_root_context(facts: Facts, catalog: Catalog) -> CommandContext:
    """Return the context of the command that stands for the tool call itself."""
    name = facts.call.label.name
    subject = escape_reserved(facts.call.label.subject)
    cwd = escape_reserved(facts.call.cwd)
    normal_form = subject if name == SHELL_POLICY_NAME else f"{name} {subject}".strip()
    command = Command(argv=(name, subject), name=name, cwd=cwd, normal_form=normal_form)
    state = AnalysisState(
        facts=facts,
        catalog=catalog,
        executor=CommandExecutor(),
        session=ShellSession(facts.symbols),
        commands=[command],
    )
    args = CommandLine(UNKNOWN_PROGRAM, name)
    return CommandContext(state, command, args, ExpansionMetadata(), Scope(cwd))


def _create_tool_effect(call: ToolCall, command: Command) -> ToolEffect:
    return ToolEffect(
        EffectKind.TOOL,
        command,
        call.label.name,
        is_mcp=any(isinstance(operation, CallMcpTool) for operation in call.operations),
        is_internal=any(
            isinstance(operation, OtherOperation) and operation.is_internal
            for operation in call.operations
        ),
    )
