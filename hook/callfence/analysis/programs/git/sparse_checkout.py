"""`git sparse-checkout`, which deletes the ignored files in the directories that it removes."""

from callfence.analysis.programs.git.context import GitContext, create_git_handler
from callfence.analysis.programs.git.reporting import report_delete
from callfence.analysis.runtime.paths import resolve_path
from callfence.model.git_status import GitStatus
from callfence.model.paths import is_within, iterate_parents

# git keeps the edits that it notices, and untracked files.
REMOVED_STATUSES = frozenset([GitStatus.IGNORED, GitStatus.SKIPPED, GitStatus.ASSUMED_UNCHANGED])


def analyze_sparse_checkout(git: GitContext) -> None:
    verb, *names = git.args.operands or [""]
    repository = git.repository
    if verb not in ("set", "init") or git.args.has_option("--no-cone") or repository is None:
        return
    overlay = git.facts.overlay
    kept_directories = [overlay.resolve_path(resolve_path(git.context, name)) for name in names]

    def is_outside_cone(directory: str) -> bool:
        return directory != git.root and not any(
            is_within(directory, kept) or is_within(kept, directory) for kept in kept_directories
        )

    statuses = git.resolve_fact(repository.get_statuses(git.root), {})
    for path, status in statuses.items():
        if status not in REMOVED_STATUSES:
            continue
        directories = [name for name in iterate_parents(path) if is_within(name, git.root)]
        # git removes the outermost such directory, provided that it is tracked.
        removed_directory = next(filter(is_outside_cone, reversed(directories)), None)
        if removed_directory and _is_tracked(git, removed_directory):
            report_delete(git, path, REMOVED_STATUSES)


def _is_tracked(git: GitContext, directory: str) -> bool:
    if git.repository is None:
        return False
    return bool(git.resolve_fact(git.repository.list_files(git.root, [], [directory]), ""))


HANDLERS = frozendict({"git-sparse-checkout": create_git_handler(analyze_sparse_checkout)})
