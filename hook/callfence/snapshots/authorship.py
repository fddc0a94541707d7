"""Gives a call the `Authorship` that the store proves. With no record, content is the user's."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cached_property

from callfence.model.conversation import Authorship, NoAuthorship
from callfence.model.tool_call import ToolCall
lazy from callfence.snapshots.database import STORE_ERRORS, open_store, store_exists
lazy from callfence.snapshots.session_history import SessionHistory


@contextmanager
def attach_authorship(call: ToolCall) -> Iterator[ToolCall]:
    """Yield `call` with the record of its session. The store is opened only if it is queried."""
    with ExitStack() as stack:
        yield replace(call, authorship=StoredAuthorship(call, stack))


class StoredAuthorship:
    """A failure of the store attributes nothing to the agent, so it never relaxes a verdict."""

    def __init__(self, call: ToolCall, stack: ExitStack) -> None:
        self._app_paths = call.app_paths
        self._session_id = call.metadata.session_id
        self._stack = stack

    @property
    def has_rewritten_commits(self) -> bool:
        return self._run_query(lambda history: history.has_rewritten_commits)

    def was_call_running(self, timestamp: float) -> bool:
        return self._run_query(lambda history: history.was_call_running(timestamp))

    def was_modified_by_user(self, path: str) -> bool:
        return self._run_query(lambda history: history.was_modified_by_user(path))

    def was_changed_by_agent(self, path: str) -> bool:
        return self._run_query(lambda history: history.was_changed_by_agent(path))

    def was_created_by_agent(self, path: str) -> bool:
        return self._run_query(lambda history: history.was_created_by_agent(path))

    def has_only_agent_changes(self, path: str, committed_id: str) -> bool:
        return self._run_query(lambda history: history.has_only_agent_changes(path, committed_id))

    def is_agent_version(self, path: str, blob_id: str, committed_id: str) -> bool:
        return self._run_query(
            lambda history: history.is_agent_version(path, blob_id, committed_id)
        )

    def list_moved_user_files(self, path: str) -> list[tuple[str, str]]:
        return self._run_query(lambda history: history.list_moved_user_files(path))

    @cached_property
    def _history(self) -> Authorship:
        if not store_exists(self._app_paths):
            return NoAuthorship()
        database = self._stack.enter_context(open_store(self._app_paths))
        return SessionHistory(database, self._session_id)

    def _run_query[T](self, query: Callable[[Authorship], T]) -> T:
        # ValueError: a symbolic path, or one with a NUL, names no file.
        with suppress(*STORE_ERRORS, ValueError):
            return query(self._history)
        return query(NoAuthorship())
