"""The syntax that every duration shares."""

import pytest

from callfence.model.durations import format_duration, parse_duration


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("30s", 30),
        ("1h30m", 5400),
        (" 1H 30M ", 5400),
        ("1.5h", 5400),
        ("10min", 600),
        ("2 hours", 7200),
        ("1w1d", 691_200),
        ("0s", 0),
    ],
)
def test_a_duration_is_parsed_and_formatted(text, seconds):
    assert parse_duration(text) == parse_duration(format_duration(seconds)) == seconds


@pytest.mark.parametrize("text", ["", "10", "h", "-1h", "1h30", "1ms", "2 months", "1e3s"])
def test_other_text_is_rejected(text):
    with pytest.raises(ValueError, match="is not a duration"):
        parse_duration(text)


@pytest.mark.parametrize("text", ["8h1s", "1d", "9" * 5000 + "w"], ids=["8h1s", "1d", "huge"])
def test_a_long_duration_is_told_the_maximum(text):
    with pytest.raises(ValueError, match="the maximum is 8 hours"):
        parse_duration(text, 8 * 3600)
