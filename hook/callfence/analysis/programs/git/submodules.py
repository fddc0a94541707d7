"""`git submodule`, and `git bisect run`, which takes a command as `submodule foreach` does."""

from collections.abc import Sequence

from callfence.analysis.programs.git.context import GitContext, create_git_handler
from callfence.analysis.programs.git.reporting import find_submodules_under, report_discard
from callfence.analysis.runtime.execution import run_shell
from callfence.analysis.runtime.paths import change_directory, path_exists
from callfence.model.git_status import TRACKED_STATUSES


def analyze_submodule(git: GitContext) -> str | None:
    verb, *words = git.args.operands or [""]
    match verb:
        case "update" | "deinit" if "-f" in words or "--force" in words:
            paths = [
                path for path in git.resolve_pathspecs(words) if path_exists(git.context, path)
            ]
            for submodule in find_submodules_under(git, paths or [git.root]):
                report_discard(git, submodule, TRACKED_STATUSES)
        case "foreach":
            return _run_in_directories(git, words, git.submodule_paths or ["."])
        case "run":
            return _run_in_directories(git, words, ["."])
    return None


def _run_in_directories(git: GitContext, words: list[str], directories: Sequence[str]) -> str:
    script = " ".join(word for word in words if word not in ("--recursive", "--quiet"))
    return "".join(
        run_shell(change_directory(git.context, directory), script) for directory in directories
    )


HANDLERS = frozendict({"git-submodule": create_git_handler(analyze_submodule)})
