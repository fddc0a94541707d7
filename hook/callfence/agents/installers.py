"""The agents that `callfence install --agent` supports besides Claude Code."""

import shutil
from collections.abc import Mapping

from callfence.agents.adapter import AgentName
from callfence.agents.codex.installer import CodexInstaller
from callfence.agents.copilot.installer import CopilotInstaller
from callfence.agents.gemini.installer import GeminiInstaller
from callfence.agents.installer import Installer, Terminal
from callfence.agents.opencode.installer import OpenCodeInstaller

INSTALLERS: Mapping[AgentName, Installer] = frozendict(
    {
        AgentName.CODEX: CodexInstaller(),
        AgentName.GEMINI: GeminiInstaller(),
        AgentName.COPILOT: CopilotInstaller(),
        AgentName.OPENCODE: OpenCodeInstaller(),
    }
)


def list_registered_agents(terminal: Terminal) -> list[AgentName]:
    return [name for name in INSTALLERS if any(INSTALLERS[name].iterate_registrations(terminal))]


def list_unregistered_agents(terminal: Terminal) -> list[AgentName]:
    """Return the agents on the terminal's PATH that callfence is not registered with."""
    registered_names = list_registered_agents(terminal)
    search_path = terminal.env.get("PATH", "")
    return [
        name
        for name in INSTALLERS
        if name not in registered_names and shutil.which(name, path=search_path)
    ]
