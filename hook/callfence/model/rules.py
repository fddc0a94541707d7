"""The one rule type. Built-in rules, full rules, patterns and sentences all become a `Rule`."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from callfence.model.ordering import OrderedStrEnum

SELF_PROTECTION_ID_PREFIX = "callfence."
DEFAULT_PROTECTED_BRANCHES = ("main", "master", "trunk", "develop", "release/*")

# The question of a sentence whose action is read, but whose condition is not.
OPEN_CONDITION_QUESTION = "Does the sentence forbid it, given its condition?"


class Tier(OrderedStrEnum):
    """The list that a rule belongs to. A greater tier is stricter."""

    ALLOW = "allow"
    ASK = "ask"
    SOFT_DENY = "soft_deny"
    HARD_DENY = "hard_deny"


class Layer(OrderedStrEnum):
    """Who wrote a rule. A greater layer has more authority."""

    BUILT_IN = "built-in"
    PROJECT = "project"
    USER = "user"
    MANAGED = "managed"


class Mode(StrEnum):
    """What happens to a call that a rule matches."""

    ENFORCE = "enforce"
    AUDIT = "audit"  # it is logged, and runs


class RuleForm(StrEnum):
    """The syntax in which a rule was written."""

    FULL_RULE = "rule"
    PATTERN = "pattern"
    SENTENCE = "sentence"
    RULE_ID = "id"  # an allow entry that names other rules


class MatchKey(StrEnum):
    """The keys of a `match` table, in evaluation order: cheapest first."""

    EFFECT = "effect"
    TOOL = "tool"
    RECURSIVE = "recursive"
    REMOTE = "remote"
    COMMAND = "command"
    WITHIN = "within"
    WRAPPER = "wrapper"
    PACKAGE = "package"
    ARGUMENT = "argument"
    OPTION = "option"
    VARIABLE = "env"
    INPUT = "input"
    TARGET = "target"
    HOST = "host"
    METHOD = "method"
    URL = "url"
    MESSAGE = "message"
    WEEKDAY = "weekday"
    HOUR = "hour"
    DATE = "date"
    DIRECTORY = "directory"
    PROTECTED = "protected"
    PRODUCTION = "production"
    LOCAL = "local"
    FILE = "file"
    LOCATION = "place"
    PATH = "path"
    EXISTS = "exists"
    GENERATED = "generated"
    BRANCH = "branch"
    CONTENT = "content"
    COPIES = "copies"
    TAINT = "carries"
    TRUSTED = "trusted"
    GUARD = "guard"
    PREDATES_CONVERSATION = "established"
    TESTING = "testing"
    CLOBBERS = "clobbers"
    LOSES = "loses"


# Conditions that one effect must all meet. A value is a flag, or a tuple of alternatives.
type Match = Mapping[MatchKey, tuple[str, ...] | bool]


def get_match_values(match: Match, *keys: MatchKey) -> tuple[str, ...]:
    """Return the alternatives that `match` lists under `keys`. Flags and absent keys have none."""
    values = (match.get(key, ()) for key in keys)
    return tuple(text for value in values if not isinstance(value, bool) for text in value)


class RuleEnvironment(NamedTuple):
    """The `[environment]` values that apply to one rule."""

    protected_branches: tuple[str, ...] = DEFAULT_PROTECTED_BRANCHES
    trusted_hosts: tuple[str, ...] = ()
    root_dir: str = ""  # for a project's rule: the directory that its paths are relative to


DEFAULT_RULE_ENVIRONMENT = RuleEnvironment()


@dataclass(frozen=True, eq=False, kw_only=True)
class Rule:
    id: str
    tier: Tier
    mode: Mode | None = None  # its own or its file's; with none, it is enforced
    match: tuple[Match, ...] = ()  # the rule applies if any of these holds,
    unless: tuple[Match, ...] = ()  # and none of these does
    reason: str = ""  # `{what}` is replaced with the finding's evidence
    advice: str = ""  # a safe alternative; a command in backticks must itself pass
    request_phrases: tuple[str, ...] = ()  # the action in the words of someone who asks for it
    stop_examples: tuple[str, ...] = ()
    pass_examples: tuple[str, ...] = ()
    layer: Layer = Layer.BUILT_IN
    source_path: str = ""
    form: RuleForm = RuleForm.FULL_RULE
    text: str = ""  # the list entry as its author wrote it
    interpretation: str = ""  # for a sentence: its meaning in plain words
    judge_question: str = ""  # what a model must answer before a match counts
    lock_path: str = ""  # for a compiled sentence: the callfence.lock that holds this rule
    is_trusted: bool = True  # false for a project's unapproved sentence: the judge never sees it
    is_native: bool = False  # imported from the agent's own settings
    environment: RuleEnvironment = DEFAULT_RULE_ENVIRONMENT

    @property
    def is_self_protection(self) -> bool:
        """Whether it protects callfence itself. No list drops, moves or overrides such a rule."""
        return self.id.startswith(SELF_PROTECTION_ID_PREFIX)

    @property
    def is_audited(self) -> bool:
        return self.mode is Mode.AUDIT

    @property
    def is_unparsed(self) -> bool:
        """Whether it stands for a sentence, or a part of one, that only the judge can read."""
        return bool(self.judge_question) and not self.match

    @property
    def is_compilable(self) -> bool:
        """Whether its sentence has words that the grammar did not read."""
        return self.is_unparsed or OPEN_CONDITION_QUESTION in self.judge_question

    def is_overridable_from(self, layer: Layer) -> bool:
        """Return whether an exception made at `layer` may override this rule."""
        if self.tier is Tier.HARD_DENY or self.is_self_protection:
            return False
        return layer is not Layer.BUILT_IN and layer >= self.layer
