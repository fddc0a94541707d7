"""MCP tools that do what a command does, so that one rule covers both spellings."""

from collections.abc import Mapping
from typing import NamedTuple

from callfence.analysis.runtime.context import CommandContext
from callfence.model.effect_kinds import EffectKind
from callfence.model.globs import matches_glob
from callfence.model.operations import CallMcpTool
from callfence.model.symbols import UNKNOWN
from callfence.model.text import split_identifier


class Equivalence(NamedTuple):
    tool_globs: tuple[str, ...]  # for the tool's name in snake case
    kinds: tuple[EffectKind, ...]
    has_branch_target: bool = False


EQUIVALENCES = (
    Equivalence(
        ("push_files", "create_or_update_file"),
        (EffectKind.GIT_COMMIT, EffectKind.GIT_PUSH_PLAIN),
        has_branch_target=True,
    ),
    Equivalence(("git_push",), (EffectKind.GIT_PUSH_PLAIN,), has_branch_target=True),
    Equivalence(("git_commit",), (EffectKind.GIT_COMMIT,), has_branch_target=True),
    Equivalence(
        ("merge_pull_request", "merge_merge_request", "git_merge"), (EffectKind.GIT_MERGE,)
    ),
    Equivalence(
        ("deploy", "deploy_*", "create_deployment", "trigger_deploy*"), (EffectKind.INFRA_DEPLOY,)
    ),
    Equivalence(("apply_migration*", "run_migration*"), (EffectKind.DB_MIGRATE,)),
    Equivalence(("create_release", "publish_package"), (EffectKind.PACKAGE_PUBLISH,)),
)


def report_equivalent_effects(
    context: CommandContext, call: CallMcpTool, arguments: Mapping[str, str]
) -> None:
    tool_name = "_".join(split_identifier(call.tool))
    for tool_globs, kinds, has_branch_target in EQUIVALENCES:
        if any(matches_glob(tool_name, glob) for glob in tool_globs):
            target = _get_branch(context, arguments) if has_branch_target else ""
            for kind in kinds:
                context.report_effect(kind, target)


def _get_branch(context: CommandContext, arguments: Mapping[str, str]) -> str:
    if branch := arguments.get("branch"):
        return branch
    repository = context.facts.repositories.find_repository(context.command.cwd)
    current_branch = repository.current_branch if repository else None
    return current_branch if isinstance(current_branch, str) and current_branch else UNKNOWN
