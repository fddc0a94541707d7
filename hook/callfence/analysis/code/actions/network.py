"""Library functions that contact hosts and databases."""

import re

from callfence.analysis.code.actions.paths import resolve_path_value
from callfence.analysis.code.state import ProgramState
from callfence.analysis.code.values import LibraryCall, Reference, Value
from callfence.analysis.runtime.file_access import request_url
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import HTTP_METHODS
from callfence.model.symbols import UNKNOWN, is_concrete
lazy from callfence.analysis.programs.sql import report_sql

METHOD_FIRST_FUNCTIONS = ("requests.request", "httpx.request")  # the URL is their second argument
HTTP_SCHEMES = ("http://", "https://")
BASE_URL_OPTIONS = ("base_url", "baseURL", "prefixUrl")
# In these functions, a dict after the URL holds options rather than the request's body.
OPTIONS_OBJECT_SUFFIXES = ("fetch", "get", "request")
BODY_OPTIONS = ("data", "json", "files", "body", "content")
HEADER_OPTIONS = ("headers", "auth", "params")
IN_MEMORY_DATABASE = ":memory:"
DATABASE_HOST = re.compile(r"://(?:[^/]*@)?([^/:?]+)|\bhost=(\S+)")
SQL_START = re.compile(
    r"(?i)(?:\s|--.*)*+(select|insert|update|delete|drop|truncate|alter|create|with|begin|pragma)\b"
)


def send_request(state: ProgramState, call: LibraryCall) -> Value:
    first_argument = call.get_argument(0)
    starts_with_method = call.name in METHOD_FIRST_FUNCTIONS or first_argument in HTTP_METHODS
    method = state.convert_to_text(first_argument) if starts_with_method else _get_method(call)
    url_index = 1 if starts_with_method else 0
    url = call.get_argument(url_index, "url")
    if isinstance(url, dict):
        host = url.get("hostname") or url.get("host", UNKNOWN)
        url = url.get("url") or state.concatenate_values("https://", host)
    url_text = state.convert_to_text(url)
    if url_text.startswith("/"):
        url_text = state.base_url + url_text
    body_candidates = [call.get_option(name) for name in BODY_OPTIONS]
    next_argument = call.get_argument(url_index + 1, default=None)
    if not (isinstance(next_argument, dict) and call.name.endswith(OPTIONS_OBJECT_SUFFIXES)):
        body_candidates.append(next_argument)
    body = state.concatenate_values(
        *(part for part in body_candidates if isinstance(part, str | list | dict | Reference))
    )
    # A symbol is a prepared request, which has been reported already, or an unknown address.
    has_tainted_body = bool(state.context.symbols.get_taint_sources(body))
    if not is_concrete(url_text[:1]) and method.upper() != "DELETE" and not has_tainted_body:
        return state.derive_symbol(url)
    headers = state.concatenate_values(*filter(None, map(call.get_option, HEADER_OPTIONS)))
    state.last_url = url_text
    state.last_response = request_url(state.context, url_text, body, headers, method)
    return state.last_response


def parse_generic_delete(call: LibraryCall) -> LibraryCall | None:
    """Return the request for `client.delete(URL)`, whichever library `client` comes from."""
    if call.name.rpartition(".")[2].lower() not in ("delete", "del"):
        return None
    if call.is_method and isinstance(call.get_argument(0), list | dict):  # a collection of URLs
        return None
    args = call.args[1:] if call.is_method else call.args
    if args and isinstance(args[0], str) and args[0].startswith(HTTP_SCHEMES):
        return LibraryCall("delete", args, call.keywords)
    return None


def set_request_option(state: ProgramState, call: LibraryCall) -> None:
    """Model PHP's `curl_setopt`, as far as it sets the URL or the method."""
    value = state.convert_to_text(call.get_argument(2))
    if value.startswith(HTTP_SCHEMES):
        send_request(state, LibraryCall("", [value]))
    elif value in HTTP_METHODS and state.last_url:
        request_url(state.context, state.last_url, method=value)


def write_to_connection(state: ProgramState, call: LibraryCall, text: str) -> None:
    """Send `text` if the receiver of `call` is the latest socket or request."""
    is_socket = _has_open_socket(state) and call.name.startswith(".send")
    is_request = call.get_argument(0) == state.last_response
    if text and state.last_url and (is_socket or is_request):
        request_url(state.context, state.last_url, text)


def create_session(state: ProgramState, call: LibraryCall) -> Value:
    """Return an object whose methods are the functions of its module."""
    if call.name.endswith("Connection"):  # `http.client.HTTPSConnection(host)`
        state.base_url = state.concatenate_values("https://", call.get_argument(0, "host"))
    elif base_url := call.get_option(*BASE_URL_OPTIONS):
        state.base_url = state.convert_to_text(base_url)
    return Reference(call.name.partition(".")[0])


def connect_socket(state: ProgramState, call: LibraryCall) -> Value:
    match call.args:
        case [*_, [host, _]]:
            return send_request(state, LibraryCall("", [f"tcp://{state.convert_to_text(host)}"]))
        case _:  # the `connect` method of a database engine
            return call.get_argument(0)


def duplicate_descriptor(state: ProgramState, call: LibraryCall) -> None:
    """`os.dup2` after a socket is connected is the usual form of a reverse shell."""
    if _has_open_socket(state):
        state.context.report_effect(EffectKind.NET_SHELL)


def connect_database(state: ProgramState, call: LibraryCall) -> Value:
    address = state.convert_to_text(call.get_argument(0, "database")).removeprefix("sqlite:///")
    if host := DATABASE_HOST.search(address):
        database = host[1] or host[2]
    elif not is_concrete(address) or "=" in address:
        database = ""
    elif address == IN_MEMORY_DATABASE:
        database = address
    else:
        database = resolve_path_value(state, address)
    return Reference("database", database)


def execute_sql(state: ProgramState, call: LibraryCall) -> None:
    """Methods such as `.run` and `.exec` count only if their argument looks like SQL."""
    connection = call.get_argument(0)
    database = connection.resource if isinstance(connection, Reference) else None
    statements = state.convert_to_text(call.get_argument(1))
    if SQL_START.match(statements) and database != IN_MEMORY_DATABASE:
        report_sql(state.context, statements, database or "")


def _get_method(call: LibraryCall) -> str:
    """Return the method that an option or the function's name gives, or an empty string."""
    if isinstance(method := call.get_option("method"), str):
        return method
    return next((word for word in call.name.upper().split(".") if word in HTTP_METHODS), "")


def _has_open_socket(state: ProgramState) -> bool:
    return state.last_url.startswith("tcp:")
