"""Conditions on when a call is made. A value may end with a time zone: `friday Europe/Kyiv`."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple
lazy from datetime import UTC, date, datetime, tzinfo
lazy from zoneinfo import ZoneInfo

from callfence.model.globs import PATTERN_CACHE_SIZE
from callfence.policy.conditions.context import ConditionContext
from callfence.policy.conditions.result import ConditionResult, create_result

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
WEEKDAY_ABBREVIATION_LENGTH = 3
MINUTES_PER_HOUR = 60
MINUTES_PER_DAY = 24 * MINUTES_PER_HOUR
LEAP_YEAR = 2000  # in which every month and day of an annual range exists
SYSTEM_ZONE_PATH = "/etc/localtime"
TIME_OF_DAY = re.compile(r"(\d{1,2})(?::([0-5]\d))?", re.ASCII)
ANNUAL_DATE = re.compile(r"\d\d-\d\d", re.ASCII)


class Period(NamedTuple):
    """An inclusive range of one component of a time. If `first > last`, it wraps around."""

    first: int
    last: int
    get_component: Callable[[datetime], int]
    zone: tzinfo | None  # None is the system's


@lru_cache(maxsize=PATTERN_CACHE_SIZE)
def parse_weekdays(text: str) -> Period:
    """Parse `friday`, `fri` or `monday-friday`. Raises `ValueError`."""
    names, zone = _split_zone(text)
    first, _, last = names.lower().partition("-")
    return Period(_parse_weekday(first), _parse_weekday(last or first), datetime.weekday, zone)


def _parse_weekday(name: str) -> int:
    for index, weekday in enumerate(WEEKDAYS):
        if name in (weekday, weekday[:WEEKDAY_ABBREVIATION_LENGTH]):
            return index
    raise ValueError("must be a day such as friday, or a range such as monday-friday")


@lru_cache(maxsize=PATTERN_CACHE_SIZE)
def parse_hours(text: str) -> Period:
    """Parse `17:30-09:00`, which excludes its end, or one hour: `17`. Raises `ValueError`."""
    hours, zone = _split_zone(text)
    start_text, separator, end_text = hours.partition("-")
    start = _parse_minute_of_day(start_text)
    end = _parse_minute_of_day(end_text) if separator else start + MINUTES_PER_HOUR
    if start == end:
        raise ValueError("is an empty range")
    return Period(
        start % MINUTES_PER_DAY,
        (end - 1) % MINUTES_PER_DAY,
        lambda time: time.hour * MINUTES_PER_HOUR + time.minute,
        zone,
    )


def _parse_minute_of_day(text: str) -> int:
    if parts := TIME_OF_DAY.fullmatch(text):
        minute = int(parts[1]) * MINUTES_PER_HOUR + int(parts[2] or 0)
        if minute <= MINUTES_PER_DAY:
            return minute
    raise ValueError("must be a range on the 24-hour clock, such as 17:00-09:00")


@lru_cache(maxsize=PATTERN_CACHE_SIZE)
def parse_dates(text: str) -> Period:
    """Parse `2027-03-01..2027-03-05`, an annual `12-20..01-05`, or one day. Raises `ValueError`."""
    dates, zone = _split_zone(text)
    first, _, last = dates.partition("..")
    is_annual = bool(ANNUAL_DATE.fullmatch(first))
    prefix = f"{LEAP_YEAR}-" if is_annual else ""
    try:
        start, end = (
            date.fromisoformat(prefix + day).toordinal() for day in (first, last or first)
        )
    except ValueError:
        raise ValueError(
            "must be like 2027-03-01..2027-03-05, or 12-20..01-05 for each year"
        ) from None
    if is_annual:
        return Period(start, end, lambda time: time.replace(year=LEAP_YEAR).toordinal(), zone)
    if start > end:
        raise ValueError("ends before it starts")
    return Period(start, end, datetime.toordinal, zone)


def _split_zone(text: str) -> tuple[str, tzinfo | None]:
    value, _, zone_name = text.strip().partition(" ")
    if not zone_name:
        return value, None
    if zone_name == "UTC":  # needs no time zone database
        return value, UTC
    try:
        return value, ZoneInfo(zone_name)
    except KeyError, OSError, ValueError:
        raise ValueError("may end only with a time zone such as UTC or Europe/Kyiv") from None


def match_weekday(context: ConditionContext, values: Sequence[str]) -> ConditionResult:
    return create_result(any(_is_in_period(context, parse_weekdays(text)) for text in values))


def match_hour(context: ConditionContext, values: Sequence[str]) -> ConditionResult:
    return create_result(any(_is_in_period(context, parse_hours(text)) for text in values))


def match_date(context: ConditionContext, values: Sequence[str]) -> ConditionResult:
    return create_result(any(_is_in_period(context, parse_dates(text)) for text in values))


def _is_in_period(context: ConditionContext, period: Period) -> bool:
    time = context.facts.call.simulated_time or datetime.now(UTC)
    if time.tzinfo:
        time = time.astimezone(period.zone or _load_system_zone())
    component = period.get_component(time)
    if period.first <= period.last:
        return period.first <= component <= period.last
    return component >= period.first or component <= period.last


def _load_system_zone() -> tzinfo:
    """Ignore `TZ`, which a project's settings can set for the hook."""
    with suppress(OSError, ValueError), open(SYSTEM_ZONE_PATH, "rb") as file:
        return ZoneInfo.from_file(file)
    return UTC
