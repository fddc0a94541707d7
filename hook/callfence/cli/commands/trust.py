"""`callfence trust`: approve the grants in a project's policy, or revoke the approval."""

import json
import sys
from collections.abc import Sequence

import click

from callfence.agents.registry import AGENT_SETTINGS
from callfence.audit.serialization import LogEvent
from callfence.cli.context import (
    find_project_dir,
    get_app_paths,
    require_outside_agent,
    require_project_config_dir,
)
from callfence.cli.output import exit_with_error, json_option, print_result, print_text
from callfence.model.app_paths import POLICY_FILE_NAME, AppPaths
from callfence.model.rules import Layer, Rule, RuleForm, Tier
from callfence.policy.file_trust import FileTrust
from callfence.policy.loader import parse_project_file, read_sources
from callfence.policy.match_tables import serialize_match
from callfence.policy.sources import PolicySource
from callfence.policy.trust import get_project_dir, remove_trust_pins, write_trust_pin
lazy from callfence.audit.log import record_event


@click.command()
@click.option("--revoke", is_flag=True, help="Withdraw the trust.")
@click.option("--yes", "-y", "skip_confirmation", is_flag=True, help="Don't ask for confirmation.")
@json_option
def trust_project(revoke: bool, skip_confirmation: bool, as_json: bool) -> None:
    """Approve what this project's policy grants.

    Its `allow` entries, trusted hosts and sentences that need a model apply only once approved,
    and need approval again when they change. Its other rules always apply.
    """
    app_paths = get_app_paths()
    sources = read_sources(app_paths, find_project_dir(), AGENT_SETTINGS)
    project_sources = [  # outermost directory first
        source for source in sources if source.layer is Layer.PROJECT and not source.is_native
    ]
    if project_sources:
        path = project_sources[-1].path
    else:
        path = f"{require_project_config_dir()}/{POLICY_FILE_NAME}"

    if revoke:
        for policy_path in (path, *(source.path for source in project_sources)):
            remove_trust_pins(app_paths, get_project_dir(policy_path))
        record_event(app_paths, LogEvent.UNTRUST, project=get_project_dir(path))
        print_result("No longer trusted.", _serialize_result(path, is_trusted=False), as_json)
        return

    require_outside_agent("trust")
    if not project_sources:
        exit_with_error(f"there is no {path} to trust. `callfence init --project` writes one.")
    _grant_trust(
        parse_project_file(sources, path),
        app_paths,
        skip_confirmation=skip_confirmation,
        as_json=as_json,
    )


def _grant_trust(
    trust: FileTrust, app_paths: AppPaths, *, skip_confirmation: bool, as_json: bool
) -> None:
    source = trust.file.source
    if trust.file.diagnostics:
        exit_with_error(f"fix this first: {trust.file.diagnostics[0]}")
    rules = [*trust.list_waiting_rules(), *trust.list_unseen_translations()]
    grants = list(dict.fromkeys(map(_describe_grant, rules)))
    if not as_json:
        print_text(_format_heading(source, bool(grants)))
        for grant in grants:
            print_text(f"  {grant}")
    if grants and not skip_confirmation and sys.stdin.isatty():
        click.confirm("Trust it?", abort=True, err=True)
    project_dir = get_project_dir(source.path)
    digests = trust.compute_text_digests() | trust.compute_entry_digests(trust.file.rules)
    write_trust_pin(app_paths, project_dir, digests)
    record_event(app_paths, LogEvent.TRUST, project=project_dir)
    document = _serialize_result(source.path, is_trusted=True, grants=grants)
    print_result("Trusted, in every worktree. A new or changed grant will wait.", document, as_json)


def _format_heading(source: PolicySource, has_grants: bool) -> str:
    if source.is_trusted or source.pinned_digests:
        change = "new or changed grants:" if has_grants else "no new or changed grants."
        return f"Since you trusted it, {source.path} has {change}"
    return f"Trusting {source.path} lets it:" if has_grants else f"{source.path} only adds rules."


def _describe_grant(rule: Rule) -> str:
    """Return one line that says what trusting the project lets `rule` do."""
    definition = rule.text
    if not definition:
        definition = f"{rule.id}: {json.dumps([serialize_match(table) for table in rule.match])}"
    if rule.unless and not rule.text:
        definition += f" unless {json.dumps([serialize_match(table) for table in rule.unless])}"
    if rule.form is RuleForm.SENTENCE and rule.match and not rule.lock_path:
        definition += f" (read as: {rule.interpretation})"  # a changed term changes only this
    if rule.lock_path:  # the lock decides what the sentence means
        definition += f" (compiled: {rule.interpretation})"
    action = "put before the judge" if rule.judge_question else "enforce without the judge"
    if rule.tier is Tier.ALLOW:
        action = "allow"
    return f"{action}: {' '.join(definition.split())}"


def _serialize_result(path: str, is_trusted: bool, grants: Sequence[str] = ()) -> dict[str, object]:
    return {"path": path, "trusted": is_trusted, "grants": list(grants)}
