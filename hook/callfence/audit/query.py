"""Select log records by time, person, agent, project, session, rule, verdict and id."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from callfence.audit.records import (
    NON_STOPPING_VERDICTS,
    CallOutcome,
    RecordFields,
    decode_lines,
)
from callfence.audit.store import read_lines_newest_first, read_lines_oldest_first
from callfence.model.effect_kinds import is_in_family
from callfence.model.globs import matches_glob
from callfence.model.paths import is_within

# Records are in write order, which differs from time order after the clock is set back.
MAX_CLOCK_SKEW = timedelta(days=1)
GLOB_METACHARACTER = re.compile(r"[*?[]")


@dataclass(frozen=True, kw_only=True)
class LogQuery:
    """Filters that a record must all satisfy. An empty filter accepts every record."""

    since: datetime | None = None  # inclusive
    until: datetime | None = None  # exclusive
    user: str = ""  # a name, or `name@host`
    agent: str = ""
    project: str = ""  # an absolute path, which includes nested projects, or a directory's name
    session_prefix: str = ""
    rule: str = ""  # an id, a family such as `git`, or a glob
    verdict: str = ""  # a `Verdict` or `CallOutcome` value
    id_prefix: str = ""

    def get_predicate(self) -> Callable[[RecordFields], bool] | None:
        """Return the argument for `filter`, which is faster with None if every filter is empty."""
        return None if self == LogQuery() else self.matches_record

    def matches_record(self, record: RecordFields) -> bool:
        return (
            (not self.since or record.time >= self.since)
            and (not self.until or record.time < self.until)
            and (not self.user or self._matches_user(record))
            and (not self.agent or record.agent == self.agent.lower())
            and (not self.project or self._matches_project(record))
            and record.session.startswith(self.session_prefix)
            and record.id.startswith(self.id_prefix)
            and (not self.verdict or self._matches_verdict(record))
            and (not self.rule or self._matches_rule(record))
        )

    def list_required_substrings(self) -> list[bytes]:
        """Return byte strings that every matching line contains, to skip blocks unparsed."""
        literal_rule_prefix = GLOB_METACHARACTER.split(self.rule)[0]
        texts = [self.project, self.session_prefix, self.id_prefix, literal_rule_prefix]
        if self.verdict != CallOutcome.OVERRIDDEN:  # that value is derived, and not in the log
            texts.append(self.verdict)
        return [_encode_as_in_log(text) for text in texts if text]

    def _matches_user(self, record: RecordFields) -> bool:
        names = (record.user, f"{record.user}@{record.host}")
        return self.user.casefold() in map(str.casefold, names)

    def _matches_project(self, record: RecordFields) -> bool:
        if self.project.startswith("/"):
            return is_within(record.project, self.project)
        return record.project.endswith(f"/{self.project}")

    def _matches_verdict(self, record: RecordFields) -> bool:
        if self.verdict in NON_STOPPING_VERDICTS:
            return record.outcome == CallOutcome.OVERRIDDEN and record.verdict == self.verdict
        return record.outcome == self.verdict

    def _matches_rule(self, record: RecordFields) -> bool:
        return any(
            is_in_family(finding.rule, self.rule) or matches_glob(finding.rule, self.rule)
            for finding in (record, *record.others)
        )


@dataclass(frozen=True)
class LocalLog:
    """The records in this user's own log that match `query`."""

    state_dir: str
    query: LogQuery

    def read_oldest_first(self) -> Iterator[RecordFields]:
        records = decode_lines(read_lines_oldest_first(self.state_dir))
        return filter(self.query.get_predicate(), records)

    def read_newest_first(self) -> Iterator[RecordFields]:
        since = self.query.since
        lines = read_lines_newest_first(self.state_dir, self.query.list_required_substrings())
        for record in decode_lines(lines):
            if since and since - record.time > MAX_CLOCK_SKEW:
                return
            if self.query.matches_record(record):
                yield record


def _encode_as_in_log(text: str) -> bytes:
    return json.dumps(text).removeprefix('"').removesuffix('"').encode()
