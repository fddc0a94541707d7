"""What the engine may ask about the conversation. Adapters and the snapshot store answer."""

import time
from typing import NamedTuple, Protocol


class UserMessage(NamedTuple):
    """The human's last message, and what it replied to."""

    text: str = ""
    preceding_texts: tuple[str, ...] = ()  # the agent's last words, and callfence's denials
    answers: tuple[tuple[str, str], ...] = ()  # each (question, answer) given since the message
    is_superseded: bool = False  # a newer message is queued


class Authorship(Protocol):
    """What the agent's earlier calls prove about who created or changed something."""

    @property
    def has_rewritten_commits(self) -> bool:
        """Whether the agent has rewritten a branch, which may reset committer dates."""

    def was_call_running(self, timestamp: float) -> bool: ...

    def was_modified_by_user(self, path: str) -> bool:
        """Return whether the last write to the file `path` was not the agent's."""

    def was_changed_by_agent(self, path: str) -> bool:
        """Return whether the agent has ever written `path`."""

    def was_created_by_agent(self, path: str) -> bool:
        """Return whether `path` is the agent's, and derives from none of the user's content."""

    def has_only_agent_changes(self, path: str, committed_id: str) -> bool:
        """Return whether the agent alone turned the blob `committed_id` into the file `path`."""

    def is_agent_version(self, path: str, blob_id: str, committed_id: str) -> bool:
        """Like `has_only_agent_changes`, for the earlier content `blob_id` of `path`."""

    def list_moved_user_files(self, path: str) -> list[tuple[str, str]]:
        """Return each (current path, original path) of a user's file now at or under `path`."""


class Conversation(Protocol):
    @property
    def start_time(self) -> float:
        """The Unix time of the first message."""

    @property
    def latest_user_message(self) -> UserMessage:
        """The message that this call serves; empty unless a human provably typed it."""

    def list_recent_user_texts(self) -> list[str]:
        """Return the last few messages that the human typed, oldest first."""


class NoAuthorship:
    """With no record of earlier calls, nothing is attributed to the agent."""

    has_rewritten_commits = False

    def was_call_running(self, timestamp: float) -> bool:
        return False

    def was_modified_by_user(self, path: str) -> bool:
        return True

    def was_changed_by_agent(self, path: str) -> bool:
        return False

    def was_created_by_agent(self, path: str) -> bool:
        return False

    def has_only_agent_changes(self, path: str, committed_id: str) -> bool:
        return False

    def is_agent_version(self, path: str, blob_id: str, committed_id: str) -> bool:
        return False

    def list_moved_user_files(self, path: str) -> list[tuple[str, str]]:
        return []


class EmptyConversation:
    """The conversation of a call that has no history, such as one given to `callfence check`."""

    latest_user_message = UserMessage()

    def __init__(self) -> None:
        self.start_time = time.time()

    def list_recent_user_texts(self) -> list[str]:
        return []
