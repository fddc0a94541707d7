"""Parse the values of `--since` and `--until`."""

from datetime import UTC, datetime, timedelta

from callfence.model.durations import is_duration, parse_duration

DAY_OFFSETS = frozendict(today=timedelta(), yesterday=timedelta(days=1))
ISO_DATE_LENGTH = len("2000-01-01")
EXAMPLES = "30m, 12h, 7d, today, 2026-03-14 or 2026-03-14T09:30"


def parse_time_expression(text: str, use_end_of_day: bool = False) -> datetime:
    """Parse an age, a day's name, or an ISO 8601 date or time. Raises `ValueError`.

    A date without a time means the start of that local day, or its end with `use_end_of_day`.
    """
    text = text.strip().lower()
    now = datetime.now().astimezone()
    if is_duration(text):
        return now - timedelta(seconds=parse_duration(text))
    try:
        if text in DAY_OFFSETS:
            text = (now.date() - DAY_OFFSETS[text]).isoformat()
        timestamp = datetime.fromisoformat(text.upper())
        if use_end_of_day and len(text) <= ISO_DATE_LENGTH:
            timestamp += timedelta(days=1)
        return timestamp.astimezone(UTC)
    except ValueError, OverflowError:
        raise ValueError(f"{text!r} is not a time. Write it like {EXAMPLES}.") from None
