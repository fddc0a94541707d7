"""The program specs of a policy file."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from callfence.analysis.specs.catalog import Catalog, load_catalog, strip_version_suffix
from callfence.analysis.specs.program import Program
from callfence.model.command import Command
from callfence.model.rules import Layer, Rule
lazy from callfence.analysis.specs.compiler import serialize_catalog


class SpecExamples(NamedTuple):
    key: str  # the spec's table name
    source_path: str
    stops: tuple[str, ...]
    passes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class SpecGroup:
    """Specs of one file that share a catalog, and so an analysis.

    A file's in-house programs form one group. Each built-in program that it describes again forms
    another, because there the built-in spec is replaced, which could hide the in-house programs.
    """

    layer: Layer
    source_path: str
    programs: Mapping[str, Program]  # by every name
    executable_names: frozenset[str]  # a call that has none of these words needs no analysis
    replaces_builtin: bool = False

    @cached_property
    def catalog(self) -> Catalog:
        return load_catalog().replace_programs(serialize_catalog(self.programs, {}))

    def is_named_in(self, commands: Iterable[Command]) -> bool:
        """Any word counts, since an unknown program may run its arguments."""
        words = {word for command in commands for word in command.argv}
        names = {word.rpartition("/")[2].lower() for word in words}
        return not self.executable_names.isdisjoint([*names, *map(strip_version_suffix, names)])

    def may_exempt_from(self, rule: Rule) -> bool:
        """Return whether its author could also have exempted a command from `rule`."""
        is_authoritative = self.layer is not Layer.PROJECT and self.layer >= rule.layer
        return not self.replaces_builtin and (
            is_authoritative or self.source_path == rule.source_path
        )
