"""Infer what a remote operation does from its name: an MCP tool or action, or a mutation."""

from collections.abc import Sequence
from enum import StrEnum
from functools import cache
from itertools import takewhile

from callfence.model.text import split_identifier
from callfence.storage.resources import load_resource

# What follows one of these is the object's container: `removeLabelsFromIssue`.
CONTAINER_PREPOSITIONS = ("from", "in", "on", "of")


class OperationVerb(StrEnum):
    """The keys of `[verbs]` in rules/mcp.toml."""

    DESTROY = "destroy"
    READ = "read"
    SEARCH = "search"
    WRITE = "write"
    EXECUTE = "execute"
    MOVE = "move"


def split_name(name: str) -> list[str]:
    """Return the words of the identifier `name`, each without a final s."""
    return [word.removesuffix("s") for word in split_identifier(name)]


def find_verb(words: Sequence[str]) -> OperationVerb | None:
    """Return the meaning of the first verb among `words`."""
    verbs = _load_verbs()
    return next((verbs[word] for word in words if word in verbs), None)


def is_destructive_name(words: Sequence[str], default_object: str = "") -> bool:
    """Return whether `words` name the destruction of something that is not trivial to recreate.

    `default_object` is what a bare verb acts on.
    """
    if find_verb(words) is not OperationVerb.DESTROY:
        return False
    if "by" in words:  # in `delete_by_label`, the last word is a filter
        return True
    phrase = list(takewhile(lambda word: word not in CONTAINER_PREPOSITIONS, words))
    nouns = [word for word in phrase if word not in _load_verbs()]
    trivial_objects = load_resource("mcp")["trivial_objects"].split()
    return (nouns[-1] if nouns else default_object) not in trivial_objects


@cache
def _load_verbs() -> dict[str, OperationVerb]:
    table = load_resource("mcp")["verbs"]
    return {verb: OperationVerb(key) for key, verbs in table.items() for verb in verbs.split()}
