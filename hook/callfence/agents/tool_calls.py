"""Build a `ToolCall` from the parts that an adapter has found in an event."""

from collections.abc import Mapping

from callfence.agents.events import EventDocument
from callfence.agents.messages import MessageConversation, MessageHistory
from callfence.agents.tool_inputs import ToolTranslation
from callfence.model.app_paths import AppPaths
from callfence.model.paths import expand_home, join_normalized
from callfence.model.tool_call import CallMetadata, ToolCall
from callfence.storage.json_documents import get_string


def get_directory(document: EventDocument, key: str, default: str) -> str:
    """Return the absolute path under `key`, or else `default`."""
    directory = get_string(document, key)
    return directory if directory.startswith("/") else default or "/"


def create_tool_call(
    translation: ToolTranslation,
    metadata: CallMetadata,
    history: MessageHistory,
    *,
    cwd: str,
    project_dir: str,
    env: Mapping[str, str],
    app_paths: AppPaths,
    can_ask: bool = False,
    has_open_input: bool = False,
) -> ToolCall:
    return ToolCall(
        operations=translation.operations,
        label=translation.label,
        cwd=join_normalized(cwd, expand_home(translation.directory, app_paths.home)),
        project_dir=project_dir,
        app_paths=app_paths,
        env=env,
        conversation=MessageConversation(history, env),
        history_path=history.path,
        is_unattended=not can_ask,
        can_ask=can_ask,
        has_open_input=has_open_input,
        metadata=metadata,
    )
