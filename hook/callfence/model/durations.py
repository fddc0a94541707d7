"""The one syntax of a duration, on the command line and in a policy."""

import re

SECONDS_PER_UNIT = frozendict(week=604_800, day=86_400, hour=3600, minute=60, second=1)
SECONDS_BY_SPELLING = frozendict(
    {
        spelling: seconds
        for unit, seconds in SECONDS_PER_UNIT.items()
        for spelling in (unit[0], unit, f"{unit}s")
    }
    | {"min": 60, "sec": 1}
)
DURATION_COMPONENT = re.compile(
    rf"([0-9]++(?:\.[0-9]++)?) *+({'|'.join(SECONDS_BY_SPELLING)})(?![a-z]) *+"
)
DURATION = re.compile(f"(?:{DURATION_COMPONENT.pattern})++")
# Ten years. It keeps date arithmetic from overflowing where nothing sets a lower maximum.
MAX_DURATION_SECONDS = 3650 * SECONDS_PER_UNIT["day"]


def is_duration(text: str) -> bool:
    return bool(DURATION.fullmatch(text.strip().lower()))


def parse_duration(text: str, max_seconds: int = MAX_DURATION_SECONDS) -> int:
    """Return the seconds in `text`, such as `1h30m`, up to `max_seconds`. Raises `ValueError`."""
    if not is_duration(text):
        raise ValueError(f'"{text}" is not a duration. Write it as 30s, 10m, 1h30m, 7d or 2w')
    components = DURATION_COMPONENT.findall(text.lower())
    seconds = sum(float(count) * SECONDS_BY_SPELLING[unit] for count, unit in components)
    if seconds > max_seconds:
        raise ValueError(f'"{text}" is too long: the maximum is {format_duration(max_seconds)}')
    return round(seconds)


def format_duration(seconds: int) -> str:
    """Return `seconds` in words that `parse_duration` accepts: `1 hour 30 minutes`."""
    components = []
    for unit in ("day", "hour", "minute", "second"):
        count, seconds = divmod(seconds, SECONDS_PER_UNIT[unit])
        if count:
            components.append(f"{count} {unit}" if count == 1 else f"{count} {unit}s")
    return " ".join(components) or "0 seconds"
