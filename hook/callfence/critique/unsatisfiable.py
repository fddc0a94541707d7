"""Find rules that no call can match."""

import os
import re
from collections.abc import Iterator

from callfence.critique.coverage import exclude_builtin_rules
from callfence.critique.findings import LintFinding, LintKind, Severity
from callfence.critique.probes import generate_probes
from callfence.model.rules import Match, MatchKey, Rule, RuleForm, Tier, get_match_values
from callfence.model.tool_call import ToolCall
from callfence.policy.diagnostics import find_closest
from callfence.policy.patterns import TOOL_NAMES_BY_LOWERCASE
from callfence.policy.policy import Policy

# A less similar name is more likely a tool that callfence does not know than a misspelling.
MIN_TOOL_NAME_SIMILARITY = 0.9
ROOTED_PATH_PATTERN = re.compile(r"\w+\((?P<literal_prefix>(?P<first_component>/[^/*]+)[^*]*).*\)")
# Other top-level names, such as `/lib` and `/bin`, are common in projects too.
SYSTEM_DIRECTORIES = ("/etc", "/usr", "/home", "/Users")
SHELL_OPERATOR = re.compile(r"[|;&]")
# `Bash(grep:* data/*)`. After a later word it can be meant literally: `npm run test:* --watch`.
MISPLACED_LEGACY_WILDCARD = re.compile(r"Bash\((?P<program>[\w./-]+):\* (?P<arguments>.+)\)")
CALL_KEYS = (MatchKey.COMMAND, MatchKey.WITHIN, MatchKey.TOOL)
TARGET_KEYS = (MatchKey.PATH, MatchKey.TARGET, MatchKey.HOST)


def find_unsatisfiable_rules(policy: Policy, base_call: ToolCall) -> Iterator[LintFinding]:
    for rule in exclude_builtin_rules(policy.rules + policy.allow_rules):
        message = (
            _explain_misspelled_tool(rule)
            or _explain_misrooted_path(rule, base_call)
            or _explain_misplaced_wildcard(rule)
            or _explain_total_exception(rule)
            or _explain_failed_probes(rule, base_call)
        )
        if message:
            # An ineffective permission leaves nothing unprotected.
            severity = Severity.WARNING if rule.tier is Tier.ALLOW else Severity.ERROR
            yield LintFinding.from_rule(LintKind.NEVER_MATCHES, severity, rule, message)


# Each function below returns an empty string if `rule` does not have its defect.


def _explain_misspelled_tool(rule: Rule) -> str:
    if rule.form is not RuleForm.PATTERN:
        return ""
    tool_name = rule.text.partition("(")[0].strip()
    if "*" in tool_name or tool_name.lower() in TOOL_NAMES_BY_LOWERCASE:
        return ""
    closest = find_closest(tool_name, TOOL_NAMES_BY_LOWERCASE, MIN_TOOL_NAME_SIMILARITY)
    if not closest:
        return ""
    intended_name = TOOL_NAMES_BY_LOWERCASE[closest]
    corrected_text = rule.text.replace(tool_name, intended_name, count=1)
    return f"There is no tool {tool_name}. Write {corrected_text}."


def _explain_misrooted_path(rule: Rule, base_call: ToolCall) -> str:
    """Detect a pattern such as `Edit(/etc/hosts)`, in which one `/` means the project root."""
    if rule.form is not RuleForm.PATTERN or not any(MatchKey.PATH in table for table in rule.match):
        return ""
    match = ROOTED_PATH_PATTERN.fullmatch(rule.text)
    if not match:
        return ""
    path = match["literal_prefix"]
    project_dir = rule.environment.root_dir or base_call.project_dir
    if os.path.exists(project_dir + match["first_component"]):
        return ""
    has_several_components = "/" in path.strip("/")
    is_unambiguous = has_several_components or match["first_component"] in SYSTEM_DIRECTORIES
    if not is_unambiguous or not os.path.exists(path):
        return ""
    return f"One / starts at the project, which has no {path}. Write /{path} instead."


def _explain_misplaced_wildcard(rule: Rule) -> str:
    match = MISPLACED_LEGACY_WILDCARD.fullmatch(rule.text)
    if not match:
        return ""
    program = match["program"]
    return (
        f'":*" means any arguments only at the end, so this needs a program named "{program}:". '
        f"Write Bash({program} * {match['arguments']})."
    )


def _explain_total_exception(rule: Rule) -> str:
    if rule.match and all(table in rule.unless for table in rule.match):
        return "Its exception excludes all that it matches. Narrow or remove `unless`."
    return ""


def _explain_failed_probes(rule: Rule, base_call: ToolCall) -> str:
    if not all(map(_is_refutable_by_probes, rule.match)):
        return ""
    results = (probe.matches_rule(rule) for probe in generate_probes(rule, base_call))
    if next(results, True) or any(results):  # with no probe, nothing is proven
        return ""
    if any(MatchKey.COMMAND in table for table in rule.match):
        return "Each command of a line is matched by itself. Write one pattern for each."
    return (
        "No action meets all of these conditions at once. Remove the one that its "
        "effect doesn't have: `callfence rules --markdown` lists each effect's target."
    )


def _is_refutable_by_probes(table: Match) -> bool:
    """Return whether no call can meet `table` if none of its probes does.

    A command's effects depend on arguments and files that a probe lacks: `curl *` can send.
    """
    if commands := get_match_values(table, MatchKey.COMMAND):
        is_only_command = table.keys() <= {MatchKey.EFFECT, MatchKey.COMMAND}
        return is_only_command and all(map(SHELL_OPERATOR.search, commands))
    has_one_target = sum(key in table for key in TARGET_KEYS) == 1
    return has_one_target and table.keys().isdisjoint(CALL_KEYS)
