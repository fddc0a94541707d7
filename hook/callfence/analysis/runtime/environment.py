"""Environment variables as a command sees them, and the symbols that it introduces."""

from callfence.analysis.runtime.context import CommandContext
from callfence.model.symbols import UNKNOWN, escape_reserved
from callfence.model.taint import ENVIRONMENT_TAINT, RepositoryScope, TaintKind, TaintSource
from callfence.secrets.detection import find_secrets
from callfence.secrets.names import is_secret_name

REMOTE_HOME = "/home/remote"
DEFAULT_SHELL = "/bin/bash"
SECRET_PATH_VARIABLES = ("GOOGLE_APPLICATION_CREDENTIALS",)  # named like secrets, but hold paths


def get_variable(context: CommandContext, name: str) -> str | None:
    """Return the value of the variable `name`, or None if unset. A secret's value is a symbol."""
    scope = context.scope
    call = context.facts.call
    if name in scope.env:
        return scope.env[name]
    if name == "HOME":
        return REMOTE_HOME if scope.remote_host else escape_reserved(call.app_paths.home)
    value = call.env.get(name)
    if scope.remote_host:
        value = UNKNOWN
    elif value is not None:
        value = escape_reserved(value)
    has_secret_name = name.isupper() and is_secret_name(name) and name not in SECRET_PATH_VARIABLES
    if has_secret_name or (name != "PATH" and any(find_secrets(value or ""))):
        return create_secret_symbol(context, name)
    if value is None and name == "SHELL":
        return DEFAULT_SHELL
    return value


def get_environment_symbol(context: CommandContext) -> str:
    """Return a symbol for the values of all variables. Only a new container's hold no secret."""
    is_new_container = context.scope.mounts.get("/") == ""
    if is_new_container and not context.scope.env:
        return UNKNOWN
    return context.symbols.create_symbol([ENVIRONMENT_TAINT])


def create_secret_symbol(context: CommandContext, name: str) -> str:
    return context.symbols.create_symbol([TaintSource(TaintKind.SECRET, name)])


def create_tainted_symbol(
    context: CommandContext,
    kind: TaintKind,
    name: str = "",
    scope: RepositoryScope = RepositoryScope.UNSPECIFIED,
) -> str:
    """Return a symbol for data that this command introduces."""
    source = TaintSource(kind, name, context.command.order, scope=scope)
    return context.symbols.create_symbol([source])


def create_remote_context(context: CommandContext, host: str) -> CommandContext:
    """Return the context for commands that run on `host`, where local facts prove nothing."""
    return context.with_scope(remote_host=host, cwd=REMOTE_HOME, env={}, mounts={}, is_direct=False)
