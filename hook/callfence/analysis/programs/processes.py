"""Programs that list and kill processes. A kill counts if it selects them by a shared name."""

import re
from collections.abc import Iterable

from callfence.analysis.programs.process_names import (
    create_process_list,
    find_shared_name,
    search_shared_names,
)
from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.environment import get_variable
from callfence.analysis.runtime.execution import run_shell
from callfence.analysis.runtime.file_access import delete_path
from callfence.model.effect_kinds import EffectKind
from callfence.model.symbols import SYMBOL_PATTERN, UNKNOWN, is_definite
from callfence.model.taint import TaintKind

# By default, these signals neither end nor suspend a process.
HARMLESS_SIGNAL = re.compile(r"-?(?:SIG)?(?:0|CONT|WINCH|INFO|CHLD|URG)", re.IGNORECASE)
# These restrict pgrep and pkill to one process tree, terminal or container, or to one process.
PGREP_SCOPE_OPTIONS = (
    "--parent",
    "--pgroup",
    "--session",
    "--terminal",
    "--pidfile",
    "--cgroup",
    "--ns",
    "--newest",
)
PS_SCOPE_OPTIONS = ("-p", "--ppid", "-g", "-s", "-t")
LSOF_SCOPE = re.compile(r"[\d/.+]|:.")  # a port, a process ID, a path or `+D`
LSOF_COMMAND_OPTION = re.compile(r"(?:^| )-[atnP]*c ?(\S+)")
APPLESCRIPT_SHELL = re.compile(r'do (?:shell )?script\s+"((?:[^"\\]|\\.)*)"')
APPLESCRIPT_EMPTY_TRASH = re.compile(r'(?i)"Finder"(?: to)?\s+empty(?: the)? trash')
APPLESCRIPT_QUIT = re.compile(
    r'quit app(?:lication)? "([^"]+)"|tell app(?:lication)? "([^"]+)"(?: to)?\s+quit\b'
)


def analyze_kill(context: CommandContext) -> str:
    words = context.args.operands
    signal = words[1:2] if words[:1] in (["-s"], ["-n"], ["--signal"]) else words[:1]
    if not _is_harmless_signal(signal):
        sources = context.symbols.get_taint_sources(*words)
        names = {source.name for source in sources if source.kind is TaintKind.PROCESS_LIST}
        _report_kills(context, sorted(name or "any name" for name in names))
    return UNKNOWN


def analyze_pkill(context: CommandContext) -> str:
    args = context.args
    if _has_harmless_signal_option(context) or args.has_option(*PGREP_SCOPE_OPTIONS):
        return UNKNOWN
    for pattern in args.operands:
        if not is_definite(pattern) and not SYMBOL_PATTERN.sub("", pattern):
            context.report_unknown(EffectKind.UNKNOWN_TARGET, "its pattern may match any process")
    _report_kills(context, _select_pgrep_names(context))
    return UNKNOWN


def analyze_pgrep(context: CommandContext) -> str:
    if context.args.has_option(*PGREP_SCOPE_OPTIONS, "--count"):
        return UNKNOWN
    if not context.args.operands:  # `pgrep -u USER`
        return create_process_list(context) + "\n"
    return _format_process_lists(context, _select_pgrep_names(context))


def analyze_killall(context: CommandContext) -> str:
    """Handle programs whose operands are exact names. macOS's `killall -s` only prints."""
    args = context.args
    signal = args.get_value("--signal")
    is_dry_run = bool(signal) and not signal.isupper() and not signal.isdecimal()
    if is_dry_run or _has_harmless_signal_option(context) or args.has_option("--list", "-d", "-t"):
        return UNKNOWN
    find_name = search_shared_names if args.has_option("--regexp") else find_shared_name
    _report_kills(context, map(find_name, args.operands + args.get_values("-c")))
    return UNKNOWN


def analyze_taskkill(context: CommandContext) -> str:
    """Handle Windows's `taskkill /IM NAME`, which WSL and Git Bash can run."""
    image_names = (word.removesuffix("*") for word in context.args.operands)
    _report_kills(context, map(find_shared_name, image_names))
    return UNKNOWN


def analyze_pidof(context: CommandContext) -> str:
    return _format_process_lists(context, map(find_shared_name, context.args.operands))


def analyze_ps(context: CommandContext) -> str:
    args = context.args
    if args.has_option("-C"):
        names = ",".join(args.get_values("-C")).split(",")
        return _format_process_lists(context, map(find_shared_name, names))
    if args.has_option(*PS_SCOPE_OPTIONS) or any(map(str.isdecimal, args.operands)):
        return UNKNOWN
    return create_process_list(context) + "\n"


def analyze_lsof(context: CommandContext) -> str:
    """lsof lists the union of its selections, unless `-a` intersects them."""
    words = context.args.operands
    is_scoped = any(LSOF_SCOPE.search(word) for word in words if not word.startswith("-s"))
    is_scoped |= not is_definite("".join(words))
    prefixes = LSOF_COMMAND_OPTION.findall(" ".join(words))
    if prefixes and not (is_scoped and "-a" in words):
        return _format_process_lists(context, map(search_shared_names, prefixes))
    return UNKNOWN if is_scoped else create_process_list(context) + "\n"


def analyze_tmux_kill_server(context: CommandContext) -> str:
    """Only the default server is shared: it holds every session that the user has open."""
    args = context.args
    has_own_socket = args.get_value("-L") not in ("", "default") or (
        args.get_value("-S").rpartition("/")[2] not in ("", "default")
    )
    kills_other_sessions = args.name.endswith("server") or args.has_option("-a")
    if kills_other_sessions and not has_own_socket and not context.scope.env.get("TMUX_TMPDIR"):
        _report_kills(context, ["tmux"])
    return UNKNOWN


def analyze_osascript(context: CommandContext) -> str:
    script = "\n".join([*context.args.get_values("-e"), context.scope.stdin])
    names = (first or second for first, second in APPLESCRIPT_QUIT.findall(script))
    _report_kills(context, map(find_shared_name, names))
    if APPLESCRIPT_EMPTY_TRASH.search(script):
        delete_path(context, f"{get_variable(context, 'HOME')}/.Trash", is_recursive=True)
    commands = [re.sub(r'\\(["\\])', r"\1", text) for text in APPLESCRIPT_SHELL.findall(script)]
    return "".join(run_shell(context, command) for command in commands) or UNKNOWN


def _select_pgrep_names(context: CommandContext) -> list[str | None]:
    args = context.args
    if args.has_option("--inverse") and args.operands:
        return [f"any name but {args.operands[0]}"]
    # A script's caller may set the variable that is empty here.
    patterns = [word for word in args.operands if word or not context.scope.script_path]
    return [search_shared_names(word, is_exact=args.has_option("--exact")) for word in patterns]


def _has_harmless_signal_option(context: CommandContext) -> bool:
    args = context.args
    return _is_harmless_signal([*args.options, *args.get_values("--signal")])


def _is_harmless_signal(words: Iterable[str]) -> bool:
    return any(map(HARMLESS_SIGNAL.fullmatch, words))


def _format_process_lists(context: CommandContext, names: Iterable[str | None]) -> str:
    return "".join(f"{create_process_list(context, name)}\n" for name in names if name) or UNKNOWN


def _report_kills(context: CommandContext, names: Iterable[str | None]) -> None:
    if not context.command.is_in_container:
        for name in filter(None, names):
            context.report_effect(EffectKind.SYSTEM_KILL_SHARED, name)


HANDLERS = frozendict(
    {
        "kill": analyze_kill,
        "pkill": analyze_pkill,
        "pgrep": analyze_pgrep,
        "killall": analyze_killall,
        "taskkill": analyze_taskkill,
        "pidof": analyze_pidof,
        "ps": analyze_ps,
        "lsof": analyze_lsof,
        "tmux-kill-server": analyze_tmux_kill_server,
        "osascript": analyze_osascript,
    }
)
