"""The messages in a Codex transcript."""

from collections.abc import Iterator
from dataclasses import dataclass

from callfence.agents.messages import Author, Message, TranscriptHistory
from callfence.storage.json_documents import JsonObject, get_object, get_objects, get_string
lazy from callfence.agents.claude import transcript

ROW_MARKERS = (b'"UserMessage"', b'"AgentMessage"', b'"task_started"')
AUTHORS = frozendict({"UserMessage": Author.HUMAN, "AgentMessage": Author.AGENT})
HUMAN_TURN_TRIGGER = "user"  # unlike that of `codex exec`


@dataclass(frozen=True, kw_only=True)
class CodexHistory(TranscriptHistory):
    turn_id: str  # of the pending call
    is_subagent: bool  # its prompts look like the human's

    def read_messages(self) -> Iterator[Message]:
        for index, (start, messages) in enumerate(self._read_turns()):
            if self.is_subagent or (index == 0 and start.get("turn_id") != self.turn_id):
                return
            if get_string(start, "turn_attribution", "turn_trigger") == HUMAN_TURN_TRIGGER:
                yield from messages
            else:
                yield Message(Author.UNKNOWN, "")

    def _read_turns(self) -> Iterator[tuple[JsonObject, list[Message]]]:
        """Yield each turn's `task_started` event and its messages, all newest first."""
        messages: list[Message] = []
        for row in transcript.read_rows(self.path, *ROW_MARKERS):
            event = get_object(row, "payload") if row.get("type") == "event_msg" else {}
            if event.get("type") == "task_started":
                yield event, messages
                messages = []
            elif author := AUTHORS.get(get_string(event, "item", "type")):
                parts = get_objects(event, "item", "content")
                messages.append(Message(author, "\n".join(get_string(p, "text") for p in parts)))
