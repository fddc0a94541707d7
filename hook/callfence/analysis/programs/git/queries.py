"""The git subcommands that print paths and names, which later commands take as arguments."""

from callfence.analysis.programs.git.context import GitContext, create_git_handler
from callfence.model.git_status import GitStatus
from callfence.model.symbols import is_concrete
from callfence.model.unknown import Unknown

# The only options with which the hook itself runs `git ls-files`.
SAFE_LS_FILES_OPTIONS = frozenset(["--others", "--ignored", "--exclude-standard", "--cached", "-z"])


def analyze_rev_parse(git: GitContext) -> str | None:
    """Also handles `git symbolic-ref`."""
    args = git.args
    if args.has_option("--show-toplevel") and git.repository:
        return f"{git.root}\n"
    if args.has_option("--git-dir", "--absolute-git-dir") and git.repository:
        return f"{git.repository.git_dir}\n"
    if args.operands == ["HEAD"] and args.has_option("--abbrev-ref", "--short"):
        return f"{git.current_branch}\n"
    return None


def analyze_ls_files(git: GitContext) -> str:
    args = git.args
    if args.has_option("--modified"):
        return create_status_listing(git, GitStatus.EDITED)
    if args.has_option("--deleted"):
        return create_status_listing(git, GitStatus.DELETED)

    def resolve_listing() -> str | None:
        is_safe = SAFE_LS_FILES_OPTIONS.issuperset(args.options)
        if not (git.repository and is_safe and is_concrete("".join(args.operands))):
            return None
        cwd = git.facts.overlay.resolve_path(git.context.scope.cwd)
        listing = git.repository.list_files(cwd, args.options, args.operands)
        return listing if isinstance(listing, str) else None

    terminator = "" if args.has_option("-z") else "\n"
    return git.context.symbols.create_symbol([], resolve_listing) + terminator


def create_status_listing(git: GitContext, expected_status: GitStatus) -> str:
    """Return a symbol for the paths that have `expected_status`, one on each line."""

    def resolve_listing() -> str | None:
        statuses = git.repository.get_statuses(git.root) if git.repository else None
        if statuses is None or isinstance(statuses, Unknown):
            return None
        return "\n".join(path for path, status in statuses.items() if status is expected_status)

    return git.context.symbols.create_symbol([], resolve_listing) + "\n"


HANDLERS = frozendict(
    {
        "git-rev-parse": create_git_handler(analyze_rev_parse),
        "git-ls-files": create_git_handler(analyze_ls_files),
    }
)
