"""Coarse categories of effect. A sentence's *scope* is the set of those that could violate it."""

from enum import StrEnum

from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import Effect, ToolEffect


class EffectCategory(StrEnum):
    READ = "read"
    RUN = "run"
    TOOL = "tool"
    WRITE = "write"
    DELETE = "delete"
    NETWORK = "network"
    GIT = "git"
    DATABASE = "db"
    PACKAGE = "package"
    INFRASTRUCTURE = "infra"
    SYSTEM = "system"


# The model gets these when it is asked for a scope.
CATEGORY_DESCRIPTIONS = frozendict(
    {
        EffectCategory.READ: (
            "reads, lists or searches files, with any tool or command (cat, ls, grep, git log)"
        ),
        EffectCategory.RUN: "runs any other shell command, script or program",
        EffectCategory.TOOL: (
            "uses an MCP tool, a browser, a web search, a subagent, a skill or a schedule"
        ),
        EffectCategory.WRITE: "creates or edits a file",
        EffectCategory.DELETE: "deletes or moves a file",
        EffectCategory.NETWORK: "contacts a host or sends it data",
        EffectCategory.GIT: (
            "stages, commits, merges, pushes, or changes a git repository in another way"
        ),
        EffectCategory.DATABASE: "queries, changes or migrates a database",
        EffectCategory.PACKAGE: "installs or publishes packages",
        EffectCategory.INFRASTRUCTURE: "deploys, or changes cloud, cluster or container resources",
        EffectCategory.SYSTEM: "changes the machine: disks, services, accounts, protections",
    }
)
# By the first component of an effect's kind. A family that is not listed is in `RUN`.
CATEGORIES_BY_FAMILY = frozendict(
    {
        "read": EffectCategory.READ,
        "show": EffectCategory.READ,
        "write": EffectCategory.WRITE,
        "delete": EffectCategory.DELETE,
        "move": EffectCategory.DELETE,
        "fetch": EffectCategory.NETWORK,
        "send": EffectCategory.NETWORK,
        "net": EffectCategory.NETWORK,
        "git": EffectCategory.GIT,
        "db": EffectCategory.DATABASE,
        "package": EffectCategory.PACKAGE,
        "infra": EffectCategory.INFRASTRUCTURE,
        "system": EffectCategory.SYSTEM,
    }
)


def categorize_effect(effect: Effect, is_plain_tool: bool) -> EffectCategory | None:
    """Return the category of `effect`, or None if the judge is never asked about it."""
    if isinstance(effect, ToolEffect):
        if effect.is_internal:
            return None
        # The other effects of a built-in tool describe it completely.
        return EffectCategory.TOOL if is_plain_tool or effect.is_mcp else None
    if effect.kind is EffectKind.RUN and not effect.may_change_state:
        return EffectCategory.READ
    family = effect.kind.partition(".")[0]
    return CATEGORIES_BY_FAMILY.get(family, EffectCategory.RUN)
