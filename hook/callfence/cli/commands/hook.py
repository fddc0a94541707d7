"""The help text of `callfence hook`. `__main__.py` runs the hook itself, without Click."""

import click


@click.command()
def describe_hook() -> None:
    """Answer one hook event, given as JSON on standard input.

    The agent runs this. To try a command yourself, use `callfence check`.
    """
