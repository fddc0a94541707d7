"""Where an agent's configuration registers callfence, in terms common to all agents."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple, Self

HOOK_TIMEOUT_SECONDS = 60
MIN_HOOK_TIMEOUT_SECONDS = 5  # a call that finds no worker can take this long
MILLISECONDS_PER_SECOND = 1000
SETTING_FIX = "Change or remove that setting."


class SettingsScope(StrEnum):
    USER = "user"
    PROJECT = "project"
    LOCAL = "local"
    MANAGED = "managed"


class SettingsFile(NamedTuple):
    scope: SettingsScope
    path: str


class Registration(NamedTuple):
    """A hook or plugin entry that runs callfence for tool calls."""

    file: SettingsFile
    command: str
    disabled_reason: str  # why the agent will not run it for every call; empty if it will
    fix: str = SETTING_FIX  # what resolves `disabled_reason`
    has_post_tool_event: bool = True  # False for a registration by release 0.1


class Obstacle(NamedTuple):
    """Why an agent will not run a registered hook for every call."""

    reason: str  # empty if nothing prevents it
    fix: str = SETTING_FIX

    @classmethod
    def for_edited_file(cls, file: SettingsFile) -> Self:
        reason = f"{file.path} differs from the file that this version of callfence writes"
        return cls(reason, "Run `callfence install` again, with the same options as before.")


def create_registration(
    file: SettingsFile,
    command: str,
    obstacles: Iterable[Obstacle],
    has_post_tool_event: bool = True,
) -> Registration:
    """Return a registration that is disabled by the first of `obstacles` that has a reason."""
    reason, fix = next((obstacle for obstacle in obstacles if obstacle.reason), Obstacle(""))
    return Registration(file, command, reason, fix, has_post_tool_event)
