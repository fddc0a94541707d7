"""`ssh` and `ansible`, whose commands run on a host where local facts prove nothing."""

import re
from itertools import dropwhile

from callfence.analysis.runtime.argument_matching import is_dry_run
from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.environment import create_remote_context
from callfence.analysis.runtime.execution import run_shell
from callfence.analysis.runtime.file_access import delete_path, request_url
from callfence.analysis.runtime.scripts import prepare_code
from callfence.model.effect_kinds import EffectKind
from callfence.model.symbols import UNKNOWN
from callfence.model.urls import parse_host

MAX_SHORT_OPTION_LENGTH = len("-tt")
ANSIBLE_COMMAND_MODULES = ("", "command", "shell", "raw")  # `command` is the default
ANSIBLE_PATH_ARGUMENT = re.compile(r"""\b(?:path|dest|name)=["']?([^\s"']+)""")


def analyze_ssh(context: CommandContext) -> str:
    args = context.args
    stdin = context.scope.stdin
    destination = args.get_operand(0)
    if not destination or args.has_option("-G", "-V"):  # these print and exit
        return UNKNOWN
    host = parse_host(destination)
    if args.has_option("-R"):
        context.report_effect(EffectKind.NET_TUNNEL, host)
    remote_context = create_remote_context(context, host)
    # Options may also follow the destination: `ssh host -t -- ls`.
    command_words = list(dropwhile(_is_short_option, args.operands[1:]))
    if not command_words:  # the login shell runs the input
        request_url(context, destination)
        return run_shell(remote_context, prepare_code(context, stdin), stdin="")
    runs_stdin = command_words[-1].endswith(("sh", "sh -s")) or "-s" in command_words
    sends_stdin = not runs_stdin and bool(context.symbols.get_taint_sources(stdin))
    request_url(context, destination, stdin if sends_stdin else "")
    return run_shell(remote_context, prepare_code(context, " ".join(command_words))) or UNKNOWN


def analyze_ansible(context: CommandContext) -> str:
    """Handle an ad hoc task that runs a command or removes a path on the matching hosts."""
    args = context.args
    if not args.operands or is_dry_run(context):
        return UNKNOWN
    remote_context = create_remote_context(context, parse_host(args.operands[0]))
    module = args.get_value("--module-name").rpartition(".")[2]
    arguments = args.get_value("--args")
    if module in ANSIBLE_COMMAND_MODULES:
        return run_shell(remote_context, prepare_code(context, arguments)) or UNKNOWN
    if module == "file" and "state=absent" in arguments:
        for path in ANSIBLE_PATH_ARGUMENT.findall(arguments):
            delete_path(remote_context, path, is_recursive=True)
    return UNKNOWN


def _is_short_option(word: str) -> bool:
    return word.startswith("-") and len(word) <= MAX_SHORT_OPTION_LENGTH


HANDLERS = frozendict({"ssh": analyze_ssh, "ansible": analyze_ansible})
