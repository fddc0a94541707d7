"""Conditions on the state in which an effect happens: directory, branch and existing files."""

import posixpath
from collections.abc import Sequence

from callfence.analysis.specs.catalog import Catalog
from callfence.analysis.specs.command_line import parse_command_line
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import Effect
from callfence.model.globs import matches_glob
from callfence.model.paths import join_normalized
from callfence.model.symbols import is_concrete, is_definite
from callfence.model.unknown import require_known
from callfence.policy.conditions.context import ConditionContext
from callfence.policy.conditions.result import (
    FALSE_RESULT,
    UNKNOWN_RESULT,
    ConditionResult,
    create_result,
)
from callfence.policy.path_patterns import compile_path_patterns

PROJECT_ROOT_PATTERN = "."  # unlike `/`, it excludes the subdirectories
BRANCH_SWITCHING_COMMANDS = ("git switch", "git checkout")


def match_directory(context: ConditionContext, patterns: Sequence[str]) -> ConditionResult:
    facts = context.facts
    cwd = _get_working_directory(context.effect, context.catalog)
    if not is_definite(cwd):
        return UNKNOWN_RESULT
    resolved_cwd = facts.overlay.resolve_path(cwd)
    is_project_root = resolved_cwd == facts.overlay.resolve_path(context.root_dir)
    if is_project_root and PROJECT_ROOT_PATTERN in patterns:
        return create_result(True)
    # `dir/**` excludes `dir` itself, which nobody means by a working directory.
    path_patterns = [text.removesuffix("**") for text in patterns if text != PROJECT_ROOT_PATTERN]
    matches_path = compile_path_patterns(path_patterns, facts, context.is_denial, context.root_dir)
    directories = {resolved_cwd, cwd} if context.is_denial else {resolved_cwd}
    return create_result(any(matches_path(f"{directory}/") for directory in directories))


def _get_working_directory(effect: Effect, catalog: Catalog) -> str:
    """Account for an option such as `terraform -chdir`, which the `run` effect precedes."""
    command = effect.command
    if effect.kind is not EffectKind.RUN:
        return command.cwd
    line = parse_command_line(command.argv, catalog)
    directory = "".join(line.select_words(line.spec.working_directory)[-1:])
    return join_normalized(command.cwd, directory)


def match_current_branch(context: ConditionContext, globs: Sequence[str]) -> ConditionResult:
    facts = context.facts
    command = context.effect.command
    if command.remote_host:
        return FALSE_RESULT
    path = context.affected_path
    directory = posixpath.dirname(path) if path and path != context.root_dir else command.cwd
    may_have_switched = any(
        effect.command.name in BRANCH_SWITCHING_COMMANDS and effect.command.order < command.order
        for effect in facts.effect_log.effects
    )
    if may_have_switched or not is_concrete(directory):
        return UNKNOWN_RESULT
    repository = facts.repositories.find_repository(directory)
    if not repository:
        return FALSE_RESULT
    branch = require_known(repository.current_branch)
    return create_result(any(matches_glob(branch, glob) for glob in globs))


def match_existing_path(context: ConditionContext) -> ConditionResult:
    path = context.affected_path
    if not path:
        return FALSE_RESULT
    if context.effect.command.remote_host or not is_definite(path):
        return UNKNOWN_RESULT
    return create_result(context.facts.disk.entry_exists(path))
