"""`git clean`."""

from collections.abc import Callable

from callfence.analysis.programs.git.context import GitContext, create_git_handler
from callfence.analysis.programs.git.path_matching import (
    clamp_to_directory,
    get_base_directory,
    matches_pathspec,
)
from callfence.analysis.programs.git.reporting import discard_changes, report_delete
from callfence.analysis.programs.ignore_patterns import (
    compile_ignore_patterns,
    compile_unignored_paths,
)
from callfence.facts.filesystem import FileKind
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import WorkTreeEffect
from callfence.model.git_status import (
    UNCOMMITTED_OR_UNPUSHED_STATUSES,
    WORK_TREE_STATUSES,
    GitStatus,
)
from callfence.model.paths import is_within
from callfence.model.unknown import Unknown

type StatusPredicate = Callable[[str, GitStatus], bool]


def analyze_clean(git: GitContext) -> None:
    args = git.args
    is_forced = args.has_option("--force") or not git.is_config_enabled(
        "clean.requireforce", default=True
    )
    if not is_forced or args.has_option("-i"):
        return
    is_selected = _compile_selection(git)
    for pathspec in git.resolve_pathspecs(args.operands or ["."]):
        _clean_pathspec(git, pathspec, is_selected)


def _clean_pathspec(git: GitContext, pathspec: str, is_selected: StatusPredicate) -> None:
    facts = git.facts
    directory = get_base_directory(facts, pathspec)
    statuses = git.repository.get_reported_statuses(directory) if git.repository else None
    if statuses is None or isinstance(statuses, Unknown):  # without the listing, assume the worst
        statuses = {}
        discard_changes(git, [pathspec])
    candidates = {
        path: GitStatus.UNTRACKED
        for path in facts.overlay.list_created_paths()
        if is_within(path, directory) and not facts.disk.path_exists(path)
    }
    stashed_statuses = _get_stashed_statuses(git, directory)
    candidates.update(
        (path, status)
        for path, status in statuses.items()
        # A stash leaves nested repositories in place.
        if status not in stashed_statuses or _removes_nested_repositories(git)
    )
    lost_statuses = WORK_TREE_STATUSES
    if _removes_nested_repositories(git):
        lost_statuses = UNCOMMITTED_OR_UNPUSHED_STATUSES
    for path, status in candidates.items():
        if "*" in pathspec and not matches_pathspec(path, pathspec):
            continue
        if is_selected(path, status) and _can_remove(git, path):
            report_delete(git, clamp_to_directory(path, directory), lost_statuses)


def _get_stashed_statuses(git: GitContext, directory: str) -> frozenset[GitStatus]:
    """Return the statuses of which the preceding command has stashed every file in `directory`."""
    command = git.context.command
    for change in reversed(git.facts.effect_log.local_changes):
        if change.command is command:
            continue
        is_stashed = (
            change.kind is EffectKind.GIT_STASH
            and change.command.order == command.order - 1
            and change.command.always_precedes(command)
            and not change.command.operands
            and is_within(directory, change.target)
            and git.facts.repositories.find_repository(change.target) is git.repository
        )
        return (
            change.git_statuses
            if is_stashed and isinstance(change, WorkTreeEffect)
            else frozenset()
        )
    return frozenset()


def _compile_selection(git: GitContext) -> StatusPredicate:
    """Return a predicate for the files that `-x`, `-X` and `--exclude` select for removal.

    `--exclude` adds ignore rules that take precedence over the standard ones, which `-x` disables.
    `-X` removes the files that are then ignored, and the other forms remove those that are not.
    """
    args = git.args
    patterns = args.get_values("--exclude")
    is_excluded = compile_ignore_patterns(git.facts, patterns, git.root)
    # Only a negated pattern can undo the standard rules, for which `*` stands here.
    has_negation = any(pattern.startswith("!") for pattern in patterns)
    overriding_patterns = ["*", *patterns] if has_negation else []
    remains_ignored = compile_ignore_patterns(git.facts, overriding_patterns, git.root)
    is_unignored = compile_unignored_paths(git.facts, git.root)

    def is_selected(path: str, status: GitStatus) -> bool:
        if status not in (GitStatus.UNTRACKED, GitStatus.IGNORED):
            return False
        if status is GitStatus.IGNORED and not args.has_option("-x") and not is_unignored(path):
            is_ignored = not has_negation or remains_ignored(path)
        else:
            is_ignored = is_excluded(path)
        return is_ignored if args.has_option("-X") else not is_ignored

    return is_selected


def _can_remove(git: GitContext, path: str) -> bool:
    disk = git.facts.disk
    if disk.path_exists(f"{path}/.git"):
        return _removes_nested_repositories(git)
    removes_directories = git.args.has_option("-d", "-X") or bool(git.args.operands)
    return removes_directories or disk.get_kind(path) is not FileKind.DIRECTORY


def _removes_nested_repositories(git: GitContext) -> bool:
    return git.args.canonical_words.count("--force") > 1


HANDLERS = frozendict({"git-clean": create_git_handler(analyze_clean)})
