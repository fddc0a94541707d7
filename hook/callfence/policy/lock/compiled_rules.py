"""Replace the sentences that only the judge could read with their entries in the lock."""

from collections.abc import Iterator
from dataclasses import replace

from callfence.model.rules import Rule, RuleForm, Tier
from callfence.policy.diagnostics import Diagnostic
from callfence.policy.examples import format_example
from callfence.policy.lock.schema import (
    CompiledRule,
    LockEntry,
    NewerLockError,
    Remainder,
    SentenceKey,
    parse_lock,
)
from callfence.policy.match_tables import parse_match_table
from callfence.policy.sentences.descriptions import describe_rule
from callfence.policy.sources import (
    MAX_DIAGNOSTICS,
    LockSource,
    ParsedPolicyFile,
    PolicySource,
    create_entry_rule,
    normalize_sentence,
)
from callfence.storage.config_files import ConfigFileError

REPAIR_ADVICE = "restore the file, or run `callfence compile`"


def get_sentence_key(rule: Rule) -> SentenceKey:
    return rule.tier, normalize_sentence(rule.text)


def apply_lock(file: ParsedPolicyFile, lock: LockSource) -> None:
    """Update `file.rules`. A sentence with no valid, current entry keeps its rule for the judge."""
    entries = _read_entries(file, lock)
    rules = []
    used_keys = set()
    for rule in file.rules:
        entry = entries.get(get_sentence_key(rule)) if rule.is_compilable else None
        if entry and entry.is_current(file.lock_terms):
            if entry.key not in used_keys:  # a sentence can have several rules
                rules += create_compiled_rules(entry, file.source, lock.path)
            file.replaced_rules.append(rule)
            used_keys.add(entry.key)
        else:
            rules.append(rule)
    file.rules = rules
    if _has_unparsed_denial(file):
        for key, entry in entries.items():
            if key not in used_keys and entry.tier is not Tier.ALLOW:
                file.stale_rules += _iterate_stale_rules(entry, file.source, lock.path)


def _has_unparsed_denial(file: ParsedPolicyFile) -> bool:
    return any(rule.is_compilable and rule.tier is not Tier.ALLOW for rule in file.rules)


def _read_entries(file: ParsedPolicyFile, lock: LockSource) -> dict[SentenceKey, LockEntry]:
    entries: dict[SentenceKey, LockEntry] = {}
    try:
        if lock.read_error:
            raise ConfigFileError(lock.read_error)
        entries, messages = parse_lock(lock.text)
        errors = [(1, f"{message}; {REPAIR_ADVICE}") for message in messages]
    except NewerLockError as error:
        errors = [(error.line_number, error.message)]
    except ConfigFileError as error:
        errors = [(error.line_number, f"{error.message}; {REPAIR_ADVICE}")]
    # The unreadable part may have held the rules of any denial that the grammar can't read.
    weakens_policy = _has_unparsed_denial(file)
    file.diagnostics += [
        Diagnostic(lock.path, line_number, message, weakens_policy)
        for line_number, message in errors[:MAX_DIAGNOSTICS]
    ]
    return entries


def create_compiled_rules(entry: LockEntry, source: PolicySource, lock_path: str) -> list[Rule]:
    """Return at least one rule for `entry`. Only the first has the examples, which are for all."""
    translation = entry.translation
    template = replace(
        create_entry_rule(source, entry.tier, entry.text),
        form=RuleForm.SENTENCE,
        reason=f'goes against the boundary "{entry.text}"',
        advice=translation.instead,
        request_phrases=tuple(translation.phrases),
        lock_path=lock_path,
    )
    parts = [*translation.rules, *translation.remainder]
    if not parts:
        return [replace(template, interpretation=f"Not enforced: {translation.unenforceable}")]
    first_rule, *other_rules = (_create_rule(template, part) for part in parts)
    first_rule = replace(
        first_rule,
        stop_examples=tuple(map(format_example, translation.stops)),
        pass_examples=tuple(map(format_example, translation.passes)),
    )
    return [first_rule, *other_rules]


def _create_rule(template: Rule, part: CompiledRule) -> Rule:
    match = tuple(map(parse_match_table, part.match))
    unless = tuple(map(parse_match_table, part.unless))
    question = part.question if isinstance(part, Remainder) else ""
    return replace(
        template,
        match=match,
        unless=unless,
        judge_question=question,
        interpretation=describe_rule(template.tier, match, unless, question),
    )


def _iterate_stale_rules(entry: LockEntry, source: PolicySource, lock_path: str) -> Iterator[Rule]:
    """Yield the exact rules of `entry`, whose sentence was edited, as rules that ask."""
    for rule in create_compiled_rules(entry, source, lock_path):
        if rule.match and not rule.judge_question:
            reading = describe_rule(Tier.ASK, rule.match, rule.unless, "")
            yield replace(
                rule,
                tier=Tier.ASK,
                reason=f"{rule.reason}, which has changed since `callfence compile` last ran",
                interpretation=f"Changed since it was compiled. {reading}",
            )
