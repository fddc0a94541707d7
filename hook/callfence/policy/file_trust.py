"""Decide, entry by entry, which parts of a policy file the user has approved."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from callfence.model.rules import Layer, Rule, RuleForm, Tier
from callfence.policy.match_tables import serialize_match
from callfence.policy.sources import ParsedPolicyFile, create_entry_rule, normalize_sentence
from callfence.policy.trust import compute_digest

# The rules of one entry share these: the id, the tier, and whether the lock supplies them.
type EntryKey = tuple[str, Tier, bool]


def requires_trust(rule: Rule) -> bool:
    """An untrusted project may neither override a rule nor send its own text to the judge."""
    return rule.layer is Layer.PROJECT and (rule.tier is Tier.ALLOW or bool(rule.judge_question))


class FileTrust:
    """An entry's digest covers its meaning, so a changed term or compiled rule changes it too."""

    def __init__(self, file: ParsedPolicyFile, trust_all: bool = False) -> None:
        self.file = file
        source = file.source
        self._trusts_all = trust_all or source.layer is not Layer.PROJECT
        self._trusts_text = self._trusts_all or source.is_trusted
        self._pinned_digests = source.pinned_digests

    @cached_property
    def trusted_hosts(self) -> tuple[str, ...]:
        return self._select_trusted_values("host", self.file.trusted_hosts)

    @cached_property
    def trusted_branches(self) -> tuple[str, ...]:
        """The protected branches that may also widen a permission."""
        return self._select_trusted_values("branch", self.file.protected_branches)

    def is_rule_trusted(self, rule: Rule) -> bool:
        if self._trusts_all or (self._trusts_text and not rule.lock_path):
            return True
        if not self._pinned_digests:
            return False
        return self._entry_digests.get(_get_entry_key(rule)) in self._pinned_digests

    def list_active_rules(self) -> list[Rule]:
        """Return the file's rules that are in force, with those that make up for missing trust."""
        if self._trusts_all:
            return self.file.rules
        rules = []
        for rule in self.file.rules:
            if self.is_rule_trusted(rule):
                rules.append(rule)
            elif not requires_trust(rule):
                rules.append(
                    replace(rule, is_trusted=False) if rule.form is RuleForm.SENTENCE else rule
                )
        # The judge never gets an edited sentence, so its previous rules ask instead.
        if any(
            rule.is_unparsed and rule.tier is not Tier.ALLOW for rule in self.list_waiting_rules()
        ):
            rules += [replace(rule, is_trusted=False) for rule in self.file.stale_rules]
        # A lock entry that the user has not seen must not narrow a sentence that they trust.
        unseen_keys = {(rule.id, rule.tier) for rule in self.list_unseen_translations()}
        return rules + [
            rule for rule in self.file.replaced_rules if (rule.id, rule.tier) in unseen_keys
        ]

    def list_waiting_rules(self) -> list[Rule]:
        """Return the grants that are left out until `callfence trust`, each host as a rule."""
        if self._trusts_all:
            return []
        hosts = [host for host in self.file.trusted_hosts if host not in self.trusted_hosts]
        return [
            *(
                rule
                for rule in self.file.rules
                if requires_trust(rule) and not self.is_rule_trusted(rule)
            ),
            *(
                create_entry_rule(self.file.source, Tier.ALLOW, f"trusted host {host}")
                for host in hosts
            ),
        ]

    def list_unseen_translations(self) -> list[Rule]:
        """Return the compiled rules that the user has not approved, of sentences that they have."""
        trusted_keys = {
            (rule.id, rule.tier) for rule in self.file.replaced_rules if self.is_rule_trusted(rule)
        }
        return [
            rule
            for rule in self.file.rules
            if rule.lock_path
            and (rule.id, rule.tier) in trusted_keys
            and not self.is_rule_trusted(rule)
        ]

    def compute_text_digests(self) -> set[str]:
        """Return the digests that approve the policy's text, without its lock."""
        return {
            compute_digest(self.file.source.text),
            *(
                digest
                for (_, _, is_compiled), digest in self._entry_digests.items()
                if not is_compiled
            ),
            *(_compute_value_digest("host", host) for host in self.file.trusted_hosts),
            *(_compute_value_digest("branch", name) for name in self.file.protected_branches),
        }

    def compute_approved_digests(self) -> set[str]:
        """Return the digests of the file's parts that the user has already approved."""
        text_digests = self.compute_text_digests()
        pinned = (text_digests | self.compute_entry_digests(self.file.rules)) & self._pinned_digests
        return pinned | text_digests if self._trusts_text else pinned

    def compute_entry_digests(self, rules: Iterable[Rule]) -> set[str]:
        """Return the digests that approve the entries from which `rules` come."""
        digests = (self._entry_digests.get(_get_entry_key(rule)) for rule in rules)
        return {digest for digest in digests if digest}

    @cached_property
    def _entry_digests(self) -> dict[EntryKey, str]:
        rules_by_entry: dict[EntryKey, list[Rule]] = {}
        for rule in (*self.file.rules, *self.file.replaced_rules):
            if requires_trust(rule) or rule.form is RuleForm.SENTENCE:
                rules_by_entry.setdefault(_get_entry_key(rule), []).append(rule)
        return {key: _compute_entry_digest(rules) for key, rules in rules_by_entry.items()}

    def _select_trusted_values(self, kind: str, values: tuple[str, ...]) -> tuple[str, ...]:
        if self._trusts_text:
            return values
        return tuple(
            value for value in values if _compute_value_digest(kind, value) in self._pinned_digests
        )


def _get_entry_key(rule: Rule) -> EntryKey:
    return rule.id, rule.tier, bool(rule.lock_path)


def _compute_entry_digest(rules: Sequence[Rule]) -> str:
    """A denial keeps its digest when it moves to another tier or mode, which grants nothing."""
    definitions = {
        json.dumps(
            {
                "name": normalize_sentence(rule.text) or rule.id,
                "is_permission": rule.tier is Tier.ALLOW,
                "match": [serialize_match(table) for table in rule.match],
                "unless": [serialize_match(table) for table in rule.unless],
                "question": normalize_sentence(rule.judge_question),
            },
            sort_keys=True,
        )
        for rule in rules
    }
    return _compute_value_digest("entry", "\n".join(sorted(definitions)))


def _compute_value_digest(kind: str, value: str) -> str:
    return f"{kind}:{compute_digest(value)}"
