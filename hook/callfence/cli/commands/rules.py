"""`callfence rules`: list the rules in force, or show one in full."""

import json
from collections.abc import Collection, Sequence
from itertools import groupby

import click

from callfence.agents.registry import load_policy
from callfence.cli.context import enable_policy_cache, find_project_dir, get_app_paths
from callfence.cli.output import exit_with_error, json_option, print_error, print_json, print_text
from callfence.cli.rule_reference import format_generic_reason, render_rule_reference
from callfence.model.globs import matches_glob
from callfence.model.rules import Layer, Match, Mode, Rule, RuleForm, Tier
from callfence.policy.diagnostics import format_suggestion
from callfence.policy.match_tables import serialize_match

TIER_COLORS = frozendict(
    {Tier.HARD_DENY: "red", Tier.SOFT_DENY: "yellow", Tier.ASK: "cyan", Tier.ALLOW: "green"}
)
AUDIT_NOTE = "In audit mode: what it would stop is logged, and runs."
UNTRUSTED_NOTE = "Not in force until `callfence trust`."


@click.command()
@click.argument(
    "rule_id",
    default="",
    metavar="[ID]",
    help="Show this rule in full, or all that match a glob: 'git.*'.",
)
@click.option(
    "--markdown", "as_markdown", is_flag=True, help="Print the reference of the built-in rules."
)
@json_option
def show_rules(rule_id: str, as_markdown: bool, as_json: bool) -> None:
    """List the rules in force here, with each sentence beside its interpretation."""
    if as_markdown and (rule_id or as_json):
        exit_with_error("--markdown cannot be combined with a rule id or --json.")
    if as_markdown:
        click.echo(render_rule_reference())
        return
    enable_policy_cache()
    policy = load_policy(get_app_paths(), find_project_dir())
    for diagnostic in policy.diagnostics:
        print_error(str(diagnostic))
    untrusted_rules = policy.untrusted_rules
    rules = _select_rules([*policy.rules, *policy.allow_rules, *untrusted_rules], rule_id)
    if as_json:
        print_json([_serialize_rule(rule, rule not in untrusted_rules) for rule in rules])
    elif rule_id:
        for rule in rules:
            _print_rule(rule, rule not in untrusted_rules)
    else:
        _print_table(rules, untrusted_rules)


def _select_rules(rules: Sequence[Rule], id_pattern: str) -> list[Rule]:
    """Return the `rules` that match the glob `id_pattern`, in display order. Exit if none does."""
    selected_rules = [rule for rule in rules if matches_glob(rule.id, id_pattern or "*")]
    if not selected_rules:
        suggestion = format_suggestion(id_pattern, [rule.id for rule in rules])
        exit_with_error(f'no rule in force has the id "{id_pattern}"{suggestion}')
    # Built-in rules come first, so that the user's own stay on screen. Then the strictest first.
    return sorted(
        selected_rules, key=lambda rule: (rule.layer is not Layer.BUILT_IN, -rule.tier.rank)
    )


def _serialize_rule(rule: Rule, is_in_force: bool) -> dict[str, object]:
    return {
        "id": rule.id,
        "tier": rule.tier.value,
        "match": [serialize_match(table) for table in rule.match],
        "unless": [serialize_match(table) for table in rule.unless],
        "reason": rule.reason,
        "instead": rule.advice,
        "phrases": rule.request_phrases,
        "stops": rule.stop_examples,
        "passes": rule.pass_examples,
        "layer": rule.layer.value,
        "source": rule.source_path,
        "form": rule.form.value,
        "text": rule.text,
        "reading": rule.interpretation,
        "question": rule.judge_question,
        "imported": rule.is_native,
        "environment": {
            "protected_branches": rule.environment.protected_branches,
            "trusted_hosts": rule.environment.trusted_hosts,
            "root": rule.environment.root_dir,
        },
        "in_force": is_in_force,
        "route": _get_route(rule),
        "mode": (rule.mode or Mode.ENFORCE).value,
    }


def _get_route(rule: Rule) -> str:
    """Return how a sentence became `rule`, or an empty string for any other form."""
    if rule.form is not RuleForm.SENTENCE:
        return ""
    if rule.lock_path:
        return "compiled"
    return "judge" if rule.is_compilable else "grammar"


def _simplify_table(table: Match) -> dict[str, object]:
    """Return `table` as people write it: a single alternative has no list around it."""
    return {
        key: value[0] if isinstance(value, list) and len(value) == 1 else value
        for key, value in serialize_match(table).items()
    }


def _print_table(rules: Sequence[Rule], untrusted_rules: Collection[Rule]) -> None:
    """Print one row for each entry. A sentence's entry can consist of several rules."""
    id_width = max(len(rule.id) for rule in rules)
    for (rule_id, tier, layer), group in groupby(
        rules, key=lambda rule: (rule.id, rule.tier, rule.layer)
    ):
        entry_rules = list(group)
        description = entry_rules[0].text or format_generic_reason(entry_rules[0])
        click.secho(f"{rule_id:{id_width}}  {tier:9}  {layer:8}  ", fg=TIER_COLORS[tier], nl=False)
        marker = "[audit] " if entry_rules[0].is_audited else ""
        print_text(marker + " ".join(description.split()))
        notes = [
            f"{rule.interpretation} [{_get_route(rule)}]"
            for rule in entry_rules
            if rule.interpretation
        ]
        if any(rule in untrusted_rules for rule in entry_rules):
            notes.append(UNTRUSTED_NOTE)
        for note in dict.fromkeys(notes):
            print_text(f"  → {note}")
    if any(rule.is_compilable for rule in rules):
        print_text("`callfence compile` turns the sentences marked [judge] into exact rules.")


def _print_rule(rule: Rule, is_in_force: bool) -> None:
    print_text(f"{rule.id} ({rule.tier}, {rule.layer})", TIER_COLORS[rule.tier])
    values_by_key: dict[str, Sequence[str]] = {
        "source": [rule.source_path],
        "text": [rule.text],
        "route": [_get_route(rule)],
        "reading": [rule.interpretation],
        "reason": [] if rule.text else [format_generic_reason(rule)],
        "instead": [rule.advice],
        "match": [_format_inline_table(table) for table in rule.match],
        "unless": [_format_inline_table(table) for table in rule.unless],
        "phrases": rule.request_phrases,
        "stops": rule.stop_examples,
        "passes": rule.pass_examples,
    }
    for key, values in values_by_key.items():
        for index, value in enumerate(filter(None, values)):
            label = key if index == 0 else ""
            print_text(f"  {label:8} {value}")
    if rule.is_audited:
        print_text(f"  {AUDIT_NOTE}")
    if not is_in_force:
        print_text(f"  {UNTRUSTED_NOTE}")
    print_text()


def _format_inline_table(table: Match) -> str:
    """Return `table` in TOML syntax."""
    assignments = (
        f"{key} = {json.dumps(value, ensure_ascii=False)}"
        for key, value in _simplify_table(table).items()
    )
    return f"{{ {', '.join(assignments)} }}"
