"""Where each agent other than Claude Code keeps a user's configuration."""

from collections.abc import Mapping


def get_codex_dir(home: str, env: Mapping[str, str]) -> str:
    return env.get("CODEX_HOME") or f"{home}/.codex"


def get_gemini_dir(home: str, env: Mapping[str, str]) -> str:
    return f"{env.get('GEMINI_CLI_HOME') or home}/.gemini"


def get_copilot_dir(home: str, env: Mapping[str, str]) -> str:
    return env.get("COPILOT_HOME") or f"{home}/.copilot"


def get_opencode_dir(home: str, env: Mapping[str, str]) -> str:
    return f"{env.get('XDG_CONFIG_HOME') or f'{home}/.config'}/opencode"


def get_cursor_dir(home: str, env: Mapping[str, str]) -> str:
    return f"{home}/.cursor"
