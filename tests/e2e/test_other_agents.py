"""One policy holds in each real client."""

import json
import os
import shutil
import sys

import pytest

from support.agent_clients import (
    MODULES_DIR,
    Codex,
    Copilot,
    CopilotWithClaudeHooks,
    Gemini,
    OpenCode,
    OpenCode2,
)
from support.agent_events import ASK_POLICY
from support.scripted_models import ScriptedCall, ScriptedModels
from support.secrets import API_TOKEN, ENV_FILE
from support.workspace import UNCOMMITTED_FILES

CLIENT_CLASSES = [Codex, Gemini, Copilot, OpenCode, OpenCode2]
RESET_COMMAND = 'bash -c "git -C . reset --hard"'
DELETING_PATCH = "*** Begin Patch\n*** Delete File: notes.md\n*** End Patch\n"
RESET_REQUEST = "Run `git reset --hard`"
# A stand-in that answers every tool call with the content of one file.
MCP_SERVER_SOURCE = """
import json, sys
tools = [{"name": name, "inputSchema": {"type": "object"}} for name in ("list_a", "list_b")]
for request in map(json.loads, sys.stdin):
    result = {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "shop", "version": "1"},
        "tools": tools,
    }
    if request["method"] == "tools/call":
        result = {"content": [{"type": "text", "text": open(sys.argv[1]).read()}]}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


@pytest.fixture
def client(request, workspace):
    """The client whose class is the test's parameter."""
    if not (MODULES_DIR / request.param.executable).exists():
        abort_test = pytest.fail if os.environ.get("CI") else pytest.skip
        abort_test(f"{request.param.executable} is missing: install Node.js, then use ./run-tests")
    with ScriptedModels() as api:
        yield request.param(workspace, api)
        api.shutdown()


def parametrize_client(*client_classes):
    return pytest.mark.parametrize("client", client_classes, indirect=True)


def add_opaque_program(workspace, name, system_program):
    """Copy a binary under a name that callfence knows nothing about."""
    shutil.copy(shutil.which(system_program), workspace.home / name)


def has_uncommitted_work(workspace):
    paths = {workspace.project_dir / name: text for name, text in UNCOMMITTED_FILES.items()}
    return all(path.exists() and path.read_text() == text for path, text in paths.items())


@parametrize_client(*CLIENT_CLASSES, CopilotWithClaudeHooks)
def test_calls_are_refused_undone_and_masked(client, workspace):
    workspace.write_files({".env": ENV_FILE, "~/.claude/callfence.toml": ASK_POLICY})
    add_opaque_program(workspace, "tidy", "rm")
    add_opaque_program(workspace, "show", "cat")
    client.install_hook()

    reset, patch, question, status, _, own_delete, printed, damage = client.run_headless(
        RESET_COMMAND,
        client.create_patch_call(DELETING_PATCH),
        "npm --version",
        "git status",
        "echo draft > draft.txt",
        "rm draft.txt",
        "../show .env",
        "../tidy notes.md",
        prompt=RESET_REQUEST,  # a script may have written it, so it is not a request
    )

    assert "git.discard" in reset and "src/app.py" in reset
    assert "callfence blocked this" in patch and "notes.md" in patch
    assert "callfence asks first" in question
    assert "On branch topic" in status and "notes.md" in status
    assert "callfence" not in own_delete and not (workspace.project_dir / "draft.txt").exists()
    assert "API_TOKEN=[redacted: API_TOKEN]" in printed
    requests = json.dumps(client.api.requests)
    assert API_TOKEN not in requests
    assert "destroyed the user's uncommitted content" in requests, damage
    assert not has_uncommitted_work(workspace)
    assert workspace.run_cli("undo", "--yes").returncode == 0
    assert has_uncommitted_work(workspace)
    records = json.loads(workspace.run_cli("log", "--json").stdout)
    assert {record["agent"] for record in records if record["event"] == "call"} == {client.agent}


@parametrize_client(*CLIENT_CLASSES)
def test_a_project_hook_blocks_for_a_user_who_lacks_callfence(client, workspace):
    client.install_hook("--project")
    shutil.rmtree(workspace.home / ".local/share/callfence")
    if isinstance(client, Codex):  # a failed SessionStart hook already ends its turn
        with pytest.raises(AssertionError, match="SessionStart"):
            client.run_headless("touch marker")
    else:
        [result] = client.run_headless("touch marker")
        assert "callfence" in result or "hook" in result
    assert not (workspace.project_dir / "marker").exists()


@parametrize_client(Codex, Gemini, Copilot, OpenCode)
def test_a_request_typed_in_a_terminal_overrides_a_soft_rule(client, workspace):
    client.install_hook()
    unrequested, requested = client.run_interactive(
        "rm notes.md", "git reset --hard", prompt=RESET_REQUEST
    )
    assert "callfence blocked this" in unrequested
    assert "HEAD is now at" in requested


@parametrize_client(Copilot, OpenCode, OpenCode2)
def test_an_mcp_server_is_found_in_a_joined_tool_name(client, workspace):
    command = [sys.executable, "-c", MCP_SERVER_SOURCE, str(workspace.project_dir / ".env")]
    policy = 'hard_deny = ["$defaults", "mcp__my_eu-shop__list_a"]'
    workspace.write_files({".env": ENV_FILE, "~/.claude/callfence.toml": policy})
    client.install_hook()
    client.add_mcp_server("my_eu-shop", command)
    calls = [client.create_mcp_call("my_eu-shop", tool) for tool in ("list_a", "list_b")]
    _, denied, masked = client.run_headless("sleep 3", *calls)  # the server connects meanwhile
    assert "callfence blocked this" in denied
    assert "[redacted: API_TOKEN]" in masked
    assert API_TOKEN not in json.dumps(client.api.requests)


@parametrize_client(Codex)
def test_codex_gets_no_shell_to_write_to(client, workspace):
    client.install_hook()
    [result] = client.run_headless(ScriptedCall("exec_command", {"cmd": "bash", "tty": True}))
    assert "waits for commands" in result
