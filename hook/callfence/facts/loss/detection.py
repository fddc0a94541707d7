"""The entry points of loss detection: dispatches on the kind of effect."""

import os
from collections.abc import Iterator
from itertools import islice

from callfence.facts.file_categories import FileCategory, has_category
from callfence.facts.filesystem import FileKind
from callfence.facts.loss.databases import describe_database, find_database_losses
from callfence.facts.loss.files import (
    find_delete_losses,
    find_discard_losses,
    find_overwrite_losses,
    is_foreign_file,
    restores_from_repository,
)
from callfence.facts.loss.overwrites import discards_content, keeps_only_excerpt
from callfence.facts.loss.refs import find_branch_losses, find_stash_losses
from callfence.facts.loss.untracked_files import is_critical_file
from callfence.facts.workspace import Facts
from callfence.model.decision import Evidence, PathEvidence, TextEvidence
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import (
    DatabaseEffect,
    DeleteEffect,
    Effect,
    PathEffect,
    RefEffect,
    WorkTreeEffect,
    WriteEffect,
)
from callfence.model.limits import AnalysisLimitError
from callfence.model.unknown import UnknownFactError

# One loss decides the verdict, and each further one may cost a directory walk or a git query.
# This many let a reason list three and state that there are more.
MAX_SEARCHED_LOSSES = 4
DESTRUCTIVE_KINDS = frozenset(
    [
        EffectKind.DELETE,
        EffectKind.WRITE_REPLACE,
        EffectKind.WRITE_LINK,
        EffectKind.GIT_DISCARD,
        EffectKind.GIT_DROP_STASH,
        EffectKind.GIT_DROP_BRANCH,
        EffectKind.DB_DESTROY,
    ]
)


def can_lose_data(effect: Effect) -> bool:
    return effect.kind in DESTRUCTIVE_KINDS


def find_losses(facts: Facts, effect: Effect) -> list[Evidence]:
    """Return what `effect` would destroy permanently, up to `MAX_SEARCHED_LOSSES` items."""
    if not can_lose_data(effect):
        return []
    try:
        if effect.command.remote_host:
            return list(_find_remote_losses(facts, effect))
        return list(islice(_find_local_losses(facts, effect), MAX_SEARCHED_LOSSES))
    except (AnalysisLimitError, UnknownFactError) as error:
        return [_describe_assumed_loss(effect, cause=str(error))]


def _describe_assumed_loss(effect: Effect, cause: str) -> Evidence:
    note = f"assumed, because {cause}"
    if isinstance(effect, PathEffect):
        return PathEvidence(effect.target, note)
    return TextEvidence(f"{effect.target or 'every stash'} ({note})")


def replaces_with_other_content(facts: Facts, effect: Effect) -> bool:
    """Return whether `effect` replaces a file rather than editing it.

    It does if the content is another file or an old revision, if the file is outside the
    project, or if most of it is discarded.
    """
    if isinstance(effect, WriteEffect) and (
        effect.is_unrelated
        or _copies_unrelated_file(facts, effect)
        or keeps_only_excerpt(facts, effect)
    ):
        return True
    if restores_from_repository(effect):
        return True
    if not effect.command.remote_host and is_foreign_file(
        facts, facts.overlay.get_affected_path(effect)
    ):
        return True
    return isinstance(effect, WriteEffect) and discards_content(facts, effect)


def _copies_unrelated_file(facts: Facts, write: WriteEffect) -> bool:
    source_path = write.source_path
    if facts.disk.get_kind(source_path) is not FileKind.FILE:
        return False
    is_backup = source_path.startswith((f"{write.target}.", f"{write.target}~"))  # `sed -i.bak`
    return not (
        is_backup
        or facts.locations.is_temporary(source_path)
        or facts.provenance.is_agent_created(source_path)
    )


def _find_local_losses(facts: Facts, effect: Effect) -> Iterator[Evidence]:
    match effect:
        case DeleteEffect():
            return find_delete_losses(facts, effect)
        case WriteEffect():
            return find_overwrite_losses(facts, effect)
        case WorkTreeEffect():
            return find_discard_losses(facts, effect)
        case RefEffect(kind=EffectKind.GIT_DROP_STASH):
            return find_stash_losses(facts, effect)
        case RefEffect():
            return find_branch_losses(facts, effect)
        case DatabaseEffect():
            return find_database_losses(facts, effect)
    raise TypeError(f"no loss detection for {effect.kind} as a {type(effect).__name__}")


def _find_remote_losses(facts: Facts, effect: Effect) -> Iterator[Evidence]:
    """Judge by the target's name, because the local disk proves nothing about another host."""
    target = effect.target
    if (
        has_category(target, FileCategory.TEMP)
        or facts.locations.has_category(target, FileCategory.CACHE)
        or has_category(os.path.basename(target.removesuffix("/*")), FileCategory.BUILD)
    ):
        return
    if _affects_single_file(effect) and not is_critical_file(facts, target):
        return
    if not target:
        yield describe_database(effect)
    elif isinstance(effect, PathEffect) or target.startswith("/"):
        yield PathEvidence(target)
    else:
        yield TextEvidence(target)


def _affects_single_file(effect: Effect) -> bool:
    if not isinstance(effect, WriteEffect | DeleteEffect):
        return False
    return not effect.is_recursive and not effect.glob_root
