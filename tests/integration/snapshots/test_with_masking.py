"""Snapshots and masking together: neither leaks a secret, nor depends on the other's success."""

import json

import pytest

from callfence import call_snapshots

SECRET_VALUE = "Zq" + "V2ztCUPADJsU" + "6g5vvZxY16gj"
ENV_TEXT = f"API_TOKEN={SECRET_VALUE}\n"
MASKED_TEXT = "got [redacted: API_TOKEN]"


def get_model_output(agent, stdout, **fields):
    response = agent.send_event("PostToolUse", "mytool", tool_response={"stdout": stdout}, **fields)
    replacement = response.get("hookSpecificOutput", {}).get("updatedToolOutput", {})
    return replacement.get("stdout", stdout)


@pytest.mark.parametrize(
    "content",
    [
        pytest.param(ENV_TEXT.encode(), id="one line"),
        pytest.param(ENV_TEXT.encode("utf-8-sig"), id="BOM"),
        pytest.param(ENV_TEXT.encode("utf-16"), id="UTF-16"),
        pytest.param(b"\xfe\xff" + ENV_TEXT.encode("utf-16-be"), id="UTF-16 BE"),
        pytest.param(b"PORT=1\n" + ENV_TEXT.encode("utf-16-le"), id="appended UTF-16"),
        pytest.param(f'export API_TOKEN="{SECRET_VALUE}"\r\n'.encode(), id="export, CRLF"),
        pytest.param(f"API_TOKEN=\u201c{SECRET_VALUE}\u201d\n".encode(), id="typographic quotes"),
        pytest.param(f"API_TOKEN=\u00a0{SECRET_VALUE}\u00a0\n".encode(), id="no-break spaces"),
    ],
)
def test_env_file_variants_are_masked(workspace, agent, project, content):
    (project / ".env").write_bytes(content)
    assert get_model_output(agent, f"got {SECRET_VALUE}") == MASKED_TEXT
    raw_output = get_model_output(agent, content.decode(errors="replace"))
    assert SECRET_VALUE not in raw_output.replace("\0", "")
    view = workspace.decide_call("cat .env").redacted_view
    assert "API_TOKEN=" in view
    assert SECRET_VALUE not in view


def test_secret_that_the_call_removed_is_masked(workspace, agent, project):
    workspace.write_files({".env": ENV_TEXT})
    fields = agent.create_fields()
    agent.send_event("PreToolUse", "mytool", **fields)
    (project / ".env").unlink()
    assert get_model_output(agent, f"got {SECRET_VALUE}", **fields) == MASKED_TEXT


def test_output_is_masked_after_a_snapshot_failure(workspace, agent, monkeypatch):
    def raise_disk_full(*_args):
        raise OSError("No space left on device")

    workspace.write_files({".env": ENV_TEXT})
    fields = agent.create_fields()
    agent.send_event("PreToolUse", "mytool", **fields)
    monkeypatch.setattr(call_snapshots, "open_store", raise_disk_full)
    response = agent.send_event(
        "PostToolUse", "mytool", tool_response={"stdout": f"got {SECRET_VALUE}"}, **fields
    )
    assert response["hookSpecificOutput"]["updatedToolOutput"] == {"stdout": MASKED_TEXT}
    assert "No space left on device" in response["systemMessage"]


def test_listing_diff_and_log_hold_no_known_value(workspace, agent, run_cli):
    workspace.write_files({".env": ENV_TEXT})
    copied_value = {"notes.md": None, "src/util.py": f"LABEL = {SECRET_VALUE!r}\n"}
    agent.write_files(copied_value, call=f"mytool {SECRET_VALUE}")
    call_id = json.loads(run_cli("snapshots", "--json"))[0]["id"]
    assert "+LABEL = '[redacted]'" in run_cli("snapshots", call_id)
    agent.write_files({".env": "API_TOKEN=\n"})
    for args in (["snapshots"], ["snapshots", call_id], ["log", "--json"]):
        output = run_cli(*args)
        assert "mytool [redacted]" in output
        assert SECRET_VALUE not in output


@pytest.mark.parametrize(
    "command",
    [
        "grep -ra TOKEN ~/.local/state",
        "cp -r ~/.local/state/callfence /tmp/copy",
        "tar czf /tmp/copy.tgz ~/.local/state",
        "zstdcat ~/.local/state/callfence/snapshots/store.sqlite",
    ],
)
def test_agent_may_not_read_the_store_indirectly(workspace, agent, command):
    agent.write_files({"new.txt": "text"})
    assert workspace.get_verdict(command) == "deny"
    assert agent.get_verdicts("du -sh ~/.local", "grep -r name ~/.local/share") == "pass pass"
