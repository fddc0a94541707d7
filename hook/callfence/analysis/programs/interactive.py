"""Shells and interpreters that wait for input, which an agent could send without another check."""

import os
import re
from functools import cache
from typing import NamedTuple

from callfence.analysis.runtime.context import CommandContext
from callfence.model.effect_kinds import EffectKind
from callfence.storage.resources import load_resource

VERSION_SUFFIX = re.compile(r"(?<=[a-z])[\d.]+$")  # python3.15
STDIN_OPERANDS = ("-", "/dev/stdin")
CAUSE = (
    "it waits for commands on its input, which this agent can send without a check. "
    "Pass them as an argument or a here-document"
)


class InteractiveProgram(NamedTuple):
    """rules/interactive.toml documents the fields."""

    interactive_options: list[str]
    interactive_modules: list[str]
    batch_options: list[str]
    max_operands: int


def report_interactive_program(context: CommandContext) -> None:
    """Report the command if it would execute its standard input, which the call has left open."""
    name = os.path.basename(context.command.argv[0])
    programs = _load_programs()
    program = programs.get(name) or programs.get(VERSION_SUFFIX.sub("", name))
    has_subcommand = " " in context.args.name
    if program and not has_subcommand and _is_interactive(context, program):
        context.report_unknown(EffectKind.UNKNOWN_PROGRAM, CAUSE)


def _is_interactive(context: CommandContext, program: InteractiveProgram) -> bool:
    args = context.args
    if args.has_option(*program.interactive_options):
        return True
    if args.get_value("-m") in program.interactive_modules:
        return True
    words = context.command.argv[1:]
    if args.has_option(*program.batch_options) or not set(words).isdisjoint(program.batch_options):
        return False
    return len(args.operands) <= program.max_operands or args.operands[0] in STDIN_OPERANDS


@cache
def _load_programs() -> dict[str, InteractiveProgram]:
    resource = load_resource("interactive")
    return {
        name: InteractiveProgram(
            interactive_options=table.get("interactive_options", "").split(),
            interactive_modules=table.get("interactive_modules", "").split(),
            batch_options=f"{table['batch_options']} {resource['batch_options']}".split(),
            max_operands=table.get("max_operands", 0),
        )
        for table in resource["programs"]
        for name in table["names"].split()
    }
