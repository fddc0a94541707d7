"""An ordinary call loads no large library, and a worker loads most before they are needed."""

import subprocess
import sys

LARGE_LIBRARIES = {"pydantic", "sqlglot", "tree_sitter_typescript", "yaml"}

ORDINARY_CALL_SCRIPT = """
import os, sys
from callfence import hook
from callfence.model.app_paths import AppPaths

app_paths = AppPaths.from_home(os.environ["HOME"], managed_dir=os.environ["CALLFENCE_MANAGED_DIR"])
assert hook.handle_event(sys.stdin.buffer.read(), os.environ, "/", app_paths) == (0, "", "")
print(*sys.modules)
"""
WARM_UP_SCRIPT = """
import sys, types
from callfence.worker import warm_up

warm_up.load_common_path()
warm_up.load_uncommon_paths(should_continue=lambda: True)
modules = [module for name, module in sys.modules.items() if name.startswith("callfence")]
modules.remove(sys.modules[warm_up.DEFERRED_MODULE_NAME])
value_types = {type(value) for module in modules for value in vars(module).values()}
assert types.LazyImportType not in value_types
print(*sys.modules)
"""


def list_loaded_modules(workspace, script, stdin=b""):
    command = [sys.executable, "-c", script]
    output = subprocess.check_output(command, input=stdin, env=workspace.env, cwd=workspace.home)
    return set(output.decode().split())


def test_an_ordinary_call_loads_no_large_library(workspace):
    workspace.write_files({"~/.claude/settings.json": '{"permissions": {"deny": ["Bash(id)"]}}'})
    stdin = workspace.create_payload("git status")
    list_loaded_modules(workspace, ORDINARY_CALL_SCRIPT, stdin)  # compiles the shipped data
    assert not list_loaded_modules(workspace, ORDINARY_CALL_SCRIPT, stdin) & LARGE_LIBRARIES


def test_warm_up_defers_only_the_sql_library(workspace):
    assert LARGE_LIBRARIES - list_loaded_modules(workspace, WARM_UP_SCRIPT) == {"sqlglot"}
