"""Match a spec's argument patterns against a command."""

from collections.abc import Sequence
from itertools import pairwise
from typing import assert_never

from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.specs.argument_patterns import (
    ANY_OPERANDS,
    ArgumentCondition,
    ArgumentPattern,
    ConditionKind,
    GlobChoices,
)
from callfence.analysis.specs.command_line import DRY_RUN_OPTIONS, HELP_OPTIONS, CommandLine
from callfence.model.command import Command
from callfence.model.globs import matches_glob
from callfence.model.symbols import is_concrete
from callfence.model.taint import TaintKind
from callfence.secrets.names import is_secret_name
lazy from callfence.analysis.runtime.retention import sets_short_retention

MAX_MATCHED_WORD_LENGTH = 200  # subcommands and resource names are shorter
MAX_SKIPPED_OPERANDS = 20  # bounds the backtracking of `**`
MAX_EARLIER_COMMANDS = 100  # searched for `<after>`
DISABLING_VALUES = ("none", "false", "f", "no", "0")  # as in `--dry-run=none`
CONNECTION_STRING_SUFFIXES = ("_URL", "_URI", "_DSN")  # such values often hold a password
VERSION_OPTIONS = ("--version", "-version")


def matches_arguments(context: CommandContext, pattern: ArgumentPattern) -> bool:
    return _matches_operands(context.command, 0, pattern.operands) and all(
        _meets_condition(context, condition) != condition.is_negated
        for condition in pattern.conditions
    )


def is_dry_run(context: CommandContext) -> bool:
    """Return whether the command only prints what it would do."""
    args = context.args
    return _is_enabled(args, DRY_RUN_OPTIONS) or any(
        matches_arguments(context, pattern) for pattern in args.spec.dry_run_patterns
    )


def prints_help_or_version(args: CommandLine) -> bool:
    """`--version` counts only by itself, since `cargo yank --version 1.0` takes a value."""
    if len(args.canonical_words) == 1 and args.canonical_words[0] in VERSION_OPTIONS:
        return args.has_option(*VERSION_OPTIONS)
    return _is_enabled(args, HELP_OPTIONS) and not (args.spec.has_bsd_variant and args.operands)


def _is_enabled(args: CommandLine, names: Sequence[str]) -> bool:
    return args.has_option(*names) and args.get_value(*names).lower() not in DISABLING_VALUES


def _matches_operands(command: Command, start: int, expected: Sequence[GlobChoices]) -> bool:
    """Match from operand `start` on. An operand that may be an option's value can be skipped."""
    if not expected:
        return True
    for index in range(start, min(len(command.operands), start + MAX_SKIPPED_OPERANDS)):
        if expected[0] == ANY_OPERANDS:
            if _matches_operands(command, index, expected[1:]):
                return True
            continue
        is_match = _matches_word(command.operands[index], expected[0])
        if is_match and _matches_operands(command, index + 1, expected[1:]):
            return True
        if index not in command.ambiguous_operand_indices:
            break
    return False


def _meets_condition(context: CommandContext, condition: ArgumentCondition) -> bool:
    args = context.args
    match condition.kind:
        case ConditionKind.HAS_OPERAND:
            return any(_matches_word(operand, condition.globs) for operand in args.operands)
        case ConditionKind.HAS_OPTION:
            is_disabled = args.get_values(*condition.option_names) == ["false"]
            return args.has_option(*condition.option_names) and not is_disabled
        case ConditionKind.HAS_OPTION_VALUE:
            values = _get_possible_values(args, condition.option_names)
            return any(_matches_word(value, condition.globs) for value in values)
        case ConditionKind.HAS_INPUT:
            return bool(context.scope.stdin)
        case ConditionKind.HAS_UNFILTERED_LIST:
            sources = context.symbols.get_taint_sources(*args.operands)
            return any(source.kind is TaintKind.UNFILTERED_LIST for source in sources)
        case ConditionKind.HAS_SECRET_NAME:
            return bool(args.operands) and _may_name_secret(args.operands[-1])
        case ConditionKind.HAS_SHORT_RETENTION:
            return sets_short_retention(context)
        case ConditionKind.FOLLOWS_OPTION:
            return any(
                earlier.name == args.name and condition.option_names[0] in earlier.options
                for earlier in context.state.commands[-MAX_EARLIER_COMMANDS:-1]
            )
        case _:
            assert_never(condition.kind)


def _get_possible_values(args: CommandLine, names: Sequence[str]) -> list[str]:
    """Return the values of the options `names`, and the word after any that is undeclared."""
    undeclared = [name for name in names if name in args.options and name not in args.spec.options]
    pairs = pairwise(args.canonical_words if undeclared else ())
    return args.get_values(*names) + [word for name, word in pairs if name in undeclared]


def _may_name_secret(word: str) -> bool:
    """`word` is a variable's name, or an assignment to it."""
    name = word[:MAX_MATCHED_WORD_LENGTH].partition("=")[0]
    is_connection_string = name.upper().endswith(CONNECTION_STRING_SUFFIXES)
    return is_connection_string or is_secret_name(name) or not is_concrete(name)


def _matches_word(word: str, globs: GlobChoices) -> bool:
    word = word[:MAX_MATCHED_WORD_LENGTH].lower()
    return any(matches_glob(word, glob) for glob in globs)
