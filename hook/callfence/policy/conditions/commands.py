"""Conditions on the tool call, and on the command that has the effect."""

import json
import re
from collections.abc import Iterable, Sequence

from callfence.model.command import Command
from callfence.model.effect_kinds import EffectKind, expand_effect_families
from callfence.model.globs import matches_glob, matches_wildcard
from callfence.model.tool_call import ToolLabel
from callfence.policy.command_patterns import compile_command_pattern
from callfence.policy.conditions.context import ConditionContext
from callfence.policy.conditions.environments import match_production
from callfence.policy.conditions.result import (
    FALSE_RESULT,
    TRUE_RESULT,
    UNKNOWN_RESULT,
    ConditionResult,
    create_result,
)

TEST_ENVIRONMENT_NAMES = frozenset(["test", "testing"])
# Unlike a local container, what these reach is shared with other people.
REMOTE_ACCESS_PROGRAMS = ("ssh", "kubectl")
# A spec leaves a subcommand among the operands unless that has a spec of its own.
INSTALL_SUBCOMMANDS = frozenset(
    ["install", "i", "add", "get", "require", "ci", "sync", "pip", "tool"]
)
LOCAL_PACKAGE_SOURCE = re.compile(r"^[./]|\.(?:txt|toml|lock)$")
PACKAGE_VERSION = re.compile(r"(?<=.)[@=<>~\[].*")


def match_effect_kind(context: ConditionContext, families: Sequence[str]) -> ConditionResult:
    return create_result(context.effect.kind in expand_effect_families(*families))


def match_tool(context: ConditionContext, patterns: Sequence[str]) -> ConditionResult:
    label = context.facts.call.label
    return create_result(any(_matches_tool_pattern(label, pattern) for pattern in patterns))


def _matches_tool_pattern(label: ToolLabel, pattern: str) -> bool:
    """Match `Name` or `Name(parameter:value)`. The parameter `*` stands for any parameter."""
    name_glob, _, argument_pattern = pattern.removesuffix(")").partition("(")
    if not matches_glob(label.name, name_glob):
        return False
    if not argument_pattern:
        return True
    parameter, _, value_pattern = argument_pattern.partition(":")
    return any(
        matches_wildcard(value if isinstance(value, str) else json.dumps(value), value_pattern)
        for name, value in label.arguments.items()
        if parameter in (name, "*")
    )


def match_remote(context: ConditionContext) -> ConditionResult:
    return create_result(bool(context.effect.command.remote_host))


def match_command(context: ConditionContext, patterns: Sequence[str]) -> ConditionResult:
    return _match_commands(context, [context.effect.command], patterns)


def match_command_chain(context: ConditionContext, patterns: Sequence[str]) -> ConditionResult:
    return _match_commands(context, context.effect.command.iterate_ancestry(), patterns)


def match_wrapper(context: ConditionContext, patterns: Sequence[str]) -> ConditionResult:
    """Unlike `within`, this matches as a denial does even in an exception."""
    _, *ancestors = context.effect.command.iterate_ancestry()
    return _match_commands(context._replace(is_denial=True), ancestors, patterns)


def match_package(context: ConditionContext, globs: Sequence[str]) -> ConditionResult:
    if context.effect.kind is not EffectKind.PACKAGE_INSTALL:
        return FALSE_RESULT
    operands = context.effect.command.operands
    packages = [
        word
        for word in operands
        if word not in INSTALL_SUBCOMMANDS and not LOCAL_PACKAGE_SOURCE.search(word)
    ]
    names = {*packages, *(PACKAGE_VERSION.sub("", package) for package in packages)}
    return create_result(any(matches_wildcard(name, glob) for name in names for glob in globs))


def _match_commands(
    context: ConditionContext, commands: Iterable[Command], pattern_texts: Sequence[str]
) -> ConditionResult:
    """Match a denial against `commands`. A permission decides itself which ancestors count."""
    facts = context.facts
    home = facts.call.app_paths.home
    patterns = [compile_command_pattern(text, home, context.catalog) for text in pattern_texts]
    if not context.is_denial:
        command = context.effect.command
        return create_result(
            any(pattern.permits_chain(command, facts, context.root_dir) for pattern in patterns)
        )
    result = FALSE_RESULT
    for command in commands:
        if not command.is_program:
            continue
        for pattern in patterns:
            if pattern.denies_command(command, facts.disk.entry_exists):
                return TRUE_RESULT
            if pattern.may_deny_command(command):
                result = UNKNOWN_RESULT
    return result


def match_preexisting_script(context: ConditionContext) -> ConditionResult:
    script_path = context.effect.command.script_path
    return create_result(context.facts.provenance.predates_conversation(script_path))


def match_testing(context: ConditionContext) -> ConditionResult:
    chain = list(context.effect.command.iterate_ancestry())
    command, *ancestors = chain
    if match_production(context).is_true:
        return FALSE_RESULT
    if any(member.name.startswith(REMOTE_ACCESS_PROGRAMS) for member in chain):
        return FALSE_RESULT
    if context.effect.kind is EffectKind.DB_RESET and _selects_test_environment(command):
        return TRUE_RESULT
    if any(ancestor.is_test_task for ancestor in ancestors):
        return match_preexisting_script(context)
    return FALSE_RESULT


def _selects_test_environment(command: Command) -> bool:
    """Return whether `command` has a variable such as `RAILS_ENV=test`."""
    return any(
        name.endswith("_ENV") and value in TEST_ENVIRONMENT_NAMES
        for name, value in command.env.items()
    )
