"""The locations of callfence's own files. A call's environment never selects them."""

import sys
from typing import NamedTuple, Self

POLICY_FILE_NAME = "callfence.toml"

if sys.platform == "darwin":
    DEFAULT_MANAGED_DIR = "/Library/Application Support/ClaudeCode"
else:
    DEFAULT_MANAGED_DIR = "/etc/claude-code"


class AppPaths(NamedTuple):
    home: str
    config_dir: str  # holds the user's callfence.toml
    state_dir: str  # holds the audit log, trust pins, the pause file and caches
    managed_dir: str  # holds the administrator's callfence.toml
    claude_executable: str  # the client that the judge runs; empty to search the usual directories

    @property
    def snapshot_dir(self) -> str:
        return f"{self.state_dir}/snapshots"

    @classmethod
    def from_home(
        cls,
        home: str,
        config_dir: str = "",
        state_dir: str = "",
        managed_dir: str = "",
        claude_executable: str = "",
    ) -> Self:
        """Return the paths for `home`, with the default for each empty argument."""
        return cls(
            home,
            config_dir or f"{home}/.claude",
            state_dir or f"{home}/.local/state/callfence",
            managed_dir or DEFAULT_MANAGED_DIR,
            claude_executable,
        )
