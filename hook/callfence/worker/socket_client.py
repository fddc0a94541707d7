"""The worker protocol, and the client that forwards a hook event over it.

Every tool call waits for this module, so it imports only C modules (not even `os`), and holds the
protocol itself instead of importing it.

Each connection carries one request and one response, both in `marshal` format and ended by a
shutdown of the sender's side. A request is `(PROTOCOL_VERSION, request type, body)`. Heartbeats
may precede the response. A worker that cannot respond closes the connection.
"""

import _socket
import marshal
import posix
import sys
lazy import pwd
lazy from collections.abc import Callable
lazy from typing import Any

# stdin, environment, working directory, the arguments of `AppPaths.from_home`, and `--agent`
type EventRequest = tuple[bytes, dict[bytes, bytes], str, tuple[str, ...], str]
type EventResponse = tuple[int, str, str]  # exit code, stdout, stderr
# Its second argument is why the worker gave no response, or None if the event was not sent.
type Fallback = Callable[[EventRequest, Exception | None], EventResponse]

PROTOCOL_VERSION = 2
EVENT_REQUEST_TYPE = "event"
STATUS_REQUEST_TYPE = "status"
STOP_MESSAGE = "stop"  # sent bare, so that any release can stop the workers of any other
HEARTBEAT = b"."
HEARTBEAT_TIMEOUT_SECONDS = 1.5  # a worker that is silent for this long is unresponsive
# A starting worker sends no heartbeat, and competes for the CPU with every client that awaits it.
STARTUP_TIMEOUT_SECONDS = 10
STARTING_MODE_BIT = 0o100  # set on a new socket, until its worker sends heartbeats
MAX_EVENT_BYTES = 256 * 1024  # a larger event would delay the worker's other calls and use memory
READ_BYTES = 65536

PACKAGE_DIR = __file__.rsplit("/", 2)[0]
PATH_OPTIONS = ("--config-dir", "--state-dir", "--managed-dir", "--claude")
AGENT_OPTION = "--agent"
AGENT_NAMES = ("claude", "codex", "gemini", "copilot", "opencode", "cursor")  # as in `AgentName`
SOCKET_NAME_MODULUS = 10**18 + 3  # a prime; the remainder is a hash that needs no import
PEER_CREDENTIALS_BYTES = 76  # the size of macOS's `xucred`; Linux's `ucred` is smaller

if sys.platform == "darwin":
    PEER_CREDENTIALS_OPTION = 0, 1  # SOL_LOCAL, LOCAL_PEERCRED
else:
    PEER_CREDENTIALS_OPTION = _socket.SOL_SOCKET, _socket.SO_PEERCRED


def main(args: list[str], fallback: Fallback) -> None:
    exit_code, stdout, stderr = forward_event(args, fallback)
    write_text(1, stdout)
    write_text(2, stderr)
    posix._exit(exit_code)  # finalizing the interpreter would take longer than the call


def forward_event(args: list[str], fallback: Fallback) -> EventResponse:
    """Return the worker's response to the event on stdin, or else that of `fallback`."""
    options = parse_options(args)
    if options is None:
        usage = (
            f"callfence: the hook takes {', '.join(PATH_OPTIONS)}, each with a full path, "
            f"and {AGENT_OPTION} with one of {', '.join(AGENT_NAMES)}.\n"
        )
        return 2, "", usage
    agent = options.pop(AGENT_OPTION)
    home = get_home()
    stdin = b"".join(iter(lambda: posix.read(0, READ_BYTES), b""))
    request = stdin, posix.environ, get_cwd(), (home, *options.values()), agent
    if len(stdin) >= MAX_EVENT_BYTES:
        return fallback(request, None)
    socket_path = get_socket_path(options["--state-dir"] or f"{home}/.local/state/callfence")
    try:
        return send_event(socket_path, request)
    except (OSError, EOFError, ValueError) as error:
        return fallback(request, error)


def parse_options(args: list[str]) -> dict[str, str] | None:
    """Return the value of every option, empty if it is absent, or None if `args` is invalid."""
    if len(args) % 2:
        return None
    options = dict.fromkeys((*PATH_OPTIONS, AGENT_OPTION), "")
    for option, value in zip(args[::2], args[1::2], strict=True):
        is_valid = value in AGENT_NAMES if option == AGENT_OPTION else value[:1] in ("", "/")
        if option not in options or not is_valid:
            return None
        options[option] = value
    return options


def get_home() -> str:
    home = posix.environ.get(b"HOME", b"").decode(errors="surrogateescape")
    return home if home.startswith("/") else pwd.getpwuid(posix.getuid()).pw_dir


def get_cwd() -> str:
    try:
        return posix.getcwd()
    except OSError:  # it was deleted; the event names it too
        return "/"


def get_socket_path(state_dir: str) -> str:
    """Return the socket of this installation's worker. Hosts may share a home, but not a worker."""
    installation = ascii((PACKAGE_DIR, sys.hexversion, posix.uname().nodename)).encode()
    return f"{state_dir}/workers/{int.from_bytes(installation) % SOCKET_NAME_MODULUS:x}.sock"


def enter_socket_directory(socket_path: str) -> str:
    """Change to the directory of `socket_path` and return its name. An address holds 104 bytes."""
    directory, _, name = socket_path.rpartition("/")
    posix.chdir(directory)
    return name


def send_event(socket_path: str, request: EventRequest) -> EventResponse:
    response: EventResponse = send_request(socket_path, EVENT_REQUEST_TYPE, request)
    return response


def send_request(socket_path: str, request_type: str, body: object = None) -> Any:
    """Return the worker's response. Changes the working directory."""
    return exchange_messages(socket_path, (PROTOCOL_VERSION, request_type, body))


def exchange_messages(socket_path: str, message: object) -> Any:
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        socket_name = enter_socket_directory(socket_path)
        is_starting = posix.stat(socket_name).st_mode & STARTING_MODE_BIT
        connection.settimeout(STARTUP_TIMEOUT_SECONDS if is_starting else HEARTBEAT_TIMEOUT_SECONDS)
        connection.connect(socket_name)
        check_peer_user(connection)
        send_message(connection, message)
        return receive_message(connection)
    finally:
        connection.close()


def check_peer_user(connection: _socket.socket) -> None:
    """Raise `PermissionError` unless the peer runs as the current user."""
    credentials = connection.getsockopt(*PEER_CREDENTIALS_OPTION, PEER_CREDENTIALS_BYTES)
    # The uid is the second 32-bit field of both `ucred` and `xucred`.
    peer_uid = int.from_bytes(credentials[4:8], sys.byteorder)
    if peer_uid != posix.geteuid():
        raise PermissionError(f"the socket's peer is another user, with uid {peer_uid}")


def send_message(connection: _socket.socket, message: Any) -> None:
    connection.sendall(marshal.dumps(message))
    connection.shutdown(_socket.SHUT_WR)


def receive_message(connection: _socket.socket) -> Any:
    """Raises `EOFError` if the peer closes the connection before its message is complete."""
    content = b"".join(iter(lambda: connection.recv(READ_BYTES), b""))
    return marshal.loads(content.lstrip(HEARTBEAT))


def write_text(descriptor: int, text: str) -> None:
    remaining = text.encode(errors="backslashreplace")
    while remaining:
        written_count = posix.write(descriptor, remaining)
        remaining = remaining[written_count:]
