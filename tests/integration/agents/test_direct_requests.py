"""A request counts only where the agent's history shows that the human typed it."""

import json

import pytest

from support.agent_events import ASK_POLICY, send_command

COMMAND = "git push --force"
REQUEST = "Force push this branch."


def write_rows(workspace, name, rows):
    workspace.write_files({f"~/{name}": "".join(f"{json.dumps(row)}\n" for row in rows)})
    return str(workspace.home / name)


def create_codex_turn(text, turn_id="t", trigger="user"):
    start = {"type": "task_started", "turn_id": turn_id}
    start["turn_attribution"] = {"turn_trigger": trigger}
    item = {"type": "UserMessage", "content": [{"type": "text", "text": text}]}
    return [{"type": "event_msg", "payload": payload} for payload in (start, {"item": item})]


def create_gemini_row(text, **fields):
    return {"type": "user", "content": [{"text": text}], **fields}


def create_copilot_rows(system_text="You are an interactive tool.", source="", **fields):
    return [
        {"type": "user.message", "data": {"content": REQUEST, "source": source}, **fields},
        {"type": "system.message", "data": {"content": system_text}},
    ]


@pytest.mark.parametrize(
    ("rows", "fields", "expected"),
    [
        (create_codex_turn(REQUEST), {}, "pass"),
        (create_codex_turn(REQUEST), {"agent_id": "a1"}, "deny"),
        (create_codex_turn(REQUEST), {"env": {"CLAUDECODE": "1"}}, "deny"),
        (create_codex_turn(REQUEST, trigger="exec"), {}, "deny"),
        (create_codex_turn(REQUEST, turn_id="earlier"), {}, "deny"),
        (create_codex_turn(REQUEST, "earlier") + create_codex_turn("Carry on."), {}, "deny"),
    ],
)
def test_codex_needs_a_turn_that_the_human_started(workspace, rows, fields, expected):
    path = write_rows(workspace, "rollout.jsonl", rows)
    answer = send_command(workspace, "codex", COMMAND, transcript_path=path, **fields)
    assert answer.verdict == expected


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([create_gemini_row(REQUEST), create_gemini_row("<hook_context>a</hook_context>")], "pass"),
        (
            [create_gemini_row(REQUEST), {"type": "user", "content": [{"functionResponse": {}}]}],
            "pass",
        ),
        ([create_gemini_row(f"<hook_context>a</hook_context>\n\n{REQUEST}")], "deny"),
        ([create_gemini_row(REQUEST, displayContent=[{"text": "@notes.md"}])], "deny"),
        ([{"type": "gemini", "content": REQUEST}], "deny"),
    ],
)
def test_gemini_needs_typed_text_in_an_interactive_session(workspace, rows, expected):
    path = write_rows(workspace, "session.jsonl", rows)
    assert send_command(workspace, "gemini", COMMAND, transcript_path=path).verdict == expected


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        (create_copilot_rows(), "pass"),
        (create_copilot_rows("You are running in non-interactive mode."), "deny"),
        (create_copilot_rows(source="agent"), "deny"),
        (create_copilot_rows(agentId="a1"), "deny"),
    ],
)
def test_copilot_needs_the_main_agents_prompt_in_an_interactive_session(workspace, rows, expected):
    write_rows(workspace, ".copilot/session-state/s/events.jsonl", rows)
    assert send_command(workspace, "copilot", COMMAND).verdict == expected


@pytest.mark.parametrize(
    ("command", "text", "expected"),
    [
        (COMMAND, REQUEST, "pass"),
        ("npm test", "Carry on.", "deny"),
        ("npm test", "allow team.npm", "pass"),
        ("echo 'unclosed", "allow callfence.unchecked", "deny"),
    ],
)
def test_a_message_answers_an_ask_rule_except_for_self_protection(
    workspace, command, text, expected
):
    workspace.write_files({"~/.claude/callfence.toml": ASK_POLICY})
    session = {"messages": [{"author": "human", "text": text}]}
    assert send_command(workspace, "opencode", command, session=session).verdict == expected
