"""Builders for transcript rows, in the format that Claude Code writes."""

import json
from datetime import UTC, datetime

PROMPT_ID = "prompt-2"


def create_row(row_type, content, timestamp=1000, prompt_id=PROMPT_ID, **fields):
    iso_timestamp = datetime.fromtimestamp(timestamp, UTC).isoformat().replace("+00:00", "Z")
    message = {"role": row_type, "content": content}
    row = {"type": row_type, "timestamp": iso_timestamp, "message": message}
    if row_type == "user":
        row["promptId"] = prompt_id
    return row | fields


def create_human_row(text, **fields):
    return create_row("user", text, origin={"kind": "human"}, **fields)


def create_mid_turn_row(text, origin_kind="human"):
    """Return a message that was delivered while the agent was working."""
    attachment = {"type": "queued_command", "prompt": text, "origin": {"kind": origin_kind}}
    return {"type": "attachment", "attachment": attachment}


def create_queued_row(text):
    """Return a message that has not been delivered yet."""
    return {"type": "queue-operation", "operation": "enqueue", "content": text}


def create_agent_row(text):
    return create_row("assistant", [{"type": "text", "text": text}])


def create_result_row(text, call_id="call", is_error=False, details=None, **fields):
    block = {"type": "tool_result", "tool_use_id": call_id, "content": text, "is_error": is_error}
    return create_row("user", [block], toolUseResult=details or text, **fields)


def create_answer_row(question, choice):
    """Return the result of an `AskUserQuestion` call."""
    details = {"questions": [{"question": question}], "answers": {question: choice}}
    return create_result_row("Answered.", details=details)


def create_call_rows(tool, tool_input, timestamp, output="", **result_fields):
    """Return the rows of a tool call and its result. The call's id is `call-<timestamp>`."""
    call_id = f"call-{timestamp}"
    block = {"type": "tool_use", "id": call_id, "name": tool, "input": tool_input}
    return [
        create_row("assistant", [block], timestamp),
        create_result_row(output, call_id, timestamp=timestamp, **result_fields),
    ]


def write_transcript(path, rows):
    """Write `rows` to `path`, and return the payload fields that link a call to them."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))
    return {"transcript_path": str(path), "prompt_id": PROMPT_ID}
