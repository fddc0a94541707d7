"""The git subcommands that print file content: `show`, `diff`, `log`, `grep` and `archive`."""

from callfence.analysis.programs.git.context import GitContext, create_git_handler
from callfence.analysis.programs.git.queries import create_status_listing
from callfence.analysis.runtime.environment import create_tainted_symbol
from callfence.analysis.runtime.execution import run_command
from callfence.analysis.runtime.paths import path_exists, resolve_path
from callfence.facts.secret_files import is_secret_file
from callfence.model.git_status import TRACKED_STATUSES, GitStatus
from callfence.model.globs import matches_glob
from callfence.model.paths import is_within
from callfence.model.taint import RepositoryScope, TaintKind, TaintSource

NO_CONTENT_OPTIONS = (
    "--stat",
    "--shortstat",
    "--numstat",
    "--summary",
    "--name-only",
    "--name-status",
    "--quiet",
    "--oneline",
)
COMPLETE_DIFF_OPTIONS = frozenset(["--binary", "--patch"])
COMPLETE_DIFF_TAINT = TaintSource(TaintKind.REPOSITORY, scope=RepositoryScope.COMPLETE_DIFF)


def analyze_content_query(git: GitContext) -> str | None:
    match git.args.name:
        case "git diff":
            return _analyze_diff(git)
        case "git grep":
            return _analyze_grep(git)
        case "git archive":
            return _create_content_symbol(git, [], RepositoryScope.COMPLETE_TREE)
        case _:
            return _create_content_symbol(git, [], RepositoryScope.UNSPECIFIED)


def _analyze_diff(git: GitContext) -> str | None:
    args = git.args
    context = git.context
    secret_files = _find_secrets_in_diff(git)
    if args.operands in ([], ["HEAD"]):
        if args.has_option("--name-only"):
            lists_deletions = args.get_value("--diff-filter") == "D"
            status = GitStatus.DELETED if lists_deletions else GitStatus.EDITED
            return create_status_listing(git, status)
        if COMPLETE_DIFF_OPTIONS.issuperset(args.options):
            patch = context.symbols.create_symbol([COMPLETE_DIFF_TAINT])
            return patch + "".join(
                create_tainted_symbol(context, TaintKind.FILE, path) for path in secret_files
            )
    return _create_content_symbol(git, secret_files, RepositoryScope.PARTIAL_DIFF)


def _analyze_grep(git: GitContext) -> str | None:
    """Evaluate the search as `grep -r`, over the tracked secret files that it includes."""
    context = git.context
    argv = context.command.argv
    grep_argv = ["grep", "-r", *argv[argv.index("grep") + 1 :]]
    if git.args.has_option("--no-index"):
        return run_command(context, grep_argv)
    pathspecs = [
        word for word in git.args.operands[1:] if "*" in word or path_exists(context, word)
    ]
    secret_files = _filter_by_pathspecs(git, git.find_secret_env_files(), pathspecs or ["."])
    if not secret_files:
        return _create_content_symbol(git, [], RepositoryScope.UNSPECIFIED)
    search_argv = [word for word in grep_argv if word != "--" and word not in pathspecs]
    other_matches = create_tainted_symbol(context, TaintKind.REPOSITORY)
    return other_matches + run_command(context, [*search_argv, *secret_files])


def _create_content_symbol(
    git: GitContext, implicit_files: list[str], scope: RepositoryScope
) -> str | None:
    """Return output tainted by the repository, `implicit_files` and the files in the operands."""
    args = git.args
    context = git.context
    if args.has_option(*NO_CONTENT_OPTIONS) and not args.has_option("--patch"):
        return None
    files = list(implicit_files)
    files += [word.partition(":")[2] for word in args.operands if ":" in word]  # `REVISION:path`
    if args.name != "git log" or args.has_option("--patch"):
        files += [word for word in args.operands if _prints_path(git, resolve_path(context, word))]
    return context.symbols.derive_symbol(
        create_tainted_symbol(context, TaintKind.REPOSITORY, scope=scope),
        *(
            create_tainted_symbol(context, TaintKind.FILE, resolve_path(context, word))
            for word in files
        ),
    )


def _find_secrets_in_diff(git: GitContext) -> list[str]:
    """Return the tracked `.env` files whose uncommitted changes `git diff` prints."""
    args = git.args
    revisions = [
        word for word in args.operands[: args.separator_index] if not path_exists(git.context, word)
    ]
    compares_commits = len(revisions) > 1 or ".." in "".join(revisions)
    if compares_commits:
        return []
    statuses = {GitStatus.STAGED} if args.has_option("--cached", "--staged") else TRACKED_STATUSES
    pathspecs = [word for word in args.operands if word not in revisions]
    return _filter_by_pathspecs(git, git.find_secret_env_files(statuses), pathspecs)


def _filter_by_pathspecs(git: GitContext, files: list[str], pathspecs: list[str]) -> list[str]:
    if not files:
        return []
    paths = git.resolve_pathspecs(pathspecs) or [git.root]
    real_paths = [git.facts.overlay.resolve_path(path) for path in paths]
    return [
        file
        for file in files
        if any(is_within(file, path) or matches_glob(file, path) for path in real_paths)
    ]


def _prints_path(git: GitContext, path: str) -> bool:
    """Return whether git prints from `path`. It has no content for a file that it does not track.

    Only secret files are looked up, because that takes a git process.
    """
    if path == git.root or not path_exists(git.context, path):
        return False
    if not git.repository or git.args.has_option("--no-index"):
        return True
    if not is_secret_file(git.facts, path):
        return True
    statuses = git.get_statuses(path) or {}
    return {GitStatus.IGNORED, GitStatus.UNTRACKED}.isdisjoint(statuses.values())


HANDLERS = frozendict({"git-show": create_git_handler(analyze_content_query)})
