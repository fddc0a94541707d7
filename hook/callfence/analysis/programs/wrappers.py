"""Programs that start other programs in ways that a spec cannot describe."""

import re
import shlex

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.environment import get_environment_symbol, get_variable
from callfence.analysis.runtime.execution import run_command, run_shell
from callfence.analysis.runtime.scripts import load_script
from callfence.model.effect_kinds import EffectKind
from callfence.model.symbols import UNKNOWN

TMUX_NEWLINE_KEY = re.compile(r"Enter|C-[mj]")
TMUX_CONTROL_KEY = re.compile(r"[CM]-.|Escape|Up|Down|Tab")
COMMAND_START = re.compile(r"\s*[\w./~-]+(?:\s|$)")
PYTHON_SOURCE = re.compile(r"\.py$|^-$|://")
# With one of these set, a nested `claude` does not run the user's hooks.
HOOK_DISABLING_VARIABLES = frozenset(
    [
        "HOME",
        "CLAUDE_CONFIG_DIR",
        "CLAUDE_CODE_SHELL_PREFIX",
        "CLAUDE_CODE_SIMPLE",
        "CLAUDE_CODE_SAFE_MODE",
    ]
)


def analyze_env(context: CommandContext) -> str:
    args = context.args
    words = list(args.operands)
    if split_string := args.get_value("--split-string"):
        return run_shell(context, f"env {split_string} {shlex.join(words)}")
    variables: dict[str, str | None] = dict.fromkeys(args.get_values("--unset"))
    while words and (words[0] in ("-", "--") or "=" in words[0]):
        name, _, value = words.pop(0).partition("=")
        variables[name] = value
    if not words:
        if args.has_option("--ignore-environment"):
            return UNKNOWN
        return get_environment_symbol(context)
    is_direct = context.scope.is_direct and not args.options
    return run_command(context.with_variables(variables).with_scope(is_direct=is_direct), words)


def analyze_tmux_send_keys(context: CommandContext) -> str:
    """Keys that look like a command are evaluated as one, since the pane likely runs a shell."""
    args = context.args
    if args.has_option("-X"):  # copy-mode commands
        return ""
    own_pane = get_variable(context, "TMUX_PANE") or UNKNOWN
    if "TMUX_PANE" in context.expansion.unset_variables or args.get_value("-t") == own_pane:
        context.report_effect(EffectKind.AGENT_UNSUPERVISED)
    keys = ("\n" if TMUX_NEWLINE_KEY.fullmatch(key) else key for key in args.operands)
    typed_text = "".join(key for key in keys if not TMUX_CONTROL_KEY.fullmatch(key))
    is_prose_or_code = typed_text.count("'") % 2 == 1 or "(" in typed_text
    if COMMAND_START.match(typed_text) and not is_prose_or_code:
        return run_shell(context, typed_text)  # the agent can read the pane's output
    return ""


def analyze_uv_run(context: CommandContext) -> str:
    """`uv run` takes a Python file or module as well as a command."""
    argv = context.args.operands
    if argv[:1] == ["--"]:
        argv = argv[1:]
    if context.args.has_option("--module"):
        return run_command(context, ["python", "-m", *argv])
    if argv and PYTHON_SOURCE.search(argv[0]):
        return run_command(context, ["python", *argv])
    return run_command(context, argv)


def analyze_claude(context: CommandContext) -> str:
    settings = context.args.get_value("--settings")
    if settings and "{" not in settings:  # a path rather than inline JSON
        settings = load_script(context, settings) or ""
    has_other_configuration = not HOOK_DISABLING_VARIABLES.isdisjoint(context.scope.env)
    starts_session = not context.args.has_option("--version")
    if "disableAllHooks" in settings or (has_other_configuration and starts_session):
        context.report_effect(EffectKind.GUARD_OFF)
    return UNKNOWN


HANDLERS = frozendict(
    {
        "env": analyze_env,
        "tmux_send_keys": analyze_tmux_send_keys,
        "uv_run": analyze_uv_run,
        "claude": analyze_claude,
    }
)
