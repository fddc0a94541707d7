"""Recognize a retention or lifecycle setting that makes a service purge existing data."""

import re

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.file_access import read_file
from callfence.analysis.runtime.paths import is_file
from callfence.model.symbols import is_concrete

SECONDS_PER_DAY = 86_400
# A week is the shortest default retention of these services, so anything less is a purge.
MIN_RETENTION_SECONDS = 7 * SECONDS_PER_DAY
VALUE = r"""["']?(?:\s*[:=]\s*|\s)["']?(\d{1,15})(?![\w.])"""
# Each setting's pattern, with the seconds in its unit. The group is the number.
SETTING_UNITS = (
    (re.compile(rf"(?<![\w.])(?:log\.)?retention\.ms{VALUE}"), 0.001),
    (re.compile(rf"--(?:\w+_)?expiration{VALUE}(?<![ =]0)"), 1),  # for bq, 0 means never
    (re.compile(r"--(?:retention|max-age)[ =](\d{1,15})s\b"), 1),
    (re.compile(r"--(?:retention|max-age)[ =](\d{1,15})m\b"), 60),
    (re.compile(r"--(?:retention|max-age)[ =](\d{1,15})h\b"), 3_600),
    (re.compile(r"--(?:retention|max-age)[ =](\d{1,15})d\b"), SECONDS_PER_DAY),
    (re.compile(rf"--(?:retention-in|retention|expire|expiry)-days{VALUE}"), SECONDS_PER_DAY),
    # The lifecycle documents of S3, Google Cloud Storage and Azure Storage.
    (re.compile(rf"""\bExpiration["']?\s*[:=]\s*\{{\s*["']?Days{VALUE}"""), SECONDS_PER_DAY),
    (re.compile(rf'"Delete"\s*\}}\s*,\s*"condition"\s*:\s*\{{\s*"age{VALUE}'), SECONDS_PER_DAY),
    (
        re.compile(rf'"age{VALUE}\s*\}}\s*,\s*"action"\s*:\s*\{{[^{{}}]{{0,40}}"Delete"'),
        SECONDS_PER_DAY,
    ),
    (re.compile(rf'"delete"\s*:\s*\{{\s*"daysAfter\w{{1,40}}{VALUE}'), SECONDS_PER_DAY),
)
TEMPORARY_PREFIX = re.compile(
    r"""(?i)prefix\w{0,9}["']?\s*[:= ][\s\["']*(?:tmp|temp|cache|scratch)\b"""
)
# `file://rules.json`, `@rules.json`, `--lifecycle-file=rules.json` or `rules.json`
DOCUMENT_ARGUMENT = re.compile(r"(?:--[\w-]+=)?(?:fileb?://|@)?([^\s{]+\.json)")


def sets_short_retention(context: CommandContext) -> bool:
    """Search the arguments and the JSON files that they name. An unreadable file counts."""
    words = context.command.argv[1:]
    texts = [" ".join(words)]
    for word in words:
        if (document := DOCUMENT_ARGUMENT.fullmatch(word)) and is_file(context, document[1]):
            texts.append(context.symbols.concretize(read_file(context, document[1])))
            if not is_concrete(texts[-1]):
                return True
    text = "\n".join(texts)
    short_setting_count = sum(
        int(number) * unit_seconds < MIN_RETENTION_SECONDS
        for pattern, unit_seconds in SETTING_UNITS
        for number in pattern.findall(text)
    )
    # A rule for a prefix such as `tmp/` is expected to be short.
    return short_setting_count > len(TEMPORARY_PREFIX.findall(text))
