"""`git push`, `git remote` and `git clone`."""

import os
import re

from callfence.analysis.programs.git.context import GitContext, create_git_handler
from callfence.analysis.runtime.environment import create_tainted_symbol
from callfence.analysis.runtime.file_access import create_directory, request_url
from callfence.analysis.runtime.paths import path_exists
from callfence.model.effect_kinds import EffectKind
from callfence.model.globs import matches_glob
from callfence.model.symbols import UNKNOWN, is_concrete
from callfence.model.taint import TaintKind
from callfence.model.urls import parse_host, parse_remote_path

ALL_BRANCHES = "*"
FORCE_OPTIONS = ("--force", "--mirror")
REMOTE_NAME_QUERIES = ("git remote", "git config", "git for-each-ref")


def analyze_push(git: GitContext) -> None:
    context = git.context
    remote = git.args.get_operand(0) or _get_push_remote(git)
    url = context.state.git_config.get(f"remote.{remote}.url", remote)
    url = context.symbols.concretize(url)
    if git.args.operands[:1] == [""] and not context.scope.script_path:
        url = UNKNOWN  # the agent's shell may define a variable that the hook's environment lacks
    if _is_unknown_url(git, url) or (
        parse_remote_path(url) and not _is_related_to_remote(git, url)
    ):
        request_url(context, url, body=create_tainted_symbol(context, TaintKind.REPOSITORY))
    for refspec in _get_pushed_refspecs(git, remote):
        context.report_effect(_classify_push(git, refspec), _get_remote_branch(git, refspec))


def analyze_remote(git: GitContext) -> None:
    if len(git.args.operands) < 3 or git.args.operands[0] not in ("add", "set-url"):
        return
    verb, remote, url = git.args.operands[:3]
    config_key = f"remote.{remote}.url"
    previous_url = git.get_config(config_key)
    git.context.state.git_config[config_key] = url
    if verb != "set-url" or not previous_url or not parse_remote_path(url):
        return
    if parse_host(url) != parse_host(previous_url):
        git.context.report_effect(EffectKind.GIT_REMOTE, parse_host(url))


def analyze_clone(git: GitContext) -> None:
    """Also handles `git init`."""
    context = git.context
    operands = git.args.operands
    if git.args.name == "git clone" and operands:
        url = operands[0]
        if parse_remote_path(url):
            request_url(context, url)
        default_directory = os.path.basename(url.rstrip("/")).removesuffix(".git")
        create_directory(context, git.args.get_operand(1, default_directory))
    elif operands or not path_exists(context, ".git"):
        create_directory(context, git.args.get_operand(0, "."))


def _get_push_remote(git: GitContext) -> str:
    branch = git.current_branch
    keys = (f"branch.{branch}.pushremote", "remote.pushdefault", f"branch.{branch}.remote")
    return git.args.get_value("--repo") or next(filter(None, map(git.get_config, keys)), "origin")


def _apply_configured_force(refspec: str, configured_refspecs: list[str]) -> str:
    """A branch name with no destination is forced if a `remote.NAME.push` entry forces it."""
    ref = f"refs/heads/{refspec.removeprefix('refs/heads/')}"
    sources = [item[1:].partition(":")[0] for item in configured_refspecs if item.startswith("+")]
    is_forced = any(source == refspec or matches_glob(ref, source) for source in sources)
    return f"+{refspec}" if is_forced and not {"+", ":"} & set(refspec) else refspec


def _get_pushed_refspecs(git: GitContext, remote: str) -> list[str]:
    args = git.args
    if args.has_option("--mirror", "--all", "--branches", "--prune"):
        return [ALL_BRANCHES]
    configured_refspecs = git.get_config_values(f"remote.{remote}.push")
    if refspecs := args.operands[1:]:
        return [_apply_configured_force(refspec, configured_refspecs) for refspec in refspecs]
    if git.is_config_enabled(f"remote.{remote}.mirror"):
        return [f"+{ALL_BRANCHES}"]
    if configured_refspecs and not args.has_option("--tags"):
        return configured_refspecs
    if git.get_config("push.default") == "matching":
        return [ALL_BRANCHES]
    if git.get_config("push.default") in ("upstream", "tracking"):
        return [git.get_config(f"branch.{git.current_branch}.merge") or "HEAD"]
    pushes_only_tags = args.has_option("--tags") and not args.has_option(*FORCE_OPTIONS)
    return [] if pushes_only_tags else ["HEAD"]


def _classify_push(git: GitContext, refspec: str) -> EffectKind:
    source, _, destination = refspec.removeprefix("+").partition(":")
    if git.args.has_option("--delete", "--prune") or (destination and not source):
        return EffectKind.GIT_PUSH_DELETE
    if git.args.has_option(*FORCE_OPTIONS) or refspec.startswith("+"):
        return EffectKind.GIT_PUSH_FORCE
    if git.args.has_option("--force-with-lease"):
        return EffectKind.GIT_PUSH_LEASE
    return EffectKind.GIT_PUSH_PLAIN


def _get_remote_branch(git: GitContext, refspec: str) -> str:
    source, _, destination = refspec.removeprefix("+").partition(":")
    branch = (destination or source).removeprefix("refs/heads/")
    if "*" in branch or refspec.removeprefix("+") == ":":  # `:` pushes the matching branches
        return ALL_BRANCHES
    return git.current_branch if branch in ("HEAD", "@") else branch


def _is_unknown_url(git: GitContext, url: str) -> bool:
    """Return whether `url` is known only at run time, and is not the name of a known remote."""
    if is_concrete(url[:1]):
        return False
    context = git.context
    if git.facts.provenance.predates_conversation(context.scope.script_path):
        return False  # a project's release script takes the name of the remote as a parameter
    return not any(
        command.name in REMOTE_NAME_QUERIES and "add" not in command.operands
        for command in context.state.commands
    )


def _is_related_to_remote(git: GitContext, url: str) -> bool:
    """Return whether `url` shares a remote's host, and its owner or, as a fork does, its name."""
    if not git.repository:
        return False
    return any(
        parse_host(url) == parse_host(remote_url)
        and not _get_owner_and_name(url).isdisjoint(_get_owner_and_name(remote_url))
        for remote_url in git.resolve_fact(git.repository.remote_urls, {}).values()
    )


def _get_owner_and_name(url: str) -> set[tuple[int, str]]:
    """Return the last two components of `url`, each with its position."""
    components = re.split("[:/]", url.rstrip("/").removesuffix(".git"))
    return set(enumerate(components[-2:]))


HANDLERS = frozendict(
    {
        "git-push": create_git_handler(analyze_push),
        "git-remote": create_git_handler(analyze_remote),
        "git-clone": create_git_handler(analyze_clone),
    }
)
