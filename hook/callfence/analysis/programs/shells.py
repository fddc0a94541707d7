"""Shell interpreters, and files that are executed by path."""

import os
import re
from collections.abc import Sequence

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.environment import create_tainted_symbol, get_variable
from callfence.analysis.runtime.execution import run_command, run_shell, start_command
from callfence.analysis.runtime.file_access import SOCKET_PATH
from callfence.analysis.runtime.scripts import load_script, load_shell_script, prepare_code
from callfence.analysis.specs.command_line import parse_command_line
from callfence.model.effect_kinds import EffectKind
from callfence.model.symbols import UNKNOWN, is_concrete
from callfence.model.taint import TaintKind

MODELLED_SET_OPTIONS = ("-e", "-u", "-x")
PLUS_OPTION_OR_SEPARATOR = re.compile(r"\+\w+|--?")
MAX_SHEBANG_LENGTH = 200


def analyze_shell(context: CommandContext) -> str:
    args = context.args
    if args.has_option("-n", "--version"):
        return UNKNOWN
    for startup_file in (get_variable(context, "BASH_ENV"), args.get_value("--rcfile")):
        if startup_file and is_concrete(startup_file) and not context.scope.script_path:
            _run_script_file(context, [startup_file])
    operands = _skip_plus_options(args.operands)
    prelude = "".join(f"set {name}\n" for name in MODELLED_SET_OPTIONS if args.has_option(name))
    is_zsh = context.command.name == "zsh"
    if args.has_option("-c"):
        script, *script_args = operands or [""]
        script = prelude + prepare_code(context, script)
        return run_shell(context, script, script_args, may_be_zsh=is_zsh)
    if operands and not args.has_option("-s"):
        return _run_script_file(start_command(context, operands), operands, prelude)
    if any(map(SOCKET_PATH.match, context.expansion.redirection_targets)):
        context.report_effect(EffectKind.NET_SHELL)
    script = prepare_code(context, context.scope.stdin)
    output = run_shell(context, prelude + script, ["sh", *operands], stdin="", may_be_zsh=is_zsh)
    if args.has_option("-i") or not is_concrete(script.strip()[:1]):
        output += create_tainted_symbol(context, TaintKind.SHELL)
    return output


def analyze_executable_file(context: CommandContext) -> str:
    """Evaluate a script with the interpreter in its shebang. Return "" if it is not a script."""
    argv = context.command.argv
    text = load_script(context, argv[0])
    if text is None:
        return ""
    interpreter, *interpreter_args = _parse_shebang(text)
    if parse_command_line([interpreter, *interpreter_args], context.state.catalog).spec.key == "sh":
        return _run_script_file(context, argv)
    command = [os.path.basename(interpreter), *interpreter_args, *argv]
    return run_command(context, command) or UNKNOWN


def _parse_shebang(text: str) -> list[str]:
    """Return the interpreter's words, without `env` and without options."""
    if not text.startswith("#!"):
        return ["sh"]
    words = text[len("#!") : MAX_SHEBANG_LENGTH].partition("\n")[0].split()
    return [word for word in words if not word.endswith("/env") and word[0] != "-"] or ["sh"]


def _skip_plus_options(operands: list[str]) -> list[str]:
    """The option parser takes `+x` and `+o name` for operands."""
    while operands and PLUS_OPTION_OR_SEPARATOR.fullmatch(operands[0]):
        takes_value = operands[0] in ("+o", "+O")
        operands = operands[2:] if takes_value else operands[1:]
    return operands


def _run_script_file(context: CommandContext, argv: Sequence[str], prelude: str = "") -> str:
    script_context, script = load_shell_script(context, argv[0])
    if script is None:
        return UNKNOWN
    return run_shell(script_context, prelude + script, argv) or UNKNOWN


HANDLERS = frozendict({"sh": analyze_shell})
