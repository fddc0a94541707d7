"""Combine the built-in rules with the managed, user and project files into one `Policy`."""

from collections import ChainMap
from collections.abc import Sequence
from dataclasses import replace

from callfence.model.rules import (
    DEFAULT_PROTECTED_BRANCHES,
    Layer,
    MatchKey,
    Mode,
    Rule,
    RuleEnvironment,
    Tier,
)
from callfence.model.snapshot_settings import SnapshotSettings
from callfence.policy.agent_settings import AgentSettings
from callfence.policy.audit_mode import list_audited_builtin_ids, resolve_copy_mode
from callfence.policy.builtin_rules import get_builtin_rules
from callfence.policy.diagnostics import Diagnostic
from callfence.policy.file_trust import FileTrust
from callfence.policy.policy import DEFAULT_JUDGE_MODEL, Policy
from callfence.policy.sources import ParsedPolicyFile
from callfence.policy.trust import get_project_dir


def merge_policy_files(
    files: Sequence[ParsedPolicyFile], agents: tuple[AgentSettings, ...], trust_all: bool = False
) -> Policy:
    """`files` are ordered from the highest layer. With `trust_all`, no entry needs a pin."""
    trusts = [FileTrust(file, trust_all) for file in files]
    waiting_rules = [rule for trust in trusts for rule in trust.list_waiting_rules()]
    active_rules = _attach_environments(_list_active_rules(trusts), trusts)
    untrusted_rules = _attach_environments(waiting_rules, trusts)
    judge_models = (file.judge_model for file in files if file.judge_model is not None)
    worker_flags = (file.is_worker_enabled for file in files if file.is_worker_enabled is not None)
    masking_flags = (file.is_masking_enabled for file in files)
    snapshot_options = ChainMap(*(file.snapshot_options for file in files))
    return Policy(
        rules=tuple(rule for rule in active_rules if rule.tier is not Tier.ALLOW),
        allow_rules=tuple(rule for rule in active_rules if rule.tier is Tier.ALLOW),
        diagnostics=_merge_diagnostics(files),
        untrusted_rules=tuple(untrusted_rules),
        judge_context=tuple(line for file in files for line in file.judge_context),
        judge_model=next(judge_models, DEFAULT_JUDGE_MODEL),
        is_worker_enabled=next(worker_flags, True),
        is_masking_enabled=next((flag for flag in masking_flags if flag is not None), True),
        snapshot_settings=SnapshotSettings(**snapshot_options),
        spec_groups=tuple(group for file in files for group in file.spec_groups),
        spec_examples=tuple(item for file in files for item in file.spec_examples),
        agents=agents,
    )


def _list_active_rules(trusts: Sequence[FileTrust]) -> list[Rule]:
    files = [trust.file for trust in trusts]
    audited_ids = list_audited_builtin_ids(files)
    rules = []
    for trust in trusts:
        rules += trust.list_active_rules()
        rules += [resolve_copy_mode(copy, audited_ids) for copy in trust.file.listed_builtin_rules]
    for rule in _select_default_rules(files):
        rules.append(replace(rule, mode=Mode.AUDIT) if rule.id in audited_ids else rule)
    return rules


def _merge_diagnostics(files: Sequence[ParsedPolicyFile]) -> tuple[Diagnostic, ...]:
    """Several files can share one lock. Each of its errors is kept once, at its worst."""
    file_diagnostics = []
    lock_diagnostics: dict[tuple[str, str], Diagnostic] = {}
    for file in files:
        for item in file.diagnostics:
            key = (item.source_path, item.message)
            if item.source_path == file.source.path:
                file_diagnostics.append(item)
            elif item.weakens_policy or key not in lock_diagnostics:
                lock_diagnostics[key] = item
    return (*file_diagnostics, *lock_diagnostics.values())


def _select_default_rules(files: Sequence[ParsedPolicyFile]) -> list[Rule]:
    """Return the built-in rules that no list has replaced or moved to another tier."""
    kept_tiers = {tier for file in files for tier in file.tiers_keeping_defaults}
    replaced_tiers = {tier for file in files for tier in file.tiers_replacing_defaults} - kept_tiers
    return [
        rule
        for rule in get_builtin_rules()
        if rule.is_self_protection
        or not (rule.tier in replaced_tiers or _is_superseded_by_copy(rule, files))
    ]


def _is_superseded_by_copy(builtin_rule: Rule, files: Sequence[ParsedPolicyFile]) -> bool:
    """Return whether a file that lists `builtin_rule` by id may choose its tier.

    A project's copy only adds to the original. If the managed policy keeps a tier's defaults,
    the user's copy may be stricter than the original, but not weaker.
    """
    is_kept_by_managed_policy = any(
        file.source.layer is Layer.MANAGED and builtin_rule.tier in file.tiers_keeping_defaults
        for file in files
    )
    for file in files:
        for copy in file.listed_builtin_rules:
            if copy.id != builtin_rule.id or copy.layer is Layer.PROJECT:
                continue
            may_weaken = copy.layer is Layer.MANAGED or not is_kept_by_managed_policy
            if may_weaken or copy.tier >= builtin_rule.tier:
                return True
    return False


def _attach_environments(rules: Sequence[Rule], trusts: Sequence[FileTrust]) -> list[Rule]:
    trusts = [item for item in trusts if item.file.protected_branches or item.file.trusted_hosts]
    completed_rules = []
    for rule in rules:
        environment = _create_environment(rule, trusts)
        if environment != rule.environment:  # copying each rule would slow a large policy
            rule = replace(rule, environment=environment)
        completed_rules.append(rule)
    return completed_rules


def _create_environment(rule: Rule, trusts: Sequence[FileTrust]) -> RuleEnvironment:
    """Collect the `[environment]` values for `rule`. Any file may tighten it; few may loosen it."""
    loosening_trusts = [trust for trust in trusts if _may_loosen(trust.file.source.layer, rule)]
    if _is_loosened_by_protected_branch(rule):
        branches = tuple(name for trust in loosening_trusts for name in trust.trusted_branches)
    else:
        branches = tuple(name for trust in trusts for name in trust.file.protected_branches)
    return RuleEnvironment(
        protected_branches=DEFAULT_PROTECTED_BRANCHES + branches,
        trusted_hosts=tuple(host for trust in loosening_trusts for host in trust.trusted_hosts),
        root_dir=get_project_dir(rule.source_path) if rule.layer is Layer.PROJECT else "",
    )


def _may_loosen(layer: Layer, rule: Rule) -> bool:
    """Return whether trusted `[environment]` values of `layer` may make `rule` match less."""
    if layer is Layer.PROJECT:
        return rule.is_overridable_from(Layer.PROJECT)
    # This includes hard rules: the user's trusted hosts define what `secrets.send` protects.
    return layer >= rule.layer


def _is_loosened_by_protected_branch(rule: Rule) -> bool:
    """Return whether one more protected branch could make `rule` let more calls through."""
    if rule.tier is Tier.ALLOW:
        permitting_matches, stopping_matches = rule.match, rule.unless
    else:
        permitting_matches, stopping_matches = rule.unless, rule.match
    permits_protected = any(match.get(MatchKey.PROTECTED) is True for match in permitting_matches)
    stops_unprotected = any(match.get(MatchKey.PROTECTED) is False for match in stopping_matches)
    return permits_protected or stops_unprotected
