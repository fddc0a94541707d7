"""Runs git for queries: it takes no lock, uses no network and runs no repository's program."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
lazy import signal
lazy import subprocess
lazy import threading

from callfence.facts.git_executable import find_git_executable
from callfence.model.app_paths import AppPaths
from callfence.model.limits import Deadline
from callfence.model.symbols import escape_reserved
from callfence.model.unknown import Fact, Unknown, UnknownCause

GIT_TIMEOUT_SECONDS = 5
# The time left for completing the decision after git times out.
DEADLINE_MARGIN_SECONDS = 1
# Enough of git's error message to identify the fault in a reason.
MAX_ERROR_LENGTH = 120
SYSTEM_PATH = "/usr/bin:/bin"  # for a git that is a wrapper script
# These settings would otherwise let a repository's configuration run a program.
SAFE_CONFIG = frozendict(
    {"core.fsmonitor": "false", "core.hooksPath": "/dev/null", "log.showSignature": "false"}
)
UNREADABLE_DIRECTORY_WARNING = re.compile(rb"could not open directory '(.+)/': ")
GIT_NOT_FOUND = Unknown(UnknownCause.GIT_MISSING, "git was not found")
GIT_TIMED_OUT = Unknown(UnknownCause.TIMEOUT, f"git exceeded the {GIT_TIMEOUT_SECONDS} s timeout")


class GitRunner:
    """The only code that starts git. After one timeout, every query of an instance is unknown.

    A query that hashes or compares work tree files must pass the repository's `filter.*` keys
    as `cleared_config_keys`; `GitRepository.run_work_tree_query` does so.
    """

    def __init__(self, root: str, git_dir: str, app_paths: AppPaths, deadline: Deadline) -> None:
        self._root = root
        self._git_dir = git_dir
        self._app_paths = app_paths
        self._deadline = deadline
        self._has_timed_out = False
        self.unreadable_directories: set[str] = set()  # that git warned of, relative to `root`

    @cached_property
    def executable(self) -> str | None:
        return find_git_executable(self._app_paths)

    def run_query(
        self,
        *args: str,
        input_text: str = "",
        success_codes: Collection[int] = (0,),
        cleared_config_keys: Collection[str] = (),
    ) -> Fact[str]:
        """Return the output of `git args`, decoded as file names are."""
        output = self.run_binary_query(
            *args,
            input_bytes=os.fsencode(input_text),
            success_codes=success_codes,
            cleared_config_keys=cleared_config_keys,
        )
        return output if isinstance(output, Unknown) else escape_reserved(os.fsdecode(output))

    def run_binary_query(
        self,
        *args: str,
        input_bytes: bytes = b"",
        success_codes: Collection[int] = (0,),
        cleared_config_keys: Collection[str] = (),
    ) -> Fact[bytes]:
        """Return the output of `git args`. It is unknown unless git exits with `success_codes`."""
        if self.executable is None:
            return GIT_NOT_FOUND
        available_seconds = self._deadline.remaining_seconds - DEADLINE_MARGIN_SECONDS
        if self._has_timed_out or available_seconds <= 0:
            return GIT_TIMED_OUT
        # `git config` runs no program, and must report the repository's own values.
        overrides = {} if args[0] == "config" else dict(SAFE_CONFIG)
        overrides.update(dict.fromkeys(cleared_config_keys, ""))
        try:
            process = _run_process(
                [self.executable, *self._build_global_options(), *args],
                input_bytes,
                self._build_environment(overrides),
                timeout_seconds=min(GIT_TIMEOUT_SECONDS, available_seconds),
            )
        except subprocess.TimeoutExpired:
            self._has_timed_out = True
            return GIT_TIMED_OUT
        except (OSError, ValueError) as error:
            return Unknown(UnknownCause.GIT_FAILED, f"git could not be started: {error}")
        has_error_message = process.returncode != 0 and bool(process.stderr)
        if process.returncode not in success_codes or has_error_message:
            return _describe_failure(process.returncode, process.stderr)
        for name in UNREADABLE_DIRECTORY_WARNING.findall(process.stderr):
            self.unreadable_directories.add(escape_reserved(os.fsdecode(name)))
        return process.stdout

    def _build_global_options(self) -> Sequence[str]:
        # Naming the git directory skips discovery, which refuses a repository of another uid.
        locations = (f"--git-dir={self._git_dir}", f"--work-tree={self._root}")
        return ("--literal-pathspecs", "-C", self._root, *locations)

    def _build_environment(self, config: Mapping[str, str]) -> dict[str, str]:
        env = {
            "PATH": SYSTEM_PATH,
            "HOME": self._app_paths.home,
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_ALLOW_PROTOCOL": "",  # a partial clone would fetch its missing objects
            "GIT_CONFIG_COUNT": str(len(config)),
        }
        for index, (key, value) in enumerate(config.items()):
            env[f"GIT_CONFIG_KEY_{index}"] = key
            env[f"GIT_CONFIG_VALUE_{index}"] = value
        return env


def _run_process(
    argv: Sequence[str], input_bytes: bytes, env: Mapping[str, str], timeout_seconds: float
) -> subprocess.CompletedProcess[bytes]:
    """Like `subprocess.run`, whose `timeout` polls for the exit with sleeps of 1 ms or more."""
    pipe = subprocess.PIPE
    timeout_event = threading.Event()
    with subprocess.Popen(
        argv, stdin=pipe, stdout=pipe, stderr=pipe, env=env, process_group=0
    ) as process:

        def kill_process_group() -> None:
            """A child of a wrapper script would otherwise keep the pipes open."""
            timeout_event.set()
            with suppress(OSError):  # it has just exited
                os.killpg(process.pid, signal.SIGKILL)

        timer = threading.Timer(timeout_seconds, kill_process_group)
        timer.start()
        try:
            stdout, stderr = process.communicate(input_bytes)
        except BaseException:  # a signal to this process's group does not reach the other one
            kill_process_group()
            raise
        finally:
            timer.cancel()
    if timeout_event.is_set():
        raise subprocess.TimeoutExpired(argv, timeout_seconds)
    return subprocess.CompletedProcess(argv, process.returncode, stdout, stderr)


def _describe_failure(exit_code: int, error_output: bytes) -> Unknown:
    first_line = error_output.decode("ascii", "replace").strip().partition("\n")[0]
    message = "".join(filter(str.isprintable, first_line[:MAX_ERROR_LENGTH]))
    description = f"git exited with status {exit_code}"
    return Unknown(UnknownCause.GIT_FAILED, f"{description}: {message}" if message else description)
