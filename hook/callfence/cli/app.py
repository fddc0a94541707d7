"""The registry of subcommands, and the entry point that dispatches to one."""

import os
import sys
from collections.abc import Callable
from typing import NamedTuple, override

import click

from callfence.cli.completion import COMPLETION_VARIABLE, completion_option
from callfence.cli.output import EXIT_FAILURE, print_error
lazy from callfence.cli.commands.allow import allow_rules
lazy from callfence.cli.commands.check import check_call
lazy from callfence.cli.commands.compile import compile_sentences
lazy from callfence.cli.commands.critique import critique_policy
lazy from callfence.cli.commands.doctor import diagnose_installation
lazy from callfence.cli.commands.hook import describe_hook
lazy from callfence.cli.commands.init import initialize_policy
lazy from callfence.cli.commands.install import install_hook
lazy from callfence.cli.commands.log import show_log
lazy from callfence.cli.commands.pause import pause_rules
lazy from callfence.cli.commands.report import write_report
lazy from callfence.cli.commands.rules import show_rules
lazy from callfence.cli.commands.show import show_file
lazy from callfence.cli.commands.snapshots import show_snapshots
lazy from callfence.cli.commands.test import verify_examples
lazy from callfence.cli.commands.trust import trust_project
lazy from callfence.cli.commands.undo import undo_call
lazy from callfence.cli.commands.uninstall import uninstall_hook


class Subcommand(NamedTuple):
    # Naming a lazily imported command loads its module, so each name is wrapped in a lambda.
    load_command: Callable[[], click.Command]
    summary: str  # at most 65 characters, to fit on one line of `callfence --help`


# In the order of `callfence --help`. A command's own help text is its function's docstring.
SUBCOMMANDS = frozendict(
    install=Subcommand(lambda: install_hook, "Register callfence in an agent's settings."),
    uninstall=Subcommand(lambda: uninstall_hook, "Remove callfence from an agent's settings."),
    doctor=Subcommand(lambda: diagnose_installation, "Check that this project is protected."),
    check=Subcommand(lambda: check_call, "Show a command's verdict, without running it."),
    show=Subcommand(lambda: show_file, "Print a file with its secrets masked."),
    rules=Subcommand(lambda: show_rules, "List the rules in force, or show one in full."),
    init=Subcommand(lambda: initialize_policy, "Write a starter policy."),
    compile=Subcommand(lambda: compile_sentences, "Have a model turn sentences into exact rules."),
    test=Subcommand(lambda: verify_examples, "Check your rules against their examples."),
    critique=Subcommand(lambda: critique_policy, "Find broken, vague and overreaching rules."),
    trust=Subcommand(lambda: trust_project, "Approve what this project's policy grants."),
    allow=Subcommand(lambda: allow_rules, "Suspend one rule in this project for a while."),
    pause=Subcommand(lambda: pause_rules, "Suspend all soft and ask rules for a while."),
    snapshots=Subcommand(lambda: show_snapshots, "List the calls that changed or removed files."),
    undo=Subcommand(lambda: undo_call, "Restore the files that a call changed or removed."),
    log=Subcommand(lambda: show_log, "List the calls that matched a rule."),
    report=Subcommand(lambda: write_report, "Summarize the log as an HTML page."),
    hook=Subcommand(lambda: describe_hook, "Answer one hook event. The agent runs this."),
)


class LazyGroup(click.Group):
    """A group that imports only the subcommand that runs.

    Its `commands` are placeholders, which suffice for help, suggestions and completing a name.
    """

    @override
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # unsorted

    @override
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, _placeholder, remaining_args = super().resolve_command(ctx, args)
        return name, SUBCOMMANDS[name].load_command() if name else None, remaining_args


@click.group(
    cls=LazyGroup,
    commands=[click.Command(name, short_help=entry.summary) for name, entry in SUBCOMMANDS.items()],
    context_settings={"help_option_names": ["-h", "--help"]},
    epilog="`callfence COMMAND --help` describes a command and its options.",
)
@click.version_option(
    package_name="callfence", message="callfence %(version)s", help="Show the version and exit."
)
@completion_option
@click.pass_context
def run_subcommand(context: click.Context) -> None:
    """Check what a coding agent's tool calls would do against your rules."""
    if os.environ.get("NO_COLOR"):
        context.color = False


def main() -> None:
    try:
        run_subcommand(prog_name="callfence", complete_var=COMPLETION_VARIABLE)
    except OSError as error:
        print_error(f"{error.filename}: {error.strerror}" if error.filename else str(error))
        sys.exit(EXIT_FAILURE)
