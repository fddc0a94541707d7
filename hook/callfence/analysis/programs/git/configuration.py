"""`git config`, and the aliases that the configuration defines."""

import re
import shlex

from callfence.analysis.programs.git.context import GitContext, create_git_handler
from callfence.analysis.runtime.environment import get_variable
from callfence.analysis.runtime.execution import run_shell
from callfence.analysis.runtime.file_access import write_file
from callfence.analysis.runtime.paths import change_directory
from callfence.facts.git_config import SYSTEM_CONFIG_PATHS, normalize_config_key
from callfence.facts.git_hooks import HOOKS_PATH_KEY, has_checking_hooks, resolve_hooks_directory
from callfence.model.effect_kinds import EffectKind
from callfence.model.symbols import is_concrete

EXPIRY_KEY = re.compile(r"gc\.(?:.*\.)?(?:prune|reflog)expire(?:unreachable)?")
SECTION_VERBS = ("rename-section", "remove-section")
QUERY_OPTIONS = (
    "--get",
    "--get-all",
    "--get-regexp",
    "--get-urlmatch",
    "--get-color",
    "--get-colorbool",
)


def analyze_other_subcommand(git: GitContext) -> str | None:
    """Handle a subcommand with no effects of its own. One that has no spec may be an alias."""
    context = git.context
    if git.args.name != "git" or not git.args.operands:
        return None
    subcommand, *arguments = git.args.operands
    if not is_concrete(subcommand):
        context.report_unknown(EffectKind.UNKNOWN_PROGRAM, "git's subcommand is unknown")
        return None
    alias = git.get_config(f"alias.{subcommand.lower()}")
    if not alias:
        return None
    if alias.startswith("!"):  # a shell command, which git runs in the root of the work tree
        script = f'{alias.removeprefix("!")} "$@"'
        return run_shell(change_directory(context, git.root), script, ["git", *arguments])
    config_options = []
    for key, value in git.config_overrides.items():
        config_options += ["-c", f"{key}={value}"]
    return run_shell(context, f"git {shlex.join(config_options)} {alias} {shlex.join(arguments)}")


def analyze_config(git: GitContext) -> None:
    args = git.args
    verb = args.get_operand(0)
    operands = args.operands[1:] if verb in ("set", "get", "unset") else args.operands
    is_unset = verb == "unset" or args.has_option("--unset", "--unset-all")
    if verb == "get" or args.has_option(*QUERY_OPTIONS):
        return
    if any(verb == name or args.has_option(f"--{name}") for name in (*SECTION_VERBS, "edit")):
        _report_config_write(git, "")
        return
    if not operands or (len(operands) < 2 and not is_unset):
        return
    key = normalize_config_key(operands[0])
    value = "" if is_unset else operands[1]
    _report_config_write(git, "" if is_unset else f"{key} = {value}\n")
    if key == HOOKS_PATH_KEY and _disables_hooks(git, None if is_unset else value):
        git.context.report_effect(EffectKind.GIT_SKIP_HOOKS)
    elif key.endswith(".sslverify") and value.lower() in ("false", "no", "off", "0", ""):
        git.context.report_effect(EffectKind.NET_INSECURE)
    if not is_unset:
        git.context.state.git_config[key] = value


def analyze_gc(git: GitContext) -> None:
    """Report an immediate expiry that the call configures. The user's own setting is intended."""
    settings = {**git.context.state.git_config, **git.config_overrides}
    if any(EXPIRY_KEY.fullmatch(key) and settings[key] in ("now", "all") for key in settings):
        git.context.report_effect(EffectKind.GIT_EXPIRE)


def _report_config_write(git: GitContext, new_text: str) -> None:
    """Report a change to the file that the options select, unless it is the repository's own."""
    context = git.context
    if git.args.has_option("--global"):
        home = get_variable(context, "HOME")
        path = get_variable(context, "GIT_CONFIG_GLOBAL") or f"{home}/.gitconfig"
    elif git.args.has_option("--system"):
        path = get_variable(context, "GIT_CONFIG_SYSTEM") or SYSTEM_CONFIG_PATHS[0]
    else:
        path = git.args.get_value("--file")
    if path:
        write_file(context, path, new_text, EffectKind.WRITE_APPEND)


def _disables_hooks(git: GitContext, new_hooks_path: str | None) -> bool:
    """Return whether setting `core.hooksPath`, or unsetting it for None, stops hooks running."""
    if new_hooks_path in ("/dev/null", ""):
        return True

    def has_hooks(hooks_path: str | None) -> bool:
        if not hooks_path:
            return False
        directory = resolve_hooks_directory(git.facts, git.root, hooks_path)
        return has_checking_hooks(git.facts, directory)

    return has_hooks(git.get_config(HOOKS_PATH_KEY)) and not has_hooks(new_hooks_path)


HANDLERS = frozendict(
    {
        "git": create_git_handler(analyze_other_subcommand),
        "git-gc": create_git_handler(analyze_gc),
        "git-config": create_git_handler(analyze_config),
    }
)
