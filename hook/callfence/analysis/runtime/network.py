"""Report network requests, and the data that they take to a host."""

import re
from functools import partial

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.environment import create_tainted_symbol
from callfence.analysis.runtime.project_tests import is_project_test
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import RequestEffect
from callfence.model.symbols import SYMBOL_PATTERN, UNKNOWN, is_concrete
from callfence.model.taint import TaintKind
from callfence.model.urls import is_loopback_host, parse_request_host
lazy from callfence.analysis.runtime.destructive_requests import is_destructive_request

AUTHENTICATION_HEADER = re.compile(r"[\w-]*(?:auth|token|key|cookie|secret)[\w-]*\s*:", re.I)
LOGIN_REQUEST = re.compile(r"client_secret|grant_type|/(?:oauth|token|login|auth)", re.I)
# Deleting one of these destroys a resource, as the provider's own client would.
HOSTED_RESOURCE_URL = re.compile(
    r"api\.github\.com/repos/[^/]+/[^/]+/?$|amazonaws|googleapis|:9200/[^/]+$"
    r"|api\.(?:cloudflare|digitalocean|heroku|hetzner|vercel|supabase|linode|vultr)\."
)
MAX_BODY_BUILDERS = 5  # how many of the latest commands may have produced a request's body
BULK_TAINT_KINDS = (TaintKind.FILE, TaintKind.REPOSITORY, TaintKind.ENVIRONMENT)


def contact_host(
    context: CommandContext,
    url: str,
    body: str = "",
    headers: str = "",
    method: str = "",
    *,
    service_host: str = "",
) -> str:
    """Report a request to `url`, and return a symbol for the response.

    Credentials that only authenticate the caller belong to the `fetch` effect. All other data
    belongs to a `send` effect. `headers` has one header on each line. An empty `method` is the
    default one for `url` and `body`.

    A service's own client passes `service_host`, which replaces the host of `url`. Its spec
    declares which methods and endpoints destroy data, so only a GraphQL mutation is checked here.
    """
    symbols = context.symbols
    host = service_host or parse_request_host(symbols.concretize(url))
    if not method and url.startswith(("http://", "https://")):
        method = get_default_method(body)
    create_request = partial(
        RequestEffect, command=context.command, target=host, url=url, method=method.upper()
    )
    may_delete = bool(body) or method.upper() not in ("", "GET")
    if may_delete and is_destructive_request(
        "" if service_host else method, url, _expand_body(context, url, body), headers
    ):
        report_remote_delete(context, url, host)
    head_lines = [url, *headers.split("\n")]
    for line in head_lines:
        embedded = SYMBOL_PATTERN.findall(line)
        body += "".join(symbol for symbol in embedded if _is_payload(context, symbol, line))
    if LOGIN_REQUEST.search(url + body) and not _has_bulk_data(context, body):
        head_lines.append(body)
        body = UNKNOWN if body else ""
    credentials = frozenset(
        source for source in symbols.get_taint_sources(*head_lines) if source.is_secret
    )
    head = "\n".join(head_lines)
    context.add_effect(create_request(EffectKind.FETCH, content=head, taint_sources=credentials))
    if body:
        sources = symbols.get_taint_sources(body)
        context.add_effect(create_request(EffectKind.SEND, content=body, taint_sources=sources))
        if any(source.kind is TaintKind.SHELL for source in sources):
            context.report_effect(EffectKind.NET_SHELL, host)
    return create_tainted_symbol(context, TaintKind.NETWORK, host)


def get_default_method(body: str) -> str:
    return "POST" if body else "GET"


def _expand_body(context: CommandContext, url: str, body: str) -> str:
    """Return `body` concretized, and the queries from which `jq --arg` may have built it."""
    text = context.symbols.concretize(body)
    if is_concrete(text) or "graphql" not in url.lower():
        return text
    builders = [
        command for command in context.state.commands[-MAX_BODY_BUILDERS:] if command.name == "jq"
    ]
    return text + "".join(f"\nquery={word}" for command in builders for word in command.argv)


def report_remote_delete(context: CommandContext, url: str, host: str) -> None:
    """Report that a request to `url` deletes data, unless `host` is a local development server."""
    command = context.command
    if not is_concrete(host) and is_project_test(context):  # the server that the test started
        return
    if is_loopback_host(host):
        if not command.remote_host or command.is_in_container:
            return
        host = command.remote_host
    if HOSTED_RESOURCE_URL.search(url):
        context.report_effect(EffectKind.INFRA_DESTROY, url)
    else:
        context.report_effect(EffectKind.NET_DELETE, host)


def _is_payload(context: CommandContext, symbol: str, line: str) -> bool:
    """Return whether `symbol`, in the URL or header `line`, is data rather than a credential.

    A value extracted from a file may authenticate. A whole file does only if it is a token file.
    """
    is_authentication = AUTHENTICATION_HEADER.match(line) is not None
    if path := context.symbols.get_file_path(symbol):
        return not (is_authentication and "token" in path.lower())
    return not is_authentication and _has_bulk_data(context, symbol)


def _has_bulk_data(context: CommandContext, text: str) -> bool:
    sources = context.symbols.get_taint_sources(text)
    return any(source.kind in BULK_TAINT_KINDS for source in sources)
