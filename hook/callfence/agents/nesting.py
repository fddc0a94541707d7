"""Recognize a process that was started from an agent's shell tool."""

from collections.abc import Mapping

# Each agent sets one of these for the commands that it runs. Only Claude Code also sets it for
# its hooks. callfence's plugin sets the last one for OpenCode 1.
SHELL_MARKER_VARIABLES = (
    "CLAUDECODE",
    "CODEX_THREAD_ID",
    "GEMINI_CLI_IN_SHELL",
    "COPILOT_AGENT_SESSION_ID",
    "OPENCODE_SESSION_ID",
    "CALLFENCE_AGENT_SHELL",
)


def is_inside_agent_shell(env: Mapping[str, str]) -> bool:
    return any(env.get(name) for name in SHELL_MARKER_VARIABLES)
