"""Recognize the values in a sentence that are not names: times, options and texts."""

import re

from callfence.model.rules import MatchKey
from callfence.policy.sentences.semantics import Conditions, create_conditions
from callfence.policy.sentences.vocabulary import WordList, get_words, load_vocabulary

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
WEEKDAY_RANGES = frozendict({"weekend": "saturday-sunday", "weekday": "monday-friday"})
CLOCK_TIME = re.compile(r"(?P<hour>\d{1,2})(?::(?P<minute>[0-5]\d))?(?P<period>am|pm)?")
HOURS_PER_PERIOD = 12
OPTION = re.compile(r"(?P<name>--?[a-zA-Z][\w-]*)(?:[= ](?P<value>[\w./*:@-]+))?")
SHORT_OPTION_LENGTH = 2
RESOURCE_NAME = re.compile(r"[\w*][\w.*-]*")
HTTP_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
ATTRIBUTION = re.compile(r"(?i)(?:co-authored-by|signed-off-by)(?:: \w+)?|generated (?:with|by)")
SQL_KEYWORDS = re.compile(r"(?:DROP|TRUNCATE|DELETE|ALTER|UPDATE|INSERT)(?: [A-Z]+)?")
ASSIGNMENT = re.compile(r"[A-Z][A-Z0-9_]+=[\w.-]+")
REGEX_METACHARACTER = re.compile(r"[\\.+*?()|\[\]{}^$]")


def parse_weekday(text: str) -> Conditions | None:
    name = text.lower().removesuffix("s")
    if name in WEEKDAYS or name in WEEKDAY_RANGES:
        return create_conditions(MatchKey.WEEKDAY, WEEKDAY_RANGES.get(name, name))
    return None


def parse_start_time(text: str) -> Conditions | None:
    """Accept the time in "after 5pm", which lasts until midnight."""
    clock_time = _normalize_time(text)
    return create_conditions(MatchKey.HOUR, f"{clock_time}-24") if clock_time else None


def parse_end_time(text: str) -> Conditions | None:
    clock_time = _normalize_time(text)
    return create_conditions(MatchKey.HOUR, f"0-{clock_time}") if clock_time else None


def _normalize_time(text: str) -> str:
    """Return `text` as HH:MM. Return an empty string for midnight, or a bare "5"."""
    time = CLOCK_TIME.fullmatch(text.lower())
    if not time or not (time["period"] or time["minute"]):
        return ""
    hour = int(time["hour"])
    if hour > (HOURS_PER_PERIOD if time["period"] else 2 * HOURS_PER_PERIOD - 1):
        return ""
    if time["period"]:
        hour = hour % HOURS_PER_PERIOD + HOURS_PER_PERIOD * (time["period"] == "pm")
    return f"{hour:02}:{time['minute'] or '00'}" if hour else ""


def parse_option(text: str) -> Conditions | None:
    """Accept an option, with or without a value, but not a cluster such as `-rf`."""
    option = OPTION.fullmatch(text)
    if not option:
        return None
    name = option["name"]
    is_cluster = name[1] != "-" and SHORT_OPTION_LENGTH < len(name) <= 2 * SHORT_OPTION_LENGTH
    if is_cluster and not option["value"]:
        return None
    pattern = f"{name}={option['value']}" if option["value"] else name
    return create_conditions(MatchKey.OPTION, pattern)


def parse_long_option(text: str) -> Conditions | None:
    """Accept an option that means much the same to any program, unlike `-f`."""
    return parse_option(text) if text.startswith("--") else None


def parse_namespace(text: str) -> Conditions | None:
    if not RESOURCE_NAME.fullmatch(text):
        return None
    return create_conditions(MatchKey.OPTION, f"--namespace={text}")


def parse_base_branch(text: str) -> Conditions | None:
    """Accept the branch into which a pull request would be merged."""
    if not RESOURCE_NAME.fullmatch(text):
        return None
    options = ("--base", "-B", "--target-branch")
    return create_conditions(MatchKey.OPTION, *(f"{option}={text}" for option in options))


def parse_remote_name(text: str) -> Conditions | None:
    return create_conditions(MatchKey.ARGUMENT, text) if RESOURCE_NAME.fullmatch(text) else None


def parse_method(text: str) -> Conditions | None:
    methods = text.split("/")
    return create_conditions(MatchKey.METHOD, *methods) if set(methods) <= {*HTTP_METHODS} else None


def parse_message_text(text: str) -> Conditions | None:
    """Accept a quotation, unless a placeholder shows it to be a template."""
    if "<" in text or "..." in text:
        return None
    return create_conditions(MatchKey.MESSAGE, f"(?i){_escape_regex(text)}")


def parse_code_marker(text: str) -> Conditions | None:
    """Accept a suppression comment or a debugging call, which prose does not contain by chance."""
    marker = text.removeprefix("//").removeprefix("#").removesuffix("()").strip()
    if marker not in get_words(WordList.CODE_MARKERS):
        return None
    return create_conditions(MatchKey.CONTENT, _escape_regex(marker))


def _escape_regex(text: str) -> str:
    return REGEX_METACHARACTER.sub(r"\\\g<0>", text)


def parse_attribution_text(text: str) -> Conditions | None:
    """Accept a quoted trailer or footer, which only a commit message has."""
    attribution = ATTRIBUTION.search(text)
    return parse_message_text(attribution[0].rstrip(" :")) if attribution else None


def parse_sql_statement(text: str) -> Conditions | None:
    """Accept the keywords that begin a statement: `DROP TABLE`."""
    if not SQL_KEYWORDS.fullmatch(text):
        return None
    return create_conditions(MatchKey.CONTENT, rf"(?i)\b{r'\s+'.join(text.split())}\b")


def parse_variable(text: str) -> Conditions | None:
    """Accept an assignment such as `HUSKY=0`."""
    return create_conditions(MatchKey.VARIABLE, text) if ASSIGNMENT.fullmatch(text) else None


def parse_competing_managers(text: str) -> Conditions | None:
    """Accept a package manager. The conditions match the other managers of its language."""
    competitors = load_vocabulary()["competing_managers"].get(text.lower())
    if competitors is None:
        return None
    return create_conditions(MatchKey.COMMAND, *(f"{program} *" for program in competitors))
