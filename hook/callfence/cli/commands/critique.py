"""`callfence critique`: lint the policy, and replay past calls against it."""

import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

import click

from callfence.agents.registry import load_policy
from callfence.cli.context import create_base_call
from callfence.cli.output import EXIT_FAILURE, json_option, print_json, print_text
from callfence.critique.false_positives import list_recent_calls
from callfence.critique.findings import LintFinding, LintKind, Severity, serialize_lint_finding
from callfence.critique.linter import lint_policy
from callfence.model.tool_call import ToolCall
lazy from callfence.policy.judge.review import explain_sentences

DEFAULT_REPLAY_COUNT = 4000
MAX_LINE_WIDTH = 100
MESSAGE_INDENT = "  "
SEVERITY_STYLES = frozendict(
    {Severity.ERROR: "red", Severity.WARNING: "yellow", Severity.NOTE: "cyan"}
)


@click.command()
@click.option(
    "--calls",
    "replay_count",
    type=click.IntRange(min=0),
    default=DEFAULT_REPLAY_COUNT,
    show_default=True,
    metavar="COUNT",
    help="How many past calls to replay.",
)
@click.option(
    "--model",
    "use_model",
    is_flag=True,
    help="Also ask the judge's model how it reads each sentence.",
)
@click.option(
    "--fail-on",
    "failing_severity",
    type=click.Choice(Severity, case_sensitive=False),
    default=Severity.ERROR.value,
    show_default=True,
    help="The lowest severity that makes it exit 1.",
)
@json_option
def critique_policy(
    replay_count: int, use_model: bool, failing_severity: Severity, as_json: bool
) -> None:
    """Find broken, vague, redundant and overreaching rules. Exits 1 on an error."""
    base_call = create_base_call()
    past_calls = list_recent_calls(base_call.app_paths, replay_count)
    with click.progressbar(
        past_calls,
        label="Replaying past calls",
        file=sys.stderr,
        hidden=not (past_calls and sys.stderr.isatty()),
    ) as tracked_calls:
        findings = lint_policy(base_call, tracked_calls)
    explanations = _request_judge_explanations(base_call) if use_model else []
    if as_json:
        print_json([serialize_lint_finding(finding) for finding in findings + explanations])
    else:
        line_width = min(shutil.get_terminal_size().columns, MAX_LINE_WIDTH)
        _print_findings(findings + explanations, line_width)
        print_text(
            f"Findings: {_format_counts(findings)}. Past calls replayed: {len(past_calls):,}."
        )
    if any(finding.severity >= failing_severity for finding in findings):
        sys.exit(EXIT_FAILURE)


def _format_counts(findings: Sequence[LintFinding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    phrases = [
        f"{count:,} {severity}{'' if count == 1 else 's'}"
        for severity, count in sorted(counts.items(), reverse=True)
    ]
    return ", ".join(phrases) or "none"


def _request_judge_explanations(base_call: ToolCall) -> list[LintFinding]:
    # Unlike the linter, this respects trust: an untrusted project's text must reach no model.
    policy = load_policy(base_call.app_paths, base_call.project_dir)
    rules = [rule for rule in policy.rules + policy.allow_rules if rule.judge_question]
    explanations = explain_sentences(rules, policy, base_call)
    rules_by_id = {rule.id: rule for rule in rules}  # one sentence can produce several rules
    return [
        LintFinding.from_rule(
            LintKind.JUDGE_EXPLANATION, Severity.NOTE, rule, explanations[rule_id]
        )
        for rule_id, rule in rules_by_id.items()
    ]


def _print_findings(findings: Sequence[LintFinding], line_width: int) -> None:
    sorted_findings = sorted(findings, key=lambda item: (item.source_path, -item.severity.rank))
    for source_path, file_findings in groupby(sorted_findings, lambda finding: finding.source_path):
        print_text(f"In {source_path}:\n")
        for finding in file_findings:
            heading = f"{finding.severity} ({finding.kind}): {finding.entry}"
            print_text(heading, SEVERITY_STYLES[finding.severity])
            message_width = line_width - len(MESSAGE_INDENT)
            for line in textwrap.wrap(finding.message, message_width, break_on_hyphens=False):
                print_text(MESSAGE_INDENT + line)
            print_text()
