"""Conditions on a target that is a branch, a tag, a database or a host."""

from collections.abc import Sequence

from callfence.facts.taint import TaintCategory, find_tainted_data
from callfence.model.effect_kinds import EffectKind
from callfence.model.globs import matches_glob
from callfence.model.symbols import is_concrete
from callfence.model.unknown import Unknown
from callfence.model.urls import is_loopback_host, parse_host
from callfence.policy.conditions.context import ConditionContext
from callfence.policy.conditions.result import (
    FALSE_RESULT,
    TRUE_RESULT,
    UNKNOWN_RESULT,
    ConditionResult,
    combine_any,
    create_result,
    create_unknown_result,
)

ALL_BRANCHES_TARGET = "*"  # the target of `git push --all`
# A git remote's host, and the subdomains on which it serves its API.
REMOTE_HOST_PREFIXES = ("", "api.", "uploads.")


def match_target(context: ConditionContext, globs: Sequence[str]) -> ConditionResult:
    if context.effect.target == ALL_BRANCHES_TARGET:
        return create_result(context.is_denial)
    return _match_name(context.effect.target, globs)


def match_host(context: ConditionContext, globs: Sequence[str]) -> ConditionResult:
    return _match_name(context.effect.target, [glob.lower() for glob in globs])


def _match_name(name: str, globs: Sequence[str]) -> ConditionResult:
    if not is_concrete(name):
        return UNKNOWN_RESULT
    return create_result(any(matches_glob(name, glob) for glob in globs))


def match_protected_branch(context: ConditionContext) -> ConditionResult:
    command = context.effect.command
    branches = list(context.environment.protected_branches)
    if not command.remote_host:
        repository = context.facts.repositories.find_repository(command.cwd)
        default_branch = repository.default_branch if repository else ""
        if isinstance(default_branch, Unknown):
            listed_result = match_target(context, branches)
            return combine_any([listed_result, create_unknown_result(default_branch)])
        if default_branch:
            branches.append(default_branch)
    return match_target(context, branches)


def match_trusted_host(context: ConditionContext) -> ConditionResult:
    effect = context.effect
    if is_loopback_host(effect.target):
        return TRUE_RESULT
    listed_result = match_host(context, context.environment.trusted_hosts)
    if not listed_result.is_false:
        return listed_result
    # Anyone can keep code and repositories on the host of the project's remote.
    if effect.kind is EffectKind.CODE_FETCHED or effect.command.name == "git push":
        return FALSE_RESULT
    if next(find_tainted_data(context.facts, effect, TaintCategory.SECRET), None) is not None:
        return FALSE_RESULT
    return create_result(effect.target in _list_remote_hosts(context))


def _list_remote_hosts(context: ConditionContext) -> list[str]:
    facts = context.facts
    repository = facts.repositories.find_repository(facts.locations.project_dir)
    if not repository or isinstance(repository.remote_urls, Unknown):
        return []
    hosts = [parse_host(url) for url in repository.remote_urls.values()]
    return [prefix + host for host in hosts for prefix in REMOTE_HOST_PREFIXES]
