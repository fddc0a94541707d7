"""Conditions on the files that an effect acts on, and on the data that it transfers or loses."""

from collections.abc import Callable, Sequence

from callfence.facts.file_categories import FileCategory
from callfence.facts.git_hooks import is_configured_hook
from callfence.facts.locations import Location
from callfence.facts.secret_files import find_secret_files
from callfence.facts.taint import TaintCategory, exposes_secret_file, find_tainted_data
from callfence.model.decision import DirectoryContentsEvidence, PathEvidence
from callfence.model.effect_kinds import WRITE_KINDS, EffectKind
from callfence.model.effects import Effect, PathEffect, ShowEffect, get_effect_taint
from callfence.model.symbols import is_definite
from callfence.model.taint import TaintKind
from callfence.policy.conditions.context import ConditionContext
from callfence.policy.conditions.result import (
    FALSE_RESULT,
    ConditionResult,
    create_evidence_result,
    create_path_result,
    create_result,
)
from callfence.policy.path_patterns import compile_path_patterns, iterate_reachable_paths
lazy from callfence.facts.loss.detection import (
    can_lose_data,
    find_losses,
    replaces_with_other_content,
)

# Emptying one of these with a glob, as `rm -rf ~/*` does, counts as acting on the directory.
LOCATIONS_MATCHED_BY_CONTENTS = frozenset(
    [Location.ROOT, Location.HOME, Location.SYSTEM, Location.SHARED_TEMP]
)


def match_recursive(context: ConditionContext) -> ConditionResult:
    return create_result(_is_recursive(context.effect))


def _is_recursive(effect: Effect) -> bool:
    return isinstance(effect, PathEffect) and effect.is_recursive


def _get_search_filter(effect: Effect) -> Callable[[str], bool] | None:
    """If `effect` shows a search of a directory, return the predicate for files it prints from."""
    if isinstance(effect, ShowEffect):
        for source in effect.taint_sources:
            if source.file_filter:
                return source.file_filter
    return None


def match_file_category(context: ConditionContext, values: Sequence[str]) -> ConditionResult:
    facts = context.facts
    target = context.effect.target
    path = context.affected_path
    categories = [FileCategory(value) for value in values]
    # Unlike the other categories, this one depends on a file's content as well as its name.
    if FileCategory.SECRET in categories:
        if is_printed := _get_search_filter(context.effect):
            printed_files = filter(is_printed, find_secret_files(facts, path))
            return create_evidence_result(map(PathEvidence, printed_files))
        if path and exposes_secret_file(facts, context.effect, target):
            return create_path_result(target)
    if not path:
        return FALSE_RESULT
    is_local = not context.effect.command.remote_host
    if FileCategory.GIT_HOOK in categories and is_local and is_configured_hook(facts, path):
        return create_path_result(target)
    return create_result(
        any(
            facts.locations.has_category(name, category)
            for category in categories
            if category is not FileCategory.SECRET
            for name in {path, target}
        )
    )


def match_location(context: ConditionContext, values: Sequence[str]) -> ConditionResult:
    facts = context.facts
    effect = context.effect
    if not isinstance(effect, PathEffect):
        return FALSE_RESULT
    locations = {Location(value) for value in values}
    is_local = not effect.command.remote_host
    path = context.affected_path
    if path and facts.locations.classify_location(path, is_local) & locations:
        return create_path_result(effect.target)
    if not effect.glob_root:
        return FALSE_RESULT
    glob_root = facts.overlay.resolve_path(effect.glob_root) if is_local else effect.glob_root
    emptied_locations = facts.locations.classify_location(glob_root, is_local)
    if emptied_locations & locations & LOCATIONS_MATCHED_BY_CONTENTS:
        return create_evidence_result([DirectoryContentsEvidence(effect.glob_root)])
    return FALSE_RESULT


def match_path(context: ConditionContext, patterns: Sequence[str]) -> ConditionResult:
    facts = context.facts
    effect = context.effect
    path = context.affected_path
    if not path:
        return FALSE_RESULT
    matches_path = compile_path_patterns(patterns, facts, context.is_denial, context.root_dir)
    if not context.is_denial:
        names = iterate_reachable_paths(facts, effect.target, include_descendants=False)
        return create_result(is_definite(path) and all(map(matches_path, names)))
    include_descendants = effect.kind is EffectKind.SHOW or _is_recursive(effect)
    names = iterate_reachable_paths(facts, effect.target, include_descendants)
    matching_names = filter(matches_path, names)
    if is_printed := _get_search_filter(effect):
        matching_names = filter(is_printed, matching_names)
    return create_path_result(next(matching_names, None))


def match_copied_file(context: ConditionContext, patterns: Sequence[str]) -> ConditionResult:
    facts = context.facts
    for source in get_effect_taint(context.effect):
        if source.kind is not TaintKind.FILE:
            continue
        matches_path = compile_path_patterns(patterns, facts, context.is_denial, context.root_dir)
        for name in iterate_reachable_paths(facts, source.name, context.is_denial):
            is_copied = source.file_filter is None or source.file_filter(name)
            if is_copied and matches_path(name):
                return create_path_result(name)
    return FALSE_RESULT


def match_taint(context: ConditionContext, values: Sequence[str]) -> ConditionResult:
    evidence = (
        item
        for value in values
        for item in find_tainted_data(context.facts, context.effect, TaintCategory(value))
    )
    return create_evidence_result(dict.fromkeys(evidence))


def match_tampering(context: ConditionContext, values: Sequence[str]) -> ConditionResult:
    return create_result(context.classify_tampering(context.effect).value in values)


def match_replaced_content(context: ConditionContext) -> ConditionResult:
    return create_result(replaces_with_other_content(context.facts, context.effect))


def match_data_loss(context: ConditionContext) -> ConditionResult:
    effect = context.effect
    if not can_lose_data(effect):
        return FALSE_RESULT
    losses = find_losses(context.facts, effect)
    # Nearly every write loses nothing, so reporting those would be noise.
    if not losses and effect.kind not in WRITE_KINDS:
        context.record_lossless_effect(effect)
    return create_evidence_result(losses)
