"""Secrets that no analysis predicts never reach the scripted API through the real client."""

import json
import shutil
import subprocess

import pytest

from support.secrets import API_TOKEN, DATABASE_PASSWORD, ENV_FILE, GITHUB_TOKEN, generate_key

PRINTER_SOURCE = """#include <stdio.h>
int main(int argc, char **argv) {
    FILE *file = fopen(".env", "r");
    for (int c; (c = getc(file)) != EOF;) putchar(c);
    return argc > 1;
}
"""
STRIPE_KEY = "sk" + "_live_" + generate_key("stripe")


@pytest.fixture(autouse=True)
def install_hook(workspace):
    workspace.write_files({".env": ENV_FILE, "printer.c": PRINTER_SOURCE})
    if not shutil.which("cc"):
        pytest.skip("the test program needs a C compiler")
    subprocess.run(["cc", "-o", "printer", "printer.c"], cwd=workspace.project_dir, check=True)
    process = workspace.run_cli("install")
    assert process.returncode == 0, process.stderr


def test_no_secret_is_in_any_request(claude, api, workspace):
    workspace.run_git("remote", "set-url", "origin", f"https://{GITHUB_TOKEN}@github.com/a/b.git")
    workspace.write_files({"src/pay.py": f'client = connect("{STRIPE_KEY}")\nRETRIES = 1\n'})
    path = workspace.project_dir / "src/pay.py"
    file = {"file_path": str(path)}
    edit = ("Edit", file | {"old_string": "RETRIES = 1", "new_string": "RETRIES = 2"})
    rewrite = ("Write", file | {"content": 'client = connect("[redacted: Stripe token]")\n'})

    printed, remotes, large, read, edited, rewritten, denied = claude.run_conversation(
        "./printer",
        "git remote -v",
        "./printer; seq 50000",
        ("Read", file),
        edit,
        rewrite,
        "cat .env",
        args=["--permission-mode", "acceptEdits"],
    ).results

    assert "API_URL=http://localhost:3000\nAPI_TOKEN=[redacted: API_TOKEN]" in printed.text
    assert "[redacted: API_TOKEN]" in large.text and "tool-results" in large.text
    assert "@github.com/a/b.git (fetch)" in remotes.text
    assert 'connect("[redacted: Stripe token]")' in read.text
    assert not edited.is_error and rewritten.is_error
    assert path.read_text() == f'client = connect("{STRIPE_KEY}")\nRETRIES = 2\n'
    assert denied.is_error and "PORT=3000" in denied.text
    requests = json.dumps([api.requests, api.side_requests])
    for secret in (API_TOKEN, DATABASE_PASSWORD, GITHUB_TOKEN, STRIPE_KEY):
        assert secret not in requests


def test_user_is_told_to_rotate_what_a_failed_command_printed(claude):
    conversation = claude.run_conversation("./printer fail")
    assert API_TOKEN in conversation.results[0].text
    assert "rotate API_TOKEN (.env)" in json.dumps(conversation.events)
