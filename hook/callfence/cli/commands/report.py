"""`callfence report`: summarize the audit log as an HTML page or as JSON."""

import os
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import click

from callfence.agents.adapter import AgentName
from callfence.audit.records import CallOutcome, RecordFields
from callfence.audit.report import render_report
from callfence.audit.store import PRIVATE_FILE_MODE
from callfence.audit.summary import summarize_records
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
from callfence.cli.log_input import input_option, open_log
from callfence.cli.log_rows import print_people
from callfence.cli.output import exit_with_error, json_option, print_json, print_text

DEFAULT_OUTPUT_PATH = Path("callfence-report.html")
RECORDS_PER_PROGRESS_UPDATE = 20_000


@click.command()
# `--input *.jsonl` makes every file after the first positional. It is hidden from the usage line.
@click.argument(
    "more_input_paths", nargs=-1, type=click.Path(readable=False, path_type=Path), metavar=""
)
@input_option
@click.option(
    "--output",
    "-o",
    "output_path",
    type=click.Path(readable=False, path_type=Path),
    default=DEFAULT_OUTPUT_PATH,
    show_default=True,
    metavar="FILE",
    help="The page to write.",
)
@since_option
@until_option
@user_option
@agent_option
@project_option
@session_option
@rule_option
@verdict_option
@click.option("--open", "open_browser", is_flag=True, help="Open it in a browser.")
@json_option
def write_report(
    more_input_paths: tuple[Path, ...],
    input_paths: tuple[Path, ...],
    output_path: Path,
    since: str,
    until: str,
    user: str,
    agent: AgentName | None,
    project: str,
    session: str,
    rule: str,
    verdict: str | None,
    open_browser: bool,
    as_json: bool,
) -> None:
    """Summarize the log in one self-contained HTML page."""
    if more_input_paths and not input_paths:
        raise click.UsageError("a log file follows --input, and the page follows --output.")
    if as_json and (open_browser or output_path != DEFAULT_OUTPUT_PATH):
        exit_with_error("--json writes no page, so it cannot be combined with --output or --open.")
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
    with open_log(query, input_paths + more_input_paths) as log:
        records = log.read_oldest_first()
        if sys.stderr.isatty():
            records = _track_progress(records)
        summary = summarize_records(records, is_collected=bool(input_paths))
    if as_json:
        print_json(summary)
        return
    with open(output_path, "w", encoding="utf-8", opener=_open_private_file) as file:
        file.write(render_report(summary))
    totals = summary["totals"]
    audited_count = totals[CallOutcome.AUDITED]
    audit_notice = f" Audit mode would have stopped {audited_count:,}." if audited_count else ""
    print_text(
        f"Wrote {output_path.absolute()}: {totals[CallOutcome.DENIED]:,} denied, "
        f"{totals[CallOutcome.ASKED]:,} asked, {totals[CallOutcome.OVERRIDDEN]:,} overridden."
        f"{audit_notice}"
    )
    if input_paths and summary["people"]:
        print_people(summary["people"])
    if open_browser:
        click.launch(output_path.absolute().as_uri())


def _open_private_file(path: str, flags: int) -> int:
    return os.open(path, flags, PRIVATE_FILE_MODE)


def _track_progress(records: Iterable[RecordFields]) -> Iterator[RecordFields]:
    for record_count, record in enumerate(records, start=1):
        if record_count % RECORDS_PER_PROGRESS_UPDATE == 0:
            click.echo(f"Reading record {record_count:,}\r", err=True, nl=False)
        yield record
