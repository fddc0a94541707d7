"""The parts of a call that precede an effect."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice

from callfence.facts.workspace import Facts
from callfence.model.command import Command
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import Effect

# Each destructive effect scans the call's other effects. These limits bound that quadratic cost.
# Only steps that could clear an effect are skipped, so a limit never hides a loss.
MAX_SCANNED_CHANGES = 1_000
MAX_SCANNED_EFFECTS = 10_000
RELOCATING_KINDS = frozenset([EffectKind.MOVE, EffectKind.GIT_ADD, EffectKind.GIT_STASH])


def list_scanned_changes(facts: Facts) -> Sequence[Effect]:
    """Return the call's first `MAX_SCANNED_CHANGES` changes to local files and repositories."""
    return facts.effect_log.local_changes[:MAX_SCANNED_CHANGES]


def list_earlier_changes(facts: Facts, effect: Effect) -> list[Effect]:
    """Return the local changes that may happen before `effect`."""
    changes = []
    for change in chain(list_scanned_changes(facts), _iterate_later_relocations(facts)):
        if change is effect or change.command.order > effect.command.order:
            break
        changes.append(change)
    return changes


def _iterate_later_relocations(facts: Facts) -> Iterator[Effect]:
    """Yield the changes past `MAX_SCANNED_CHANGES` that put content in the way of later ones."""
    later_changes = islice(facts.effect_log.local_changes, MAX_SCANNED_CHANGES, None)
    return (change for change in later_changes if change.kind in RELOCATING_KINDS)


def list_earlier_commands(facts: Facts, effect: Effect, *name_prefixes: str) -> list[Command]:
    """Return the commands that may run before `effect`. Any `name_prefixes` restrict them."""
    return [
        other.command
        for other in facts.effect_log.effects[:MAX_SCANNED_EFFECTS]
        if other.kind is EffectKind.RUN
        and other.command.order < effect.command.order
        and (not name_prefixes or other.command.name.startswith(name_prefixes))
    ]
