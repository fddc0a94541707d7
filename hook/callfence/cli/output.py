"""Terminal and JSON output. Text from a call, a log or a policy must not control the terminal."""

import json
import re
import sys
from collections.abc import Mapping
from typing import NoReturn

import click

EXIT_FAILURE = 1
# Control characters other than tab and newline, bidirectional overrides, and lone surrogates.
CONTROL_CHARACTER = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
)

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")


def escape_control_characters(text: str) -> str:
    """Replace each control character in `text` with its Python escape sequence."""
    return CONTROL_CHARACTER.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def print_text(text: str = "", color: str | None = None) -> None:
    click.secho(escape_control_characters(text), fg=color)


def print_json(document: object) -> None:
    click.echo(json.dumps(document, indent=2))


def print_result(message: str, document: Mapping[str, object], as_json: bool) -> None:
    """Print `document` if `as_json` is set, and `message` otherwise."""
    if as_json:
        print_json(document)
    else:
        print_text(message)


def print_error(message: str) -> None:
    click.secho(escape_control_characters(f"callfence: {message}"), fg="red", err=True)


def exit_with_error(message: str) -> NoReturn:
    print_error(message)
    sys.exit(EXIT_FAILURE)
