"""Run every lint check on the policy of one project."""

from collections.abc import Iterable

from callfence.agents.claude.transcript import PastCall
from callfence.agents.registry import AGENT_SETTINGS
from callfence.critique.allow_entries import (
    find_broad_allow_entries,
    find_ineffective_allow_entries,
)
from callfence.critique.false_positives import find_stopped_past_calls, find_stopped_routine_calls
from callfence.critique.findings import LintFinding, LintKind
from callfence.critique.native_settings import find_native_list_defects, list_native_allow_rules
from callfence.critique.policy_files import find_file_defects
from callfence.critique.redundancy import find_redundant_entries
from callfence.critique.unsatisfiable import find_unsatisfiable_rules
from callfence.critique.vagueness import find_vague_sentences
from callfence.model.tool_call import ToolCall
from callfence.policy.loader import build_policy, parse_sources, read_sources


def lint_policy(base_call: ToolCall, past_calls: Iterable[PastCall] = ()) -> list[LintFinding]:
    """Return the defects of the policy that applies to `base_call`, as if it were all trusted.

    `base_call` supplies the context of every simulated call. `past_calls` are replayed.
    """
    sources = read_sources(base_call.app_paths, base_call.project_dir, AGENT_SETTINGS)
    policy_files = parse_sources(sources)
    policy = build_policy(sources, AGENT_SETTINGS, trust_all=True)
    native_allow_rules = list_native_allow_rules(sources)
    routine_findings = find_stopped_routine_calls(policy, base_call)
    usage_findings = [
        *find_broad_allow_entries(policy, native_allow_rules, base_call),
        # That a ban on `curl` stops `curl` is no news, unlike how often the user has run it.
        *(finding for finding in routine_findings if finding.kind is not LintKind.IMPACT),
        *find_stopped_past_calls(policy, past_calls, base_call),
    ]
    overbroad_findings = [item for item in usage_findings if item.kind is not LintKind.IMPACT]
    findings = [
        *find_file_defects(policy_files),
        *find_native_list_defects(sources),
        *usage_findings,
        *find_vague_sentences(policy_files),
        *find_unsatisfiable_rules(policy, base_call),
        *find_ineffective_allow_entries(policy, native_allow_rules, base_call),
        *find_redundant_entries(policy, overbroad_findings, base_call),
    ]
    return list(dict.fromkeys(findings))
