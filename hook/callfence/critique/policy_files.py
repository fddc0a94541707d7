"""Find defects of a whole file or list: invalid lines, and lists that drop the built-in rules."""

from collections.abc import Iterator, Sequence

from callfence.critique.findings import LintFinding, LintKind, Severity, format_quoted_list
from callfence.health import describe_consequence
from callfence.model.rules import Tier
from callfence.policy.builtin_rules import get_builtin_rules
from callfence.policy.diagnostics import Diagnostic
from callfence.policy.sources import DEFAULTS_ENTRY, ParsedPolicyFile

MAX_CITED_RULES = 3


def find_file_defects(policy_files: Sequence[ParsedPolicyFile]) -> Iterator[LintFinding]:
    # One file with "$defaults" keeps that tier's built-in rules, whatever the others say.
    kept_tiers = {tier for file in policy_files for tier in file.tiers_keeping_defaults}
    listed_ids = {rule.id for file in policy_files for rule in file.listed_builtin_rules}
    for file in policy_files:
        yield from map(_convert_diagnostic, file.diagnostics)
        for tier in sorted(file.tiers_replacing_defaults - kept_tiers):
            if message := _explain_dropped_defaults(tier, listed_ids):
                kind = LintKind.MISSING_DEFAULTS
                yield LintFinding(kind, Severity.WARNING, tier.value, file.source.path, message)


def _convert_diagnostic(diagnostic: Diagnostic) -> LintFinding:
    sentence = diagnostic.message
    if not sentence.endswith((".", "?")):
        sentence += "."
    return LintFinding(
        LintKind.INVALID_FILE,
        Severity.ERROR,
        f"line {diagnostic.line_number}",
        diagnostic.source_path,
        f"{sentence} {describe_consequence(diagnostic)}".strip(),
    )


def _explain_dropped_defaults(tier: Tier, listed_ids: set[str]) -> str:
    """Return an empty string if each built-in rule of `tier` is in `listed_ids`."""
    dropped_ids = [
        rule.id
        for rule in get_builtin_rules()
        if rule.tier is tier and not rule.is_self_protection and rule.id not in listed_ids
    ]
    if not dropped_ids:
        return ""
    return (
        f'This list has no "{DEFAULTS_ENTRY}", so it switches off {len(dropped_ids)} built-in '
        f"rules, such as {format_quoted_list(dropped_ids[:MAX_CITED_RULES])}. "
        f'Write {tier} = ["{DEFAULTS_ENTRY}", ...] to keep them.'
    )
