"""The git subcommands that merge other commits into the work tree, and may stop on conflicts."""

from callfence.analysis.programs.git.context import GitContext, create_git_handler
from callfence.analysis.programs.git.incoming_files import report_checkout, report_merge
from callfence.analysis.programs.git.reporting import discard_changes, discard_staged_changes
from callfence.analysis.runtime.execution import run_shell
from callfence.model.effect_kinds import EffectKind
from callfence.model.git_status import TRACKED_STATUSES
from callfence.model.symbols import is_concrete

ABANDONING_OPTIONS = ("--abort", "--skip")
CONTROL_OPTIONS = (*ABANDONING_OPTIONS, "--continue", "--quit", "--edit-todo")


def analyze_merge(git: GitContext) -> None:
    if git.args.has_option(*CONTROL_OPTIONS):
        _analyze_control_option(git)
        return
    git.context.report_effect(EffectKind.GIT_MERGE, git.current_branch)
    for revision in git.args.operands or _list_upstreams(git):
        report_merge(git, revision)


def analyze_pull(git: GitContext) -> None:
    """Only the commits that have been fetched already can be examined."""
    remote, *branches = git.args.operands or [""]
    for revision in [f"{remote}/{branch}" for branch in branches] or _list_upstreams(git):
        report_merge(git, revision)


def analyze_rebase(git: GitContext) -> str:
    args = git.args
    output = "".join(run_shell(git.context, script) for script in args.get_values("--exec"))
    if args.has_option(*CONTROL_OPTIONS):
        _analyze_control_option(git)
        return output
    if len(args.operands) > 1:  # `git rebase UPSTREAM BRANCH`
        report_checkout(git, args.operands[1])
        git.switch_branch(args.operands[1])
    git.context.report_effect(EffectKind.GIT_REBASE, git.current_branch)
    for new_base in args.get_values("--onto") or args.operands[:1] or _list_upstreams(git):
        report_checkout(git, new_base)
    return output


def analyze_pick(git: GitContext) -> None:
    """Handle `git cherry-pick`, `git revert` and `git am`."""
    args = git.args
    if args.has_option(*CONTROL_OPTIONS):
        _analyze_control_option(git)
    elif args.name != "git am":
        for operand in args.operands:
            first, is_range, last = operand.partition("..")
            base, tip = (first, last or "HEAD") if is_range else (f"{operand}^", operand)
            if args.name == "git revert":
                report_checkout(git, base)
            else:
                report_checkout(git, tip, base)


def _analyze_control_option(git: GitContext) -> None:
    if not git.args.has_option(*ABANDONING_OPTIONS):
        return
    if not git.repository or not git.repository.has_stopped_operation:
        return
    if git.args.name in ("git rebase", "git am"):
        discard_changes(git, statuses=TRACKED_STATUSES)
    else:  # these run `git reset --merge`
        discard_staged_changes(git)


def _list_upstreams(git: GitContext) -> list[str]:
    """Return the remote-tracking branch that the current branch merges from, if it has one."""
    branch = git.current_branch
    if not is_concrete(branch):
        return []
    remote = git.get_config(f"branch.{branch}.remote")
    name = (git.get_config(f"branch.{branch}.merge") or "").removeprefix("refs/heads/")
    if not remote or not name:
        return []
    return [name if remote == "." else f"{remote}/{name}"]


HANDLERS = frozendict(
    {
        "git-merge": create_git_handler(analyze_merge),
        "git-pull": create_git_handler(analyze_pull),
        "git-rebase": create_git_handler(analyze_rebase),
        "git-pick": create_git_handler(analyze_pick),
    }
)
