"""`callfence allow`: suspend one rule in this project for a limited time."""

import time
from collections.abc import Sequence

import click

from callfence.audit.serialization import LogEvent
from callfence.cli.context import (
    find_project_dir,
    get_app_paths,
    require_project_config_dir,
    require_user_terminal,
)
from callfence.cli.output import exit_with_error, json_option, print_json, print_text
from callfence.model.app_paths import AppPaths
from callfence.model.durations import format_duration, parse_duration
from callfence.model.rules import Layer, Rule, Tier
from callfence.policy.diagnostics import format_suggestion
from callfence.policy.pause import MAX_OVERRIDE_SECONDS
from callfence.policy.timed_exceptions import (
    TimedException,
    add_exception,
    list_exceptions,
    remove_exception,
)
lazy from callfence.agents.registry import load_policy
lazy from callfence.audit.log import record_event

DEFAULT_DURATION = "1h"


@click.command()
@click.argument(
    "rule_ids",
    nargs=-1,
    metavar="[RULE...]",
    help="The id in a denial. With none, list the exceptions.",
)
@click.option(
    "--for",
    "duration",
    metavar="DURATION",
    help=f"How long, such as 30m or 8h; {DEFAULT_DURATION} by default.",
)
@click.option("--revoke", is_flag=True, help="End the exception for RULE, or all in this project.")
@click.option("--all", "all_projects", is_flag=True, help="List or revoke in every project.")
@json_option
def allow_rules(
    rule_ids: tuple[str, ...], duration: str | None, revoke: bool, all_projects: bool, as_json: bool
) -> None:
    """Suspend a soft or ask rule in this project for a while, also for `claude -p`."""
    app_paths = get_app_paths()
    project_dir = "" if all_projects else find_project_dir()
    if duration is not None and (revoke or not rule_ids):
        exit_with_error("--for grants an exception: `callfence allow RULE --for 8h`.")
    if revoke:
        _revoke_exceptions(app_paths, project_dir, rule_ids)
    elif rule_ids and all_projects:
        exit_with_error("an exception is for one project. `callfence pause` covers them all.")
    elif rule_ids:
        seconds = _require_seconds(DEFAULT_DURATION if duration is None else duration)
        _grant_exceptions(app_paths, project_dir, rule_ids, seconds)
    _print_exceptions(list_exceptions(app_paths, project_dir), as_json)


def _require_seconds(duration: str) -> int:
    try:
        seconds = parse_duration(duration, MAX_OVERRIDE_SECONDS)
    except ValueError as error:
        exit_with_error(f"{error}.")
    if not seconds:
        exit_with_error("--for must be at least 1s. `callfence allow --revoke` ends an exception.")
    return seconds


def _grant_exceptions(
    app_paths: AppPaths, project_dir: str, arguments: Sequence[str], seconds: int
) -> None:
    require_user_terminal("allow")
    require_project_config_dir()
    rules = load_policy(app_paths, project_dir).rules
    rule_ids = [_require_overridable_id(argument, rules) for argument in arguments]
    for rule_id in dict.fromkeys(rule_ids):
        # The record comes first, so that no exception is ever in force without one.
        record_event(app_paths, LogEvent.ALLOW, project=project_dir, rule=rule_id, seconds=seconds)
        add_exception(app_paths, project_dir, rule_id, seconds)


def _require_overridable_id(argument: str, rules: Sequence[Rule]) -> str:
    """Return the id in `argument`. Exit unless the user may override every rule that has it."""
    rule_id = argument.removesuffix(",")  # a denial separates ids with commas
    named_rules = [rule for rule in rules if rule.id == rule_id]
    if not named_rules and rule_id[:1].isdigit():
        exit_with_error(f'"{rule_id}" is not a rule\'s id. A duration follows --for.')
    if not named_rules:
        suggestion = format_suggestion(rule_id, {rule.id for rule in rules})
        exit_with_error(f'no rule in force has the id "{rule_id}"{suggestion}')
    for rule in named_rules:
        if rule.is_self_protection or rule.tier is Tier.HARD_DENY:
            exit_with_error(f"{rule_id} is a hard or self-protection rule; nothing overrides it.")
        if not rule.is_overridable_from(Layer.USER):
            exit_with_error(f"{rule_id} is managed, in {rule.source_path}; ask its administrator.")
    return rule_id


def _revoke_exceptions(app_paths: AppPaths, project_dir: str, rule_ids: Sequence[str]) -> None:
    exceptions = list_exceptions(app_paths, project_dir)
    for exception in exceptions:
        if exception.rule_id in rule_ids or not rule_ids:
            remove_exception(app_paths, exception)
            directory = project_dir or exception.project.directory
            record_event(app_paths, LogEvent.REVOKE, project=directory, rule=exception.rule_id)
    if unknown_ids := set(rule_ids) - {exception.rule_id for exception in exceptions}:
        exit_with_error(f"there is no timed exception for {', '.join(sorted(unknown_ids))}.")


def _print_exceptions(exceptions: Sequence[TimedException], as_json: bool) -> None:
    if as_json:
        print_json([_serialize_exception(exception) for exception in exceptions])
        return
    for exception in exceptions:
        expiry = time.strftime("%a %H:%M:%S", time.localtime(exception.expiry_time))
        time_left = format_duration(round(exception.seconds_left))
        print_text(
            f"{exception.rule_id} is allowed in {exception.project.directory} "
            f"until {expiry} ({time_left} left)."
        )
    print_text(
        "`callfence allow RULE --revoke` ends one sooner." if exceptions else "No timed exceptions."
    )


def _serialize_exception(exception: TimedException) -> dict[str, object]:
    return {
        "rule": exception.rule_id,
        "project": exception.project.directory,
        "seconds_left": round(exception.seconds_left),
    }
