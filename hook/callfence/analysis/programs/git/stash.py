"""`git stash`."""

from callfence.analysis.programs.git.context import GitContext, create_git_handler
from callfence.analysis.programs.git.reporting import discard_unnoticed_edits, report_stash_drop
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import WorkTreeEffect
from callfence.model.git_status import ADDABLE_STATUSES, TRACKED_STATUSES, UNIGNORED_STATUSES


def analyze_stash(git: GitContext) -> None:
    args = git.args
    if args.name == "git stash clear":
        report_stash_drop(git)
    elif args.name in ("git stash drop", "git stash pop"):
        stash = args.get_operand(0, "0")
        report_stash_drop(git, f"stash@{{{stash}}}" if stash.isdecimal() else stash)
    elif not args.has_option("--patch", "--staged"):  # these stash only some of a file's changes
        _stash_changes(git)


def _stash_changes(git: GitContext) -> None:
    args = git.args
    if args.has_option("--all"):
        statuses = ADDABLE_STATUSES
    elif args.has_option("--include-untracked"):
        statuses = UNIGNORED_STATUSES
    else:
        statuses = TRACKED_STATUSES
    pathspecs = [] if args.name == "git stash save" else args.operands  # `save` takes a message
    discard_unnoticed_edits(git, pathspecs)
    for path in git.resolve_pathspecs(pathspecs) or [git.root]:
        git.context.add_effect(
            WorkTreeEffect(EffectKind.GIT_STASH, git.context.command, path, git_statuses=statuses)
        )


HANDLERS = frozendict({"git-stash": create_git_handler(analyze_stash)})
