"""The values that the store holds.

Every scan compares the disk with the baseline, which is the last observed version of each file,
and appends the differences to a journal. A call owns the changes between its two scans.
"""

import stat
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from callfence.model.paths import is_within

UNSAVED_ID_PREFIX = "unsaved:"
STASH_REF_PREFIX = "refs/stash/"  # followed by the commit id, since a stash has no stable name
BRANCH_REF_PREFIX = "refs/heads/"
SHORT_COMMIT_LENGTH = 12


class SnapshotError(Exception):
    """The store cannot be used. The message says why."""


class Version(NamedTuple):
    """The state of a path, an index entry or a ref."""

    mode: int  # as in `st_mode`; 0 if it does not exist
    # The id that git gives to the bytes, or to a link's target; a ref's commit; empty for a
    # directory or a special file.
    content_id: str = ""

    @property
    def exists(self) -> bool:
        return self.mode != 0

    @property
    def is_directory(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_unsaved(self) -> bool:
        """Whether its content was never read, so that `content_id` derives from its metadata."""
        return self.content_id.startswith(UNSAVED_ID_PREFIX)


ABSENT = Version(0)
UNOBSERVED = Version(stat.S_IFREG, UNSAVED_ID_PREFIX)  # no scan covered the path


class Area(StrEnum):
    FILE = "file"
    INDEX = "index"  # a staged version that is in neither HEAD nor the work tree
    REF = "ref"
    REPOSITORY = "repository"  # a `.git` directory with commits, which is never saved


class Author(StrEnum):
    UNCONFIRMED = "unconfirmed"  # no call that was running at the time has finished
    AGENT = "agent"
    USER = "user"  # it was observed during a call, but made before that call began to run


class Change(NamedTuple):
    area: Area
    path: str  # absolute, or the name of a ref
    root: str  # the scanned directory that contains it; empty if there is none
    before: Version
    after: Version
    is_lossy: bool  # it replaces or removes something, unlike a new file or a new commit
    committed_id: str = ""  # the blob that HEAD has for `path`, if that is known
    change_time: float = 0  # from the filesystem; 0 if unknown
    author: Author = Author.UNCONFIRMED
    is_target: bool = False  # analysis predicted that its call changes `path`
    call_number: int | None = None
    sequence: int = 0  # its position in the journal

    @property
    def is_stash_removal(self) -> bool:
        return self.is_lossy and self.path.startswith(STASH_REF_PREFIX)


class Skipped(NamedTuple):
    """A file or directory whose content a snapshot lacks."""

    path: str
    reason: str
    is_tracked: bool = False


@dataclass(frozen=True, kw_only=True)
class Scope:
    """What is scanned before and after a call. Paths are absolute and resolved."""

    roots: tuple[str, ...] = ()  # repositories and directories that it may change anywhere
    targets: frozenset[str] = frozenset()  # paths that it is predicted to change
    reported_paths: tuple[str, ...] = ()  # whose loss a rule has already reported
    needs_full_listing: bool = False  # even in a large repository
    applies_stash: bool = False  # what it writes may come from a stash
    drops_stash: bool = False  # it is predicted to, so the rules have judged that
    opens_store: bool = False  # it runs `callfence undo` or `callfence snapshots`

    def covers_change(self, change: Change) -> bool:
        path = change.path if change.area is Area.FILE else change.root
        return path in self.targets or any(is_within(path, root) for root in self.roots)


class CallState(StrEnum):
    OPEN = "open"
    FINISHED = "finished"
    ABANDONED = "abandoned"  # its post-tool event never arrived
    # These are not calls. They hold changes that were made between calls.
    EXTERNAL_LOSS = "external"  # files that were deleted, emptied or reverted
    EXTERNAL_EDIT = "external_edit"  # files that were overwritten

    @property
    def is_external(self) -> bool:
        return self in (CallState.EXTERNAL_LOSS, CallState.EXTERNAL_EDIT)


class CallSummary(NamedTuple):
    """How listings describe and filter a call."""

    session_id: str
    project_dir: str
    command: str  # redacted
    verdict: str = ""
    rule_id: str = ""
    is_undo: bool = False


@dataclass(frozen=True, kw_only=True)
class CallRecord:
    number: int  # increases with the start time
    id: str  # what the user passes to `callfence undo`
    summary: CallSummary
    scope: Scope
    state: CallState
    start_time: float
    last_prior_sequence: int  # of the journal when its first scan was complete
    skipped: tuple[Skipped, ...]

    @property
    def undo_command(self) -> str:
        return f"callfence undo {self.id}"
