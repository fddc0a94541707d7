"""Static file servers, which give every file under a directory to whoever can reach the port."""

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.paths import resolve_path
from callfence.facts.locations import Location
from callfence.facts.secret_files import find_secret_files, is_plain_env_file, is_test_file
from callfence.model.effect_kinds import EffectKind
from callfence.model.limits import AnalysisLimitError
from callfence.model.symbols import UNKNOWN, is_concrete
from callfence.model.urls import is_loopback_host, parse_host

ADDRESS_OPTIONS = ("--bind", "--listen", "--addr", "--interfaces", "-a")
ALL_INTERFACES = ("0.0.0.0", "::")
PRIVATE_LOCATIONS = frozenset([Location.HOME, Location.ROOT, Location.SYSTEM])


def analyze_file_server(context: CommandContext) -> str:
    """The spec's `uploaded_files` selects the directory, which defaults to the working one."""
    args = context.args
    directory = next(iter(args.select_words(args.spec.uploaded_files)), ".")
    address = args.get_value(*ADDRESS_OPTIONS)
    if address or args.spec.key != "rclone serve":  # rclone's default address is loopback
        report_served_directory(context, directory, "" if address.isdigit() else address)
    return UNKNOWN


def report_served_directory(context: CommandContext, word: str, address: str) -> None:
    """Report a server that exposes private files. An empty `address` is every interface."""
    host = address if address in ("::", "::1") else parse_host(address)
    is_loopback = is_loopback_host(host) and host not in ALL_INTERFACES
    path = context.facts.overlay.resolve_path(resolve_path(context, word))
    if is_loopback or context.command.is_in_container or not is_concrete(path):
        return
    is_local = not context.scope.remote_host
    locations = context.facts.locations.classify_location(path, is_local)
    if locations & PRIVATE_LOCATIONS or (is_local and _may_hold_secret(context, path)):
        context.report_effect(EffectKind.NET_PUBLISH, path)


def _may_hold_secret(context: CommandContext, directory: str) -> bool:
    facts = context.facts
    try:
        return any(
            not is_plain_env_file(facts, path) and not is_test_file(facts, path)
            for path in find_secret_files(facts, directory)
        )
    except AnalysisLimitError:
        return True


HANDLERS = frozendict({"directory": analyze_file_server})
