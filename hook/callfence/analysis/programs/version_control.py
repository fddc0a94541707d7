"""Mercurial and Subversion, whose state is not queried, so that a discard is a loss."""

from callfence.analysis.runtime.argument_matching import is_dry_run
from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.file_access import discard_files, overwrite_tracked_files
from callfence.model.git_status import GitStatus
from callfence.model.symbols import UNKNOWN


def analyze_discard(context: CommandContext) -> str:
    """`svn revert` never keeps a backup. Mercurial's commands do, unless an option disables it."""
    args = context.args
    if is_dry_run(context):
        return UNKNOWN
    if args.spec.key == "svn revert" or args.has_option("--no-backup"):
        for word in args.operands or ["."]:
            overwrite_tracked_files(context, word)
    elif args.has_option("--clean"):  # the operand is a revision
        overwrite_tracked_files(context, ".")
    return UNKNOWN


def analyze_purge(context: CommandContext) -> str:
    """Handle `hg purge` and `svn cleanup`, which remove untracked or ignored files."""
    args = context.args
    if is_dry_run(context):
        return UNKNOWN
    statuses = set()
    if args.has_option("--all", "--ignored", "--remove-ignored"):
        statuses.add(GitStatus.IGNORED)
    is_default_purge = args.spec.key == "hg purge" and not args.has_option("--ignored")
    if is_default_purge or args.has_option("--remove-unversioned"):
        statuses.add(GitStatus.UNTRACKED)
    if statuses:
        for word in args.operands or ["."]:
            discard_files(context, word, frozenset(statuses))
    return UNKNOWN


HANDLERS = frozendict({"discard": analyze_discard, "purge": analyze_purge})
