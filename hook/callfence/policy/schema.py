"""The schema of callfence.toml. Importing pydantic is slow, so import this module lazily."""

import re
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    create_model,
    model_validator,
)

from callfence.model.durations import parse_duration
from callfence.model.rules import SELF_PROTECTION_ID_PREFIX, MatchKey, Mode, Tier
from callfence.model.snapshot_settings import DEFAULT_SNAPSHOT_SETTINGS
from callfence.policy.conditions.registry import CONDITIONS
from callfence.policy.examples import validate_example_text
from callfence.policy.match_tables import validate_match_value
from callfence.policy.policy import DEFAULT_JUDGE_MODEL
from callfence.policy.sources import TIERS_STRICTEST_FIRST

MODEL_CONFIG = ConfigDict(extra="forbid", strict=True)
TIER_NAMES = tuple(tier.value for tier in TIERS_STRICTEST_FIRST)
MODE_NAMES = tuple(mode.value for mode in Mode)
BRANCH_PREFIX = re.compile(r"^(?:refs/heads|origin)/")
HOST_GLOB_OR_IPV6_ADDRESS = re.compile(r"[\w*.-]+|[0-9a-fA-F:]+")
MAX_SNAPSHOT_LIMIT = 10**9  # excludes infinity
RULE_ID = re.compile(r"\w[\w.-]*")


def _create_list_type(item_type: Any) -> Any:
    """Return the type of a non-empty list, which may also be written as a single item."""
    wrap_single_item = BeforeValidator(
        lambda value: value if isinstance(value, list) else [value],
        json_schema_input_type=item_type | list[item_type],
    )
    return Annotated[list[item_type], Field(min_length=1), wrap_single_item]


def _create_validator(predicate: Callable[[Any], object], message: str) -> AfterValidator:
    def validate_value(value: Any) -> Any:
        if not predicate(value):
            raise ValueError(message)
        return value

    return AfterValidator(validate_value)


# These are plain assignments, since `type` aliases would appear in the published JSON schema.
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
TextList: Any = _create_list_type(Text)
ExampleText = Annotated[Text, AfterValidator(validate_example_text)]
TierName: Any = Literal[TIER_NAMES]
ModeName: Any = Literal[MODE_NAMES]
BranchGlob = Annotated[
    Text,
    _create_validator(lambda name: " " not in name, "is not a branch name"),
    AfterValidator(lambda name: BRANCH_PREFIX.sub("", name)),
]
HostGlob = Annotated[
    Text,
    _create_validator(
        HOST_GLOB_OR_IPV6_ADDRESS.fullmatch,
        "must be a host name such as api.example.com or *.example.com, with no scheme or port",
    ),
    AfterValidator(str.lower),
]
# No value of these keys is text, so a misplaced one can't be mistaken for a term.
KEYS_ALLOWED_AS_TERMS = ("snapshots", "programs", "masking")
# In TOML, a top-level key appended to the file becomes a key of the last table.
TermName = Annotated[
    str,
    _create_validator(
        lambda name: name not in PolicyFile.model_fields or name in KEYS_ALLOWED_AS_TERMS,
        "is misplaced",
    ),
]
RuleId = Annotated[
    Text,
    _create_validator(RULE_ID.fullmatch, "may contain only letters, digits, dots and dashes"),
    _create_validator(
        lambda name: not name.lower().startswith(SELF_PROTECTION_ID_PREFIX),
        f"can't begin with {SELF_PROTECTION_ID_PREFIX}",
    ),
]
ModelName = Annotated[str, StringConstraints(pattern=r"^\w\S*$")]


def _create_condition_field(key: MatchKey) -> Any:
    condition = CONDITIONS[key]
    value_type: Any = TextList
    if condition.is_flag:
        value_type = bool
    elif condition.choices:
        value_type = _create_list_type(Literal[condition.choices])
    elif condition.validate_value:
        # Spaces are significant in a regular expression, so they are not stripped.
        validator = AfterValidator(partial(validate_match_value, key))
        value_type = _create_list_type(Annotated[str, Field(min_length=1), validator])
    return value_type, Field(None, description=condition.description)


MatchTable = create_model(
    "Match",
    __config__=MODEL_CONFIG,
    **{key.value: _create_condition_field(key) for key in CONDITIONS},
)
MatchTables: Any = _create_list_type(
    Annotated[
        MatchTable, _create_validator(lambda table: table.model_fields_set, "has no conditions")
    ]
)


class FullRule(BaseModel):
    """A rule in the form that the built-in rules use."""

    model_config = MODEL_CONFIG

    id: RuleId = Field(description="A stable name, for reasons, the log and `allow` lists.")
    tier: TierName
    mode: ModeName = Field(
        default_factory=lambda: Mode.ENFORCE.value,
        description='With "audit", a call that it would stop is logged and runs. The default is '
        "the file's mode.",
    )
    match: MatchTables = Field(
        [],
        description="Conditions that one effect must all meet. With a list of tables, any one is "
        "enough. Without it, the rule stops the commands in `stops`, in any equivalent form.",
    )
    unless: MatchTables = Field([], description="Conditions that exempt an effect.")
    reason: Text = Field(
        "",
        description="What the agent is told. `{what}` is replaced with the affected files, branch "
        "or host.",
    )
    instead: Text = Field("", description="A safe alternative.")
    phrases: list[Text] = Field(
        [], description="The action in the words of someone who asks for it."
    )
    stops: list[ExampleText] = Field(
        [], description="Calls that the rule must stop; `callfence test` checks them."
    )
    passes: list[ExampleText] = Field([], description="Calls that the rule must not stop.")

    @model_validator(mode="after")
    def _require_match_or_examples(self) -> Self:
        if not self.match and not self.stops:
            raise ValueError(
                'needs `stops`, or a match such as match = { command = "fly deploy *" }'
            )
        if self.tier == Tier.ALLOW and self.mode == Mode.AUDIT:
            raise ValueError('has mode = "audit", which is only for a rule that denies or asks')
        return self


class Environment(BaseModel):
    model_config = MODEL_CONFIG

    protected_branches: list[BranchGlob] = Field(
        default=[],
        description="Branches to protect, in addition to the default ones. `*` matches any text.",
    )
    trusted_hosts: list[HostGlob] = Field(
        default=[],
        description="Hosts that may receive the project's content. `*.h` matches the subdomains "
        "of h.",
    )


def _parse_duration_value(value: object) -> int:
    return parse_duration(str(value))


Duration = Annotated[
    int,
    BeforeValidator(_parse_duration_value, json_schema_input_type=str),
    _create_validator(bool, "must be above 0"),
]
SnapshotLimit = Annotated[float, Field(gt=0, le=MAX_SNAPSHOT_LIMIT)]


class Snapshots(BaseModel):
    """The copies that `callfence undo` restores. Not for a project's policy."""

    model_config = MODEL_CONFIG

    enabled: bool = Field(default=DEFAULT_SNAPSHOT_SETTINGS.enabled, description="Take snapshots.")
    max_file_mb: SnapshotLimit = Field(
        default=DEFAULT_SNAPSHOT_SETTINGS.max_file_mb, description="A larger file is skipped."
    )
    max_snapshot_mb: SnapshotLimit = Field(
        default=DEFAULT_SNAPSHOT_SETTINGS.max_snapshot_mb,
        description="The total size of one snapshot's files. The largest ones are skipped.",
    )
    max_store_mb: SnapshotLimit = Field(
        default=DEFAULT_SNAPSHOT_SETTINGS.max_store_mb,
        description="The size of the whole store. The oldest snapshots are deleted.",
    )
    retention: Duration = Field(
        default_factory=lambda: DEFAULT_SNAPSHOT_SETTINGS.retention,
        description='A duration such as "36h", by default "7d". An older snapshot is deleted.',
    )


class PolicyFile(BaseModel):
    """A callfence policy. An entry is a sentence, a pattern, a rule id or "$defaults"."""

    model_config = MODEL_CONFIG | ConfigDict(title="callfence.toml")

    mode: ModeName = Field(
        Mode.ENFORCE.value,
        description='With "audit", a call that this file would stop is logged and runs. In the '
        "user's or the managed policy, that includes the built-in soft and ask rules.",
    )
    hard_deny: list[Text] = Field([], description="Denied, with no exceptions.")
    soft_deny: list[Text] = Field(
        [], description="Denied, unless the user asks for it directly or an allow entry covers it."
    )
    ask: list[Text] = Field([], description="The user is asked first.")
    allow: list[Text] = Field([], description="Exceptions to soft_deny and ask.")
    environment: Environment = Environment()
    snapshots: Snapshots = Snapshots()
    terms: dict[TermName, TextList] = Field(
        {}, description="What your own words in sentences mean: a command, a path or a host."
    )
    rule: list[FullRule] = []
    programs: dict[str, dict[str, Any]] = {}  # `spec_tables` validates them, if there are any
    worker: bool = Field(
        True, description="Keep a warm process for fast answers. Not for a project's policy."
    )
    masking: bool = Field(
        True, description="Mask secrets in the output of tools. Not for a project's policy."
    )
    judge_model: ModelName = Field(
        DEFAULT_JUDGE_MODEL,
        description="The model that judges sentences with no exact interpretation. Not for a "
        "project's policy.",
    )
