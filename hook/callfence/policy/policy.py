"""The policy in force for one project."""

from dataclasses import dataclass

from callfence.model.rules import Rule
from callfence.model.snapshot_settings import DEFAULT_SNAPSHOT_SETTINGS, SnapshotSettings
from callfence.policy.agent_settings import AgentSettings
from callfence.policy.diagnostics import Diagnostic
from callfence.policy.program_specs import SpecExamples, SpecGroup

DEFAULT_JUDGE_MODEL = "haiku"
# One worker serves every project that the user has open.
POLICY_CACHE_SIZE = 32


@dataclass(frozen=True, eq=False)
class Policy:
    rules: tuple[Rule, ...]  # those that deny or ask
    allow_rules: tuple[Rule, ...] = ()  # excludes those of an untrusted project
    diagnostics: tuple[Diagnostic, ...] = ()
    untrusted_rules: tuple[Rule, ...] = ()  # a project's entries that await `callfence trust`
    judge_context: tuple[str, ...] = ()  # the user's description of their environment
    judge_model: str = DEFAULT_JUDGE_MODEL
    is_worker_enabled: bool = True
    is_masking_enabled: bool = True
    snapshot_settings: SnapshotSettings = DEFAULT_SNAPSHOT_SETTINGS
    spec_groups: tuple[SpecGroup, ...] = ()  # from the highest layer
    spec_examples: tuple[SpecExamples, ...] = ()
    agents: tuple[AgentSettings, ...] = ()  # whose files self-protection covers
