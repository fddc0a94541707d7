"""The messages in a Gemini CLI transcript."""

from collections.abc import Iterator

from callfence.agents.messages import Author, Message, TranscriptHistory
from callfence.storage.json_documents import JsonObject, get_objects, get_string
lazy from callfence.agents.claude import transcript

HOOK_CONTEXT_START = "<hook_context>"
HOOK_CONTEXT_END = "</hook_context>"


class GeminiHistory(TranscriptHistory):
    def read_messages(self) -> Iterator[Message]:
        for row in transcript.read_rows(self.path, b'"content"'):
            if row.get("type") == "gemini":
                yield Message(Author.AGENT, _get_text(row, "content"))
            elif row.get("type") == "user" and (message := _parse_user_row(row)):
                yield message


def _parse_user_row(row: JsonObject) -> Message | None:
    """Return None for a tool's result, and for the context that an interactive session adds."""
    if any("functionResponse" in part for part in get_objects(row, "content")):
        return None
    text = _get_text(row, "content")
    if text.startswith(HOOK_CONTEXT_START) and not text.rpartition(HOOK_CONTEXT_END)[2]:
        return None
    # The client's own text starts with a tag. With `--prompt`, so does the prompt: the client
    # prepends the context that callfence returns at the start of a session.
    if text.startswith("<"):
        return Message(Author.UNKNOWN, text)
    # `content` includes the files that `@path` refers to.
    return Message(Author.HUMAN, _get_text(row, "displayContent") or text)


def _get_text(row: JsonObject, key: str) -> str:
    parts = get_objects(row, key)
    return get_string(row, key) or "".join(get_string(part, "text") for part in parts)
