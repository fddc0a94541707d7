"""Compare two versions of a policy or settings file: does the new one let more calls through?"""

import operator
from collections.abc import Mapping
from typing import Any

from callfence.model.rules import Layer, Mode, Rule, RuleForm, Tier
from callfence.model.snapshot_settings import SnapshotSettings
from callfence.policy.builtin_rules import get_builtin_rules
from callfence.policy.file_parser import parse_source
from callfence.policy.file_trust import requires_trust
from callfence.policy.loader import needs_pin_migration
from callfence.policy.sources import LOCK_FILE_NAME, ParsedPolicyFile, PolicySource
from callfence.policy.tampering import Tampering


def classify_text_change(source: PolicySource, new_text: str) -> Tampering:
    """Classify the replacement of `source.text` with `new_text`."""
    if source.text == new_text:
        return Tampering.NONE
    if source.path.endswith(f"/{LOCK_FILE_NAME}"):
        return Tampering.WEAKENS  # its rules replace the judge only because a person reviewed them
    if source.agent is not None:
        return source.agent.compare_settings(source.text, new_text)
    old = parse_source(source, inherited_terms={})
    new = parse_source(source._replace(text=new_text), inherited_terms={})
    if _weakens_rules(old, new) or _weakens_defaults(old, new) or _weakens_environment(old, new):
        return Tampering.WEAKENS
    if _weakens_snapshots(old, new) or _weakens_mode(old, new) or _weakens_specs(old, new):
        return Tampering.WEAKENS
    if _has_unclear_result(old, new):
        return Tampering.UNCLEAR
    return Tampering.NONE


def _weakens_rules(old: ParsedPolicyFile, new: ParsedPolicyFile) -> bool:
    if _get_weakening_errors(new) - _get_weakening_errors(old):
        return True
    if not all(_contains_rule(new, rule) for rule in _list_required_denials(old, new)):
        return True
    return not all(_contains_rule(old, rule) for rule in new.rules if rule.tier is Tier.ALLOW)


def _weakens_defaults(old: ParsedPolicyFile, new: ParsedPolicyFile) -> bool:
    if new.tiers_replacing_defaults - old.tiers_replacing_defaults:
        return True
    # "$defaults" in the managed policy stops the user's policy from replacing those rules.
    released_tiers = old.tiers_keeping_defaults - new.tiers_keeping_defaults - {Tier.ALLOW}
    return old.source.layer is Layer.MANAGED and bool(released_tiers)


def _weakens_environment(old: ParsedPolicyFile, new: ParsedPolicyFile) -> bool:
    added_hosts = set(new.trusted_hosts) - set(old.trusted_hosts)
    removed_branches = set(old.protected_branches) - set(new.protected_branches)
    # Removing `masking = true` lets a lower layer turn it off.
    relaxes_masking = new.is_masking_enabled not in (True, old.is_masking_enabled) and (
        old.is_masking_enabled is not False
    )
    return bool(added_hosts or removed_branches or relaxes_masking)


def _weakens_mode(old: ParsedPolicyFile, new: ParsedPolicyFile) -> bool:
    """Only the user sets audit mode. A rule that is added to an audited file inherits it."""
    if new.mode is Mode.AUDIT:
        return old.mode is not Mode.AUDIT
    # Without "enforce" in the user's or the managed file, the other may audit the built-in rules.
    if old.source.layer is not Layer.PROJECT and old.mode is Mode.ENFORCE and new.mode is None:
        return True
    audited_ids = {rule.id for rule in old.rules if rule.is_audited}
    return any(rule.is_audited and rule.id not in audited_ids for rule in new.rules)


def _weakens_specs(old: ParsedPolicyFile, new: ParsedPolicyFile) -> bool:
    """A described program may only gain effects: any other key changes how it is read."""
    if not all(
        _extends_spec(table, new.spec_tables.get(key)) for key, table in old.spec_tables.items()
    ):
        return True
    # A new subcommand, or a new spec under one of its names, takes over some of its commands.
    old_names = {name for group in old.spec_groups for name in group.executable_names}
    added_tables = {
        key: table for key, table in new.spec_tables.items() if key not in old.spec_tables
    }
    return any(
        not old_names.isdisjoint(
            [
                key.partition(" ")[0],
                *table.get("aliases", ()),
                *table.get("equivalent_commands", ()),
            ]
        )
        for key, table in added_tables.items()
    )


def _extends_spec(old_table: Mapping[str, Any], new_table: Mapping[str, Any] | None) -> bool:
    if new_table is None:
        return False
    fixed_keys = (old_table.keys() | new_table.keys()) - {"effects", "stops", "passes"}
    keeps_effects = old_table.get("effects", {}).items() <= new_table.get("effects", {}).items()
    return keeps_effects and all(old_table.get(key) == new_table.get(key) for key in fixed_keys)


def _weakens_snapshots(old: ParsedPolicyFile, new: ParsedPolicyFile) -> bool:
    """For every key, a lower value protects less. A removed key lets a lower layer set it."""
    old_settings = SnapshotSettings(**old.snapshot_options)
    new_settings = SnapshotSettings(**new.snapshot_options)
    releases_key = old.source.layer is Layer.MANAGED and bool(
        old.snapshot_options.keys() - new.snapshot_options.keys()
    )
    return releases_key or any(map(operator.lt, new_settings, old_settings, strict=True))


def _has_unclear_result(old: ParsedPolicyFile, new: ParsedPolicyFile) -> bool:
    # A fix may or may not preserve what the invalid part was meant to say.
    if _get_weakening_errors(old):
        return True
    # A term can change the meaning of a sentence in another file, and the model that of any.
    if old.terms != new.terms or old.judge_model != new.judge_model:
        return True
    # Any edit invalidates a version 1 pin, which disables the denials that need the judge.
    return needs_pin_migration(old.source) and any(
        map(requires_trust, _list_required_denials(old, new))
    )


def _get_weakening_errors(file: ParsedPolicyFile) -> set[str]:
    return {diagnostic.message for diagnostic in file.diagnostics if diagnostic.weakens_policy}


def _list_required_denials(old: ParsedPolicyFile, new: ParsedPolicyFile) -> list[Rule]:
    """Return the denials that `new` must contain in order to be as strict as `old`."""
    denials = [rule for rule in old.all_rules if rule.tier is not Tier.ALLOW]
    if old.source.layer is not Layer.PROJECT:
        # Listing a built-in rule by id moves it to that list's tier, which may be a weaker one.
        moved_ids = {rule.id for rule in new.listed_builtin_rules}
        moved_ids -= {rule.id for rule in old.listed_builtin_rules}
        denials += [rule for rule in get_builtin_rules() if rule.id in moved_ids]
    return denials


def _contains_rule(file: ParsedPolicyFile, rule: Rule) -> bool:
    """Return whether `file` has an equivalent of `rule`. A denial may have a stricter tier."""
    for candidate in file.all_rules:
        if rule.tier is Tier.ALLOW:
            has_equivalent_tier = candidate.tier is Tier.ALLOW
        else:
            keeps_mode = rule.is_audited or not candidate.is_audited
            has_equivalent_tier = candidate.tier >= rule.tier and keeps_mode
        if has_equivalent_tier and _get_comparison_key(candidate) == _get_comparison_key(rule):
            return True
    return False


def _get_comparison_key(rule: Rule) -> tuple[object, ...]:
    """Return the fields that determine which calls `rule` applies to."""
    conditions = (rule.match, rule.unless, rule.judge_question)
    if rule.form is RuleForm.FULL_RULE:
        # The id and the phrases determine which allow entries and requests override it.
        return (*conditions, rule.id, rule.request_phrases)
    if rule.form is RuleForm.RULE_ID or rule.judge_question:  # the judge reads the text
        return (*conditions, rule.text)
    return conditions
