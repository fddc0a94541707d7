"""`callfence show`: print a file with its secrets masked."""

import os
from dataclasses import replace

import click

from callfence.agents.registry import load_policy
from callfence.cli.context import create_base_call, enable_policy_cache, is_project_dir
from callfence.cli.output import exit_with_error, json_option, print_result
from callfence.critique.example_calls import create_tool_call
from callfence.engine import decide
from callfence.facts.filesystem import MAX_FILE_BYTES, FileKind
from callfence.facts.secret_files import create_file_view
from callfence.facts.workspace import create_facts
from callfence.model.paths import iterate_parents
from callfence.model.symbols import escape_reserved
from callfence.model.text import normalize_newlines
from callfence.model.tool_call import ToolCall
from callfence.policy.redacted_views import permits_redacted_view


@click.command()
@click.argument("file", help="An env file, or any other text file.")
@json_option
def show_file(file: str, as_json: bool) -> None:
    """Print a file as an agent may see it: secrets masked, plain settings visible."""
    enable_policy_cache()
    path = os.path.abspath(file)
    call = create_tool_call(create_base_call(), "Read", {"file_path": path})
    _require_permission(call, path)
    facts = create_facts(call)
    view = create_file_view(facts, escape_reserved(path))
    if view is None and not os.path.lexists(path):
        exit_with_error(f"{file} does not exist.")
    if view is None and facts.disk.get_kind(path) is not FileKind.FILE:
        exit_with_error(f"{file} is not a file.")
    if view is None:
        exit_with_error(f"{file} is unreadable, binary or over {MAX_FILE_BYTES:,} bytes.")
    text = normalize_newlines(view)
    print_result(text.removesuffix("\n"), {"path": path, "text": text}, as_json)


def _require_permission(call: ToolCall, path: str) -> None:
    """Exit if a rule of the user's hides `path`. An agent can run this from any directory."""
    enclosing_projects = filter(is_project_dir, iterate_parents(os.path.realpath(path)))
    for project_dir in dict.fromkeys([call.project_dir, *enclosing_projects]):
        policy = load_policy(call.app_paths, project_dir)
        for finding in decide(replace(call, project_dir=project_dir), policy).findings:
            if not permits_redacted_view([finding]):
                exit_with_error(f"the rule {finding.rule.text or finding.rule.id} hides {path}.")
