"""The known part of Claude Code's settings schema. Unknown keys are valid.

Claude Code ignores a whole file, hooks included, if one value has the wrong type.
Importing this module loads pydantic, so import it lazily.
"""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from callfence.storage.json_documents import JsonObject

# By pydantic's error type.
ERROR_DESCRIPTIONS = frozendict(
    string_type="must be text",
    bool_type="must be true or false",
    float_type="must be a number",
    list_type="must be a list",
    dict_type="must be an object",
    model_type="must be an object",
    greater_than="must be above 0",
)


class Section(BaseModel):
    """Defaults only make keys optional: the validated values are never read."""

    model_config = ConfigDict(strict=True, alias_generator=to_camel)


class HookHandler(Section):
    type: Literal["agent", "command", "http", "mcp_tool", "prompt"] = "command"
    command: str = ""
    args: list[str] = []
    prompt: str = ""
    url: str = ""
    timeout: Annotated[float, Field(gt=0)] = 1
    on_failure: Literal["block", "continue"] = "continue"
    status_message: str = ""
    condition: Annotated[str, Field(alias="if")] = ""
    is_async: Annotated[bool, Field(alias="async")] = False
    once: bool = False

    @model_validator(mode="after")
    def check_required_keys(self) -> Self:
        if "type" not in self.model_fields_set:
            raise ValueError("has no type")
        if self.type == "command" and "command" not in self.model_fields_set:
            raise ValueError("has no command")
        return self


class HookGroup(Section):
    matcher: str = ""
    hooks: list[HookHandler] = []


class AutoMode(Section):
    environment: list[str] = []
    allow: list[str] = []
    soft_deny: Annotated[list[str], Field(alias="soft_deny")] = []
    hard_deny: Annotated[list[str], Field(alias="hard_deny")] = []


class Permissions(Section):
    default_mode: str = ""
    additional_directories: list[str] = []
    allow: list[Any] = []
    ask: list[Any] = []
    deny: list[Any] = []


class Sandbox(Section):
    enabled: bool = False
    excluded_commands: list[str] = []
    network: JsonObject = {}
    filesystem: JsonObject = {}


class Settings(Section):
    hooks: dict[str, list[HookGroup]] = {}
    auto_mode: AutoMode = AutoMode()
    permissions: Permissions = Permissions()
    sandbox: Sandbox = Sandbox()
    cleanup_period_days: float = 0
    env: JsonObject = {}
    enabled_plugins: JsonObject = {}
    status_line: JsonObject = {}
    attribution: JsonObject = {}
    enabled_mcpjson_servers: list[str] = []
    disabled_mcpjson_servers: list[str] = []
    model: str = ""
    api_key_helper: str = ""
    output_style: str = ""
    language: str = ""
    disable_all_hooks: bool = False
    allow_managed_hooks_only: bool = False
    include_co_authored_by: bool = False
    enable_all_project_mcp_servers: bool = False
    always_thinking_enabled: bool = False


def find_schema_error(document: JsonObject) -> str:
    """Return why Claude Code would ignore `document`, or an empty string if no reason is known."""
    try:
        Settings.model_validate(document)
    except ValidationError as error:
        details = error.errors()[0]
        return f"{_format_key_path(details['loc'])} {_describe_error(details)}"
    return ""


def _format_key_path(location: tuple[int | str, ...]) -> str:
    parts = (f"[{key}]" if isinstance(key, int) else f".{key}" for key in location)
    return "".join(parts).removeprefix(".")


def _describe_error(details: ErrorDetails) -> str:
    match details["type"]:
        case "literal_error":
            choices = re.findall(r"'(\w+)'", details["ctx"]["expected"])
            return f"must be one of {', '.join(choices)}"
        case "value_error":
            return str(details["ctx"]["error"])
        case error_type:
            return ERROR_DESCRIPTIONS.get(error_type, f"is invalid: {details['msg']}")
