"""Parse one policy or settings file."""

from collections.abc import Iterable

from callfence.model.rules import Layer, Mode, Tier
from callfence.policy.agent_settings import AgentSettings
from callfence.policy.audit_mode import apply_file_mode
from callfence.policy.diagnostics import Diagnostic, DocumentError
from callfence.policy.entries import add_native_entry, add_policy_entry
from callfence.policy.entry_cache import get_entry_cache
from callfence.policy.near_misses import is_comment
from callfence.policy.rule_tables import parse_rule_table
from callfence.policy.sources import DEFAULTS_ENTRY, ParsedPolicyFile, PolicySource, Terms
from callfence.storage.config_files import ConfigFileError
lazy from callfence.policy.lock.compiled_rules import apply_lock
lazy from callfence.policy.schema import PolicyFile
lazy from callfence.policy.spec_tables import add_program_specs
lazy from callfence.policy.validation import validate_policy_text


def parse_source(source: PolicySource, inherited_terms: Terms) -> ParsedPolicyFile:
    """Never raises: each error becomes a diagnostic, and the valid parts still apply."""
    file = ParsedPolicyFile(source, inherited_terms)
    if source.read_error:
        file.diagnostics.append(source.read_error)
    try:
        if source.agent is not None:
            _parse_agent_settings(file, source.agent)
        elif source.text:
            _parse_policy_file(file)
        if source.lock:
            apply_lock(file, source.lock)
    except ConfigFileError as error:
        file.diagnostics.append(
            Diagnostic(source.path, error.line_number, error.message, weakens_policy=True)
        )
    except Exception as error:  # a failure in one file must not disable the other layers
        message = f"callfence could not read this file: {error!r}"
        file.report_error(DocumentError((), message, weakens_policy=True))
    if any(diagnostic.weakens_policy for diagnostic in file.diagnostics):
        # The invalid part may be the one that was meant to replace the defaults.
        file.tiers_replacing_defaults.clear()
    apply_file_mode(file)
    return file


def _parse_agent_settings(file: ParsedPolicyFile, agent: AgentSettings) -> None:
    settings = agent.parse_settings(file.source.text, file.source.layer)
    for error in settings.errors:
        file.report_error(error)
    _attach_entry_cache(file)
    for entry in settings.entries:
        add_native_entry(file, entry)
    file.judge_context = _remove_defaults_entry(settings.judge_context)


def _parse_policy_file(file: ParsedPolicyFile) -> None:
    source = file.source
    document, errors = validate_policy_text(source.text)
    for error in errors:
        file.report_error(error)
    file.own_terms = document.terms
    file.terms = file.terms | document.terms
    file.protected_branches = _remove_defaults_entry(document.environment.protected_branches)
    file.trusted_hosts = tuple(document.environment.trusted_hosts)
    if "mode" in document.model_fields_set:
        file.mode = Mode(document.mode)
    _parse_options(file, document)
    for full_rule in document.rule:
        table = full_rule.model_dump(exclude_unset=True)
        file.rules.append(parse_rule_table(table, source.layer, source.path))
    local_rule_ids = {rule.id for rule in file.rules}
    entries_by_tier = {
        Tier.HARD_DENY: document.hard_deny,
        Tier.SOFT_DENY: document.soft_deny,
        Tier.ASK: document.ask,
        Tier.ALLOW: document.allow,
    }
    _attach_entry_cache(file)
    for tier, listed_entries in entries_by_tier.items():
        entries = [entry for entry in listed_entries if not is_comment(entry)]
        if DEFAULTS_ENTRY in entries:
            file.tiers_keeping_defaults.add(tier)
        elif entries and tier is not Tier.ALLOW and source.layer is not Layer.PROJECT:
            file.tiers_replacing_defaults.add(tier)
        for entry in entries:
            add_policy_entry(file, tier, entry, local_rule_ids)
    if document.programs:
        add_program_specs(file, document.programs)


def _attach_entry_cache(file: ParsedPolicyFile) -> None:
    source = file.source
    terms = tuple((name, tuple(values)) for name, values in file.terms.items())
    identity = (source.layer, source.path, source.is_native, source.pattern_root, terms)
    file.entry_cache = get_entry_cache(identity)
    file.entry_cache.start_version()


def _parse_options(file: ParsedPolicyFile, document: PolicyFile) -> None:
    """Read the options that a project's policy may not set."""
    present_keys = document.model_fields_set & {"judge_model", "worker", "masking", "snapshots"}
    if file.source.layer is Layer.PROJECT:
        for key in sorted(present_keys):
            message = f"{key} belongs in the user's or the managed policy"
            file.report_error(DocumentError((key,), message, weakens_policy=False))
        return
    if "judge_model" in present_keys:
        file.judge_model = document.judge_model
    if "worker" in present_keys:
        file.is_worker_enabled = document.worker
    file.snapshot_options = document.snapshots.model_dump(exclude_unset=True)
    if "masking" in present_keys:
        file.is_masking_enabled = document.masking


def _remove_defaults_entry(entries: Iterable[str]) -> tuple[str, ...]:
    return tuple(entry for entry in entries if entry != DEFAULTS_ENTRY and not is_comment(entry))
