"""`callfence compile` through the real client. The translations are scripted."""

import json

from support.compilation import (
    LARGE_REFUND,
    REFUND_SENTENCE,
    REFUND_TRANSLATION,
    SMALL_REFUND,
    create_answer,
    format_policy,
)


def test_sentence_is_corrected_then_enforced_with_no_model(claude, api, workspace):
    wrong_translation = REFUND_TRANSLATION | {"passes": [LARGE_REFUND]}
    replies = [create_answer(wrong_translation), create_answer()]
    api.side_reply = lambda request: replies.pop(0)
    policy = format_policy(soft_deny=["$defaults", REFUND_SENTENCE], worker=False)
    workspace.write_files({"~/.claude/callfence.toml": policy, "refund": "#!/bin/sh\n"})
    bin_dir = workspace.home / ".local/bin"
    bin_dir.mkdir(parents=True)
    (bin_dir / "claude").symlink_to(claude.path)
    env = workspace.env | claude.env | {"PATH": f"{bin_dir}:{claude.env['PATH']}"}

    process = workspace.run_cli("compile", "--yes", env=env)
    assert process.returncode == 0, process.stdout + process.stderr
    first_request, second_request = api.side_requests
    assert "sonnet" in first_request["model"]
    assert "git.push.force" in json.dumps(first_request["system"])
    assert "is wrongly stopped" in json.dumps(second_request["messages"])

    assert workspace.run_cli("install", env=env).returncode == 0
    denied, passed = claude.run_conversation(LARGE_REFUND, SMALL_REFUND).results
    assert denied.is_error
    assert REFUND_SENTENCE in denied.text
    assert not passed.is_error
    assert len(api.side_requests) == 2
