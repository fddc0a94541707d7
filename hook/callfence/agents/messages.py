"""The `Conversation` of an agent whose history yields only messages."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from itertools import islice
from typing import NamedTuple, Protocol

from callfence.agents.claude.conversation import MAX_RECENT_MESSAGE_LENGTH, MAX_RECENT_MESSAGES
from callfence.agents.nesting import is_inside_agent_shell
from callfence.model.conversation import UserMessage
lazy from callfence.agents.claude import transcript


class Author(Enum):
    HUMAN = auto()
    AGENT = auto()
    UNKNOWN = auto()  # a prompt that a script, another agent or the client may have written


class Message(NamedTuple):
    author: Author
    text: str


class MessageHistory(Protocol):
    @property
    def path(self) -> str:
        """The file that holds it, or an empty string."""

    def read_start_time(self) -> float | None: ...

    def read_messages(self) -> Iterator[Message]:
        """Yield the messages, newest first."""


@dataclass(frozen=True)
class TranscriptHistory:
    """A JSON Lines file whose rows have a `timestamp`. A subclass recognizes its messages."""

    path: str = ""

    def read_start_time(self) -> float | None:
        return transcript.read_start_time(self.path)

    def read_messages(self) -> Iterator[Message]:
        return iter(())


class MessageConversation:
    """`Conversation` documents each member. The history is read on first use."""

    def __init__(self, history: MessageHistory, env: Mapping[str, str]) -> None:
        self._history = history
        self._is_started_by_agent = is_inside_agent_shell(env)

    @cached_property
    def start_time(self) -> float:
        return self._history.read_start_time() or time.time()

    @cached_property
    def latest_user_message(self) -> UserMessage:
        messages = self._read_messages()
        prompt = next((message for message in messages if message.author is not Author.AGENT), None)
        if prompt is None or prompt.author is not Author.HUMAN:
            return UserMessage()
        replied_to = [m.text for m in islice(messages, 1) if m.author is Author.AGENT]
        return UserMessage(prompt.text.strip(), tuple(replied_to))

    def list_recent_user_texts(self) -> list[str]:
        texts = (text for author, text in self._read_messages() if author is Author.HUMAN)
        newest_first = list(islice(texts, MAX_RECENT_MESSAGES))
        return [text[:MAX_RECENT_MESSAGE_LENGTH] for text in reversed(newest_first)]

    def _read_messages(self) -> Iterator[Message]:
        if self._is_started_by_agent:  # which then wrote its prompts
            return
        for message in self._history.read_messages():
            if message.text or message.author is not Author.AGENT:
                yield message
