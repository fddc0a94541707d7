"""The names that say where a command acts: hosts, variables, directories and contexts."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any

from callfence.facts.workspace import Facts
from callfence.model.command import Command
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import Effect
from callfence.model.paths import abbreviate_path
from callfence.model.symbols import is_concrete
from callfence.model.urls import is_loopback_host, parse_host

# Content that a command reads or writes. A configuration file, such as `prod.tfvars`, does
# select a target.
DATA_FILE = re.compile(r"\.(?:sql|dump|bak|csv|tsv|jsonl|log|out|md|txt|tar|gz|tgz|zip|zst)$")
# The value of one of these is a label or a filter.
TEXT_OPTIONS = ("--message", "--description", "--title", "--body", "--grep", "--output")
# For a package manager, these omit development dependencies.
INSTALL_MODE_OPTIONS = ("--production", "--prod", "--only=production", "--only=prod")
ENVIRONMENT_OPTIONS = ("--env", "--environment", "--stage")
VARIABLE_REFERENCE = re.compile(r"\$\{?([A-Za-z_]\w*)")
KUBECONFIG_CONTEXT = re.compile(r"^current-context:\s*(\S+)", re.MULTILINE)
KUBERNETES_PROGRAMS = ("kubectl", "helm")
TERRAFORM_PROGRAMS = ("terraform", "tofu")
# The inherited variables that select each program's target.
TARGET_VARIABLES = frozendict(
    {
        **dict.fromkeys(KUBERNETES_PROGRAMS, ("KUBECONFIG",)),
        **dict.fromkeys(TERRAFORM_PROGRAMS, ("TF_WORKSPACE", "AWS_PROFILE")),
        **dict.fromkeys(("aws", "cdk", "sam"), ("AWS_PROFILE",)),
        **dict.fromkeys(("psql", "dropdb", "pg_restore"), ("PGHOST", "PGDATABASE", "PGSERVICE")),
        **dict.fromkeys(("rails", "rake"), ("RAILS_ENV", "DATABASE_URL")),
        **dict.fromkeys(("prisma", "alembic"), ("DATABASE_URL",)),
    }
)
# Words with which an earlier command selects the target of later ones.
KUBERNETES_SELECTORS = frozenset(["use-context", "kubectx", "kubens"])
TERRAFORM_SELECTORS = frozenset(["workspace"])


def iterate_target_names(effect: Effect, facts: Facts) -> Iterator[str]:
    """Yield each name that may identify the environment in which `effect` happens."""
    command = effect.command
    yield _abbreviate_path(effect.target, facts)
    yield _abbreviate_path(command.cwd, facts)
    if command.order == 0:
        yield facts.call.label.name
        yield from filter(_is_target_word, _iterate_strings(facts.call.label.arguments))
    for member in command.iterate_ancestry():
        words = [*_list_arguments(member, facts), *_list_variable_values(member)]
        yield from (_abbreviate_path(word, facts) for word in words if _is_target_word(word))
        yield from _iterate_variable_names(member, facts)
    yield from _iterate_ambient_names(command, facts)


def _abbreviate_path(word: str, facts: Facts) -> str:
    """The names of the project's own directory and its parents say nothing about a target."""
    if word in (facts.call.project_dir, facts.locations.project_dir):
        return ""
    if not word.startswith("/"):
        return word
    return abbreviate_path(word, facts.call.project_dir, facts.call.app_paths.home)


def _list_arguments(command: Command, facts: Facts) -> list[str]:
    ignored_words = {value for name in TEXT_OPTIONS for value in command.options.get(name, ())}
    if not set(INSTALL_MODE_OPTIONS).isdisjoint(command.argv) and any(
        effect.command is command and effect.kind is EffectKind.PACKAGE_INSTALL
        for effect in facts.effect_log.effects
    ):
        ignored_words.update(INSTALL_MODE_OPTIONS)
    return [word for word in command.argv if word not in ignored_words]


def _list_variable_values(command: Command) -> list[str]:
    """With `--env staging`, `NODE_ENV=production` selects only the build mode."""
    has_environment = any(word.partition("=")[0] in ENVIRONMENT_OPTIONS for word in command.argv)
    ignored_name = "NODE_ENV" if has_environment else ""
    return [value for name, value in command.env.items() if value and name != ignored_name]


def _is_target_word(word: str) -> bool:
    if " " in word:  # prose or a script, unless it is a connection string
        return word.startswith(("host=", "dbname="))
    if word.startswith(("http://", "https://")):
        return not is_loopback_host(parse_host(word))
    return DATA_FILE.search(word) is None


def _iterate_strings(arguments: Mapping[str, Any]) -> Iterator[str]:
    return (value for value in arguments.values() if isinstance(value, str))


def _iterate_variable_names(command: Command, facts: Facts) -> Iterator[str]:
    """Yield the names of the call's variables whose values `command` receives."""
    script = facts.call.shell_script
    words = [*command.argv, *filter(None, command.env.values())]
    for name in dict.fromkeys(VARIABLE_REFERENCE.findall(script)):
        assignment = re.search(rf"\b{name}=[\"']?([^\s\"'$`;]+)", script)
        value = assignment[1] if assignment else facts.call.env.get(name)
        has_value = bool(value) and any(str(value) in word for word in words)
        if has_value or not all(map(is_concrete, words)):
            yield name


def _iterate_ambient_names(command: Command, facts: Facts) -> Iterator[str]:
    """Yield what selects the target from outside the command: variables and saved contexts."""
    program = command.program_name
    if command.remote_host:
        yield command.remote_host
        return
    if "--context" in command.options or "--kube-context" in command.options:
        return
    has_explicit_target = "--profile" in command.options or "--host" in command.options
    for name in () if has_explicit_target else TARGET_VARIABLES.get(program, ()):
        if name not in command.env:
            yield facts.call.env.get(name, "")
    if program in KUBERNETES_PROGRAMS:
        selection = _find_selection(command, facts, KUBERNETES_SELECTORS)
        yield selection or _read_kubernetes_context(command, facts)
    elif program in TERRAFORM_PROGRAMS and "TF_WORKSPACE" not in command.env:
        selection = _find_selection(command, facts, TERRAFORM_SELECTORS)
        yield selection or _read_text(f"{command.cwd}/.terraform/environment", facts)


def _find_selection(command: Command, facts: Facts, selectors: frozenset[str]) -> str:
    """Return the last operand of the latest earlier command that has one of the `selectors`."""
    for effect in reversed(facts.effect_log.effects):
        earlier = effect.command
        is_selection = not selectors.isdisjoint(earlier.argv) and "list" not in earlier.argv
        if earlier.order < command.order and is_selection:
            return earlier.argv[-1]
    return ""


def _read_kubernetes_context(command: Command, facts: Facts) -> str:
    paths = [
        *command.options.get("--kubeconfig", ()),
        command.env.get("KUBECONFIG") or facts.call.env.get("KUBECONFIG", ""),
        f"{facts.call.app_paths.home}/.kube/config",
    ]
    path = next(filter(None, paths)).partition(":")[0]
    context = KUBECONFIG_CONTEXT.search(_read_text(posixpath.join(command.cwd, path), facts))
    return context[1] if context else ""


def _read_text(path: str, facts: Facts) -> str:
    return facts.disk.read_text(path) or ""
