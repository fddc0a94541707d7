"""The supported agents, and the policy loader that imports rules from all their settings."""

from callfence.agents.adapter import Adapter, AgentName
from callfence.agents.claude.adapter import ClaudeAdapter
from callfence.agents.claude.policy_settings import ClaudeSettings
from callfence.agents.events import EventDocument
from callfence.agents.protected_files import OtherAgentSettings
from callfence.model.app_paths import AppPaths
from callfence.policy import loader
from callfence.policy.agent_settings import AgentSettings
from callfence.policy.policy import Policy
lazy from callfence.agents.codex.adapter import CodexAdapter
lazy from callfence.agents.copilot.adapter import CopilotAdapter
lazy from callfence.agents.cursor.adapter import CursorAdapter
lazy from callfence.agents.gemini.adapter import GeminiAdapter
lazy from callfence.agents.opencode.adapter import OpenCodeAdapter

AGENT_SETTINGS: tuple[AgentSettings, ...] = (ClaudeSettings(), OtherAgentSettings())
DEFAULT_AGENT = AgentName.CLAUDE  # of a registered command that has no `--agent`
GEMINI_TOOL_EVENT_NAMES = ("BeforeTool", "AfterTool")


def get_adapter(agent: str = "") -> Adapter:
    """Return the adapter for a value of `--agent`. Raises `ValueError` if it is unknown."""
    match AgentName(agent or DEFAULT_AGENT):
        case AgentName.CLAUDE:
            return ClaudeAdapter()
        case AgentName.CODEX:
            return CodexAdapter()
        case AgentName.GEMINI:
            return GeminiAdapter()
        case AgentName.COPILOT:
            return CopilotAdapter()
        case AgentName.OPENCODE:
            return OpenCodeAdapter()
        case AgentName.CURSOR:
            return CursorAdapter()


def select_adapter(agent: str, document: EventDocument) -> Adapter:
    """Return the adapter for `document`. Other agents run Claude Code's registered command too."""
    if agent not in ("", AgentName.CLAUDE):
        return get_adapter(agent)
    if "cursor_version" in document or document.keys() >= {"conversation_id", "workspace_roots"}:
        return get_adapter(AgentName.CURSOR)
    if document.get("hook_event_name") in GEMINI_TOOL_EVENT_NAMES:  # after `gemini hooks migrate`
        return get_adapter(AgentName.GEMINI)
    if "timestamp" in document and "transcript_path" not in document:
        return get_adapter(AgentName.COPILOT)
    return get_adapter(AgentName.CLAUDE)


def load_policy(app_paths: AppPaths, project_dir: str) -> Policy:
    """Return the policy in force in `project_dir`. Errors become its diagnostics."""
    return loader.load_policy(app_paths, project_dir, AGENT_SETTINGS)
