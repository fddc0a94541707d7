"""The git subcommands that overwrite or remove files in the work tree."""

import os
from collections.abc import Sequence

from callfence.analysis.programs.git.context import GitContext, create_git_handler
from callfence.analysis.programs.git.incoming_files import report_checkout, report_forced_checkout
from callfence.analysis.programs.git.reporting import (
    discard_changes,
    discard_staged_changes,
    discard_unnoticed_edits,
    report_branch_reset,
    report_delete,
)
from callfence.analysis.runtime.file_access import create_directory, write_file
from callfence.analysis.runtime.paths import is_file, path_exists, resolve_path
from callfence.model.effect_kinds import EffectKind
from callfence.model.git_status import (
    DETACHED_HEAD,
    TRACKED_STATUSES,
    UNIGNORED_STATUSES,
    UNSTAGED_STATUSES,
    GitStatus,
)
from callfence.model.symbols import UNKNOWN, is_concrete
from callfence.model.taint import RepositoryScope

IGNORED_DATA_STATUSES = frozenset([GitStatus.IGNORED_DATA])


def analyze_reset(git: GitContext) -> None:
    args = git.args
    revision = args.get_operand(0, "HEAD")
    if args.has_option("--hard"):
        discard_changes(git)
    elif args.has_option("--merge"):
        discard_staged_changes(git)
    elif not args.has_option("--keep"):
        return  # the other modes leave the work tree as it is
    if args.has_option("--hard"):
        report_forced_checkout(git, revision)
    else:
        report_checkout(git, revision)
    if revision != "HEAD" and is_concrete(git.current_branch):
        report_branch_reset(git, git.current_branch, revision)


def analyze_checkout(git: GitContext) -> None:
    """Also handles `git switch`."""
    args = git.args
    new_branch = args.get_value("--create", "--force-create")
    pathspec_index = len(args.operands) if new_branch else _find_first_pathspec(git)
    revision = args.get_operand(0) if pathspec_index > 0 else ""
    if pathspecs := args.operands[pathspec_index:]:
        if not args.has_option("--patch"):
            _restore_files(git, pathspecs, revision)
        return
    if args.has_option("--force"):
        discard_changes(git)
        report_forced_checkout(git, revision or "HEAD")
    elif revision:
        report_checkout(git, revision)
        if args.has_option("--merge"):
            discard_changes(git, statuses=frozenset([GitStatus.RESOLVED]))
    if args.has_option("--force-create") and (args.operands or new_branch != git.current_branch):
        report_branch_reset(git, new_branch, revision or "HEAD")
    if new_branch:
        git.switch_branch(new_branch)
    elif revision == "-":  # the previous branch
        git.switch_branch(UNKNOWN)
    elif revision and args.has_option("--track"):  # `origin/topic` creates `topic`
        git.switch_branch(revision.partition("/")[2])
    elif revision:
        git.switch_branch(revision)


def analyze_restore(git: GitContext) -> None:
    args = git.args
    restores_index = args.has_option("--staged")
    restores_work_tree = args.has_option("--worktree") or not restores_index
    if restores_work_tree and not args.has_option("--patch"):
        default_revision = "HEAD" if restores_index else ""
        _restore_files(git, args.operands, args.get_value("--source") or default_revision)


def analyze_overwrite(git: GitContext) -> None:
    """Handle `read-tree --reset -u`, `checkout-index --force` and `diff | apply --reverse`."""
    args = git.args
    if args.name == "git checkout-index" and args.has_option("--force"):
        discard_changes(git, args.operands, UNSTAGED_STATUSES)
    elif args.has_option("--force") or (args.has_option("--reset") and args.has_option("-u")):
        discard_changes(git)
        if args.name == "git read-tree" and args.operands:
            report_forced_checkout(git, args.operands[-1])
    if args.has_option("--reverse") and not args.has_option("--check", "--stat", "--cached"):
        _revert_piped_diff(git)


def analyze_rm(git: GitContext) -> None:
    if git.args.has_option("--cached"):
        return
    for path in git.resolve_pathspecs(git.args.operands):
        # Without `--force`, git refuses to delete uncommitted changes, so no status is lost.
        report_delete(git, path, statuses=frozenset(), is_recursive=path != git.root)
        if git.args.has_option("--force"):
            discard_changes(git, [path])
        else:
            discard_unnoticed_edits(git, [path])


def analyze_worktree(git: GitContext) -> None:
    """Handle `git worktree add` and `git worktree remove`."""
    args = git.args
    if not args.operands:
        return
    path = resolve_path(git.context, args.operands[0])
    if args.name == "git worktree add":
        create_directory(git.context, path)
        branch = args.get_value("-b", "-B") or args.get_operand(1, os.path.basename(path))
        if args.has_option("-B"):
            report_branch_reset(git, branch, args.get_operand(1, "HEAD"))
        git.switch_branch(branch, work_tree=path)
    else:
        _remove_worktree(git, path)


def _find_first_pathspec(git: GitContext) -> int:
    """Return the index of the first operand of `git checkout` that is not a revision."""
    args = git.args
    if args.name == "git switch":
        return len(args.operands)
    if args.separator_index is not None:
        return args.separator_index
    word = args.get_operand(0)
    may_be_path = word and ("*" in word or word.startswith(":") or path_exists(git.context, word))
    if not may_be_path:
        return 1
    is_branch = git.repository and git.repository.has_revision(f"refs/heads/{word}") is True
    return 1 if is_branch else 0


def _restore_files(git: GitContext, pathspecs: Sequence[str], revision: str) -> None:
    """Report that `pathspecs` are restored from `revision`, or from the index if it is empty."""
    context = git.context
    discard_changes(git, pathspecs, TRACKED_STATUSES if revision else UNSTAGED_STATUSES)
    if revision:
        report_forced_checkout(git, revision, pathspecs)
    if revision in ("", "HEAD"):
        return
    # Another revision's content is also an edit, which rules for protected files must see.
    for path in git.resolve_pathspecs(pathspecs):
        if path != git.root and path_exists(context, path):
            target = path if is_file(context, path) else f"{path}/{UNKNOWN}"
            write_file(context, target, UNKNOWN, EffectKind.WRITE_EDIT)


def _revert_piped_diff(git: GitContext) -> None:
    context = git.context
    for source in context.symbols.get_taint_sources(context.scope.stdin):
        if source.scope is RepositoryScope.COMPLETE_DIFF:
            discard_changes(git)
            continue
        producer = context.state.commands[source.command_order]
        is_staged_diff = "--cached" in producer.options or "--staged" in producer.options
        if producer.name == "git diff" and not is_staged_diff:
            discard_changes(git, [word for word in producer.operands if path_exists(context, word)])


def _remove_worktree(git: GitContext, path: str) -> None:
    context = git.context
    if git.repository and not path_exists(context, path):  # the operand may be a worktree's name
        path = git.repository.get_worktree_path(git.args.operands[0]) or path
    if git.args.has_option("--force") and (path_exists(context, path) or not is_concrete(path)):
        discard_changes(git, [path], UNIGNORED_STATUSES | IGNORED_DATA_STATUSES)
    elif path_exists(context, path):  # git refuses to remove changes, but not ignored files
        discard_changes(git, [path], IGNORED_DATA_STATUSES)
    worktree = git.facts.repositories.find_repository(git.facts.overlay.resolve_path(path))
    if worktree and worktree.git_dir != worktree.common_dir:
        is_detached = not git.resolve_fact(worktree.current_branch, "")
        if is_detached:  # its HEAD and reflog go with it
            report_branch_reset(git, DETACHED_HEAD, new_revision="", work_tree=worktree.root)


HANDLERS = frozendict(
    {
        "git-reset": create_git_handler(analyze_reset),
        "git-checkout": create_git_handler(analyze_checkout),
        "git-restore": create_git_handler(analyze_restore),
        "git-overwrite": create_git_handler(analyze_overwrite),
        "git-rm": create_git_handler(analyze_rm),
        "git-worktree": create_git_handler(analyze_worktree),
    }
)
