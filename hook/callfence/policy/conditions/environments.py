"""Conditions on the deployment environment that a command targets."""

import re

from callfence.model.symbols import is_concrete
from callfence.model.urls import is_loopback_host, parse_host
from callfence.policy.conditions.context import ConditionContext
from callfence.policy.conditions.result import ConditionResult, create_result
lazy from callfence.policy.target_names import iterate_target_names

# `non-prod`, `pre-prod` and `prod-like` name other environments.
PRODUCTION_NAME = re.compile(
    r"(?<![a-z])(?<!non[-_])(?<!pre[-_])prod(?:uction)?(?![a-z]|[-_](?:like|copy|clone)\b)",
    re.IGNORECASE,
)
SHARED_ENVIRONMENT_NAME = re.compile(
    r"(?<![a-z])(?:(?:pre)?prod(?:uction)?|stag(?:e|ing)|uat|qa|live|remote|linked)(?![a-z])",
    re.IGNORECASE,
)
HOST_OPTIONS = ("--host", "--hostname", "--server")


def match_production(context: ConditionContext) -> ConditionResult:
    names = iterate_target_names(context.effect, context.facts)
    return create_result(any(PRODUCTION_NAME.search(name) for name in names))


def match_local(context: ConditionContext) -> ConditionResult:
    command = context.effect.command
    names = list(iterate_target_names(context.effect, context.facts))
    hosts = [parse_host(name.rpartition("=")[2]) for name in names if "://" in name]
    hosts += [host for option in HOST_OPTIONS for host in command.options.get(option, ())]
    hosts += [host for name, host in command.env.items() if host and name.endswith("HOST")]
    return create_result(
        not command.remote_host
        and all(map(is_concrete, names))
        and all(is_loopback_host(host) for host in hosts if host)
        and not any(SHARED_ENVIRONMENT_NAME.search(name) for name in names)
    )
