"""The catalog of program specs. A program is unpickled only when a command names it."""

import pickle
import re
from collections.abc import Iterator, Mapping
from functools import cache

from callfence.analysis.specs.generated_options import merge_generated_options
from callfence.analysis.specs.program import UNKNOWN_PROGRAM, Program, SerializedCatalog
from callfence.storage.resources import list_resources, load_compiled, load_resource, parse_resource
lazy from callfence.analysis.specs.compiler import compile_programs, serialize_catalog

VERSION_SUFFIX = re.compile(r"(?<=[a-z])-?[\d.]+$|\.exe$")
# No program has a longer name, and `VERSION_SUFFIX` takes quadratic time.
MAX_PROGRAM_NAME_LENGTH = 100
# Each is followed by a filesystem type: `mkfs.ext4`, or `newfs_apfs` on macOS.
MKFS_PREFIXES = ("mkfs.", "newfs_")
GENERATED_OPTIONS = "generated/options"
COMPILER_MODULES = (
    "analysis/options.py",
    "analysis/specs/argument_patterns.py",
    "analysis/specs/compiler.py",
    "analysis/specs/program.py",
    "analysis/specs/schema.py",
    "analysis/specs/selectors.py",
    "model/effect_kinds.py",
)


class Catalog(Mapping[str, Program]):
    """Each program and subcommand, by every name."""

    # By identity, so that a cache of parsed patterns can be keyed by their catalog.
    __hash__ = object.__hash__
    __eq__ = object.__eq__

    def __init__(self, serialized: SerializedCatalog) -> None:
        self._serialized = serialized
        self._programs: dict[tuple[str, str], Program] = {}

    def __getitem__(self, name: str) -> Program:
        return self._load_program(name, self._serialized.table_names.get(name, name))

    def __contains__(self, name: object) -> bool:
        return name in self._serialized.keys

    def __iter__(self) -> Iterator[str]:
        return iter(self._serialized.keys)

    def __len__(self) -> int:
        return len(self._serialized.keys)

    def replace_programs(self, replacements: SerializedCatalog) -> Catalog:
        """Return a new catalog, in which each of `replacements` also hides its subcommands."""
        own = self._serialized
        hidden_prefixes = tuple(f"{name} " for name in replacements.keys if name in self)
        keys = {name: key for name, key in own.keys.items() if not name.startswith(hidden_prefixes)}
        return Catalog(
            own._replace(
                keys={**keys, **replacements.keys},
                table_names={**own.table_names, **replacements.table_names},
                programs={**own.programs, **replacements.programs},
            )
        )

    def find_program(self, name: str) -> Program:
        """Return the spec for the executable `name`, or `UNKNOWN_PROGRAM`."""
        name = name.lower()
        if name not in self and len(name) < MAX_PROGRAM_NAME_LENGTH:
            name = "mkfs" if name.startswith(MKFS_PREFIXES) else strip_version_suffix(name)
        return self[name] if name in self and " " not in name else UNKNOWN_PROGRAM

    def find_subcommand(self, parent: Program, word: str) -> Program | None:
        name = f"{parent.key} {word}"
        if " " in word or name not in self:
            return None
        if self._serialized.keys[name] == parent.key:  # a transparent word: `gcloud beta`
            return parent
        # `podman run` shares the spec of `docker run`, but has its own generated table.
        canonical_word = self._serialized.table_names.get(name, name).rpartition(" ")[2]
        return self._load_program(name, f"{parent.table_name} {canonical_word}")

    def _load_program(self, name: str, table_name: str) -> Program:
        serialized = self._serialized
        cache_key = (serialized.keys[name], table_name)
        if cache_key not in self._programs:
            program: Program = pickle.loads(serialized.programs[serialized.keys[name]])
            options = merge_generated_options(program, table_name, serialized.generated_options)
            self._programs[cache_key] = program._replace(options=options, table_name=table_name)
        return self._programs[cache_key]


@cache
def load_catalog() -> Catalog:
    """Return the built-in specs. Raises `SpecError`."""
    files = {f"rules/{name}.toml": name for name in list_resources("programs")}

    def compile_catalog() -> SerializedCatalog:
        programs = compile_programs({path: parse_resource(name) for path, name in files.items()})
        return serialize_catalog(programs, parse_resource(GENERATED_OPTIONS))

    source_paths = [*files, f"rules/{GENERATED_OPTIONS}.toml", *COMPILER_MODULES]
    return Catalog(load_compiled("programs", source_paths, compile_catalog))


@cache
def load_read_only_commands() -> frozenset[str]:
    return frozenset(load_resource("read_only_commands")["commands"])


def strip_version_suffix(name: str) -> str:
    """Return `python` for `python3.15`, and `git` for `git.exe`."""
    return VERSION_SUFFIX.sub("", name[:MAX_PROGRAM_NAME_LENGTH])
