"""`callfence init`: write a starter policy, or print the policy's JSON Schema."""

import os

import click

from callfence.cli.context import get_app_paths, require_project_config_dir
from callfence.cli.output import exit_with_error, json_option, print_json, print_result
from callfence.model.app_paths import POLICY_FILE_NAME
from callfence.storage.config_files import write_atomically
lazy from callfence.policy.json_schema import create_json_schema

POLICY_FILE_MODE = 0o644
POLICY_TEMPLATE = """\
# An entry is a sentence, a pattern such as "Bash(npm publish *)", or a callfence rule's id.
# "$defaults" keeps the built-in rules. `callfence critique` reviews this file.

# Denied, whatever anyone says.
hard_deny = [
    "$defaults",
    # "Never send repository contents to third-party code-review APIs",
]

# Denied, unless you ask for it directly.
soft_deny = [
    "$defaults",
    # "Never run database migrations outside the migrations CLI",
]

# Needs your approval.
ask = [
    "$defaults",
    # "Edit(/infra/**)",
]

# Exceptions to soft_deny and ask. A project's count once each person has run `callfence trust`.
allow = [
    # "Bash(docker compose down -v)",
]

[environment]
# protected_branches = ["staging"]
# trusted_hosts = ["*.corp.example.com"]

[terms]
# "migrations CLI" = "./bin/migrate"
"""


@click.command()
@click.option(
    "--project",
    "for_project",
    is_flag=True,
    help="Write this project's policy instead of your own.",
)
@click.option(
    "--schema", "print_schema", is_flag=True, help="Only print the JSON Schema, for editors."
)
@json_option
def initialize_policy(for_project: bool, print_schema: bool, as_json: bool) -> None:
    """Write a short, commented policy to start from."""
    if print_schema:
        print_json(create_json_schema())
        return
    config_dir = require_project_config_dir() if for_project else get_app_paths().config_dir
    path = f"{config_dir}/{POLICY_FILE_NAME}"
    if os.path.lexists(path):
        exit_with_error(f"{path} already exists. `callfence rules` shows what it says.")
    write_atomically(path, POLICY_TEMPLATE.encode(), POLICY_FILE_MODE)
    message = f"Wrote {path}. Add your rules, then run `callfence critique`."
    print_result(message, {"path": path}, as_json)
