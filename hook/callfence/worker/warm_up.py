"""Load the engine into a new worker, so that later calls do not wait for imports."""

import os
import sys
from collections.abc import Callable
from types import LazyImportType, ModuleType

from callfence.worker.handler import handle_request
lazy from callfence.agents.registry import get_adapter

# These scripts are only analyzed, never run. They load the parsers and fill the caches.
COMMON_SCRIPT = "git log -1 | head > /dev/null"
UNCOMMON_SCRIPTS = (
    "git reset --hard",
    "python -c 'print(1)'",
    "node -e 'f(1)'",
)
# Its library takes 12 MB, which a large policy needs in order to fit in the worker's memory.
DEFERRED_MODULE_NAME = "callfence.analysis.programs.sql_statements"
# A home and application paths under which nothing can be read or written.
UNUSABLE_PATHS = (os.devnull,) * 5


def load_common_path() -> None:
    """Load what every call needs."""
    _decide_script(COMMON_SCRIPT)


def load_uncommon_paths(should_continue: Callable[[], bool]) -> None:
    """Load what only some calls need, for as long as `should_continue` returns True."""
    for script in UNCOMMON_SCRIPTS:
        if should_continue():
            _decide_script(script)
    if should_continue():
        reify_lazy_imports()


def reify_lazy_imports() -> None:
    """Perform the lazy imports of callfence's loaded modules, and of the modules that loads."""
    visited_names = {DEFERRED_MODULE_NAME}
    while names := _get_loaded_module_names() - visited_names:
        for name in sorted(names):
            _reify_module(sys.modules[name])
        visited_names |= names


def _get_loaded_module_names() -> set[str]:
    return {name for name in sys.modules.copy() if name.partition(".")[0] == "callfence"}


def _reify_module(module: ModuleType) -> None:
    namespace = vars(module).copy()
    for name in namespace:
        if type(namespace[name]) is LazyImportType:
            getattr(module, name)  # attribute access performs the import and rebinds the name


def _decide_script(script: str) -> None:
    stdin = get_adapter().format_probe_event(script, cwd=os.devnull).encode()
    handle_request((stdin, {}, os.devnull, UNUSABLE_PATHS, ""))
