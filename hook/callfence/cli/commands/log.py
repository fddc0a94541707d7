"""`callfence log`: list, show and follow audit records."""

import json
import sys
import time
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

import click

from callfence.agents.adapter import AgentName
from callfence.audit.query import LogQuery
from callfence.audit.records import RecordFields, decode_lines, parse_record
from callfence.audit.store import LogFollower, get_log_path
from callfence.cli.context import get_app_paths
from callfence.cli.log_filters import (
    agent_option,
    build_query,
    project_option,
    rule_option,
    session_option,
    since_option,
    until_option,
    user_option,
    verdict_option,
)
from callfence.cli.log_input import LogSource, input_option, open_log
from callfence.cli.log_rows import format_row, print_fields, print_people
from callfence.cli.output import exit_with_error, json_option, print_json, print_text
lazy from callfence.audit.summary import summarize_records

NEWEST_RECORD_ALIAS = "last"
DEFAULT_RECORD_LIMIT = 50
FOLLOW_POLL_SECONDS = 0.2
# More records than can be written between starting to follow and reading the existing ones.
MAX_FOLLOW_OVERLAP = 1000


@click.command()
@click.argument(
    "arguments", nargs=-1, metavar="[RECORD]", help="Show this record in full: its id, or `last`."
)
@input_option
@since_option
@until_option
@user_option
@agent_option
@project_option
@session_option
@rule_option
@verdict_option
@click.option(
    "--limit",
    "-n",
    type=click.IntRange(min=0),
    default=DEFAULT_RECORD_LIMIT,
    show_default=True,
    metavar="COUNT",
    help="How many records to list; 0 for all.",
)
@click.option("--follow", "-f", is_flag=True, help="Wait for new records.")
@click.option("--by-person", "by_person", is_flag=True, help="Count each person's records instead.")
@json_option
def show_log(
    arguments: tuple[str, ...],
    input_paths: tuple[Path, ...],
    since: str,
    until: str,
    user: str,
    agent: AgentName | None,
    project: str,
    session: str,
    rule: str,
    verdict: str | None,
    limit: int,
    follow: bool,
    by_person: bool,
    as_json: bool,
) -> None:
    """List the calls that were denied, asked about or let through, the newest last."""
    record_id, input_paths = _parse_arguments(arguments, input_paths)
    if follow and (input_paths or by_person):
        exit_with_error("--follow cannot be combined with --input or --by-person.")
    if record_id and (follow or by_person):
        exit_with_error("a record id cannot be combined with --follow or --by-person.")
    if record_id and not record_id.isalnum():
        exit_with_error(f"{record_id} is not a record id. A log file follows --input.")
    query = build_query(
        since=since,
        until=until,
        user=user,
        agent=agent,
        project=project,
        session=session,
        rule=rule,
        verdict=verdict,
    )
    if record_id != NEWEST_RECORD_ALIAS:
        query = replace(query, id_prefix=record_id)
    with open_log(query, input_paths) as log:
        if record_id:
            _show_record(log, as_json)
        elif by_person:
            _show_people(log, as_json)
        else:
            is_collected = bool(input_paths)
            _list_records(
                log, query, limit=limit, follow=follow, as_json=as_json, is_collected=is_collected
            )


def _parse_arguments(
    arguments: Sequence[str], input_paths: Sequence[Path]
) -> tuple[str, tuple[Path, ...]]:
    """Return the record id and all inputs. `--input *.jsonl` makes later files positional."""
    # An id is alphanumeric, so a missing `b.jsonl` is reported as a file.
    path_arguments = [
        argument
        for argument in arguments
        if input_paths and (not argument.isalnum() or Path(argument).exists())
    ]
    record_ids = [argument for argument in arguments if argument not in path_arguments]
    if len(record_ids) > 1:
        raise click.UsageError(f"expected one record id, but got {len(record_ids)}.")
    return next(iter(record_ids), ""), (*input_paths, *map(Path, path_arguments))


def _show_record(log: LogSource, as_json: bool) -> None:
    record = next(log.read_newest_first(), None)
    if not record:
        exit_with_error(
            "there is no such record. `callfence log` lists their ids in its first column."
        )
    if as_json:
        print_json(parse_record(record.line))
    else:
        print_fields(parse_record(record.line))


def _show_people(log: LogSource, as_json: bool) -> None:
    people = summarize_records(log.read_oldest_first())["people"]
    if as_json:
        print_json(people)
    else:
        print_people(people)


def _list_records(
    log: LogSource, query: LogQuery, *, limit: int, follow: bool, as_json: bool, is_collected: bool
) -> None:
    """Print the newest `limit` matching records, oldest first. A `limit` of 0 prints all."""
    state_dir = get_app_paths().state_dir
    follower = LogFollower(state_dir) if follow else None
    # One extra record shows whether `limit` omits any.
    newest_records = list(islice(log.read_newest_first(), limit + 1))
    records = reversed(newest_records[:limit]) if limit else log.read_oldest_first()
    if follower:
        records = _follow_records(records, follower, query)
    elif as_json:
        _stream_json_array(records)
        return
    for record in records:
        if as_json:
            click.echo(json.dumps(parse_record(record.line)))
        else:
            click.echo(format_row(record, includes_user=is_collected))
    if newest_records:
        if 0 < limit < len(newest_records):
            click.echo(f"These are the newest {limit}; --limit 0 lists all.", err=True)
    elif query == LogQuery() and not is_collected:
        print_text(f"Nothing is in {get_log_path(state_dir)} yet. `check` logs nothing.")
    else:
        print_text("No records match.")


def _follow_records(
    existing_records: Iterable[RecordFields], follower: LogFollower, query: LogQuery
) -> Iterator[RecordFields]:
    """Yield `existing_records`, then each new matching record, without end.

    A record written after `follower` was created can be in both, and is yielded once.
    """
    recent_lines: deque[bytes] = deque(maxlen=MAX_FOLLOW_OVERLAP)
    for record in existing_records:
        recent_lines.append(record.line.rstrip())
        yield record
    while True:
        for record in decode_lines(follower.read_new_lines()):
            if query.matches_record(record) and record.line.rstrip() not in recent_lines:
                yield record
        time.sleep(FOLLOW_POLL_SECONDS)


def _stream_json_array(records: Iterable[RecordFields]) -> None:
    """Print one record per line, so that the whole log is never in memory."""
    sys.stdout.write("[")
    separator = ""
    for record in records:
        sys.stdout.write(f"{separator}\n{json.dumps(parse_record(record.line))}")
        separator = ","
    sys.stdout.write("\n]\n")
