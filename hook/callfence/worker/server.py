"""The worker process. It is only a cache, so it exits whenever it may be stale or unhealthy."""

import gc
import os
import resource
import signal
import site
import socket
import sys
import threading
import time
from contextlib import suppress
from typing import Any, NoReturn

from callfence.model.app_paths import AppPaths
from callfence.storage.installation import get_file_version, list_installed_versions
from callfence.worker import handler, socket_client, warm_up
from callfence.worker.handler import REQUEST_TIMEOUT_SECONDS
from callfence.worker.socket_client import EventRequest, EventResponse
from callfence.worker.supervisor import LISTENER_DESCRIPTOR, WorkerStatus
lazy from callfence.snapshots.rescanner import RESCANNER
lazy from callfence.storage.bytecode_bundle import update_bundle

IDLE_TIMEOUT_SECONDS = 30 * 60
MAX_MEMORY_MEGABYTES = 100  # of peak resident memory; a new worker starts small again
HEALTH_CHECK_INTERVAL_SECONDS = 1
WATCHDOG_TIMEOUT_SECONDS = 2 * REQUEST_TIMEOUT_SECONDS
HEARTBEAT_INTERVAL_SECONDS = socket_client.HEARTBEAT_TIMEOUT_SECONDS / 3
IDLE_POLL_SECONDS = 0.05
# The call that started the worker is decided in its own process, which needs the CPU meanwhile.
MAX_WARM_UP_DELAY_SECONDS = 1
STARTED_SOCKET_MODE = 0o700 & ~socket_client.STARTING_MODE_BIT
# Checking the installation reads the status of every source file, so an idle worker does it less.
IDLE_INSTALLATION_CHECK_INTERVAL_SECONDS = 10
# Shorter than Python's default, so that a quick call does not queue behind a long computation.
THREAD_SWITCH_INTERVAL_SECONDS = 0.0002


def main() -> NoReturn:
    """Serve on the inherited socket. `supervisor.start_worker` supplies the arguments."""
    socket_path, socket_inode, starter_pid = sys.argv[2:]
    os.set_inheritable(LISTENER_DESCRIPTOR, False)
    sys.setswitchinterval(THREAD_SWITCH_INTERVAL_SECONDS)
    threading.excepthook = lambda _: os._exit(1)  # clients then use the fallback
    site.main()
    listener = socket.socket(fileno=LISTENER_DESCRIPTOR)
    Server(listener, socket_path, int(socket_inode), int(starter_pid)).serve_until_stale()


class Server:
    def __init__(
        self, listener: socket.socket, socket_path: str, socket_inode: int, starter_pid: int
    ) -> None:
        self._starter_pid = starter_pid
        self._listener = listener
        self._socket_path = socket_path
        self._socket_inode = socket_inode
        # Recorded before the engine is imported, so that a concurrent upgrade is detected.
        self._installed_versions = list_installed_versions()
        self._server_version = get_file_version(__file__)
        self._start_time = time.monotonic()
        self._last_call_time = self._start_time
        self._last_installation_check_time = self._start_time
        self._last_app_paths: AppPaths | None = None
        self._call_count = 0
        self._event_received = threading.Event()
        self._engine_loaded = threading.Event()
        self._lock = threading.Lock()  # guards the two attributes below
        self._accept_times: dict[socket.socket, float] = {}  # of the clients awaiting a response
        self._accept_thread_count = 1

    def serve_until_stale(self) -> NoReturn:
        for target in (self._accept_clients, self._send_heartbeats, self._warm_up):
            threading.Thread(target=target).start()
        self._mark_socket_started()
        while self._should_keep_serving():
            signal.alarm(WATCHDOG_TIMEOUT_SECONDS)  # terminates the process if every thread stalls
            time.sleep(HEALTH_CHECK_INTERVAL_SECONDS)
        self._remove_socket()
        deadline = time.monotonic() + REQUEST_TIMEOUT_SECONDS
        while self._accept_times and time.monotonic() < deadline:
            time.sleep(IDLE_POLL_SECONDS)
        os._exit(0)

    def _should_keep_serving(self) -> bool:
        with suppress(OSError):
            return (
                self._owns_socket()
                and self._is_installation_unchanged()
                and time.monotonic() - self._last_call_time < IDLE_TIMEOUT_SECONDS
                and not self._has_hung_request()  # a single thread cannot be terminated
                and get_peak_memory_megabytes() < MAX_MEMORY_MEGABYTES
                and self._is_enabled_by_policy()
            )
        return False

    def _is_installation_unchanged(self) -> bool:
        now = time.monotonic()
        interval = IDLE_INSTALLATION_CHECK_INTERVAL_SECONDS
        is_idle = now - self._last_call_time > interval
        if is_idle and now - self._last_installation_check_time < interval:
            return True
        self._last_installation_check_time = now
        return self._installed_versions == list_installed_versions()

    def _owns_socket(self) -> bool:
        with suppress(OSError):
            return os.stat(self._socket_path).st_ino == self._socket_inode
        return False

    def _mark_socket_started(self) -> None:
        if self._owns_socket():
            with suppress(OSError):
                os.chmod(self._socket_path, STARTED_SOCKET_MODE)

    def _has_hung_request(self) -> bool:
        with self._lock:
            return any(map(has_timed_out, self._accept_times.values()))

    def _is_enabled_by_policy(self) -> bool:
        return self._last_app_paths is None or handler.is_worker_enabled(self._last_app_paths)

    def _remove_socket(self) -> None:
        """Stop receiving calls. The next call starts a new worker."""
        if self._owns_socket():
            with suppress(OSError):
                os.unlink(self._socket_path)

    def _warm_up(self) -> None:
        """Calls wait for the engine, but not for the parts that only some of them use."""
        self._wait_for_starter()
        warm_up.load_common_path()
        self._engine_loaded.set()
        warm_up.load_uncommon_paths(should_continue=self._wait_until_idle)
        if self._wait_until_idle():
            update_bundle()  # for the next call that finds no worker
        threading.Thread(target=RESCANNER.run_forever).start()
        while not self._freeze_heap_if_idle():
            time.sleep(IDLE_POLL_SECONDS)

    def _wait_for_starter(self) -> None:
        """Return once the process that started this worker has exited, or an event has arrived."""
        deadline = self._start_time + MAX_WARM_UP_DELAY_SECONDS
        while os.getppid() == self._starter_pid and time.monotonic() < deadline:
            if self._event_received.wait(IDLE_POLL_SECONDS):
                return

    def _wait_until_idle(self) -> bool:
        """Let waiting calls finish. Return whether the worker is still in service."""
        while self._accept_times:
            time.sleep(IDLE_POLL_SECONDS)
        return self._owns_socket()

    def _freeze_heap_if_idle(self) -> bool:
        """Exempt the loaded engine from garbage collection, which keeps later collections short.

        A frozen reference cycle is never freed, so none may belong to a call and its environment.
        """
        with self._lock:
            if self._accept_times:
                return False
            gc.collect()
            gc.freeze()
            return True

    def _accept_clients(self) -> None:
        while True:
            client, _ = self._listener.accept()
            with client:
                self._serve_client(client)

    def _serve_client(self, client: socket.socket) -> None:
        with self._lock:
            self._accept_times[client] = time.monotonic()
            if len(self._accept_times) >= self._accept_thread_count:  # keeps one thread free
                self._accept_thread_count += 1
                threading.Thread(target=self._accept_clients).start()
        try:
            socket_client.check_peer_user(client)
            response = self._handle_message(socket_client.receive_message(client))
        except OSError, EOFError, ValueError:
            response = None
        with self._lock:
            del self._accept_times[client]
        if response is not None:  # without a response, the client uses the fallback
            with suppress(OSError):
                socket_client.send_message(client, response)

    def _handle_message(self, message: Any) -> tuple[object, ...] | None:
        match message:
            case socket_client.STOP_MESSAGE:
                os._exit(0)
            case (socket_client.PROTOCOL_VERSION, socket_client.STATUS_REQUEST_TYPE, _):
                return tuple(self._get_status())  # marshal needs a plain tuple
            case (socket_client.PROTOCOL_VERSION, socket_client.EVENT_REQUEST_TYPE, request):
                return self._handle_event(request)
            case _:  # the client is from another release
                self._remove_socket()
                return None

    def _get_status(self) -> WorkerStatus:
        return WorkerStatus(
            pid=os.getpid(),
            call_count=self._call_count,
            uptime_seconds=int(time.monotonic() - self._start_time),
            peak_memory_megabytes=get_peak_memory_megabytes(),
        )

    def _handle_event(self, request: EventRequest) -> EventResponse | None:
        if get_file_version(__file__) != self._server_version:  # an upgrade applies immediately
            self._remove_socket()
            return None
        self._event_received.set()
        self._engine_loaded.wait()
        self._call_count += 1
        self._last_call_time = time.monotonic()
        self._last_app_paths = handler.get_app_paths(request)
        return handler.handle_request(request)

    def _send_heartbeats(self) -> None:
        """Tell clients to keep waiting. A client that receives none replaces this worker."""
        while True:
            time.sleep(HEARTBEAT_INTERVAL_SECONDS)
            with self._lock:
                for client, accept_time in self._accept_times.items():
                    if not has_timed_out(accept_time):
                        with suppress(OSError):
                            client.send(socket_client.HEARTBEAT, socket.MSG_DONTWAIT)


def has_timed_out(accept_time: float) -> bool:
    return time.monotonic() - accept_time >= REQUEST_TIMEOUT_SECONDS


def get_peak_memory_megabytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak_kilobytes = peak // 1024 if sys.platform == "darwin" else peak  # macOS reports bytes
    return peak_kilobytes // 1024
