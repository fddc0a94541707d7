"""Host names in URLs and in scp-style addresses."""

import re
from typing import NamedTuple

from callfence.model.symbols import UNKNOWN, is_concrete

AUTHORITY = re.compile(r"(?:[\w+.-]+://)?(?:[^/?#\\]*@)?(\[[^\]]*\]|[^/:?#\\]*)")
REMOTE_PATH = re.compile(r"(\w+://[^/]*)(.*)|([^/:]+):(.*)", re.DOTALL)
LOOPBACK_HOST = re.compile(
    r"(?:.*\.)?localhost|127(?:\.\d+){1,3}|0\.0\.0\.0|::1|host\.docker\.internal"
)


class RemotePath(NamedTuple):
    host: str
    path: str


def parse_host(url: str) -> str:
    """Return the lowercase host of a URL or of `user@host:path`; `UNKNOWN` if it is symbolic."""
    match = AUTHORITY.match(url.strip())
    host = (match[1] if match else "").strip("[]").rstrip(".").lower()
    return host if is_concrete(host) else UNKNOWN


def parse_request_host(url: str) -> str:
    """Like `parse_host`, but a missing host is `UNKNOWN`, except in HTTPie's `:3000/path`."""
    return parse_host(url) or ("localhost" if url.startswith(":") else UNKNOWN)


def parse_remote_path(word: str) -> RemotePath | None:
    """Split `user@host:path` or `s3://bucket/key`. Return None for a local path."""
    match = REMOTE_PATH.fullmatch(word)
    if not match:
        return None
    return RemotePath(parse_host(match[1] or match[3]), match[2] or match[4] or "")


def is_loopback_host(host: str) -> bool:
    return LOOPBACK_HOST.fullmatch(host) is not None
