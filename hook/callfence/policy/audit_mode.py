"""Which rules audit mode covers. Such a rule is logged, but stops nothing."""

from collections.abc import Sequence
from dataclasses import replace

from callfence.model.rules import Layer, Mode, Rule, Tier
from callfence.policy.builtin_rules import get_builtin_rules
from callfence.policy.sources import ParsedPolicyFile


def apply_file_mode(file: ParsedPolicyFile) -> None:
    """Give the mode of `file` to each of its denials that has no mode of its own."""
    if file.mode is Mode.AUDIT:
        for rules in (file.rules, file.listed_builtin_rules, file.replaced_rules, file.stale_rules):
            rules[:] = [
                rule if rule.mode or rule.tier is Tier.ALLOW else replace(rule, mode=Mode.AUDIT)
                for rule in rules
            ]


def list_audited_builtin_ids(files: Sequence[ParsedPolicyFile]) -> set[str]:
    """Return the built-in soft and ask rules, if the user's or the managed file audits them.

    If one of the two files says "audit" and the other "enforce", the rules are enforced.
    """
    modes = {file.mode for file in files if file.source.layer is not Layer.PROJECT}
    if Mode.AUDIT not in modes or Mode.ENFORCE in modes:
        return set()
    return {rule.id for rule in get_builtin_rules() if rule.is_overridable_from(Layer.USER)}


def resolve_copy_mode(copy: Rule, audited_builtin_ids: set[str]) -> Rule:
    """A copy that replaces a built-in rule is audited only if the original would be."""
    replaces_original = copy.layer is not Layer.PROJECT
    if copy.is_audited and replaces_original and copy.id not in audited_builtin_ids:
        return replace(copy, mode=Mode.ENFORCE)
    return copy
