"""Start, stop and inspect workers.

A worker owns nothing but its socket, and exits once that is removed.
"""

import _socket
import fcntl
import os
import sys
import time
from contextlib import ExitStack, chdir, closing, suppress
from typing import NamedTuple

from callfence.model.app_paths import AppPaths
from callfence.worker import socket_client

BOOTSTRAP_CODE = (
    "import sys; sys.path.append(sys.argv[1]); from callfence.worker.server import main; main()"
)
PRIVATE_DIRECTORY_MODE = 0o700
LISTENER_DESCRIPTOR = 3  # where a worker finds its socket
# The lock is held only while a socket is bound and a process is spawned.
START_LOCK_TIMEOUT_SECONDS = 2
START_LOCK_POLL_SECONDS = 0.01


class WorkerStatus(NamedTuple):
    pid: int
    call_count: int
    uptime_seconds: int
    peak_memory_megabytes: int


def get_worker_status(app_paths: AppPaths) -> WorkerStatus | None:
    """Return the status of this installation's worker, or None if no worker responds."""
    socket_path = socket_client.get_socket_path(app_paths.state_dir)
    with suppress(OSError, EOFError), _restore_cwd():
        fields = socket_client.send_request(socket_path, socket_client.STATUS_REQUEST_TYPE)
        return WorkerStatus(*fields)
    return None


def stop_workers(app_paths: AppPaths) -> None:
    """Stop the workers of every installation that uses `app_paths.state_dir`."""
    socket_dir = os.path.dirname(socket_client.get_socket_path(app_paths.state_dir))
    with suppress(OSError), os.scandir(socket_dir) as entries:
        for entry in entries:
            with suppress(OSError, EOFError), _restore_cwd():
                socket_client.exchange_messages(entry.path, socket_client.STOP_MESSAGE)
            with suppress(FileNotFoundError):
                os.unlink(entry)  # an unresponsive worker exits when it detects this


def start_worker(app_paths: AppPaths, replace_if_started_before: float = 0) -> bool:
    """Start a worker, unless one is listening that started after the given Unix time.

    The socket is bound here and inherited, so calls can queue at once and the new process writes
    nothing. Return whether this call started one. Errors are ignored, because calls are also
    answered without a worker.
    """
    socket_path = socket_client.get_socket_path(app_paths.state_dir)
    with suppress(OSError), ExitStack() as stack:
        lock_descriptor = _open_private_directory(os.path.dirname(socket_path))
        stack.callback(os.close, lock_descriptor)
        _acquire_start_lock(lock_descriptor)
        stack.enter_context(_restore_cwd())
        name = socket_client.enter_socket_directory(socket_path)
        if _is_listening(name) and os.stat(name).st_mtime > replace_if_started_before:
            return False
        with suppress(FileNotFoundError):
            os.unlink(name)
        listener = stack.enter_context(closing(_socket.socket(_socket.AF_UNIX)))
        listener.bind(name)
        listener.listen(_socket.SOMAXCONN)
        _spawn_server(socket_path, os.stat(name).st_ino, listener.fileno(), app_paths.home)
        return True
    return False


def _acquire_start_lock(descriptor: int) -> None:
    deadline = time.monotonic() + START_LOCK_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        with suppress(BlockingIOError):
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(START_LOCK_POLL_SECONDS)
    raise TimeoutError("another process is starting a worker")


def _spawn_server(socket_path: str, socket_inode: int, descriptor: int, home: str) -> None:
    """Fork and exec directly, since importing `subprocess` would add a tenth to a call's time.

    The caller's standard streams are inherited, and must not be the agent's pipes.
    """
    starter_pid = os.getpid()
    if os.fork() != 0:
        return
    try:
        os.setsid()
        os.chdir("/")
        os.dup2(descriptor, LISTENER_DESCRIPTOR)
        os.set_inheritable(LISTENER_DESCRIPTOR, True)
        os.closerange(LISTENER_DESCRIPTOR + 1, os.sysconf("SC_OPEN_MAX"))
        import_root = os.path.dirname(socket_client.PACKAGE_DIR)
        interpreter = [sys.executable, "-I", "-S", "-Xutf8", "-c", BOOTSTRAP_CODE]
        arguments = [import_root, socket_path, str(socket_inode), str(starter_pid)]
        os.execve(sys.executable, [*interpreter, *arguments], {"HOME": home})
    finally:
        os._exit(1)


def _restore_cwd() -> chdir[str]:
    """Return a context manager that undoes the socket client's change of directory."""
    return chdir("/")


def _open_private_directory(path: str) -> int:
    """Create a directory that only the current user can enter, and return its descriptor."""
    os.makedirs(os.path.dirname(path), PRIVATE_DIRECTORY_MODE, exist_ok=True)
    os.makedirs(path, PRIVATE_DIRECTORY_MODE, exist_ok=True)
    if os.lstat(path).st_uid != os.geteuid():
        raise PermissionError(f"{path} belongs to another user")
    os.chmod(path, PRIVATE_DIRECTORY_MODE)
    return os.open(path, os.O_RDONLY | os.O_DIRECTORY)


def _is_listening(socket_name: str) -> bool:
    with closing(_socket.socket(_socket.AF_UNIX)) as probe:
        probe.setblocking(False)
        return probe.connect_ex(socket_name) == 0
