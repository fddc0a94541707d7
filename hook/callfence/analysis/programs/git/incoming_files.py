"""Report the untracked and ignored files that git overwrites with those of another revision."""

from collections.abc import Sequence

from callfence.analysis.programs.git.context import GitContext
from callfence.analysis.programs.git.path_matching import get_base_directory, matches_pathspec
from callfence.analysis.programs.git.reporting import report_discard
from callfence.facts.repository import Repository
from callfence.model.git_status import GitStatus
from callfence.model.paths import is_within
from callfence.model.symbols import is_concrete
from callfence.model.unknown import UnknownFactError
lazy from callfence.facts.git_collisions import find_collisions, find_possible_collisions

# git overwrites an untracked file only when forced, but treats ignored files as expendable.
UNFORCED_STATUSES = frozenset([GitStatus.IGNORED])
FORCED_STATUSES = UNFORCED_STATUSES | {GitStatus.UNTRACKED}


def report_forced_checkout(git: GitContext, revision: str, pathspecs: Sequence[str] = ()) -> None:
    """Report that `revision` is written over whatever is under `pathspecs`, or anywhere."""
    patterns = git.resolve_pathspecs(pathspecs) or [git.root]
    for path in _list_collisions(git, revision, base=""):
        if any(_is_selected(git, path, pattern) for pattern in patterns):
            report_discard(git, path, FORCED_STATUSES)


def report_checkout(git: GitContext, revision: str, base: str = "") -> None:
    """Report that the files of `revision` are written; with `base`, those changed since it."""
    if not git.args.has_option("--no-overwrite-ignore"):
        for path in _list_collisions(git, revision, base):
            report_discard(git, path, UNFORCED_STATUSES)


def report_merge(git: GitContext, revision: str) -> None:
    report_checkout(git, revision, base="HEAD")


def _list_collisions(git: GitContext, revision: str, base: str) -> list[str]:
    if git.repository is None:
        return []
    try:
        paths = _query_collisions(git, git.repository, revision, base)
    except UnknownFactError as error:
        return git.resolve_fact(error.unknown, [])
    return [path for path in paths if git.facts.overlay.path_exists(path)]


def _query_collisions(
    git: GitContext, repository: Repository, revision: str, base: str
) -> list[str]:
    if not is_concrete(revision):
        return find_possible_collisions(repository, git.facts.disk)
    revision = "@{-1}" if revision == "-" else revision
    return find_collisions(repository, git.facts.disk, revision, base)


def _is_selected(git: GitContext, path: str, pattern: str) -> bool:
    if "*" in pattern:
        return matches_pathspec(path, pattern)
    directory = get_base_directory(git.facts, pattern)
    return is_within(path, directory) or is_within(directory, path)
