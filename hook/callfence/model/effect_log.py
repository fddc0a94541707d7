"""The effects of one call, in the order in which analysis reports them."""

from collections.abc import Mapping, Sequence

from callfence.model.effect_kinds import FILE_CHANGE_KINDS, GIT_KINDS, EffectKind
from callfence.model.effects import EFFECT_CLASSES, Effect, PathEffect, WriteEffect
from callfence.model.limits import MAX_EFFECTS, AnalysisLimitError

LOCAL_CHANGE_KINDS = FILE_CHANGE_KINDS | GIT_KINDS
CONTENT_CHANGE_KINDS = FILE_CHANGE_KINDS - {EffectKind.WRITE_MODE}
ANALYSIS_ENDING_KINDS = (EffectKind.UNKNOWN_LIMIT, EffectKind.UNKNOWN_FACT)


class EffectLog:
    """Append-only. Analysis writes it; `facts.overlay` reads it to account for earlier steps."""

    def __init__(self) -> None:
        self._effects: list[Effect] = []
        self._local_changes: list[Effect] = []
        self._changes_by_path: dict[str, list[PathEffect]] = {}
        self._links: list[WriteEffect] = []

    def add_effect(self, effect: Effect) -> None:
        """Append `effect`. Raises `AnalysisLimitError` beyond `MAX_EFFECTS`."""
        expected_class = EFFECT_CLASSES.get(effect.kind, Effect)
        if not isinstance(effect, expected_class):
            raise TypeError(f"effect {effect.kind} must be a {expected_class.__name__}")
        if len(self._effects) >= MAX_EFFECTS and effect.kind not in ANALYSIS_ENDING_KINDS:
            raise AnalysisLimitError(f"it has more than {MAX_EFFECTS:,} effects")
        self._effects.append(effect)
        if effect.kind not in LOCAL_CHANGE_KINDS or effect.command.remote_host:
            return
        self._local_changes.append(effect)
        if isinstance(effect, PathEffect) and effect.kind in CONTENT_CHANGE_KINDS:
            self._changes_by_path.setdefault(effect.target, []).append(effect)
        if isinstance(effect, WriteEffect) and effect.kind is EffectKind.WRITE_LINK:
            self._links.append(effect)

    @property
    def effects(self) -> Sequence[Effect]:
        return self._effects

    @property
    def local_changes(self) -> Sequence[Effect]:
        """The effects that change this machine's files or repositories."""
        return self._local_changes

    @property
    def changes_by_path(self) -> Mapping[str, Sequence[PathEffect]]:
        """The local effects that create, write, move or delete each path."""
        return self._changes_by_path

    @property
    def links(self) -> Sequence[WriteEffect]:
        """The local effects that create symbolic links."""
        return self._links
