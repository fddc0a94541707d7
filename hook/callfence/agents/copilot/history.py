"""The messages in a Copilot CLI session's event log."""

import os
from collections.abc import Iterator, Mapping

from callfence.agents.config_dirs import get_copilot_dir
from callfence.agents.messages import Author, Message, TranscriptHistory
from callfence.storage.json_documents import get_string
lazy from callfence.agents.claude import transcript

# With `--prompt`, the first paragraph of the system message says this.
HEADLESS_MARKER = "non-interactive"


def get_history_path(session_id: str, home: str, env: Mapping[str, str]) -> str:
    if not session_id or os.path.basename(session_id) != session_id:
        return ""
    return f"{get_copilot_dir(home, env)}/session-state/{session_id}/events.jsonl"


class CopilotHistory(TranscriptHistory):
    def read_messages(self) -> Iterator[Message]:
        is_interactive = self._is_interactive()
        for row in transcript.read_rows(self.path, b'"user.message"', b'"assistant.message"'):
            if row.get("agentId"):  # it belongs to a subagent
                continue
            text = get_string(row, "data", "content")
            if row.get("type") == "assistant.message":
                yield Message(Author.AGENT, text)
            elif row.get("type") == "user.message":
                is_typed = is_interactive and get_string(row, "data", "source") in ("", "user")
                yield Message(Author.HUMAN if is_typed else Author.UNKNOWN, text)

    def _is_interactive(self) -> bool:
        for row in transcript.read_rows(self.path, b'"system.message"'):
            if row.get("type") == "system.message" and not row.get("agentId"):
                return HEADLESS_MARKER not in get_string(row, "data", "content").partition("\n")[0]
        return False
