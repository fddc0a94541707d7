"""Write every cache that belongs to the installation. The hook's user may be unable to."""

import compileall

from callfence.analysis.specs.catalog import load_catalog
from callfence.policy.builtin_rules import get_builtin_rules
from callfence.storage.bytecode_bundle import update_bundle
from callfence.storage.resources import PACKAGE_DIR, list_resources, load_resource
lazy from callfence.analysis.programs.sql_statements import classify_sql
lazy from callfence.worker import warm_up


def compile_disk_caches(include_libraries: bool) -> None:
    """With `include_libraries`, also import each library that a call may, to write its bytecode.

    Some installers write no bytecode, and a Python that uv downloads has none for its own library.
    """
    compileall.compile_dir(PACKAGE_DIR, quiet=2)
    update_bundle()
    load_catalog()
    get_builtin_rules()
    for name in list_resources(""):
        load_resource(name)
    if include_libraries:
        warm_up.load_common_path()
        warm_up.load_uncommon_paths(should_continue=lambda: True)
        list(classify_sql("SELECT 1"))  # the warm-up defers its library
