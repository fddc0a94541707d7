"""A policy or settings file, before and after parsing."""

import hashlib
import os
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from callfence.model.rules import Layer, Mode, Rule, Tier
from callfence.policy.agent_settings import AgentSettings
from callfence.policy.diagnostics import Diagnostic, DocumentError, find_line_number
from callfence.policy.entry_cache import EntryCache
from callfence.policy.program_specs import SpecExamples, SpecGroup

DEFAULTS_ENTRY = "$defaults"
LOCK_FILE_NAME = "callfence.lock"
TIERS_STRICTEST_FIRST = (Tier.HARD_DENY, Tier.SOFT_DENY, Tier.ASK, Tier.ALLOW)
# For one file, counted separately for diagnostics that weaken the policy and those that don't.
MAX_DIAGNOSTICS = 20
GENERATED_ID_DIGITS = 6

# The `[terms]` table: each of the user's own words, with the commands, paths or hosts it means.
type Terms = dict[str, list[str]]


class LockSource(NamedTuple):
    """The callfence.lock beside a policy file."""

    path: str
    text: str = ""
    read_error: str = ""  # why it has no text


class PolicySource(NamedTuple):
    """A callfence.toml, or a settings file of `agent`."""

    layer: Layer
    path: str
    text: str = ""
    agent: AgentSettings | None = None
    pattern_root: str = ""  # the directory that `/x` means in its patterns, if not the project
    read_error: Diagnostic | None = None  # why it has no text
    is_trusted: bool = False  # a project's policy whose exact text the user has pinned
    pinned_digests: frozenset[str] = frozenset()  # all that the user has approved in its project
    lock: LockSource | None = None

    @property
    def is_native(self) -> bool:
        """Whether it is an agent's own settings file."""
        return self.agent is not None


@dataclass
class ParsedPolicyFile:
    source: PolicySource
    terms: Terms  # its own, merged over those of the higher layers
    rules: list[Rule] = field(default_factory=list)  # including allow entries
    # Built-in rules that it lists by id, each with the tier of that list.
    listed_builtin_rules: list[Rule] = field(default_factory=list)
    entry_cache: EntryCache = field(default_factory=EntryCache)
    own_terms: Terms = field(default_factory=dict)
    # The judge's rules for the sentences that the lock translates.
    replaced_rules: list[Rule] = field(default_factory=list)
    # The lock's restrictions for sentences that have changed since they were compiled.
    stale_rules: list[Rule] = field(default_factory=list)
    tiers_keeping_defaults: set[Tier] = field(default_factory=set)  # lists with "$defaults"
    tiers_replacing_defaults: set[Tier] = field(default_factory=set)
    protected_branches: tuple[str, ...] = ()
    trusted_hosts: tuple[str, ...] = ()
    judge_context: tuple[str, ...] = ()
    mode: Mode | None = None  # None if the file does not set it
    judge_model: str | None = None  # None if the file does not set it
    is_worker_enabled: bool | None = None  # None if the file does not set it
    is_masking_enabled: bool | None = None  # None if the file does not set it
    snapshot_options: dict[str, Any] = field(default_factory=dict)  # the keys that it sets
    spec_tables: dict[str, dict[str, Any]] = field(default_factory=dict)  # the valid ones
    spec_groups: list[SpecGroup] = field(default_factory=list)
    spec_examples: list[SpecExamples] = field(default_factory=list)
    diagnostics: list[Diagnostic] = field(default_factory=list)

    @property
    def all_rules(self) -> list[Rule]:
        return self.rules + self.listed_builtin_rules

    @property
    def lock_terms(self) -> Terms:
        """The terms for compiling. A project's lock must not depend on one user's own terms."""
        return self.own_terms if self.source.layer is Layer.PROJECT else self.terms

    def report_error(self, error: DocumentError) -> None:
        """Add a diagnostic for `error`, unless the file already has `MAX_DIAGNOSTICS`."""
        similar = [d for d in self.diagnostics if d.weakens_policy == error.weakens_policy]
        if len(similar) >= MAX_DIAGNOSTICS:
            return
        line_number = find_line_number(self.source.text, error.key_path, error.value)
        self.diagnostics.append(
            Diagnostic(self.source.path, line_number, error.message, error.weakens_policy)
        )


def get_lock_path(policy_path: str) -> str:
    return f"{os.path.dirname(policy_path)}/{LOCK_FILE_NAME}"


def normalize_sentence(text: str) -> str:
    """Collapse whitespace, so that rewrapping an entry does not change its identity."""
    return " ".join(text.split())


def create_entry_rule(source: PolicySource, tier: Tier, entry: str) -> Rule:
    """Return a rule with the identity of the list entry `entry`, and no conditions yet.

    Its id depends only on the layer and the entry's words, so it survives reordering the file.
    """
    digest = hashlib.sha256(normalize_sentence(entry).encode(errors="replace")).hexdigest()
    return Rule(
        id=f"{source.layer}.{digest[:GENERATED_ID_DIGITS]}",
        tier=tier,
        text=entry,
        layer=source.layer,
        source_path=source.path,
        is_native=source.is_native,
    )
