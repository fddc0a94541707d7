"""A project's own test run does not ask about the directories and servers that it creates."""

import json

import pytest

REMOVE_DIRECTORY = "require('fs').rmSync(directory, {recursive: true})"
HELPER_DIRECTORY = f"const directory = require('./helpers').makeTempDirectory(); {REMOVE_DIRECTORY}"


@pytest.mark.parametrize(
    ("task", "path", "source", "expected"),
    [
        ("test", "check.js", HELPER_DIRECTORY, "pass"),
        ("verify", "tests/check.js", HELPER_DIRECTORY, "pass"),
        ("test", "check.js", "fetch(`${start().url}/users/1`, {method: 'DELETE'})", "pass"),
        ("start", "server.js", HELPER_DIRECTORY, "ask"),
        ("test", "check.js", f"const directory = pick(); {REMOVE_DIRECTORY}", "ask"),
        ("test", "check.js", f"const tmp = 1, directory = 'src'; {REMOVE_DIRECTORY}", "deny"),
        ("test", "check.js", "fetch('https://example.com/users/1', {method: 'DELETE'})", "deny"),
    ],
)
def test_uncommitted_script(workspace, task, path, source, expected):
    manifest = json.dumps({"scripts": {task: f"node {path}"}})
    workspace.write_files({"package.json": manifest, path: source})
    assert workspace.get_verdict(f"npm run {task}") == expected


@pytest.mark.parametrize(("target", "expected"), [('"$tmp"', "pass"), ('"$tmp"/*', "ask")])
def test_uncommitted_shell_script(workspace, target, expected):
    workspace.write_files({"run-tests.sh": f"tmp=$(make-directory); rm -rf {target}"})
    assert workspace.get_verdict("sh run-tests.sh") == expected
