"""The git subcommands that move or delete local branches."""

from callfence.analysis.programs.git.context import GitContext, create_git_handler
from callfence.analysis.programs.git.reporting import (
    report_branch_reset,
    report_stash_drop,
)


def analyze_branch(git: GitContext) -> str | None:
    """Only the forced forms have an effect: the others refuse to lose commits."""
    args = git.args
    if args.has_option("--show-current"):
        return f"{git.current_branch}\n"
    if args.has_option("-D") or (args.has_option("--delete") and args.has_option("--force")):
        if not args.has_option("--remotes"):
            for branch in args.operands:
                report_branch_reset(git, branch, new_revision="")
    elif args.operands and _overwrites_branch(git):
        new_name = args.operands[-1]
        old_name = args.operands[-2] if len(args.operands) > 1 else git.current_branch
        report_branch_reset(git, new_name, new_revision=old_name)
        if args.has_option("-M", "--move") and old_name == git.current_branch:
            git.switch_branch(new_name)
    elif args.has_option("--force") and args.operands:
        report_branch_reset(git, args.operands[0], new_revision=args.get_operand(1, "HEAD"))
    return None


def _overwrites_branch(git: GitContext) -> bool:
    args = git.args
    is_forced_rename = args.has_option("--move", "--copy") and args.has_option("--force")
    return is_forced_rename or args.has_option("-M", "-C")


def analyze_update_ref(git: GitContext) -> None:
    ref = git.args.get_operand(0)
    if ref == "refs/stash":
        report_stash_drop(git)
    elif ref.startswith("refs/heads/"):
        new_revision = "" if git.args.has_option("-d") else git.args.get_operand(1)
        report_branch_reset(git, ref.removeprefix("refs/heads/"), new_revision)


HANDLERS = frozendict(
    {
        "git-branch": create_git_handler(analyze_branch),
        "git-update-ref": create_git_handler(analyze_update_ref),
    }
)
