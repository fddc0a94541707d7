"""What all git subcommands share: the repository, the configuration and the global options."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from callfence.analysis.runtime.context import CommandContext, Handler
from callfence.analysis.runtime.execution import run_shell
from callfence.analysis.runtime.paths import change_directory, resolve_path
from callfence.analysis.specs.command_line import CommandLine
from callfence.facts.git_config import FALSE_VALUES, normalize_config_key
from callfence.facts.pathspecs import EXCLUDE_PATHSPEC
from callfence.facts.repository import Repository
from callfence.facts.secret_files import is_secret_file
from callfence.facts.workspace import Facts
from callfence.model.effect_kinds import EffectKind
from callfence.model.git_status import GitStatus
from callfence.model.symbols import UNKNOWN
from callfence.model.unknown import Fact, Unknown

# Returns the command's standard output, or None if it is unknown.
type GitHandler = Callable[[GitContext], str | None]

# The configuration keys and the variables whose values git runs as shell commands.
COMMAND_CONFIG_KEY = re.compile(
    r"core\.(?:pager|editor|sshcommand|fsmonitor)|sequence\.editor|diff\.external|pager\..*"
)
COMMAND_VARIABLES = ("GIT_SSH_COMMAND", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "GIT_PAGER")
COMMANDS_WITH_HOOKS = ("git commit", "git push", "git merge", "git rebase")
HOOK_MANAGER_VARIABLES = ("HUSKY", "LEFTHOOK")  # the value 0 disables the manager's hooks


@dataclass(frozen=True, eq=False, repr=False)
class GitContext:
    """One git command."""

    context: CommandContext  # in the directory that `-C` and `--work-tree` select
    config_overrides: Mapping[str, str]  # from `-c` and the environment, by normalized key
    repository: Repository | None

    @property
    def args(self) -> CommandLine:
        return self.context.args

    @property
    def facts(self) -> Facts:
        return self.context.facts

    @property
    def root(self) -> str:
        return self.repository.root if self.repository else self.context.scope.cwd

    @property
    def submodule_paths(self) -> Sequence[str]:
        return self.resolve_fact(self.repository.submodule_paths, ()) if self.repository else ()

    @property
    def current_branch(self) -> str:
        """The branch after the call's earlier steps, or `UNKNOWN`."""
        if branch := self.context.state.git_branches.get(self.root):
            return branch
        checked_out = self.repository.current_branch if self.repository else ""
        return self.resolve_fact(checked_out, "") or UNKNOWN

    def resolve_fact[T](self, fact: Fact[T], placeholder: T) -> T:
        """Return the value of `fact`. If it is unknown, stop the call and return `placeholder`.

        Analysis then continues, so that a stricter rule can still match the other effects.
        """
        if not isinstance(fact, Unknown):
            return fact
        self.context.report_unknown(EffectKind.UNKNOWN_FACT, fact.description)
        return placeholder

    def switch_branch(self, branch: str, work_tree: str = "") -> None:
        """Record that `branch` is checked out in `work_tree`, which defaults to `root`."""
        branches = self.context.state.git_branches
        # After `git switch a || git switch b`, either branch may be checked out.
        is_ambiguous = self.root in branches and self.context.command.path_condition.follows_failure
        branches[work_tree or self.root] = UNKNOWN if is_ambiguous else branch

    def get_config(self, key: str) -> str | None:
        """Return the value of `key`, including what this command and earlier steps have set."""
        for settings in (self.config_overrides, self.context.state.git_config):
            if key in settings:
                return settings[key]
        return self.resolve_fact(self.repository.config, {}).get(key) if self.repository else None

    def get_config_values(self, key: str) -> list[str]:
        """Return every value of a `key` that may be repeated."""
        values = (
            self.resolve_fact(self.repository.get_config_values(key), []) if self.repository else []
        )
        call_settings = (self.context.state.git_config, self.config_overrides)
        return [*values, *(settings[key] for settings in call_settings if settings.get(key))]

    def is_config_enabled(self, key: str, default: bool = False) -> bool:
        value = self.get_config(key)
        return default if value is None else value.lower() not in FALSE_VALUES

    def get_statuses(self, path: str) -> Mapping[str, GitStatus] | None:
        """Return `Repository.get_statuses(path)`, or None outside a repository."""
        return (
            self.resolve_fact(self.repository.get_statuses(path), {}) if self.repository else None
        )

    def find_secret_env_files(self, statuses: Collection[GitStatus] | None = None) -> list[str]:
        """Return the tracked `.env` files that hold secrets and, if given, have `statuses`."""
        if not self.repository:
            return []
        env_files = self.resolve_fact(self.repository.tracked_env_files, ())
        paths = [path for path in env_files if is_secret_file(self.facts, path)]
        if statuses is None:
            return paths
        return [path for path in paths if (self.get_statuses(path) or {}).get(path) in statuses]

    def resolve_pathspecs(self, words: Sequence[str]) -> list[str]:
        """Return the paths that `words` select. A magic pathspec may select all of `root`."""
        return [
            self.root if pathspec.startswith(":") else resolve_path(self.context, pathspec)
            for word in words
            for pathspec in self.context.symbols.concretize(word).splitlines()
            if not EXCLUDE_PATHSPEC.match(pathspec)
        ]


def create_git_handler(analyze_subcommand: GitHandler) -> Handler:
    """Return a handler that does the work common to all subcommands, and then this one's."""

    def analyze_git_command(context: CommandContext) -> str:
        git = _create_git_context(context)
        _run_configured_commands(git)
        if git.args.has_option("--dry-run"):
            return UNKNOWN
        if _skips_hooks(git):
            context.report_effect(EffectKind.GIT_SKIP_HOOKS)
        return analyze_subcommand(git) or UNKNOWN

    return analyze_git_command


def _create_git_context(context: CommandContext) -> GitContext:
    for directory in context.args.global_options.get("-C", ()):
        context = change_directory(context, directory)
    if work_tree := context.args.get_value("--work-tree") or context.scope.env.get("GIT_WORK_TREE"):
        context = change_directory(context, work_tree)
    repository = None
    if not context.scope.remote_host:
        real_cwd = context.facts.overlay.resolve_path(context.scope.cwd)
        repository = context.facts.repositories.find_repository(real_cwd)
    return GitContext(context, _parse_config_overrides(context), repository)


def _parse_config_overrides(context: CommandContext) -> dict[str, str]:
    env = context.scope.env
    assignments = re.findall("'([^']*)'", env.get("GIT_CONFIG_PARAMETERS") or "")
    assignments += context.args.global_options.get("-c", ())
    for name, key in env.items():
        if name.startswith("GIT_CONFIG_KEY_"):
            assignments.append(f"{key}={env.get(name.replace('KEY', 'VALUE'))}")
    partitions = (assignment.partition("=") for assignment in assignments)
    return {
        normalize_config_key(key): value if separator else "true"
        for key, separator, value in partitions
    }


def _run_configured_commands(git: GitContext) -> None:
    """Evaluate the editors, pagers and other commands that the call configures git to run."""
    env = git.context.scope.env
    scripts = [
        value for key, value in git.config_overrides.items() if COMMAND_CONFIG_KEY.fullmatch(key)
    ]
    scripts += [script for name in COMMAND_VARIABLES if (script := env.get(name))]
    for script in scripts:
        # With the variables unset, a script that runs git is not evaluated recursively.
        run_shell(git.context.with_variables(dict.fromkeys(COMMAND_VARIABLES)), script)


def _skips_hooks(git: GitContext) -> bool:
    return git.args.name in COMMANDS_WITH_HOOKS and (
        git.args.has_option("--no-verify")
        or "core.hookspath" in git.config_overrides
        or any(git.context.scope.env.get(name) == "0" for name in HOOK_MANAGER_VARIABLES)
    )
