"""What the linter reports."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple, Self

from callfence.model.ordering import OrderedStrEnum
from callfence.model.rules import Rule


class Severity(OrderedStrEnum):
    NOTE = "note"  # nothing is wrong, but the policy could be shorter or the author should know
    WARNING = "warning"  # probably a mistake, but it may be deliberate
    ERROR = "error"  # a file is invalid, or a restriction has no effect


class LintKind(StrEnum):
    """The value appears in the output of `callfence critique`."""

    INVALID_FILE = "broken"
    MISSING_DEFAULTS = "missing-defaults"  # a list replaces the default rules
    BROAD_ALLOW = "broad-allow"  # an allow entry permits far more than one action
    FALSE_POSITIVE = "false-block"  # a rule stops calls that it does not name
    IMPACT = "impact"  # not a defect: the calls that a rule stops as intended
    VAGUE = "vague"  # a sentence needs a model to interpret it
    NEVER_MATCHES = "never-matches"  # no call can satisfy a rule
    NEVER_APPLIES = "never-applies"  # an allow entry can override nothing
    REDUNDANT = "redundant"  # other rules cover all that an entry does
    JUDGE_EXPLANATION = "judge"  # not a defect: the model's interpretation of a sentence


class LintFinding(NamedTuple):
    kind: LintKind
    severity: Severity
    entry: str  # the entry's text or id, a list's name, or a line number
    source_path: str
    message: str  # the cause, then the fix

    @classmethod
    def from_rule(cls, kind: LintKind, severity: Severity, rule: Rule, message: str) -> Self:
        return cls(kind, severity, get_entry_name(rule), rule.source_path, message)


def serialize_lint_finding(finding: LintFinding) -> dict[str, str]:
    return {
        "kind": finding.kind.value,
        "severity": finding.severity.value,
        "rule": finding.entry,
        "source": finding.source_path,
        "message": finding.message,
    }


def get_entry_name(rule: Rule) -> str:
    """Return the text by which the author of `rule` would recognize it."""
    return rule.text or rule.id


def format_quoted_list(texts: Iterable[str]) -> str:
    return ", ".join(f'"{text}"' for text in texts)


def format_rule_citation(rules: Iterable[Rule]) -> str:
    """Return a sentence's subject that names `rules`, each with its layer and tier."""
    citations = (f'{rule.layer} {rule.tier} rule "{get_entry_name(rule)}"' for rule in rules)
    return f"The {' with the '.join(dict.fromkeys(citations))}"
