"""Who said what and who created what, according to a transcript."""

import json
import os
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from callfence.agents.claude import transcript
from callfence.agents.claude.payload import parse_tool_call
from callfence.model.app_paths import AppPaths
from callfence.model.conversation import UserMessage
from callfence.storage import reverse_reader
from support.transcripts import (
    PROMPT_ID,
    create_agent_row,
    create_answer_row,
    create_call_rows,
    create_human_row,
    create_mid_turn_row,
    create_queued_row,
    create_result_row,
    create_row,
    write_transcript,
)

PROJECT_DIR = "/home/dev/app"


def open_conversation(path, **fields):
    event = {
        "tool_name": "Bash",
        "tool_input": {},
        "transcript_path": str(path),
        "prompt_id": PROMPT_ID,
    }
    return parse_tool_call(
        event | fields, {}, PROJECT_DIR, AppPaths.from_home("/home/dev")
    ).conversation


@pytest.fixture
def path(tmp_path):
    return tmp_path / "session.jsonl"


@pytest.fixture
def create_conversation(path):
    return lambda *rows, **fields: open_conversation(path, **write_transcript(path, rows) | fields)


@pytest.fixture
def no_sleep(monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda _: pytest.fail("waited for the transcript"))


@pytest.mark.parametrize(
    "other_row",
    [
        create_agent_row("go"),
        create_result_row("go"),
        create_result_row("go", origin={"kind": "human"}),
        create_row("user", "go", promptSource="sdk"),
        create_row("user", "go", origin={"kind": "task-notification"}),
        create_row("user", "go", isMeta=True, promptSource="system", turnOrigin="scheduled"),
        create_row("user", [{"type": "text", "text": "go"}], isMeta=True),
        create_row("user", "<bash-stdout>go</bash-stdout>", turnOrigin="human"),
        create_row("user", "go", isCompactSummary=True),
        create_row("user", "go", origin="human"),
        create_human_row("go", isSidechain=True),
        create_mid_turn_row("go", origin_kind="task-notification"),
        {"type": "attachment", "attachment": {"type": "file", "origin": {"kind": "human"}}},
        {"type": "new-kind", "message": 3, "promptId": PROMPT_ID},
    ],
)
def test_only_typed_rows_are_the_humans(create_conversation, other_row, no_sleep):
    conversation = create_conversation(create_human_row("hello"), other_row)
    assert conversation.latest_user_message == UserMessage("hello")
    assert conversation.list_recent_user_texts() == ["hello"]


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        ([create_human_row("one", prompt_id="old"), create_human_row("two")], "two"),
        ([create_human_row("one"), create_result_row("x"), create_mid_turn_row("two")], "two"),
        ([create_human_row([{"type": "image"}, {"type": "text", "text": "two"}])], "two"),
        (
            [
                create_human_row(
                    "<command-name>/ship</command-name> <command-args>it</command-args>"
                )
            ],
            "/ship it",
        ),
        (
            [create_human_row('a <pasted_content id="1">b</pasted_content id="1"> c')],
            "a [pasted text] c",
        ),
        (
            [create_human_row("<pasted_content>a</pasted_content>b</pasted_content>")],
            "[pasted text]",
        ),
        ([create_human_row("<pasted_content>never closed")], "[pasted text]"),
        (
            [create_human_row("one", prompt_id="old"), create_row("user", "wake up", isMeta=True)],
            "",
        ),
        (
            [
                create_human_row("one", prompt_id="old"),
                create_mid_turn_row("two"),
                create_row("user", "wake up", isMeta=True),
            ],
            "",
        ),
        ([create_human_row("one"), create_human_row("two", prompt_id="newer")], ""),
    ],
)
def test_the_latest_message_belongs_to_the_prompt(create_conversation, rows, text, no_sleep):
    assert create_conversation(*rows).latest_user_message.text == text


def test_a_message_comes_with_what_surrounds_it(create_conversation):
    denial = "PreToolUse:Bash hook error: callfence blocked this"
    earlier = [
        create_agent_row("long ago"),
        create_human_row("one", prompt_id="old"),
        create_agent_row("trying"),
    ]
    rows = [
        create_result_row(denial, prompt_id="old"),
        create_agent_row("May I?"),
        create_human_row("two"),
        create_answer_row("Now?", "Yes"),
    ]
    latest = create_conversation(*earlier, *rows, create_queued_row("stop")).latest_user_message
    assert latest == UserMessage("two", ("May I?", denial), (("Now? ", "Yes"),), is_superseded=True)


def test_a_late_row_is_awaited(create_conversation, path, monkeypatch):
    conversation = create_conversation(create_human_row("one", prompt_id="old"))
    monkeypatch.setattr(time, "sleep", lambda _: write_transcript(path, [create_human_row("two")]))
    assert conversation.latest_user_message.text == "two"


def test_a_row_that_never_comes_is_no_consent(create_conversation):
    assert (
        create_conversation(create_human_row("one", prompt_id="old")).latest_user_message
        == UserMessage()
    )
    assert (
        create_conversation(create_human_row("one"), prompt_id="").latest_user_message
        == UserMessage()
    )


@pytest.mark.parametrize("create_entry", [os.mkfifo, os.mkdir, lambda _: None])
def test_no_transcript_means_no_consent(path, create_entry, no_sleep):
    create_entry(path)
    conversation = open_conversation(path)
    now = time.time()
    assert conversation.start_time >= now
    assert (conversation.latest_user_message, conversation.list_recent_user_texts()) == (
        UserMessage(),
        [],
    )


def test_malformed_rows_are_skipped(create_conversation, path):
    conversation = create_conversation({"type": "summary"}, create_human_row("one", timestamp=500))
    path.write_bytes(path.read_bytes() + b'\xff"human"\n["human"]\n{"promptId": "prompt-2", "ori')
    assert (conversation.start_time, conversation.latest_user_message.text) == (500, "one")


def test_only_the_end_of_a_huge_file_is_read(create_conversation, path):
    create_conversation(create_human_row("first"))
    with path.open("r+b") as file:
        file.seek(200 << 20)
        file.write(f"\n{json.dumps(create_human_row('last'))}\n".encode())
    assert open_conversation(path).list_recent_user_texts() == ["last"]
    assert (
        open_conversation(path).start_time,
        open_conversation(path).latest_user_message.text,
    ) == (1000, "last")


@given(st.lists(st.text(max_size=40), max_size=8), st.integers(1, 60))
def test_rows_are_complete_for_any_block_size(tmp_path_factory, texts, block_bytes):
    path = tmp_path_factory.getbasetemp() / "rows.jsonl"
    rows = [{"text": text} for text in texts]
    write_transcript(path, rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reverse_reader, "BLOCK_BYTES", block_bytes)
        assert list(filter(None, transcript.read_rows(str(path)))) == rows[::-1]


def create_bash_rows(command, timestamp=1010, **result_fields):
    return create_call_rows("Bash", {"command": command}, timestamp, **result_fields)


def test_past_calls_come_newest_first(path):
    write_transcript(
        path,
        [
            create_human_row("go"),
            *create_bash_rows("ls", 1001),
            *create_call_rows("Write", {}, 1002),
        ],
    )
    calls = transcript.read_past_calls(str(path))
    summaries = [(call.tool_name, call.arguments.get("command"), call.start_time) for call in calls]
    assert summaries == [("Write", None, 1002), ("Bash", "ls", 1001)]
