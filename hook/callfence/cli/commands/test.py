"""`callfence test`: verify the examples of the user's rules."""

import sys
from collections.abc import Sequence

import click

from callfence.agents.registry import AGENT_SETTINGS
from callfence.cli.context import create_base_call
from callfence.cli.output import EXIT_FAILURE, json_option, print_json, print_text
from callfence.critique.rule_examples import (
    ExampleResult,
    Expectation,
    evaluate_examples,
    serialize_example_result,
)
from callfence.policy.diagnostics import Diagnostic
from callfence.policy.loader import build_policy, read_sources

FAILURE_DESCRIPTIONS = frozendict(
    {Expectation.STOPS: "does not stop", Expectation.PASSES: "wrongly stops"}
)


@click.command()
@json_option
def verify_examples(as_json: bool) -> None:
    """Check the `stops` and `passes` of your rules and programs. Exits 1 if any is wrong."""
    base_call = create_base_call()
    sources = read_sources(base_call.app_paths, base_call.project_dir, AGENT_SETTINGS)
    policy = build_policy(sources, AGENT_SETTINGS, trust_all=True)
    results = list(evaluate_examples(policy, base_call))
    if as_json:
        print_json(
            {
                "examples": [serialize_example_result(result) for result in results],
                "problems": [_serialize_diagnostic(item) for item in policy.diagnostics],
            }
        )
    else:
        for diagnostic in policy.diagnostics:
            print_text(str(diagnostic), "red")
        _print_results(results)
    if policy.diagnostics or not all(result.is_correct for result in results):
        sys.exit(EXIT_FAILURE)


def _serialize_diagnostic(diagnostic: Diagnostic) -> dict[str, object]:
    return {
        "source": diagnostic.source_path,
        "line": diagnostic.line_number,
        "message": diagnostic.message,
        "weakens": diagnostic.weakens_policy,
    }


def _print_results(results: Sequence[ExampleResult]) -> None:
    if not results:
        print_text("No [[rule]], compiled sentence or program has `stops` or `passes` to check.")
        return
    failures = [result for result in results if not result.is_correct]
    for failure in failures:
        rule = failure.rule
        description = FAILURE_DESCRIPTIONS[failure.expected]
        print_text(
            f"{rule.lock_path or rule.source_path}: {rule.id} {description}: {failure.example}",
            "red",
        )
    print_text(f"{len(results) - len(failures)} of {len(results)} examples hold.")
