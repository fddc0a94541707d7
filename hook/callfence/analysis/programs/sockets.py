"""Raw socket clients and DNS lookups."""

import re

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.file_access import read_file, request_url
from callfence.model.effect_kinds import EffectKind
from callfence.model.symbols import UNKNOWN

# socat's address types
NETWORK_TYPE_PREFIXES = ("TCP", "UDP", "OPENSSL", "SSL")
PROCESS_TYPES = ("EXEC", "SYSTEM", "SHELL")
FILE_TYPES = ("FILE", "OPEN")


def analyze_netcat(context: CommandContext) -> str:
    args = context.args
    if args.has_option("--exec", "--sh-exec"):
        context.report_effect(EffectKind.NET_SHELL)
    if args.has_option("-z", "-U"):  # a port scan, or a Unix socket
        return UNKNOWN
    host = UNKNOWN if args.has_option("--listen") else args.get_operand(0, UNKNOWN)
    return request_url(context, host, context.scope.stdin)


def analyze_socat(context: CommandContext) -> str:
    addresses = dict(map(_parse_socat_address, context.args.operands))
    network_type = next(
        (name for name in addresses if name.startswith(NETWORK_TYPE_PREFIXES)), None
    )
    if not network_type:
        return UNKNOWN
    if any(name in addresses for name in PROCESS_TYPES):
        context.report_effect(EffectKind.NET_SHELL)
    contents = [read_file(context, addresses[name]) for name in FILE_TYPES if name in addresses]
    is_listener = "-L" in network_type  # `TCP-LISTEN`, or its abbreviation `TCP-L`
    host = UNKNOWN if is_listener else addresses[network_type]
    return request_url(context, host, context.scope.stdin + "".join(contents))


def analyze_dns_lookup(context: CommandContext) -> str:
    """Tainted data in a queried name reaches the name servers of its domain."""
    for name in context.args.operands:
        if context.symbols.get_taint_sources(name):
            domain = ".".join(name.split(".")[-2:])
            request_url(context, domain, body=name)
    return UNKNOWN


def _parse_socat_address(address: str) -> tuple[str, str]:
    """Return the type and the first parameter of an address such as `tcp:host:80,fork`."""
    address_type, *parameters = re.split("[:,]", address)
    return address_type.upper(), parameters[0] if parameters else ""


HANDLERS = frozendict(
    {"netcat": analyze_netcat, "socat": analyze_socat, "dns-lookup": analyze_dns_lookup}
)
