"""The source of `callfence log` and `callfence report`: this user's log, or collected files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click

from callfence.audit.query import LocalLog, LogQuery
from callfence.cli.context import get_app_paths
from callfence.cli.output import escape_control_characters, exit_with_error
lazy from callfence.audit.collected_logs import CollectedLog, LogInputError, open_collected_log

type LogSource = LocalLog | CollectedLog

input_option = click.option(
    "--input",
    "-i",
    "input_paths",
    type=click.Path(readable=False, path_type=Path),  # `open_log` reports an unreadable one
    multiple=True,
    metavar="PATH...",
    help="Read these collected log files, or directories of them, instead of your own log.",
)


@contextmanager
def open_log(query: LogQuery, input_paths: Sequence[Path]) -> Iterator[LogSource]:
    """Open the records that match `query`. Exit if one of `input_paths` cannot be read."""
    if not input_paths:
        yield LocalLog(get_app_paths().state_dir, query)
        return
    try:
        with open_collected_log(input_paths, query.get_predicate()) as log:
            for path, line_count in log.invalid_line_counts.items():
                noun = (
                    "line that is not a record" if line_count == 1 else "lines that are not records"
                )
                message = f"{path}: skipped {line_count:,} {noun}."
                click.echo(escape_control_characters(message), err=True)
            yield log
    except LogInputError as error:
        exit_with_error(str(error))
