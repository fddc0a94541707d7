"""The `Conversation` behind a Claude Code transcript.

A missing marker in the transcript means no consent.
"""

import os
import time
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from callfence.model.conversation import UserMessage
from callfence.model.limits import Deadline
lazy from callfence.agents.claude import transcript

# Claude Code may run a hook before it has written the prompt's row.
PROMPT_ROW_TIMEOUT_SECONDS = 0.3
PROMPT_ROW_POLL_SECONDS = 0.03
# These two bound the size of the judge's prompt.
MAX_RECENT_MESSAGES = 3
MAX_RECENT_MESSAGE_LENGTH = 2000
MAX_PRECEDING_ROWS = 20  # an earlier row is too old to be what a message replies to

# Byte strings that a line must contain to be worth parsing.
HUMAN_MARKER = b'"human"'
TEXT_MARKER = b'"text"'
PROMPT_ID_MARKER = b'"promptId"'
QUEUE_MARKER = b'"enqueue"'
DENIAL_MARKER = b"callfence"


@dataclass(kw_only=True, eq=False)
class TranscriptConversation:
    """One tool call's view of the transcript. Each part is read on first use."""

    transcript_path: str
    prompt_id: str  # of the prompt that the pending call serves
    deadline: Deadline

    @cached_property
    def start_time(self) -> float:
        return transcript.read_start_time(self.transcript_path) or time.time()

    @cached_property
    def latest_user_message(self) -> UserMessage:
        """The human's last message, if it belongs to the prompt with `prompt_id`."""
        if not self._wait_for_prompt_row():
            return UserMessage()
        text: str | None = None
        answers: list[tuple[str, str]] = []
        is_superseded = False
        markers = (PROMPT_ID_MARKER, HUMAN_MARKER, QUEUE_MARKER, TEXT_MARKER)
        for row in transcript.read_rows(self.transcript_path, *markers):
            if text is None:
                text = transcript.get_typed_text(row)
                answers += transcript.list_answers(row)
                is_superseded = is_superseded or transcript.is_queued_message(row)
            # A message typed mid-turn has no id, and belongs to the prompt of the row before it.
            if "promptId" not in row:
                continue
            if row["promptId"] != self.prompt_id:
                return UserMessage(answers=tuple(answers)) if text is None else UserMessage()
            if text is not None:
                preceding_texts = self._read_preceding_texts()
                return UserMessage(text, preceding_texts, tuple(answers), is_superseded)
        return UserMessage(answers=tuple(answers))

    def list_recent_user_texts(self) -> list[str]:
        rows = transcript.read_rows(self.transcript_path, HUMAN_MARKER)
        texts = (text for row in rows if (text := transcript.get_typed_text(row)))
        newest_first = list(islice(texts, MAX_RECENT_MESSAGES))
        return [text[:MAX_RECENT_MESSAGE_LENGTH] for text in reversed(newest_first)]

    def _wait_for_prompt_row(self) -> bool:
        """Return whether a row with `prompt_id` appears before the timeout."""
        if not self.prompt_id or not os.path.isfile(self.transcript_path):
            return False
        expires_at = min(time.monotonic() + PROMPT_ROW_TIMEOUT_SECONDS, self.deadline.expires_at)
        while not self._has_prompt_row():
            if time.monotonic() > expires_at:
                return False
            time.sleep(PROMPT_ROW_POLL_SECONDS)
        return True

    def _has_prompt_row(self) -> bool:
        rows = transcript.read_rows(self.transcript_path, self.prompt_id.encode())
        return any(row.get("promptId") == self.prompt_id for row in rows)

    def _read_preceding_texts(self) -> tuple[str, ...]:
        """Return the agent's last text before the human's last message, and nearby denials."""
        rows = transcript.read_rows(self.transcript_path, HUMAN_MARKER, TEXT_MARKER, DENIAL_MARKER)
        for row in rows:  # skips to the row before that message
            if transcript.get_typed_text(row) is not None:
                break
        assistant_text = ""
        denial_texts: list[str] = []
        for row in islice(rows, MAX_PRECEDING_ROWS):
            if transcript.get_typed_text(row) is not None:
                break
            assistant_text = assistant_text or transcript.get_assistant_text(row)
            denial_texts += transcript.list_denial_texts(row)
        return tuple(text for text in (assistant_text, *denial_texts) if text)
