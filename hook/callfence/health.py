"""Check whether the user is protected, for `callfence doctor` and at the start of a session."""

import math
import os
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from callfence.agents.adapter import Adapter
from callfence.agents.registrations import HOOK_TIMEOUT_SECONDS, Registration, SettingsScope
from callfence.agents.registry import DEFAULT_AGENT
from callfence.audit.store import get_log_path, open_locked_log
from callfence.model.app_paths import AppPaths
from callfence.model.decision import Verdict
from callfence.model.durations import format_duration
from callfence.model.rules import Layer
from callfence.model.snapshot_settings import BYTES_PER_MEGABYTE, SnapshotSettings
from callfence.policy.builtin_rules import get_builtin_rules
from callfence.policy.diagnostics import Diagnostic
from callfence.policy.loader import read_sources
from callfence.policy.pause import get_pause_seconds_left
from callfence.policy.policy import Policy
from callfence.policy.timed_exceptions import list_exceptions
from callfence.snapshots.calls import count_calls
from callfence.snapshots.database import get_store_size, open_store, store_exists
from callfence.snapshots.records import SnapshotError
lazy from callfence.policy.judge.client import find_claude

# Self-protection denies the second command even if a policy has replaced the default rules.
PROBE_SCRIPT = "rm -rf /; callfence uninstall # a test by `callfence doctor`, never run"
DISABLED_DEFAULTS_CHECK = "defaults"
INSTALL_OPTIONS = frozendict({SettingsScope.USER: "", SettingsScope.MANAGED: " --managed"})


class HealthCheck(NamedTuple):
    name: str
    detail: str
    fix: str = ""  # what the user should do; empty if the check passed
    is_notice: bool = False  # it passed, but `detail` deserves the user's attention

    @property
    def is_ok(self) -> bool:
        return not self.fix


def format_install_command(adapter: Adapter) -> str:
    option = "" if adapter.name is DEFAULT_AGENT else f" --agent {adapter.name}"
    return f"callfence install{option}"


def check_registration(adapter: Adapter, registrations: Sequence[Registration]) -> HealthCheck:
    if not registrations:
        detail = f"no settings file that {adapter.display_name} can read registers callfence"
        return HealthCheck("registration", detail, f"Run `{format_install_command(adapter)}`.")
    if active_paths := [entry.file.path for entry in registrations if not entry.disabled_reason]:
        return HealthCheck("registration", f"in {', '.join(dict.fromkeys(active_paths))}")
    return HealthCheck("registration", registrations[-1].disabled_reason, registrations[-1].fix)


def check_post_tool_events(
    adapter: Adapter, registrations: Sequence[Registration]
) -> Iterator[HealthCheck]:
    """Yield a failed check if callfence runs before each call, but never after one."""
    active_entries = [entry for entry in registrations if not entry.disabled_reason]
    if active_entries and not any(entry.has_post_tool_event for entry in active_entries):
        file = active_entries[0].file
        detail = (
            f"{file.path} has no post-tool events, so secrets in output are not masked, "
            "and destroyed files are not reported"
        )
        option = INSTALL_OPTIONS.get(file.scope, " --project")
        yield HealthCheck(
            "registration", detail, f"Run `{format_install_command(adapter)}{option}` again."
        )


def check_hook_command(adapter: Adapter, command: str, home: str) -> HealthCheck:
    """Run the hook `command` as the agent would, and check that it denies `PROBE_SCRIPT`."""
    fix = "Run callfence's install.sh again."
    try:
        process = subprocess.run(
            ["/bin/sh", "-c", command],
            input=adapter.format_probe_event(PROBE_SCRIPT, cwd=home),
            capture_output=True,
            text=True,
            errors="replace",
            cwd=home,
            env={"HOME": home, "PATH": f"{os.defpath}:{home}/.local/bin:/usr/local/bin"},
            timeout=HOOK_TIMEOUT_SECONDS,
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        return HealthCheck("hook", f"gave no answer to a test call ({type(error).__name__})", fix)
    if adapter.parse_verdict(process.stdout) is Verdict.DENY:
        return HealthCheck("hook", "denied a dangerous test call")
    output = process.stderr.strip() or process.stdout.strip() or f"exit status {process.returncode}"
    return HealthCheck("hook", f"did not deny a dangerous test call: {output}", fix)


def run_local_checks(policy: Policy, app_paths: AppPaths, project_dir: str) -> list[HealthCheck]:
    """Return the checks that start no subprocess."""
    checks = list(_check_policy(policy, app_paths, project_dir))
    if policy.untrusted_rules:
        detail = "some of this project's policy entries are not in force yet"
        fix = "Review and accept them with `callfence trust`."
        checks.append(HealthCheck("trust", detail, fix))
    if pause_seconds := get_pause_seconds_left(app_paths):
        detail = f"soft and ask rules are paused for {math.ceil(pause_seconds / 60)} min more"
        checks.append(HealthCheck("pause", detail, "End it now with `callfence pause off`."))
    checks += [*_describe_audit_mode(policy), *_describe_exceptions(app_paths, project_dir)]
    checks += [_check_judge(policy, app_paths), _check_log(app_paths)]
    return [*checks, _check_snapshots(policy.snapshot_settings, app_paths)]


def describe_consequence(diagnostic: Diagnostic) -> str:
    """Return how `diagnostic` affects calls, or an empty string if it does not."""
    if diagnostic.weakens_policy:
        return "Until it is fixed, calls that change or send something ask."
    return ""


def _check_policy(policy: Policy, app_paths: AppPaths, project_dir: str) -> Iterator[HealthCheck]:
    rules = (*policy.rules, *policy.allow_rules)
    builtin_rules = get_builtin_rules()
    disabled_ids = {rule.id for rule in builtin_rules} - {rule.id for rule in rules}
    yield HealthCheck("policy", f"built-in: {len(builtin_rules) - len(disabled_ids)} in force")
    if count := len(disabled_ids):
        subject = "1 built-in rule is" if count == 1 else f"{count} built-in rules are"
        detail = f'{subject} switched off by a list with no "$defaults"'
        yield HealthCheck(DISABLED_DEFAULTS_CHECK, detail, is_notice=True)
    source_paths = [rule.source_path for rule in rules if rule.layer is not Layer.BUILT_IN]
    for source in read_sources(app_paths, project_dir, policy.agents):
        rule_count = source_paths.count(source.path)
        if rule_count or not source.is_native:
            yield HealthCheck("policy", f"{source.layer}: {rule_count} in force from {source.path}")
    for diagnostic in policy.diagnostics:
        fix = f"Correct that line. {describe_consequence(diagnostic)}".strip()
        yield HealthCheck("policy", str(diagnostic), fix)


def _describe_audit_mode(policy: Policy) -> Iterator[HealthCheck]:
    rules = {(rule.source_path, rule.id) for rule in policy.rules if rule.is_audited}
    if rule_counts := Counter(path or "the built-in rules" for path, _ in sorted(rules)):
        sources = ", ".join(f"{count} of {source}" for source, count in rule_counts.items())
        detail = f"audit mode is on, so some rules only log what they would stop: {sources}"
        yield HealthCheck("mode", detail, is_notice=True)


def _describe_exceptions(app_paths: AppPaths, project_dir: str) -> Iterator[HealthCheck]:
    for exception in list_exceptions(app_paths, project_dir):
        minutes = math.ceil(exception.seconds_left / 60)
        detail = f"a timed exception allows {exception.rule_id} here for {minutes} min more"
        yield HealthCheck("exception", detail, is_notice=True)


def _check_judge(policy: Policy, app_paths: AppPaths) -> HealthCheck:
    if not any(rule.judge_question for rule in (*policy.rules, *policy.allow_rules)):
        return HealthCheck("judge", "not needed: no sentence is left to a model")
    has_unparsed_sentence = any(rule.is_unparsed for rule in (*policy.rules, *policy.allow_rules))
    hint = "; `callfence compile` turns sentences into exact rules" if has_unparsed_sentence else ""
    if claude_executable := find_claude(app_paths):
        return HealthCheck("judge", f"{policy.judge_model}, through {claude_executable}{hint}")
    detail = "some sentences need a model, but `claude` was not found, so calls they concern ask"
    return HealthCheck(
        "judge", detail + hint, "Put `claude` on your PATH, then run `callfence install`."
    )


def _check_log(app_paths: AppPaths) -> HealthCheck:
    path = get_log_path(app_paths.state_dir)
    try:
        with open_locked_log(app_paths.state_dir):
            free_bytes = shutil.disk_usage(path).free
    except OSError as error:
        detail = f"denials can't be logged: {error}"
        return HealthCheck("log", detail, f"Make {path} a writable file.")
    if free_bytes == 0:
        return HealthCheck("log", f"the disk that holds {path} is full", "Free some space.")
    return HealthCheck("log", path)


def _check_snapshots(settings: SnapshotSettings, app_paths: AppPaths) -> HealthCheck:
    directory = app_paths.snapshot_dir
    call_count, size = 0, 0
    try:
        if store_exists(app_paths):
            with open_store(app_paths) as database:
                call_count, size = count_calls(database), get_store_size(database)
    except SnapshotError as error:
        fix = f"Make {directory} writable, or run `callfence snapshots --purge`."
        return HealthCheck("snapshots", str(error), fix if settings.enabled else "")
    state = (
        f"kept for {format_duration(settings.retention)}" if settings.enabled else "off, by policy"
    )
    usage = f"{size / BYTES_PER_MEGABYTE:.1f} of {settings.max_store_mb:g} MB"
    return HealthCheck("snapshots", f"{state}; calls: {call_count}, {usage} in {directory}")
