"""Commands that run in a container or copy files out of one."""

import os
import re
from collections.abc import Iterator

from callfence.analysis.programs.copying import get_destination
from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.environment import (
    create_remote_context,
    create_secret_symbol,
    get_variable,
)
from callfence.analysis.runtime.execution import run_command
from callfence.analysis.runtime.file_access import read_file, write_file
from callfence.analysis.runtime.paths import resolve_path
from callfence.analysis.runtime.scripts import load_script
from callfence.analysis.specs.command_line import CommandLine
from callfence.model.symbols import UNKNOWN
from callfence.secrets.names import is_secret_name

DEFAULT_COMPOSE_FILES = ("compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml")
ASSUMED_WORKING_DIRECTORY = "/app"
ASSUMED_MOUNT_POINT = "/mnt"
NEW_CONTAINER_COMMANDS = ("docker run", "kubectl run")
# With one of these, `docker compose config` prints no variable's value.
VALUELESS_CONFIG_OPTIONS = (
    "--quiet",
    "--output",
    "--services",
    "--volumes",
    "--networks",
    "--images",
    "--models",
    "--profiles",
    "--hash",
    "--variables",
    "--no-interpolate",
)
VARIABLE_REFERENCE = re.compile(r"\$\{?(\w+)")


def analyze_container_command(context: CommandContext) -> str:
    """Handle `docker run` and `exec`, `docker compose run` and `exec`, and `kubectl exec`."""
    args = context.args
    container_name = args.get_operand(0) or "a container"
    container_context = create_remote_context(context, container_name).with_scope(
        mounts=_get_mounts(context),
        env=_get_container_environment(context),
        cwd=args.get_value("--workdir") or ASSUMED_WORKING_DIRECTORY,
    )
    return run_command(container_context, _get_container_argv(args)) or UNKNOWN


def analyze_container_copy(context: CommandContext) -> str:
    """Handle `docker cp` and `kubectl cp`. Only a copy out of the container writes locally."""
    source = context.args.get_operand(0)
    target = context.args.get_operand(1)
    if ":" in source:
        container_name, _, path = source.partition(":")
        content = read_file(create_remote_context(context, container_name), path)
        if target != "-":
            write_file(context, get_destination(context, path, target), content)
    else:
        content = read_file(context, source)
    return content if target == "-" else ""


def analyze_compose_config(context: CommandContext) -> str:
    """`docker compose config` prints the services with their variables interpolated."""
    files = context.args.get_values("--file") or DEFAULT_COMPOSE_FILES
    text = "".join(load_script(context, word) or "" for word in files)
    has_secrets = "env_file" in text or any(map(is_secret_name, VARIABLE_REFERENCE.findall(text)))
    if has_secrets and not context.args.has_option(*VALUELESS_CONFIG_OPTIONS):
        return create_secret_symbol(context, "the services' secrets")
    return UNKNOWN


def _get_container_argv(args: CommandLine) -> list[str]:
    if args.separator_index:
        argv = args.operands[args.separator_index :]
    elif args.get_operand(1) == "--":  # option parsing stopped at the container's name
        argv = args.operands[2:]
    else:
        argv = args.operands[1:]
    return args.get_values("--entrypoint")[-1:] + argv


def _get_container_environment(context: CommandContext) -> dict[str, str | None]:
    env: dict[str, str | None] = {}
    for assignment in context.args.get_values("--env"):
        name, equals_sign, value = assignment.partition("=")
        env[name] = value if equals_sign else get_variable(context, name)
    if context.args.has_option("--env-file"):
        env["SECRETS"] = UNKNOWN  # a placeholder: a non-empty environment may hold secrets
    return env


def _get_mounts(context: CommandContext) -> dict[str, str]:
    """Return `Scope.mounts` for the container, with nested mount points before their parents."""
    mounts = []
    for source, target in _iterate_writable_mounts(context.args):
        mount_point = os.path.normpath(target)
        is_bind_mount = "/" in source or source == "."
        local_path = resolve_path(context, source) if is_bind_mount else mount_point
        mounts.append((mount_point, local_path))
    local_paths = dict(sorted(mounts, reverse=True))
    if context.args.spec.key in NEW_CONTAINER_COMMANDS:
        local_paths.setdefault("/", "")  # a new container's own file system is disposable
    return local_paths


def _iterate_writable_mounts(args: CommandLine) -> Iterator[tuple[str, str]]:
    """Yield the source and the target of each `--volume` and `--mount`."""
    for volume in args.get_values("--volume"):
        match volume.split(":"):
            case [source, target, *options] if options != ["ro"]:
                yield source, target
    for mount in args.get_values("--mount"):
        assignments = (field.partition("=") for field in mount.split(","))
        fields = {name: value for name, _, value in assignments}
        source = fields.get("source", fields.get("src", ""))
        target = fields.get("target", fields.get("dst", ""))
        yield source, target or ASSUMED_MOUNT_POINT


HANDLERS = frozendict(
    {
        "container-command": analyze_container_command,
        "container-copy": analyze_container_copy,
        "compose-config": analyze_compose_config,
    }
)
