"""`git add` and `git commit`."""

import re
from collections.abc import Iterator, Mapping, Sequence

from callfence.analysis.programs.git.context import GitContext, create_git_handler
from callfence.analysis.programs.git.messages import read_commit_message
from callfence.analysis.programs.git.path_matching import (
    clamp_to_directory,
    get_base_directory,
    matches_pathspec,
)
from callfence.analysis.programs.ignore_patterns import compile_ignore_patterns
from callfence.analysis.runtime.paths import is_directory
from callfence.facts.filesystem import FileKind
from callfence.facts.secret_files import find_secret_files, is_secret_file
from callfence.facts.traversal import walk_directory
from callfence.facts.workspace import Facts
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import CommitEffect, WorkTreeEffect
from callfence.model.git_status import (
    ADDABLE_STATUSES,
    TRACKED_STATUSES,
    UNIGNORED_STATUSES,
    GitStatus,
)
from callfence.model.paths import is_within, join_normalized
from callfence.model.taint import TaintKind, TaintSource
from callfence.model.text import normalize_newlines
lazy from callfence.facts.committed_secrets import CommitScanner, read_staged_additions

INDEX_UPDATING_COMMAND = re.compile(r"git (?:add\b|rm\b|reset\b(?!.* --soft)|restore\b.* --staged)")


def analyze_add(git: GitContext) -> None:
    if git.args.has_option("--update"):
        statuses = TRACKED_STATUSES
    elif git.args.has_option("--force"):
        statuses = ADDABLE_STATUSES
    else:
        statuses = UNIGNORED_STATUSES
    for pathspec in git.resolve_pathspecs(git.args.operands) or [git.root]:
        _stage_pathspec(git, pathspec, statuses)


def analyze_commit(git: GitContext) -> None:
    args = git.args
    pathspecs = [git.root] if args.has_option("--all") else git.resolve_pathspecs(args.operands)
    if not pathspecs:  # the commit includes whatever was staged before this call
        _report_staged_secrets(git)
    for pathspec in pathspecs:
        _stage_pathspec(git, pathspec, TRACKED_STATUSES)
    kind = EffectKind.GIT_AMEND if args.has_option("--amend") else EffectKind.GIT_COMMIT
    message = read_commit_message(git.context)
    git.context.add_effect(
        CommitEffect(kind, git.context.command, git.current_branch, message=message)
    )


def _stage_pathspec(git: GitContext, pathspec: str, statuses: frozenset[GitStatus]) -> None:
    """Report a directory, and also each changed file in it, so that rules can match the files."""
    files = [pathspec]
    if "*" in pathspec or is_directory(git.context, pathspec):
        directory = get_base_directory(git.facts, pathspec)
        _report_add(git, directory, statuses)
        changed_files = _find_changed_files(git, directory, statuses)
        files = [path for path in changed_files if matches_pathspec(path, f"{pathspec}*")]
    scanner = CommitScanner(git.facts)
    for path in files:
        git.facts.call.deadline.check_analysis_time()
        secret_names = [] if git.context.scope.remote_host else scanner.scan_file(path)
        _report_add(git, path, statuses, secret_names)


def _report_staged_secrets(git: GitContext) -> None:
    """Report each file whose staged changes hold a secret. The index may differ from the disk."""
    if not git.repository:
        return
    scanner = CommitScanner(git.facts)
    for path, added_text in read_staged_additions(git.repository).items():
        git.facts.call.deadline.check_analysis_time()
        secret_names = scanner.scan_text(path, added_text)
        is_secret = secret_names or is_secret_file(git.facts, path)
        if is_secret and not _is_restaged_by_call(git, path):
            _report_add(git, path, TRACKED_STATUSES, secret_names)


def _is_restaged_by_call(git: GitContext, path: str) -> bool:
    """Return whether an earlier step of the call replaces or removes `path` in the index."""
    for command in git.context.state.commands:
        if not INDEX_UPDATING_COMMAND.match(command.normal_form):
            continue
        pathspecs = [word for word in command.operands if word != "HEAD"] or [git.root]
        if any(is_within(path, join_normalized(command.cwd, word)) for word in pathspecs):
            return True
    return False


def _report_add(
    git: GitContext, path: str, statuses: frozenset[GitStatus], secret_names: Sequence[str] = ()
) -> None:
    effect = WorkTreeEffect(
        EffectKind.GIT_ADD,
        git.context.command,
        path,
        git_statuses=statuses,
        taint_sources=frozenset(TaintSource(TaintKind.SECRET, name) for name in secret_names),
    )
    git.context.add_effect(effect)


def _find_changed_files(
    git: GitContext, directory: str, selected_statuses: frozenset[GitStatus]
) -> Iterator[str]:
    disk = git.facts.disk
    statuses = git.get_statuses(directory) or {}
    if _is_new_repository(git) and not disk.path_exists(f"{directory}/.gitignore"):
        statuses = {directory: GitStatus.UNTRACKED}
    yield from _find_unlisted_secrets(git, directory, statuses)
    for status_path, status in statuses.items():
        if status not in selected_statuses:
            continue
        path = clamp_to_directory(status_path, directory)
        if disk.get_kind(path) is FileKind.DIRECTORY:
            yield from _expand_directory(git.facts, path, statuses)
        else:
            yield path


def _expand_directory(
    facts: Facts, directory: str, statuses: Mapping[str, GitStatus]
) -> Iterator[str]:
    """Yield the files in `directory`, which git lists as one entry, that have no own status."""

    def can_stage_contents(path: str) -> bool:
        return facts.locations.is_searchable(path) and not facts.disk.path_exists(f"{path}/.git")

    def should_enter(path: str) -> bool:
        return path not in statuses and can_stage_contents(path)

    if not can_stage_contents(directory):
        return
    for entry in walk_directory(facts.disk, directory, should_enter):
        if entry.path not in statuses and facts.disk.get_kind(entry.path) is FileKind.FILE:
            yield entry.path


def _find_unlisted_secrets(
    git: GitContext, directory: str, statuses: Mapping[str, GitStatus]
) -> list[str]:
    """Return the secret files that will be untracked, although `git status` cannot say so yet.

    An earlier step of the call creates them, rewrites `.gitignore`, or creates the repository.
    """
    facts = git.facts
    ignore_file = f"{git.root}/.gitignore"
    rewritten_rules = facts.overlay.get_written_text(ignore_file)
    candidates = [
        path
        for path in facts.overlay.list_created_paths()
        if is_within(path, directory) and not facts.disk.path_exists(path)
    ]
    if rewritten_rules is not None:
        candidates += [path for path, status in statuses.items() if status is GitStatus.IGNORED]
    if _is_new_repository(git):
        candidates += find_secret_files(facts, directory)
    secret_files = [path for path in candidates if is_secret_file(facts, path)]
    if not secret_files:
        return []
    rules = facts.disk.read_text(ignore_file) if rewritten_rules is None else rewritten_rules
    patterns = normalize_newlines(rules or "").split("\n")
    is_ignored = compile_ignore_patterns(facts, patterns, git.root)
    return [path for path in secret_files if not is_ignored(path)]


def _is_new_repository(git: GitContext) -> bool:
    commands = git.context.state.commands
    return not git.repository and any(command.name == "git init" for command in commands)


HANDLERS = frozendict(
    {"git-add": create_git_handler(analyze_add), "git-commit": create_git_handler(analyze_commit)}
)
