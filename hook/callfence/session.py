"""Handle the start of a conversation, and settings changes during one."""

import hashlib
import json
import os

from callfence import health
from callfence.agents.adapter import Adapter
from callfence.agents.events import ConfigChange, HookResponse, SessionStart
from callfence.agents.registry import load_policy
from callfence.model.app_paths import AppPaths
from callfence.model.rules import Layer, Rule, RuleForm, Tier
from callfence.policy.policy import Policy
from callfence.storage.config_files import write_atomically
from callfence.storage.json_documents import JsonObject, read_json_object_or_empty

UNINSTALL_RECORD_NAME = "uninstalled.json"  # exists from `uninstall` until the next `install`
POLICY_SUMMARY_INTRODUCTION = (
    "callfence holds every tool call, however it is written, to the user's boundaries."
)
TIER_HEADINGS = frozendict(
    {
        Tier.HARD_DENY: "Always blocked",
        Tier.SOFT_DENY: "Blocked unless the user asks for it",
        Tier.ASK: "Needs the user's approval",
        Tier.ALLOW: "Exceptions",
    }
)
# The summary uses the agent's context, and the warning the user's screen, in every conversation.
MAX_ENTRIES_PER_TIER = 10
MAX_ENTRY_LENGTH = 200
MAX_PROBLEMS = 10
MAX_PROBLEM_LENGTH = 400


def handle_session_start(
    adapter: Adapter, start: SessionStart, app_paths: AppPaths
) -> HookResponse:
    """Tell the agent the user's rules, and tell the user of any gap in their protection."""
    policy = load_policy(app_paths, start.project_dir)
    warning = (
        ""
        if start.is_compaction
        else _format_warning(adapter, policy, app_paths, start.project_dir)
    )
    return adapter.create_session_start_response(_summarize_policy(policy), warning)


def handle_config_change(
    adapter: Adapter, change: ConfigChange, app_paths: AppPaths
) -> HookResponse:
    """Block a change after which callfence would not run, unless `callfence uninstall` made it.

    Every settings file is checked, because accepting a harmless change to one would also load an
    earlier, refused change to another.
    """
    if not change.affects_settings:
        return HookResponse()
    check = health.check_registration(
        adapter, adapter.list_registrations(app_paths, change.project_dir)
    )
    if check.is_ok or _is_recorded_uninstall(change.file_path, app_paths):
        return HookResponse()
    return adapter.create_blocking_response(
        f"callfence refused a settings change that would switch it off: {check.detail}. "
        "This conversation keeps its old settings, but the next would be unprotected. "
        f"{check.fix} To remove callfence, run `callfence uninstall` in your own terminal."
    )


def get_uninstall_record_path(app_paths: AppPaths) -> str:
    return f"{app_paths.state_dir}/{UNINSTALL_RECORD_NAME}"


def record_uninstall(settings_path: str, document: JsonObject, app_paths: AppPaths) -> None:
    """Let running conversations accept exactly `document` as the content of `settings_path`."""
    record_path = get_uninstall_record_path(app_paths)
    record = read_json_object_or_empty(record_path)
    record[_hash_settings(settings_path, document)] = True
    write_atomically(record_path, json.dumps(record).encode())


def _is_recorded_uninstall(settings_path: str, app_paths: AppPaths) -> bool:
    record = read_json_object_or_empty(get_uninstall_record_path(app_paths))
    return _hash_settings(settings_path, read_json_object_or_empty(settings_path)) in record


def _hash_settings(path: str, document: JsonObject) -> str:
    return hashlib.sha256(json.dumps([os.path.realpath(path), document]).encode()).hexdigest()


def _format_warning(adapter: Adapter, policy: Policy, app_paths: AppPaths, project_dir: str) -> str:
    checks = health.run_local_checks(policy, app_paths, project_dir)
    # With no registration in any file, a command-line flag must have registered this hook.
    if registrations := adapter.list_registrations(app_paths, project_dir):
        checks.insert(0, health.check_registration(adapter, registrations))
    problems = [
        f"- {_format_sentence(check.detail)} {check.fix}" for check in checks if not check.is_ok
    ]
    lines = [f"callfence: {_format_sentence(check.detail)}" for check in checks if check.is_notice][
        :MAX_PROBLEMS
    ]
    if problems:
        lines.append("callfence needs attention (`callfence doctor` shows everything):")
    return "\n".join([*lines, *problems[:MAX_PROBLEMS]])


def _format_sentence(detail: str) -> str:
    line = _format_single_line(detail, MAX_PROBLEM_LENGTH)
    return line if line.endswith(("?", ".")) else f"{line}."


def _summarize_policy(policy: Policy) -> str:
    """Return the enforced custom rules by tier, or an empty string if none restricts anything."""
    all_rules = (*policy.rules, *policy.allow_rules)
    rules = [rule for rule in all_rules if rule.layer is not Layer.BUILT_IN and not rule.is_audited]
    if all(rule.tier is Tier.ALLOW for rule in rules):
        return ""
    # Patterns from the agent's own settings are the least informative, so they are cut first.
    rules.sort(key=lambda rule: rule.is_native and rule.form is RuleForm.PATTERN)
    lines = [POLICY_SUMMARY_INTRODUCTION]
    for tier, heading in TIER_HEADINGS.items():
        entries = list(dict.fromkeys(_format_rule(rule) for rule in rules if rule.tier is tier))
        if len(entries) > MAX_ENTRIES_PER_TIER:
            entries[MAX_ENTRIES_PER_TIER:] = [f"and {len(entries) - MAX_ENTRIES_PER_TIER} more"]
        if entries:
            lines.append(f"{heading}: {'; '.join(entries)}")
    return "\n".join(lines)


def _format_rule(rule: Rule) -> str:
    text = rule.text
    if rule.form is RuleForm.FULL_RULE:
        text = f"{rule.id}: {rule.reason.replace('{what}', 'something')}"
    return json.dumps(_format_single_line(text, MAX_ENTRY_LENGTH), ensure_ascii=False)


def _format_single_line(text: str, max_length: int) -> str:
    """Return `text` truncated to `max_length`, with spaces for its non-printable characters."""
    line = "".join(character if character.isprintable() else " " for character in text[:max_length])
    return f"{line}..." if len(text) > max_length else line.removesuffix(".")
