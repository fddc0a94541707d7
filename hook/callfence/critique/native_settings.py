"""Lint the parts of an agent's own settings that callfence does not import as rules."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from callfence.agents.claude.permission_rules import (
    ListDefectKind,
    find_list_defects,
    list_allow_entries,
)
from callfence.agents.claude.policy_settings import ClaudeSettings
from callfence.critique.findings import LintFinding, LintKind, Severity
from callfence.model.rules import Rule, Tier
from callfence.policy.entries import IN_PREEXISTING_SCRIPT, create_pattern_rule
from callfence.policy.patterns import parse_pattern
from callfence.policy.sources import PolicySource


def list_native_allow_rules(sources: Sequence[PolicySource]) -> list[Rule]:
    """Return the entries that override nothing, but skip the agent's prompts."""
    rules = []
    for source in _select_claude_sources(sources):
        for entry in list_allow_entries(source):
            with suppress(ValueError):  # Claude Code skips a malformed pattern too
                tables = parse_pattern(entry, source.pattern_root, is_denial=False) or ()
                rule = create_pattern_rule(source, Tier.ALLOW, entry, tables)
                # Like the agent's deny entries, it applies to calls and not inside scripts.
                rules.append(replace(rule, unless=(IN_PREEXISTING_SCRIPT,)))
    return rules


def find_native_list_defects(sources: Sequence[PolicySource]) -> Iterator[LintFinding]:
    for defect in find_list_defects(_select_claude_sources(sources)):
        is_ignored = defect.kind is ListDefectKind.IGNORED
        kind = LintKind.NEVER_MATCHES if is_ignored else LintKind.MISSING_DEFAULTS
        severity = Severity.ERROR if is_ignored and defect.is_restriction else Severity.WARNING
        yield LintFinding(kind, severity, defect.list_name, defect.source_path, defect.message)


def _select_claude_sources(sources: Sequence[PolicySource]) -> list[PolicySource]:
    return [source for source in sources if isinstance(source.agent, ClaudeSettings)]
