"""The result of matching a call's effects against a policy."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from callfence.model.effects import Effect
from callfence.model.ordering import OrderedStrEnum
from callfence.model.rules import Rule, Tier


class Verdict(OrderedStrEnum):
    """A greater verdict is stricter."""

    ALLOW = "allow"  # no objection, and the agent's own permission prompt is skipped
    PASS = "pass"  # no objection
    ASK = "ask"
    DENY = "deny"


class PathEvidence(NamedTuple):
    path: str  # absolute
    note: str = ""  # a qualification, such as why its state is unknown


class DirectoryContentsEvidence(NamedTuple):
    directory: str


class TextEvidence(NamedTuple):
    """A branch, a host, a secret's name, a statement or a cause."""

    text: str


type Evidence = PathEvidence | DirectoryContentsEvidence | TextEvidence


class OverrideKind(StrEnum):
    """Values other than `ALLOW_ENTRY` appear in the log's `lifted_by` field."""

    ALLOW_ENTRY = "allow"
    USER_REQUEST = "request"
    PAUSE = "pause"
    JUDGE = "judge"
    AUDIT = "audit"  # the rule is in audit mode. Apply it last, to a finding that still holds
    EXCEPTION = "exception"  # a timed exception from `callfence allow`


class Override(NamedTuple):
    kind: OverrideKind
    allow_entry: str = ""  # for `ALLOW_ENTRY`: its text or id

    @property
    def label(self) -> str:
        return self.allow_entry or self.kind.value


@dataclass(frozen=True)
class Finding:
    """A rule that matched an effect."""

    rule: Rule
    effect: Effect
    evidence: tuple[Evidence, ...] = ()
    override: Override | None = None
    uncertainty: str = ""  # if set, the finding asks instead of denying, and this says why
    is_possible_match: bool = False  # it matched only because part of the call is unknown

    @property
    def verdict(self) -> Verdict:
        return Verdict.PASS if self.override else self.enforced_verdict

    @property
    def is_audited(self) -> bool:
        """Whether audit mode is what overrides it."""
        return self.override is not None and self.override.kind is OverrideKind.AUDIT

    @property
    def enforced_verdict(self) -> Verdict:
        """The verdict without `override`."""
        if self.uncertainty or self.rule.tier is Tier.ASK:
            return Verdict.ASK
        return Verdict.DENY


@dataclass(frozen=True, kw_only=True)
class Decision:
    verdict: Verdict
    reason: str  # for the agent; empty when the verdict is `PASS`
    findings: tuple[Finding, ...]  # strictest first, including the overridden ones
    effects: tuple[Effect, ...]
    lossless_effects: tuple[Effect, ...] = ()  # destructive, but proven to lose nothing
    redacted_view: str = ""  # of the secret files whose reading is denied; it is not logged

    @property
    def agent_message(self) -> str:
        return f"{self.reason}\n{self.redacted_view}" if self.redacted_view else self.reason
