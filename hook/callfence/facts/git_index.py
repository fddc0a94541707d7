"""Finds the edits that `git status` misses, from git's own listing of its index.

git compares timestamps to the second. It rechecks a file whose modification time is recent, but
not one that a timestamp-preserving tool rewrote within the same second and at the same size.
Nor does it check a file marked assume-unchanged or skip-worktree.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from callfence.facts.filesystem import FileSystem
from callfence.model.git_status import GitStatus

INDEX_QUERY = ("ls-files", "-z", "-v", "--stage", "--debug")
# A regular file with no conflict. The lookahead skips the usual entry: tag H, and equal times.
INDEX_ENTRY = re.compile(
    r"^(?!H [^\0]*+\0  ctime: (\d++):\d++\n  mtime: \1:)"
    r"(?P<tag>[HhSs]) 100\d++ (?P<blob_id>\w++) 0\t(?P<name>[^\0]*+)\0"
    r"  ctime: (?P<seconds>\d++):(?P<nanoseconds>\d++)",
    re.MULTILINE,
)
STATUS_BY_TAG = frozendict(
    {
        "H": GitStatus.EDITED,
        "h": GitStatus.ASSUMED_UNCHANGED,
        "S": GitStatus.SKIPPED,
        "s": GitStatus.SKIPPED,
    }
)


class UnverifiedFile(NamedTuple):
    path: str
    blob_id: str  # in the index
    status_if_edited: GitStatus


def find_unverified_files(disk: FileSystem, root: str, listing: str) -> Iterator[UnverifiedFile]:
    """Yield the files in `listing`, the output of `INDEX_QUERY`, whose content must be compared."""
    for entry in INDEX_ENTRY.finditer(listing):
        path = f"{root}/{entry['name']}"
        status = STATUS_BY_TAG[entry["tag"]]
        seconds, nanoseconds = divmod(disk.get_change_time_ns(path), 10**9)
        is_same_second = seconds == int(entry["seconds"])
        is_changed_unnoticed = is_same_second and nanoseconds != int(entry["nanoseconds"])
        if seconds and (status is not GitStatus.EDITED or is_changed_unnoticed):
            yield UnverifiedFile(path, entry["blob_id"], status)
