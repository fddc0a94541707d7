"""The filter options that `log`, `report` and `snapshots` share."""

import os

import click

from callfence.agents.adapter import AgentName
from callfence.audit.query import LogQuery
from callfence.audit.time_expressions import parse_time_expression
from callfence.cli.output import exit_with_error

VERDICT_FILTERS = ("deny", "ask", "audit", "lifted", "pass", "allow")

since_option = click.option(
    "--since", metavar="TIME", default="", help="From this time: 30m, 7d, today, 2026-03-14T09:30."
)
until_option = click.option(
    "--until", metavar="TIME", default="", help="Up to this time, or to the end of this day."
)
user_option = click.option(
    "--user", metavar="NAME", default="", help="Only this user name, or name@host."
)
agent_option = click.option(
    "--agent", type=click.Choice(AgentName, case_sensitive=False), help="Only this agent."
)
project_option = click.option(
    "--project",
    metavar="PATH",
    default="",
    help="Only this project: its path, such as `.`, or its directory's name.",
)
session_option = click.option(
    "--session", metavar="ID", default="", help="Only this session: its id, or a prefix of it."
)
rule_option = click.option(
    "--rule", metavar="ID", default="", help="Only this rule, a family such as `git`, or a glob."
)
verdict_option = click.option(
    "--verdict",
    type=click.Choice(VERDICT_FILTERS, case_sensitive=False),
    help="Only this verdict. `audit` selects what audit mode would have stopped, "
    "and `lifted` both `pass` and `allow`.",
)


def build_query(
    *,
    since: str,
    until: str,
    project: str,
    session: str,
    rule: str,
    verdict: str | None,
    user: str = "",
    agent: AgentName | None = None,
) -> LogQuery:
    """Return the query for these option values. Exit if `since` or `until` is invalid."""
    is_path = "/" in project or project in (".", "..", "~")
    if is_path:
        project = os.path.abspath(os.path.expanduser(project))
    try:
        start_time = parse_time_expression(since) if since else None
        end_time = parse_time_expression(until, use_end_of_day=True) if until else None
    except ValueError as error:
        exit_with_error(str(error))
    if start_time and end_time and start_time > end_time:
        exit_with_error(f"--since {since} is later than --until {until}.")
    return LogQuery(
        since=start_time,
        until=end_time,
        user=user,
        agent=agent.value if agent else "",
        project=project,
        session_prefix=session,
        rule=rule,
        verdict=verdict or "",
    )
