"""Convert one entry of a tier's list into rules. It is a pattern, a sentence or a rule id."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial

from callfence.model.globs import matches_glob
from callfence.model.rules import Match, MatchKey, Rule, RuleForm, Tier
from callfence.policy.agent_settings import EntrySyntax, NativeEntry
from callfence.policy.builtin_rules import get_builtin_rules
from callfence.policy.diagnostics import DocumentError, find_closest, format_suggestion
from callfence.policy.near_misses import find_entry_near_miss, is_comment
from callfence.policy.patterns import parse_pattern
from callfence.policy.sources import (
    DEFAULTS_ENTRY,
    ParsedPolicyFile,
    PolicySource,
    create_entry_rule,
)
lazy from callfence.policy.sentences.parser import parse_sentence

RULE_ID_GLOB = re.compile(r"[\w*-]+(\.[\w*-]+)+", re.ASCII)
# An allow entry may name a rule of another file, so only a nearly identical id suggests a typo.
ID_TYPO_SIMILARITY_CUTOFF = 0.9
# Enough to recognize an entry in a diagnostic.
MAX_QUOTED_ENTRY_LENGTH = 200
IN_PREEXISTING_SCRIPT: Match = frozendict({MatchKey.PREDATES_CONVERSATION: True})


def add_policy_entry(
    file: ParsedPolicyFile, tier: Tier, entry: str, local_rule_ids: Collection[str]
) -> None:
    """Add an entry of a callfence.toml to `file`. `local_rule_ids` are its `[[rule]]` ids."""
    entry = _normalize_spaces(entry)
    if entry == DEFAULTS_ENTRY:
        return
    try:
        _parse_policy_entry(file, tier, entry, local_rule_ids)
    except ValueError as error:
        message = _format_entry_error(entry, error)
        file.report_error(DocumentError((tier.value,), message, tier is not Tier.ALLOW, entry))


def add_native_entry(file: ParsedPolicyFile, native_entry: NativeEntry) -> None:
    """Add an entry of an agent's own settings to `file`."""
    tier = native_entry.tier
    entry = _normalize_spaces(native_entry.text)
    if entry == DEFAULTS_ENTRY or is_comment(entry):
        return
    if suggestion := find_entry_near_miss(entry):
        # An agent's own list never drops callfence's defaults, so this weakens nothing.
        message = _format_entry_error(entry, ValueError(suggestion))
        file.report_error(DocumentError(native_entry.key_path, message, False, entry))
        return
    is_pattern = native_entry.syntax is EntrySyntax.PATTERN
    parse_entry = _parse_native_pattern if is_pattern else _parse_free_text
    try:
        key = (tier, entry, native_entry.syntax)
        file.rules += file.entry_cache.get_rules(key, partial(parse_entry, file, tier, entry))
    except ValueError as error:
        # The agent skips a malformed pattern too, so ignoring one loses no protection.
        weakens_policy = tier is not Tier.ALLOW and not is_pattern
        message = _format_entry_error(entry, error)
        file.report_error(DocumentError(native_entry.key_path, message, weakens_policy, entry))


def create_pattern_rule(
    source: PolicySource, tier: Tier, entry: str, match: tuple[Match, ...]
) -> Rule:
    return replace(
        create_entry_rule(source, tier, entry),
        match=match,
        form=RuleForm.PATTERN,
        reason=f"matches the {source.layer} rule {entry}",
    )


def _normalize_spaces(entry: str) -> str:
    """Replace non-breaking spaces, which pasted text often has."""
    return entry.replace("\u00a0", " ")


def _format_entry_error(entry: str, error: ValueError) -> str:
    excerpt = " ".join(entry[:MAX_QUOTED_ENTRY_LENGTH].split())
    return f'"{excerpt}": {error}'


def _parse_policy_entry(
    file: ParsedPolicyFile, tier: Tier, entry: str, local_rule_ids: Collection[str]
) -> None:
    if entry not in local_rule_ids and not RULE_ID_GLOB.fullmatch(entry):
        parse_entry = partial(_parse_pattern_or_sentence, file, tier, entry)
        file.rules += file.entry_cache.get_rules((tier, entry), parse_entry)
    elif tier is Tier.ALLOW:
        _report_misspelled_id(file, entry, local_rule_ids)
        rule = create_entry_rule(file.source, tier, entry)
        file.rules.append(replace(rule, form=RuleForm.RULE_ID))
    else:
        file.listed_builtin_rules += _select_builtin_rules(file.source, tier, entry)


def _parse_pattern_or_sentence(file: ParsedPolicyFile, tier: Tier, entry: str) -> list[Rule]:
    if suggestion := find_entry_near_miss(entry):
        raise ValueError(suggestion)
    if match := parse_pattern(entry, is_denial=tier is not Tier.ALLOW):
        return [create_pattern_rule(file.source, tier, entry, match)]
    return parse_sentence(create_entry_rule(file.source, tier, entry), file.terms)


def _parse_native_pattern(file: ParsedPolicyFile, tier: Tier, entry: str) -> list[Rule]:
    source = file.source
    match = parse_pattern(entry, source.pattern_root, is_denial=tier is not Tier.ALLOW)
    if match is None:
        raise ValueError("not a pattern such as Bash(git push *), so it is ignored")
    rule = create_pattern_rule(source, tier, entry, match)
    if entry.startswith("Bash("):
        # Its author expects it to apply to calls, not to commands inside the project's scripts.
        return [replace(rule, unless=(IN_PREEXISTING_SCRIPT,))]
    return [rule]


def _parse_free_text(file: ParsedPolicyFile, tier: Tier, entry: str) -> list[Rule]:
    """Any text is valid. A pattern gets the form of a sentence, so that it skips no prompt."""
    source = file.source
    with suppress(ValueError):
        if match := parse_pattern(entry, source.pattern_root, is_denial=tier is not Tier.ALLOW):
            rule = create_pattern_rule(source, tier, entry, match)
            return [replace(rule, form=RuleForm.SENTENCE, interpretation="Read as a pattern.")]
    return parse_sentence(create_entry_rule(source, tier, entry), file.terms)


def _report_misspelled_id(
    file: ParsedPolicyFile, id_glob: str, local_rule_ids: Collection[str]
) -> None:
    known_ids = {*local_rule_ids, *(rule.id for rule in get_builtin_rules())}
    if "*" in id_glob or id_glob in known_ids:
        return
    if closest_id := find_closest(id_glob, known_ids, ID_TYPO_SIMILARITY_CUTOFF):
        message = f'"{id_glob}": did you mean "{closest_id}"?'
        file.report_error(
            DocumentError((Tier.ALLOW.value,), message, weakens_policy=False, value=id_glob)
        )


def _select_builtin_rules(source: PolicySource, tier: Tier, id_glob: str) -> list[Rule]:
    """Return copies, at `tier`, of the built-in rules whose id matches `id_glob`."""
    rules = [rule for rule in get_builtin_rules() if matches_glob(rule.id, id_glob)]
    if not rules:
        builtin_ids = [rule.id for rule in get_builtin_rules()]
        raise ValueError(f"no built-in rule has this id{format_suggestion(id_glob, builtin_ids)}")
    return [
        replace(rule, tier=tier, layer=source.layer, source_path=source.path)
        for rule in rules
        if not rule.is_self_protection
    ]
