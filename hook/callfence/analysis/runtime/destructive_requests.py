"""Recognize the HTTP requests that delete data: by method, endpoint or GraphQL mutation."""

import re
from collections.abc import Iterator

from callfence.analysis.runtime.operation_names import is_destructive_name, split_name

DELETE_METHOD = "DELETE"
METHOD_OVERRIDE = re.compile(
    r"""(?:x-http-method(?:-override)?|x-method-override|\b_method)["']?\s*[:=]\s*["']?delete\b""",
    re.IGNORECASE,
)
# The last part of an RPC-style path: `/files/delete_v2`, `/_delete_by_query`, `:batchDelete`.
DELETING_ENDPOINT = re.compile(r"(?i)delete|destroy|purge|truncate|wipe")
# A document is the whole body, or the value of a `query` member, field or variable.
MUTATION_START = re.compile(
    r"""(?:\A|\bquery["']?\s*:?[:=]\s*(?:["']|@\S+)?)(?:\s|\\[nrt])*+"""
    r"mutation\b[\w\s]{0,100}+(?:\([^(){}]{0,2000}+\))?(?:\s|\\[nrt])*+\{"
)
JSON_ESCAPE = re.compile(r"\\([nrt]|.)")
GRAPHQL_TOKEN = re.compile(r'"(?:[^"\\\n]|\\.)*+"|#.*|\w+\s*:|\w+|[{}()]')


def is_destructive_request(method: str, url: str, body: str, headers: str) -> bool:
    method = method.upper()
    if method == DELETE_METHOD or METHOD_OVERRIDE.search(f"{url}\n{headers}\n{body}"):
        return True
    if method == "POST" and _is_deleting_endpoint(url):
        return True
    return has_destructive_mutation(body)


def has_destructive_mutation(body: str) -> bool:
    """Return whether `body` holds a GraphQL mutation with a top-level field that destroys data."""
    for start in MUTATION_START.finditer(body):
        document = body[start.end() :]
        if start[0].lstrip().startswith(('query"', "query'")):  # inside a JSON string
            document = JSON_ESCAPE.sub(_decode_escape, document)
        if any(is_destructive_name(split_name(field)) for field in _list_fields(document)):
            return True
    return False


def _is_deleting_endpoint(url: str) -> bool:
    _, *segments = url.partition("://")[2].partition("?")[0].rstrip("/").split("/")
    if not segments or not DELETING_ENDPOINT.search(segments[-1]):
        return False
    return is_destructive_name(split_name(segments[-1]))


def _decode_escape(escape: re.Match[str]) -> str:
    return "\n" if escape[1] in "nrt" else escape[1]


def _list_fields(selection_set: str) -> Iterator[str]:
    """Yield the top-level fields, without aliases. `selection_set` starts after its brace."""
    depth = 0
    for match in GRAPHQL_TOKEN.finditer(selection_set):
        token = match[0]
        if token in ("{", "("):
            depth += 1
        elif token in ("}", ")"):
            depth -= 1
            if depth < 0:
                return
        elif depth == 0 and token.isidentifier():
            yield token
