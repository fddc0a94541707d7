"""The TOML data that ships with callfence, and a disk cache of what is compiled from it."""

import os
import pickle
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from typing import Any, cast
lazy import tomllib

lazy from callfence.storage.config_files import write_atomically

PACKAGE_DIR = os.path.dirname(os.path.dirname(__file__))
RULES_DIR = os.path.join(PACKAGE_DIR, "rules")
CACHE_DIR = os.path.join(PACKAGE_DIR, "__pycache__")


@cache
def load_resource(name: str) -> dict[str, Any]:
    """Return the parsed content of `rules/<name>.toml`, through the disk cache."""
    cache_name = f"rules.{name.replace('/', '.')}"
    return load_compiled(cache_name, [f"rules/{name}.toml"], lambda: parse_resource(name))


def parse_resource(name: str) -> dict[str, Any]:
    with open(os.path.join(RULES_DIR, f"{name}.toml"), "rb") as file:
        return tomllib.load(file)


def list_resources(directory: str) -> list[str]:
    """Return the names of the resources in `rules/<directory>/`, sorted."""
    file_names = sorted(os.listdir(os.path.join(RULES_DIR, directory)))
    return [os.path.join(directory, name[:-5]) for name in file_names if name.endswith(".toml")]


def load_compiled[T](cache_name: str, source_paths: Iterable[str], compile_: Callable[[], T]) -> T:
    """Return the result of `compile_`, cached on disk until one of `source_paths` changes.

    Validating the shipped data takes far longer than a decision. The cache lies beside Python's
    bytecode and has the same permissions, so it is trusted exactly as far as the code is.
    `source_paths` are relative to the package, and include the modules that do the compiling.
    """
    statuses = [os.stat(os.path.join(PACKAGE_DIR, path)) for path in source_paths]
    fingerprint = [(status.st_mtime_ns, status.st_size) for status in statuses]
    cache_path = f"{CACHE_DIR}/{cache_name}.{sys.implementation.cache_tag}.pickle"
    with suppress(OSError, EOFError, pickle.UnpicklingError), open(cache_path, "rb") as file:
        if pickle.load(file) == fingerprint:
            return cast("T", pickle.load(file))
    compiled = compile_()
    with suppress(OSError):  # a read-only installation compiles in each process
        write_atomically(cache_path, pickle.dumps(fingerprint) + pickle.dumps(compiled), 0o644)
    return compiled
