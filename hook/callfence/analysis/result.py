"""The result of analyzing one call."""

from dataclasses import dataclass

from callfence.analysis.specs.catalog import Catalog
from callfence.facts.workspace import Facts
from callfence.model.effects import Effect
from callfence.model.tool_call import ToolCall


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    call: ToolCall
    effects: tuple[Effect, ...]  # in order of execution; the first is the tool call itself
    facts: Facts  # answers questions about the machine, given these effects
    catalog: Catalog  # the specs with which its commands were parsed
