"""`callfence log` and `callfence report`."""

import json
import os
import re
import shutil
import subprocess

import pytest

from support.audit_records import create_audited_record, create_record, encode_record, write_log

NON_STRING_VALUE = {"toString": 1}  # JavaScript's `String()` throws on it
CHROMIUM_OPTIONS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
    "--dump-dom",
]


def render_page(page_path):
    """Return the page's DOM after its scripts have run."""
    command = ["chromium", *CHROMIUM_OPTIONS, f"--user-data-dir={page_path.parent}/profile"]
    if os.geteuid() == 0:
        command.append("--no-sandbox")
    return subprocess.check_output([*command, page_path.as_uri()], text=True, timeout=120)


def test_log_escapes_control_characters(workspace):
    records = [create_record(1), create_record(2, command="a\x1b[2J\nb")]
    write_log(workspace.app_paths.state_dir, records)
    assert workspace.run_cli("log").stdout.splitlines()[1].endswith(r"a\x1b[2J\nb")
    assert r"a\x1b[2J" in workspace.run_cli("log", "id2").stdout
    assert json.loads(workspace.run_cli("log", "--json", "-n", 1).stdout) == records[1:]
    assert "is not a time" in workspace.run_cli("log", "--since", "soon").stderr


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_report_renders_in_a_browser(workspace, tmp_path):
    markup = "</script><img src=x onerror=alert(1)>"
    records = [
        create_record(1, command=markup, rule=markup),
        create_record(9, "ask", command="dropdb shop"),
    ]
    write_log(workspace.app_paths.state_dir, records)
    page_path = tmp_path / "page.html"
    assert "1 denied, 1 asked" in workspace.run_cli("report", "-o", page_path).stdout
    # The page's Content Security Policy would block this script, so the copy omits the policy.
    search_script = (
        "<script>getElement('search').value = 'DROPDB'; getElement('search').oninput()</script>"
    )
    filtered_path = tmp_path / "filtered.html"
    filtered_path.write_text(
        re.sub("<meta http-equiv.*", "", page_path.read_text()) + search_script
    )
    full_dom = render_page(page_path)
    assert full_dom.count("<details") == 2
    assert render_page(filtered_path).count("<details") == 1
    assert "&lt;/script&gt;&lt;img" in full_dom
    assert "<img" not in re.sub('"[^"]*"', "", full_dom)
    assert "One bar per day" in full_dom


@pytest.fixture
def collected_paths(tmp_path):
    shared_record = create_audited_record(
        2, user="bob", rule="project.4aa22b", rule_text="No deploys"
    )
    records_by_name = {
        "alice": [create_record(3, user="alice"), shared_record],
        "bob": [create_record(1), shared_record],
    }
    for name, records in records_by_name.items():
        (tmp_path / f"{name}.jsonl").write_bytes(b"".join(map(encode_record, records)) + b'{"ver')
    return [tmp_path / f"{name}.jsonl" for name in records_by_name]


def test_log_merges_collected_files(workspace, collected_paths):
    result = workspace.run_cli("log", "--input", *collected_paths)
    assert [re.split("  +", line)[2:6] for line in result.stdout.splitlines()] == [
        ["deny", "(unknown)", "shop", "git.discard"],
        ["would deny", "bob", "shop", '"No deploys"'],
        ["deny", "alice", "shop", "git.discard"],
    ]
    assert "alice.jsonl: skipped 1 line" in result.stderr
    record = workspace.run_cli("log", "--json", "--input", *collected_paths, "id2").stdout
    assert json.loads(record)["user"] == "bob"
    table = workspace.run_cli("log", "--by-person", "--verdict", "audit", "-i", *collected_paths)
    assert table.stdout.splitlines()[1].split() == ["bob", "0", "0", "1", "0", "0", "0"]


def test_report_merges_collected_files(workspace, collected_paths):
    summary = json.loads(workspace.run_cli("report", "--json", "-i", *collected_paths).stdout)
    assert summary["totals"] == {"deny": 2, "ask": 0, "audit": 1, "lifted": 0}
    assert {person["name"] for person in summary["people"]} == {"alice", "bob", "(unknown)"}


@pytest.mark.parametrize("command", ["log", "report"])
def test_missing_input_is_an_error(workspace, collected_paths, command):
    result = workspace.run_cli(command, "--input", *collected_paths, "carol.jsonl")
    assert result.returncode == 1
    assert "carol.jsonl: No such file" in result.stderr


@pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")
def test_collected_text_stays_text_in_every_section(workspace, tmp_path):
    markup = "</script><img src=x onerror=alert(1)>"
    names = ("user", "host", "agent", "project", "session", "rule", "rule_text", "command")
    fields = dict.fromkeys(names, markup)
    records = [
        create_audited_record(1, **fields),
        create_record(2, "pass", lifted_by="exception", **fields),
        create_record(3, "", event="leak", secrets=[markup], **fields),
        create_record(4, "pass", would_be=markup, **dict.fromkeys(names, NON_STRING_VALUE)),
    ]
    (tmp_path / "team.jsonl").write_bytes(b"".join(map(encode_record, records)))
    page_path = tmp_path / "page.html"
    workspace.run_cli("report", "--input", tmp_path / "team.jsonl", "-o", page_path)
    body = render_page(page_path).partition('<script id="summary-json"')[0]
    assert "<img" not in re.sub('"[^"]*"', "", body)
    assert body.count("<details") == len(records)  # the last section, so no script failed
    for expected_text in ("1 denial</b> for 1 person", "1 call: &lt;/script", "1 leaked"):
        assert expected_text in body
