"""The programs for which an unset variable may name a host.

Such a variable may be exported where callfence cannot see it, as in a shell's start-up file.
Expanding it to nothing would hide the transfer.
"""

import os
from collections.abc import Sequence

# With the variable empty these only fail, so that reading needs no analysis.
REQUEST_CLIENTS = frozenset(
    ["curl", "wget", "http", "https", "xh", "nc", "ncat", "netcat", "socat", "telnet"]
)
# With the variable empty these may still act, on another host or path, so both readings count.
REMOTE_CLIENTS = frozenset(["ssh", "scp", "sftp", "rsync"])
WRAPPERS = frozenset(["sudo", "doas", "env", "timeout", "nohup", "nice", "command", "exec"])


def runs_client(argv: Sequence[str], clients: frozenset[str]) -> bool:
    """Return whether `argv` runs one of `clients`, directly or through a common wrapper."""
    candidates = argv if argv and argv[0] in WRAPPERS else argv[:1]
    return any(os.path.basename(word) in clients for word in candidates)
