"""Handle an event that no worker answered, and start a worker for the next one.

The engine runs in a child process, so that even a hang or a crash in C code gets a response.
"""

import _socket
import os
import sys
import time
from contextlib import chdir, suppress
lazy import signal
lazy import site

from callfence.cold_start import optimize_for_single_use
lazy from callfence.agents.events import InvalidEventError, parse_event
lazy from callfence.agents.failures import create_failure_response
lazy from callfence.agents.registry import select_adapter
lazy from callfence.model.app_paths import AppPaths
lazy from callfence.policy.loader import enable_parse_cache
lazy from callfence.worker import handler, socket_client, supervisor
lazy from callfence.worker.handler import REQUEST_TIMEOUT_SECONDS
lazy from callfence.worker.socket_client import EventRequest, EventResponse

STANDARD_STREAM_DESCRIPTORS = (0, 1, 2)


def handle_without_worker(request: EventRequest, worker_error: Exception | None) -> EventResponse:
    optimize_for_single_use()
    parent_socket, child_socket = _socket.socketpair()
    child_pid = os.fork()
    if child_pid == 0:
        try:
            child_response = _handle_in_child(request, worker_error)
            socket_client.send_message(child_socket, child_response)
        finally:
            os._exit(0)
    child_socket.close()
    parent_socket.settimeout(REQUEST_TIMEOUT_SECONDS)
    try:
        response: EventResponse = socket_client.receive_message(parent_socket)
    except TimeoutError:
        cause = f"it had no answer after {REQUEST_TIMEOUT_SECONDS} seconds"
        return _create_failure_response(request, cause)
    except EOFError:
        _, wait_status = os.waitpid(child_pid, 0)
        cause = f"its analysis crashed with status {os.waitstatus_to_exitcode(wait_status)}"
        return _create_failure_response(request, cause)
    return response


def _handle_in_child(request: EventRequest, worker_error: Exception | None) -> EventResponse:
    stdin, process_env, cwd, paths, agent = request
    request = stdin, dict(process_env), cwd, paths, agent  # `_isolate_process` clears the original
    try:
        app_paths = handler.get_app_paths(request)
        _isolate_process(app_paths.home)
        if handler.may_disable_worker(app_paths):
            response = _handle_in_process(request)
            # Before responding, so that nothing is written to the home after the call has ended.
            if handler.is_worker_enabled(app_paths, handler.get_project_dir(request)):
                _start_worker(app_paths, worker_error)
            return response
        # The worker starts first, so that simultaneous calls share it and import nothing.
        has_started_worker = _start_worker(app_paths, worker_error)
        was_absent = isinstance(worker_error, FileNotFoundError | ConnectionRefusedError)
        if was_absent and not has_started_worker:
            socket_path = socket_client.get_socket_path(app_paths.state_dir)
            with suppress(OSError, EOFError, ValueError), chdir("/"):
                return socket_client.send_event(socket_path, request)
        return _handle_in_process(request)
    except Exception as error:
        return 2, "", f"callfence is broken ({error!r}). Run its install.sh again.\n"


def _start_worker(app_paths: AppPaths, worker_error: Exception | None) -> bool:
    if not isinstance(worker_error, TimeoutError):
        return supervisor.start_worker(app_paths)
    # Only the worker that timed out is replaced, not one that another client has started since.
    request_time = time.time() - socket_client.HEARTBEAT_TIMEOUT_SECONDS
    return supervisor.start_worker(app_paths, replace_if_started_before=request_time)


def _handle_in_process(request: EventRequest) -> EventResponse:
    if sys.flags.no_site:
        site.main()  # adds this interpreter's virtual environment to `sys.path`
    enable_parse_cache(handler.get_app_paths(request).state_dir)
    return handler.handle_request(request)


def _isolate_process(home: str) -> None:
    """Drop the agent's pipes, working directory and environment, as a worker does."""
    signal.alarm(REQUEST_TIMEOUT_SECONDS + 1)  # terminates this process even inside C code
    null_descriptor = os.open(os.devnull, os.O_RDWR)
    for descriptor in STANDARD_STREAM_DESCRIPTORS:
        os.dup2(null_descriptor, descriptor)
    os.chdir("/")
    os.environ.clear()
    os.environ["HOME"] = home


def _create_failure_response(request: EventRequest, cause: str) -> EventResponse:
    stdin, _, _, _, agent = request
    reason = f"callfence could not check this call: {cause}."
    try:
        document = parse_event(stdin)
    except InvalidEventError:
        document = {}
    app_paths = handler.get_app_paths(request)
    return create_failure_response(select_adapter(agent, document), stdin, app_paths, reason)
