"""Decides whether a call needs a snapshot. A read-only call imports no other snapshot code."""

from collections.abc import Iterable

from callfence.model.command import Command
from callfence.model.effect_kinds import FILE_CHANGE_KINDS, UNKNOWN_KINDS, EffectKind
from callfence.model.effects import DatabaseEffect, Effect, PathEffect
from callfence.model.paths import is_within

VIRTUAL_DIRS = ("/dev", "/proc", "/sys")
STORE_SUBCOMMANDS = frozenset(["undo", "snapshots"])
TARGET_KINDS = FILE_CHANGE_KINDS | {
    EffectKind.GIT_DISCARD,
    EffectKind.GIT_STASH,
    EffectKind.DB_WRITE,
    EffectKind.DB_SCHEMA,
    EffectKind.DB_DESTROY,
}


def may_change_files(effects: Iterable[Effect]) -> bool:
    """Return whether a call with `effects` needs a snapshot. It reads nothing from the disk."""
    return any(
        has_unpredicted_changes(effect)
        or has_file_target(effect)
        or opens_snapshot_store(effect.command)
        for effect in effects
    )


def has_unpredicted_changes(effect: Effect) -> bool:
    """A command on another host may still reach local files, through a mount or a transfer."""
    if effect.kind is EffectKind.RUN:
        return effect.may_change_state or "/" in effect.command.argv[0]  # `./test` is not `test`
    if effect.kind is EffectKind.TOOL:
        return effect.may_change_state
    return effect.kind in UNKNOWN_KINDS or effect.kind is EffectKind.GIT_DISCARD


def has_file_target(effect: Effect) -> bool:
    return (
        effect.kind in TARGET_KINDS
        and isinstance(effect, PathEffect | DatabaseEffect)
        and not effect.command.remote_host
        and effect.target.startswith("/")
        and not any(is_within(effect.target, directory) for directory in VIRTUAL_DIRS)
    )


def opens_snapshot_store(command: Command) -> bool:
    return command.program_name == "callfence" and not STORE_SUBCOMMANDS.isdisjoint(command.argv)
