"""A call with no worker imports little, and its caches never change a verdict."""

import os
import pickle
import subprocess
import sys

import pytest

from callfence.agents.registry import AGENT_SETTINGS
from callfence.model.rules import Layer
from callfence.policy import parse_cache
from callfence.policy.sources import PolicySource
from callfence.worker import handler, socket_client
from support.installation import wait_until

SLOW_MODULES = {"_colorize", "inspect", "pydantic", "sqlite3", "tomllib", "traceback"}
USER_POLICY_PATH = "~/.claude/callfence.toml"
POLICY_TEMPLATE = 'worker = false\nhard_deny = ["$defaults", "Never run `%s`"]\n'
REPORT_MODULES_SOURCE = """
import sys

def handle_event(*arguments, handle=handle_event):
    return handle(*arguments)._replace(stderr=" ".join(sys.modules))
"""
REPORT_LOADERS_SOURCE = """
def handle_event(*arguments, handle=handle_event):
    return handle(*arguments)._replace(stderr=type(__spec__.loader).__name__)
"""
COMPILE_CACHES_SCRIPT = """
import sys
sys.path.insert(0, sys.argv[1])
from callfence.cli.disk_caches import compile_disk_caches
compile_disk_caches(include_libraries=False)
"""


def list_cache_files(installation):
    return sorted(installation.state_dir.glob(f"{parse_cache.CACHE_DIR_NAME}/*"))


def test_a_repeated_call_imports_no_slow_module(installation, workspace):
    installation.append_source("hook.py", REPORT_MODULES_SOURCE)
    workspace.write_files({USER_POLICY_PATH: POLICY_TEMPLATE % "make deploy"})
    assert "pydantic" in installation.send_call("git status").stderr.split()
    assert not set(installation.send_call("git status").stderr.split()) & SLOW_MODULES


def test_an_edit_or_a_corrupt_cache_changes_no_verdict(installation, workspace):
    for denied, other in [("ls", "id"), ("id", "ls")]:
        workspace.write_files({USER_POLICY_PATH: POLICY_TEMPLATE % denied})
        parsed_result = installation.send_call(denied)
        assert parsed_result.verdict == "deny"
        assert installation.send_call(denied) == parsed_result
        assert installation.send_call(other).verdict == "pass"
    assert list_cache_files(installation)
    for cache_file in list_cache_files(installation):
        cache_file.write_bytes(cache_file.read_bytes().replace(b"id", b"xx"))
    assert installation.send_call("id") == parsed_result


def test_an_upgrade_invalidates_the_parse_cache(installation, workspace):
    workspace.write_files({USER_POLICY_PATH: POLICY_TEMPLATE % "id"})
    assert installation.send_call("id").verdict == "deny"
    installation.append_source("policy/entries.py", "\nadd_policy_entry = lambda *_: None\n")
    assert installation.send_call("id").verdict == "pass"


def test_the_managed_policy_is_not_cached(installation, workspace):
    workspace.write_files({"~/managed/callfence.toml": POLICY_TEMPLATE % "id"})
    assert installation.send_call("id").verdict == "deny"
    assert not any(b"Never run" in file.read_bytes() for file in list_cache_files(installation))


def test_the_parse_cache_holds_no_settings_text(tmp_path):
    text = '{"env": {"NAME": "private-value"}, "permissions": {"deny": ["Bash(id)"]}}'
    source = PolicySource(Layer.USER, "/settings.json", text, AGENT_SETTINGS[0])
    cache = parse_cache.ParseCache(str(tmp_path))
    parsed_file, cached_file = (cache.parse_source(source, {}) for _ in range(2))
    assert cached_file.source == source
    assert list(map(vars, cached_file.rules)) == list(map(vars, parsed_file.rules))
    (cache_file,) = tmp_path.glob("*/*")
    assert b"private-value" not in cache_file.read_bytes()


def test_a_cache_file_cannot_name_a_function(tmp_path):
    (tmp_path / "entry").write_bytes(pickle.dumps(os.getpid))
    with open(tmp_path / "entry", "rb") as file, pytest.raises(pickle.UnpicklingError):
        parse_cache._RestrictedUnpickler(file).load()


def test_no_call_writes_a_cache_that_install_did_not(installation):
    package_dir = installation.package_dir
    for path in package_dir.glob("__pycache__/*.pickle"):
        path.unlink()
    subprocess.run([sys.executable, "-c", COMPILE_CACHES_SCRIPT, package_dir.parent], check=True)
    compiled_paths = set(package_dir.rglob("__pycache__/*"))
    for command in ("git reset --hard", "cat .env", "python -c 'f()'", "pkill node"):
        installation.send_call(command)
    assert set(package_dir.rglob("__pycache__/*")) == compiled_paths


def test_the_bundle_serves_only_unchanged_modules(installation, workspace):
    workspace.write_files({USER_POLICY_PATH: "worker = false"})
    package_dir = installation.package_dir
    installation.append_source("hook.py", REPORT_LOADERS_SOURCE)
    subprocess.run([sys.executable, "-c", COMPILE_CACHES_SCRIPT, package_dir.parent], check=True)
    assert installation.send_call("ls").stderr == "_BundleLoader"
    installation.append_source("hook.py", "\n")
    assert installation.send_call("ls").stderr == "SourceFileLoader"
    (bundle_path,) = package_dir.glob("__pycache__/*.bundle")
    for content in (bundle_path.read_bytes()[:100_000], b"not a bundle", b""):
        bundle_path.write_bytes(content)
        assert installation.send_call("ls").exit_code == 0


def test_calls_wait_for_a_worker_that_starts_slowly(installation):
    delay_seconds = 2 * socket_client.HEARTBEAT_TIMEOUT_SECONDS
    installation.append_source("worker/server.py", f"\ntime.sleep({delay_seconds})\n")
    first_call = installation.submit_call("ls")
    wait_until(installation.list_worker_pids)
    pids = installation.list_worker_pids()
    assert installation.send_call("ls").verdict == first_call.result().verdict == "pass"
    assert installation.list_worker_pids() == pids
    assert installation.get_call_count() == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [("worker = false", True), ('"worker"=false\r\n', True), ('ask = ["the worker"]', False)],
)
def test_only_a_false_worker_setting_may_disable_the_worker(workspace, text, expected):
    workspace.write_files({USER_POLICY_PATH: text})
    assert handler.may_disable_worker(workspace.app_paths) is expected
