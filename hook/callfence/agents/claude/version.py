"""Query the version of an installed Claude Code."""

import re
import subprocess

VERSION_TIMEOUT_SECONDS = 20
VERSION_PATTERN = re.compile(rb"(\d+)\.(\d+)\.(\d+)")


def get_client_version(claude_executable: str) -> tuple[int, ...]:
    """Return (major, minor, patch), or an empty tuple if the executable reports no version."""
    try:
        output = subprocess.check_output(
            [claude_executable, "--version"], input=b"", timeout=VERSION_TIMEOUT_SECONDS
        )
    except OSError, subprocess.SubprocessError:
        return ()
    version = VERSION_PATTERN.search(output)
    return tuple(map(int, version.groups())) if version else ()
