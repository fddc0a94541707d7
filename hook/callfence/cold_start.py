"""Shorten a process that imports the engine to use it once."""

import gc
import sys

lazy from callfence.storage.bytecode_bundle import install_bundle_finder

# tree-sitter-bash imports `importlib.resources`, which is slow, only to load highlighting queries.
# Click imports its terminal helpers, and standard modules that most commands do not use.
# Other libraries may depend on the side effects of their imports.
LAZILY_IMPORTING_PACKAGES = sys.stdlib_module_names | {"callfence", "click", "tree_sitter_bash"}


def optimize_for_single_use() -> None:
    """Make every later import in callfence lazy, so that only the modules in use are loaded."""
    sys.set_lazy_imports_filter(_is_lazy_importer)
    sys.set_lazy_imports("all")
    # Importing allocates many long-lived objects, which each collection would traverse again.
    gc.set_threshold(1_000_000)
    install_bundle_finder()


def _is_lazy_importer(importer: str | None, imported: str, names: tuple[str, ...] | None) -> bool:
    return (importer or "").partition(".")[0] in LAZILY_IMPORTING_PACKAGES
