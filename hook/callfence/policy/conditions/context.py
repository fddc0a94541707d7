"""What a condition is evaluated against."""

from collections.abc import Callable
from typing import NamedTuple

from callfence.analysis.specs.catalog import Catalog
from callfence.facts.workspace import Facts
from callfence.model.effects import Effect, PathEffect
from callfence.model.rules import RuleEnvironment
from callfence.policy.tampering import Tampering


class ConditionContext(NamedTuple):
    effect: Effect
    facts: Facts
    catalog: Catalog  # the specs with which the effect's command was parsed
    environment: RuleEnvironment
    # True where a match stops the call: then every equivalent command and every name of a file
    # matches. False where a match lets it through: then only the exact one does.
    is_denial: bool
    classify_tampering: Callable[[Effect], Tampering]
    record_lossless_effect: Callable[[Effect], None]

    @property
    def affected_path(self) -> str:
        """The resolved path that the effect acts on; empty if its target is not a path."""
        if isinstance(self.effect, PathEffect):
            return self.facts.overlay.get_affected_path(self.effect)
        return ""

    @property
    def root_dir(self) -> str:
        """The directory that the rule's relative paths start from."""
        return self.environment.root_dir or self.facts.call.project_dir
