"""`callfence --show-completion`: print the script that completes commands and options."""

import os

import click
lazy from click.shell_completion import get_completion_class

COMPLETION_VARIABLE = "_CALLFENCE_COMPLETE"  # the script sets it to request completions
SUPPORTED_SHELLS = ("bash", "zsh", "fish")


def _print_script(context: click.Context, _option: click.Parameter, shell: str | None) -> None:
    if shell is None or context.resilient_parsing:
        return
    shell = shell or os.path.basename(os.environ.get("SHELL", ""))
    completion_class = get_completion_class(shell)
    if completion_class is None:
        raise click.BadParameter(f"expected one of {', '.join(SUPPORTED_SHELLS)}, not {shell!r}.")
    click.echo(completion_class(context.command, {}, "callfence", COMPLETION_VARIABLE).source())
    context.exit()


completion_option = click.option(
    "--show-completion",
    metavar="[SHELL]",
    is_flag=False,
    flag_value="",
    expose_value=False,
    callback=_print_script,
    help=f"Print the completion script for {', '.join(SUPPORTED_SHELLS)}, or else $SHELL.",
)
