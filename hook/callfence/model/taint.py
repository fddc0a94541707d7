"""Taint sources: where a value that analysis cannot compute comes from."""

from collections.abc import Callable
from enum import Enum, auto
from typing import NamedTuple


class TaintKind(Enum):
    FILE = auto()  # `name` is the path
    SECRET = auto()  # `name` is the variable or the credential store
    ENVIRONMENT = auto()  # the values of all environment variables
    REPOSITORY = auto()  # content that git prints; `scope` says which
    NETWORK = auto()  # a response; `name` is the host
    DECODER = auto()  # the output of base64, gzip and similar programs
    SHELL = auto()  # the output of an interactive shell
    UNFILTERED_LIST = auto()  # every process, container or key, as from `docker ps -q`
    PROCESS_LIST = auto()  # every process of the shared program `name`, or all if that is empty


class RepositoryScope(Enum):
    """Which part of a repository a `TaintKind.REPOSITORY` source holds."""

    UNSPECIFIED = auto()
    PARTIAL_DIFF = auto()  # `git diff` with paths, revisions or formatting options
    COMPLETE_DIFF = auto()  # a patch that reproduces every uncommitted edit
    COMPLETE_TREE = auto()  # `git archive`


class Excerpt(NamedTuple):
    """The upper bound on how much of a file a filter such as `head` outputs."""

    max_length: int
    counts_bytes: bool = False  # the unit of `max_length` is otherwise lines


class TaintSource(NamedTuple):
    kind: TaintKind
    name: str = ""
    command_order: int = 0  # `Command.order` of the command that introduced it, or 0
    # For a recursive search of the directory `name`: whether it prints from a given file.
    file_filter: Callable[[str], bool] | None = None
    scope: RepositoryScope = RepositoryScope.UNSPECIFIED
    excerpt: Excerpt | None = None  # for a file; None if the value may hold all of it

    @property
    def is_secret(self) -> bool:
        """Whether it is secret by its kind. For a file, that depends on its path and content."""
        return self.kind in (TaintKind.SECRET, TaintKind.ENVIRONMENT)


ENVIRONMENT_TAINT = TaintSource(TaintKind.ENVIRONMENT, "the environment")
