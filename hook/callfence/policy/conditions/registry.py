"""The condition for each `MatchKey`. The schema and the rule reference are generated from this."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar

from callfence.facts.file_categories import FileCategory
from callfence.facts.locations import Location
from callfence.facts.taint import TaintCategory
from callfence.model.effect_kinds import KINDS_BY_FAMILY
from callfence.model.effects import HTTP_METHODS
from callfence.model.rules import Match, MatchKey
from callfence.policy.conditions import (
    arguments,
    calendar,
    commands,
    content,
    environments,
    files,
    generated_code,
    targets,
    workspace,
)
from callfence.policy.conditions.comparisons import parse_named_comparisons
from callfence.policy.conditions.context import ConditionContext
from callfence.policy.conditions.result import ConditionResult, combine_all, negate_result
from callfence.policy.near_misses import validate_path_pattern
from callfence.policy.tampering import Tampering


@dataclass(frozen=True, eq=False, repr=False)
class FlagCondition:
    """Written `key = true`, or `key = false` for its negation."""

    load_function: Callable[[], Callable[[ConditionContext], ConditionResult]]
    description: str
    is_flag: ClassVar[bool] = True
    choices: ClassVar[tuple[str, ...]] = ()
    validate_value: ClassVar[None] = None


@dataclass(frozen=True, eq=False, repr=False)
class ListCondition:
    """Written with one string or a list of alternatives."""

    load_function: Callable[[], Callable[[ConditionContext, Sequence[str]], ConditionResult]]
    description: str
    choices: tuple[str, ...] = ()  # the valid strings; empty if any string is valid
    validate_value: Callable[[str], object] | None = None  # raises `ValueError` if it is invalid
    is_flag: ClassVar[bool] = False


type Condition = FlagCondition | ListCondition


# The other categories in rules/files.toml are internal to loss and secret detection.
MATCHABLE_FILE_CATEGORIES = (
    FileCategory.SECRET,
    FileCategory.DATABASE,
    FileCategory.STARTUP,
    FileCategory.SECURITY,
    FileCategory.DEVICE,
    FileCategory.GIT_HOOK,
    FileCategory.CACHE,
)

# Each lambda defers a lazy import, so that a single call loads only the conditions that it uses.
CONDITIONS: frozendict[MatchKey, Condition] = frozendict(
    {
        MatchKey.EFFECT: ListCondition(
            lambda: commands.match_effect_kind,
            "The effect's name, or the family that it belongs to.",
            tuple(sorted(KINDS_BY_FAMILY)),
        ),
        MatchKey.TOOL: ListCondition(
            lambda: commands.match_tool,
            "The tool that is called: a name with `*`, or `Tool(parameter:value)`.",
        ),
        MatchKey.RECURSIVE: FlagCondition(
            lambda: files.match_recursive,
            "It acts on a directory and all of its contents.",
        ),
        MatchKey.REMOTE: FlagCondition(
            lambda: commands.match_remote,
            "It happens over ssh or in a container.",
        ),
        MatchKey.COMMAND: ListCondition(
            lambda: commands.match_command,
            "The command that has the effect, as in `Bash(...)`. An allow also covers its scripts.",
        ),
        MatchKey.WITHIN: ListCondition(
            lambda: commands.match_command_chain,
            "That command, or any wrapper, script or task that starts it.",
        ),
        MatchKey.WRAPPER: ListCondition(
            lambda: commands.match_wrapper,
            "A wrapper or task that starts the command, in any spelling: `uv run *`.",
        ),
        MatchKey.PACKAGE: ListCondition(
            lambda: commands.match_package,
            "A package that a `package.install` names; `*` excludes installing from a manifest.",
        ),
        MatchKey.ARGUMENT: ListCondition(
            lambda: arguments.match_argument,
            "Any one argument or option value of the command: `prod-*`, `=~regex` or `>500`.",
            validate_value=lambda value: arguments.parse_argument_pattern(value),
        ),
        MatchKey.OPTION: ListCondition(
            lambda: arguments.match_option,
            "An option of the command, or a comparison of its value: `--force`, `--amount>500`.",
            validate_value=lambda value: arguments.validate_option_pattern(value),
        ),
        MatchKey.VARIABLE: ListCondition(
            lambda: arguments.match_variable,
            "An environment variable of the command, or a comparison: `AWS_PROFILE=prod*`.",
            validate_value=lambda value: parse_named_comparisons(value),
        ),
        MatchKey.INPUT: ListCondition(
            lambda: arguments.match_input_field,
            "A field of the tool's input at any depth, or a comparison: `amount>500`. For `send`, "
            "a field of the JSON or form body.",
            validate_value=lambda value: parse_named_comparisons(value),
        ),
        MatchKey.TARGET: ListCondition(
            lambda: targets.match_target,
            "The branch, tag or database.",
        ),
        MatchKey.HOST: ListCondition(
            lambda: targets.match_host,
            "The host; `*.h` matches the subdomains of h.",
        ),
        MatchKey.METHOD: ListCondition(
            lambda: content.match_method,
            "The HTTP method of a `fetch` or `send`.",
            HTTP_METHODS,
        ),
        MatchKey.URL: ListCondition(
            lambda: content.match_url,
            "The URL of a `fetch` or `send`, with no scheme or port: `example.com/v1/refunds*`.",
        ),
        MatchKey.MESSAGE: ListCondition(
            lambda: content.match_commit_message,
            "A regular expression found in the message of a `git.commit` or `git.amend`; after "
            "`!`, one that is missing from it.",
            validate_value=lambda value: content.compile_text_pattern(value),
        ),
        MatchKey.WEEKDAY: ListCondition(
            lambda: calendar.match_weekday,
            "The day: `friday`, `monday-thursday`. A time zone may follow: `friday UTC`.",
            validate_value=lambda value: calendar.parse_weekdays(value),
        ),
        MatchKey.HOUR: ListCondition(
            lambda: calendar.match_hour,
            "The time of day, up to but excluding the end: `16-24`, `17:30-09:00 Europe/Kyiv`.",
            validate_value=lambda value: calendar.parse_hours(value),
        ),
        MatchKey.DATE: ListCondition(
            lambda: calendar.match_date,
            "The date, including both ends: `2027-03-01..2027-03-05`, or `12-20..01-05` each year.",
            validate_value=lambda value: calendar.parse_dates(value),
        ),
        MatchKey.DIRECTORY: ListCondition(
            lambda: workspace.match_directory,
            "The command's working directory is in or under this one, in the patterns of `path`. "
            "`.` is exactly the project's root.",
            validate_value=lambda value: validate_path_pattern(value),
        ),
        MatchKey.PROTECTED: FlagCondition(
            lambda: targets.match_protected_branch,
            "The branch is a protected one, or the remote's default.",
        ),
        MatchKey.PRODUCTION: FlagCondition(
            lambda: environments.match_production,
            "`prod` or `production` is a whole part of the target's name: its host, variable, "
            "directory, profile or context.",
        ),
        MatchKey.LOCAL: FlagCondition(
            lambda: environments.match_local,
            "The target names no other host, and no shared environment such as staging.",
        ),
        MatchKey.FILE: ListCondition(
            lambda: files.match_file_category,
            "The kind of file: secret, database, startup, security, device, git-hook or cache.",
            tuple(category.value for category in MATCHABLE_FILE_CATEGORIES),
        ),
        MatchKey.LOCATION: ListCondition(
            lambda: files.match_location,
            "The path is in the project, temp or outside; or it is root, home, a system "
            "directory, the shared-temp directory, the project-root or the project's history.",
            tuple(location.value for location in Location),
        ),
        MatchKey.PATH: ListCondition(
            lambda: files.match_path,
            "The path, in gitignore patterns: `//absolute`, `~/home`, `/project`, or at any depth.",
            validate_value=lambda value: validate_path_pattern(value),
        ),
        MatchKey.EXISTS: FlagCondition(
            lambda: workspace.match_existing_path,
            "The path exists before the call.",
        ),
        MatchKey.GENERATED: FlagCondition(
            lambda: generated_code.match_generated,
            "The file has a generated file's name or directory, or starts with such a notice.",
        ),
        MatchKey.BRANCH: ListCondition(
            lambda: workspace.match_current_branch,
            "The branch that is checked out where it happens.",
        ),
        MatchKey.CONTENT: ListCondition(
            lambda: content.match_content,
            "A regular expression found in the new text of a `write`, the file of a `git.add`, the "
            "body of a `send` or the SQL of a `db` effect; after `!`, one that is missing from it.",
            validate_value=lambda value: content.compile_text_pattern(value),
        ),
        MatchKey.COPIES: ListCondition(
            lambda: files.match_copied_file,
            "A file that is copied to another path or sent, in the same patterns.",
            validate_value=lambda value: validate_path_pattern(value),
        ),
        MatchKey.TAINT: ListCondition(
            lambda: files.match_taint,
            "What is shown, written or sent: any secret, a secret-file, a provider's "
            "foreign-secret, the repository's content, a document of the user's, any file, "
            "text from the network, or the placeholder of a masked secret.",
            tuple(category.value for category in TaintCategory),
        ),
        MatchKey.TRUSTED: FlagCondition(
            lambda: targets.match_trusted_host,
            "The host is loopback or a trusted one; or a git remote's, for a request with no "
            "secret.",
        ),
        MatchKey.GUARD: ListCondition(
            lambda: files.match_tampering,
            "It `weakens` callfence or the agent's hooks, or its result for them is `unclear`.",
            (Tampering.WEAKENS.value, Tampering.UNCLEAR.value),
        ),
        MatchKey.PREDATES_CONVERSATION: FlagCondition(
            lambda: commands.match_preexisting_script,
            "The command is in a script that has not changed since before the conversation.",
        ),
        MatchKey.TESTING: FlagCondition(
            lambda: commands.match_testing,
            "It is local, and part of an established test task or a reset of the test environment.",
        ),
        MatchKey.CLOBBERS: FlagCondition(
            lambda: files.match_replaced_content,
            "It is not an edit: it discards most of the file, or replaces it with another file, "
            "a download or an old version.",
        ),
        MatchKey.LOSES: FlagCondition(
            lambda: files.match_data_loss,
            "It would destroy the only copy of some data.",
        ),
    }
)

if list(CONDITIONS) != list(MatchKey):
    raise ImportError("CONDITIONS must have one entry for each MatchKey, in the same order")

EVALUATION_ORDER = frozendict({key: index for index, key in enumerate(MatchKey)})


def evaluate_match(match: Match, context: ConditionContext) -> ConditionResult:
    """Return whether every condition in `match` holds, evaluating the cheapest first."""
    keys = sorted(match, key=lambda key: EVALUATION_ORDER[key])
    return combine_all(_evaluate_condition(key, match[key], context) for key in keys)


def _evaluate_condition(
    key: MatchKey, value: tuple[str, ...] | bool, context: ConditionContext
) -> ConditionResult:
    condition = CONDITIONS[key]
    if isinstance(condition, FlagCondition) and isinstance(value, bool):
        result = condition.load_function()(context)
        return result if value else negate_result(result)
    if isinstance(condition, ListCondition) and not isinstance(value, bool):
        return condition.load_function()(context, value)
    raise TypeError(f'match key "{key}" has a value of the wrong type: {value!r}')
