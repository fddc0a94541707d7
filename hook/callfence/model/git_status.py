"""The states in which git can hold, or fail to hold, a file's content."""

from enum import Enum, auto

DETACHED_HEAD = "HEAD"  # in place of a branch name: the commits of a worktree that has no branch


class GitStatus(Enum):
    STAGED = auto()  # differs from HEAD in the index only
    EDITED = auto()  # differs from the index in the work tree
    DELETED = auto()
    ASSUMED_UNCHANGED = auto()  # edited, but so marked: git overwrites it, and never saves it
    SKIPPED = auto()  # edited, but marked skip-worktree, so that git commands leave it alone
    UNTRACKED = auto()
    IGNORED = auto()
    CONFLICT = auto()  # as a merge wrote it, so git can reproduce it
    RESOLVED = auto()  # a conflict that someone has edited since
    # The remaining members describe more than one file, and are not reported by `git status`.
    IGNORED_DATA = auto()  # the ignored files that hold data, and ignored nested repositories
    UNPUSHED = auto()  # commits that no remote has; selecting it includes nested repositories
    UNKNOWN = auto()  # git could not be queried


UNSTAGED_STATUSES = frozenset([GitStatus.EDITED])
TRACKED_STATUSES = UNSTAGED_STATUSES | {GitStatus.STAGED}
UNIGNORED_STATUSES = TRACKED_STATUSES | {GitStatus.UNTRACKED}
ADDABLE_STATUSES = UNIGNORED_STATUSES | {GitStatus.IGNORED}
WORK_TREE_STATUSES = ADDABLE_STATUSES | {GitStatus.SKIPPED}
# Everything that a plain recursive delete destroys.
UNCOMMITTED_OR_UNPUSHED_STATUSES = WORK_TREE_STATUSES | {GitStatus.UNPUSHED}
