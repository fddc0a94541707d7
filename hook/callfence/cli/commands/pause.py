"""`callfence pause`: suspend the overridable rules for a limited time."""

import time

import click

from callfence.audit.serialization import LogEvent
from callfence.cli.context import get_app_paths, require_user_terminal
from callfence.cli.output import exit_with_error, json_option, print_result
from callfence.model.app_paths import AppPaths
from callfence.model.durations import parse_duration
from callfence.policy.pause import MAX_OVERRIDE_SECONDS, get_pause_seconds_left, set_pause
lazy from callfence.audit.log import record_event


@click.command()
@click.argument(
    "duration",
    default="",
    help="Such as 10m or 2h, or `off` to end the pause. With none, show when it ends.",
)
@json_option
def pause_rules(duration: str, as_json: bool) -> None:
    """Suspend soft and ask rules for a while. Hard and managed rules still hold."""
    app_paths = get_app_paths()
    if duration:
        _update_pause(app_paths, _require_seconds(duration))
    seconds_left = get_pause_seconds_left(app_paths)
    message = "Not paused: every rule holds."
    if seconds_left:
        expiry = time.strftime("%H:%M:%S", time.localtime(time.time() + seconds_left))
        message = (
            f"Soft and ask rules are paused until {expiry}. `callfence pause off` ends it sooner."
        )
    document = {"paused": seconds_left > 0, "seconds_left": round(seconds_left)}
    print_result(message, document, as_json)


def _update_pause(app_paths: AppPaths, seconds: int) -> None:
    """Start a pause of `seconds`, which only the user may do, or end one if `seconds` is 0."""
    if seconds:
        require_user_terminal("pause")
    set_pause(app_paths, seconds)
    record_event(app_paths, LogEvent.PAUSE if seconds else LogEvent.RESUME, seconds=seconds)


def _require_seconds(duration: str) -> int:
    """Return the seconds in `duration`, or 0 for `off`. Exit if it is invalid or too long."""
    if duration.lower() in ("off", "0"):
        return 0
    try:
        return parse_duration(duration, MAX_OVERRIDE_SECONDS)
    except ValueError as error:
        exit_with_error(f"{error}.")
