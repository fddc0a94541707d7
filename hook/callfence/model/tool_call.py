"""One tool call, with everything needed to decide on it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
lazy from datetime import datetime

from callfence.model.app_paths import AppPaths
from callfence.model.conversation import Authorship, Conversation, EmptyConversation, NoAuthorship
from callfence.model.limits import Deadline
from callfence.model.operations import Operation, RunShell, RunUnsupportedShell

SHELL_POLICY_NAME = "Bash"  # policy files call every agent's shell tool by this name


class ToolLabel(NamedTuple):
    """How policy patterns and messages refer to a call. The engine never interprets it."""

    name: str
    arguments: Mapping[str, Any] = frozendict()  # for patterns such as `Agent(subagent_type:x)`
    subject: str = ""  # the main argument: a script, a path or a URL


class CallMetadata(NamedTuple):
    """Identifiers for the audit log and the snapshot store."""

    session_id: str = ""
    call_id: str = ""
    permission_mode: str = ""
    agent: str = ""  # the value of `--agent`, such as "codex"


NO_METADATA = CallMetadata()
NO_AUTHORSHIP = NoAuthorship()


@dataclass(frozen=True, kw_only=True)
class ToolCall:
    operations: tuple[Operation, ...]
    label: ToolLabel
    cwd: str
    project_dir: str
    app_paths: AppPaths
    env: Mapping[str, str] = frozendict()  # only gives variables their values
    conversation: Conversation = field(default_factory=EmptyConversation)
    authorship: Authorship = NO_AUTHORSHIP
    history_path: str = ""  # the file behind `conversation`, which self-protection covers
    is_unattended: bool = False  # no human would see an "ask"
    can_ask: bool = True  # False if the agent has no way to show one in any mode
    has_open_input: bool = False  # the agent can later write to a command's input, unchecked
    agent_judges_native_sentences: bool = False  # it applies the sentences in its own settings
    # For an example or a replayed call. A naive value is the wall-clock time in every time zone.
    simulated_time: datetime | None = None
    metadata: CallMetadata = NO_METADATA
    deadline: Deadline = field(default_factory=Deadline.from_now)

    @property
    def shell_script(self) -> str:
        """The script of its shell operation, or an empty string if it has none."""
        for operation in self.operations:
            if isinstance(operation, RunShell | RunUnsupportedShell):
                return operation.script
        return ""

    def with_shell_script(self, script: str) -> ToolCall:
        """Return a call that runs `script` in the same context."""
        label = ToolLabel(SHELL_POLICY_NAME, {"command": script}, script)
        return replace(self, operations=(RunShell(script),), label=label)
