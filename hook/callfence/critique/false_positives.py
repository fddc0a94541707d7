"""Find rules that stop routine work: a shipped list of calls, and the user's own past calls."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from callfence.agents.claude.transcript import CallOutcome, PastCall, read_past_calls
from callfence.critique.example_calls import create_tool_call
from callfence.critique.findings import LintFinding, LintKind, Severity, format_quoted_list
from callfence.critique.intent import is_unintended_match
from callfence.critique.simulation import simulate_call, simulate_example
from callfence.facts.workspace import create_facts
from callfence.model.app_paths import AppPaths
from callfence.model.decision import Finding
from callfence.model.effect_kinds import FILE_CHANGE_KINDS, EffectKind
from callfence.model.effects import Effect
from callfence.model.limits import AnalysisLimitError
from callfence.model.paths import abbreviate_path, is_within
from callfence.model.rules import Layer, Tier
from callfence.model.symbols import format_symbolic
from callfence.model.tool_call import ToolCall
from callfence.policy.policy import Policy
from callfence.secrets.redaction import redact_text
from callfence.storage.resources import load_resource

# These two keep a finding to a few lines.
MAX_CITED_CALLS = 4
MAX_CITED_CALL_LENGTH = 100
FILE_READ_KINDS = (EffectKind.READ, EffectKind.SHOW)

type RuleKey = tuple[str, str]  # the id and the source path


class StoppedCall(NamedTuple):
    description: str
    finding: Finding


def find_stopped_routine_calls(policy: Policy, base_call: ToolCall) -> Iterator[LintFinding]:
    """Report each rule that stops a call in rules/routine_calls.toml."""
    custom_policy = _select_custom_rules(policy)
    if not custom_policy.rules:
        return
    calls_by_rule: defaultdict[RuleKey, list[StoppedCall]] = defaultdict(list)
    for example in load_resource("routine_calls")["calls"]:
        for finding in simulate_example(base_call, example).find_blocking_findings(custom_policy):
            calls_by_rule[_get_rule_key(finding)].append(StoppedCall(example, finding))
    for calls in calls_by_rule.values():
        yield _create_lint_finding("It stops everyday work", calls, base_call, are_calls_safe=True)


def list_recent_calls(app_paths: AppPaths, max_count: int) -> list[PastCall]:
    """Return the latest `max_count` calls that were not denied, from every project."""
    transcript_paths = Path(app_paths.config_dir, "projects").rglob("*.jsonl")
    newest_first = sorted(
        filter(Path.is_file, transcript_paths), key=os.path.getmtime, reverse=True
    )
    calls = (
        call
        for path in newest_first
        for call in read_past_calls(str(path))
        if call.result.outcome is not CallOutcome.DENIED
    )
    return list(islice(calls, max_count))


def find_stopped_past_calls(
    policy: Policy, past_calls: Iterable[PastCall], base_call: ToolCall
) -> Iterator[LintFinding]:
    """Report each rule that would have stopped one of `past_calls`."""
    project_policy = _select_custom_rules(policy)
    if not project_policy.rules:
        return
    global_rules = tuple(rule for rule in project_policy.rules if rule.layer is not Layer.PROJECT)
    global_specs = tuple(group for group in policy.spec_groups if group.layer is not Layer.PROJECT)
    global_policy = replace(project_policy, rules=global_rules, spec_groups=global_specs)
    calls_by_rule: defaultdict[RuleKey, list[StoppedCall]] = defaultdict(list)
    replayed_count = 0
    for past_call in past_calls:
        replayed_count += 1
        if past_call.start_time:
            start_time = datetime.fromtimestamp(past_call.start_time, UTC)
            base_call = replace(base_call, simulated_time=start_time)
        cwd = past_call.cwd or base_call.project_dir
        if is_within(cwd, base_call.project_dir):
            results = _replay_call(past_call, replace(base_call, cwd=cwd), project_policy)
        else:
            context = replace(base_call, cwd=cwd, project_dir=cwd)
            results = _replay_call(past_call, context, global_policy)
        for stopped_call in results:
            calls_by_rule[_get_rule_key(stopped_call.finding)].append(stopped_call)
    for calls in calls_by_rule.values():
        # The clearest examples are certain matches, and short.
        calls.sort(key=lambda call: (call.finding.is_possible_match, len(call.description)))
        summary = f"It would have stopped {len(calls):,} of your last {replayed_count:,} calls"
        yield _create_lint_finding(summary, calls, base_call, are_calls_safe=False)


def _select_custom_rules(policy: Policy) -> Policy:
    """Return `policy` without the built-in rules, and without those that need the judge."""
    rules = tuple(
        rule
        for rule in policy.rules
        if rule.layer is not Layer.BUILT_IN and not rule.judge_question
    )
    return replace(policy, rules=rules)


def _get_rule_key(finding: Finding) -> RuleKey:
    return finding.rule.id, finding.rule.source_path


def _replay_call(past_call: PastCall, base_call: ToolCall, policy: Policy) -> list[StoppedCall]:
    try:
        call = create_tool_call(base_call, past_call.tool_name, past_call.arguments)
        findings = simulate_call(call).find_blocking_findings(policy)
    except AnalysisLimitError, ValueError, TypeError:  # too large, or input that the agent rejected
        return []
    return [StoppedCall(_describe_call(call), finding) for finding in findings]


def _describe_call(call: ToolCall) -> str:
    """Return `call` as one short line, with secrets redacted."""
    text = call.shell_script or f"{call.label.name}({call.label.subject})"
    line = " ".join(redact_text(text).split())
    if len(line) <= MAX_CITED_CALL_LENGTH:
        return line
    return f"{line[: MAX_CITED_CALL_LENGTH - 1]}…"


def _create_lint_finding(
    summary: str, calls: Sequence[StoppedCall], base_call: ToolCall, *, are_calls_safe: bool
) -> LintFinding:
    """Return the finding for the one rule that stops all `calls`."""
    rule = calls[0].finding.rule
    unintended_calls = [
        call for call in calls if is_unintended_match(call.finding, call.description)
    ]
    if not unintended_calls:
        message = f"{summary}, such as {_cite_calls(calls)}."
        return LintFinding.from_rule(LintKind.IMPACT, Severity.NOTE, rule, message)
    # An allow entry also overrides built-in rules, so it is a risky fix for an arbitrary past call.
    if rule.is_native and rule.tier is Tier.ASK:
        alternative = "keep it and answer each time"  # the agent asks despite any allow entry
    elif rule.tier is Tier.ASK or (are_calls_safe and rule.tier is Tier.SOFT_DENY):
        allow_entry = _suggest_allow_entry(unintended_calls[0].finding.effect, base_call)
        alternative = f"add an exception, such as allow = [{json.dumps(allow_entry)}]"
    else:
        alternative = "move it to the ask list so that you decide each time"
    message = (
        f"{summary}, such as {_cite_calls(unintended_calls)}. "
        f"If that is not what you want, name only what worries you, or {alternative}."
    )
    return LintFinding.from_rule(LintKind.FALSE_POSITIVE, Severity.WARNING, rule, message)


def _cite_calls(calls: Sequence[StoppedCall]) -> str:
    descriptions = list(dict.fromkeys(call.description for call in calls))
    return format_quoted_list(descriptions[:MAX_CITED_CALLS])


def _suggest_allow_entry(effect: Effect, base_call: ToolCall) -> str:
    """Return the narrowest pattern that matches `effect`."""
    if effect.kind in FILE_READ_KINDS and effect.target:
        return f"Read({_format_path_pattern(effect.target, base_call)})"
    if effect.kind in FILE_CHANGE_KINDS:
        return f"Edit({_format_path_pattern(effect.target, base_call)})"
    if effect.kind is EffectKind.TOOL:
        return effect.target
    is_direct_tool_effect = effect.command.order == 0
    if is_direct_tool_effect:
        return f"WebFetch(domain:{effect.target})"
    command = redact_text(format_symbolic(effect.command.normal_form))[:MAX_CITED_CALL_LENGTH]
    return f"Bash({command.replace('…', '*')})"


def _format_path_pattern(path: str, base_call: ToolCall) -> str:
    locations = create_facts(base_call).locations
    pattern = format_symbolic(abbreviate_path(path, locations.project_dir, locations.home))
    # In a pattern, one leading slash means the project, and two mean the filesystem's root.
    return f"/{pattern}" if pattern.startswith("/") else pattern
