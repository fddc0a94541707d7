"""Losses from dropping a stash, or from deleting or resetting a branch."""

from collections.abc import Iterator

from callfence.facts.git_history import (
    AUTHOR_TIME_FORMAT,
    COMMITTER_TIME_FORMAT,
    MAX_LISTED_COMMITS,
    has_equivalent_commits,
    list_commit_times,
)
from callfence.facts.loss.earlier_steps import list_earlier_changes, list_earlier_commands
from callfence.facts.repository import Repository, StashedFile
from callfence.facts.workspace import Facts
from callfence.model.command import Command
from callfence.model.decision import Evidence, PathEvidence, TextEvidence
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import RefEffect
from callfence.model.git_status import DETACHED_HEAD
from callfence.model.symbols import is_definite
from callfence.model.unknown import require_known

COMMIT_PRESERVING_COMMANDS = ("git branch", "git tag", "git merge", "git push")
# With any other option, such as `--delete`, those commands may preserve nothing.
COMMIT_PRESERVING_OPTIONS = frozenset(
    ["--squash", "--no-ff", "--ff-only", "--no-edit", "--set-upstream", "-m"]
)


def find_stash_losses(facts: Facts, effect: RefEffect) -> Iterator[Evidence]:
    if not _is_applied_by_call(facts, effect) and _may_lose_stashed_changes(facts, effect):
        yield TextEvidence(effect.target or "every stash")


def find_branch_losses(facts: Facts, effect: RefEffect) -> Iterator[Evidence]:
    if effect.target and _may_lose_commits(facts, effect):
        is_detached = effect.target == DETACHED_HEAD
        yield PathEvidence(effect.repository_root) if is_detached else TextEvidence(effect.target)


def _is_applied_by_call(facts: Facts, effect: RefEffect) -> bool:
    """Return whether the call restores the stash to the work tree before dropping it."""
    if effect.command.name == "git stash pop":
        return True
    stash_commands = list_earlier_commands(facts, effect, "git stash")
    if not effect.target or not stash_commands:
        return False
    previous_command = stash_commands[-1]
    return (
        previous_command.name == "git stash apply"
        and previous_command.operands == effect.command.operands
        and previous_command.always_precedes(effect.command)
    )


def _may_lose_stashed_changes(facts: Facts, effect: RefEffect) -> bool:
    repository = facts.repositories.find_repository(effect.repository_root)
    stash = effect.target or "stash"
    if not repository or _is_renumbered_by_call(facts, effect) or not is_definite(stash):
        return True
    if not _has_stash(repository, stash):
        return False
    if not effect.target:  # all stashes are dropped
        return True
    files = require_known(repository.list_stashed_files(stash))
    blob_ids = require_known(repository.hash_files(file.path for file in files))
    unapplied_files = (file for file in files if blob_ids.get(file.path) != file.stashed_blob_id)
    return not files or not all(_is_expendable_change(facts, file) for file in unapplied_files)


def _is_renumbered_by_call(facts: Facts, effect: RefEffect) -> bool:
    """Return whether an earlier step makes the stash's index refer to another stash."""
    return any(
        change.kind is EffectKind.GIT_STASH
        or (change.kind is EffectKind.GIT_DROP_STASH and "" < change.target <= effect.target)
        for change in list_earlier_changes(facts, effect)
    )


def _has_stash(repository: Repository, stash: str) -> bool:
    """git reports an index past the end of the stash list as a fatal error, so count first."""
    if not require_known(repository.has_revision("refs/stash")):
        return False
    index = stash.removeprefix("stash@{").removesuffix("}")
    if not index.isdecimal():
        return require_known(repository.has_revision(stash))
    query = ("rev-list", "--walk-reflogs", "--count", "refs/stash")
    return int(index) == 0 or int(index) < int(require_known(repository.run_query(*query)))


def _is_expendable_change(facts: Facts, file: StashedFile) -> bool:
    """Return whether the agent alone made the stashed change."""
    base_id = file.base_blob_id if file.base_blob_id.strip("0") else ""  # zeros if it is new
    stashed_id = file.stashed_blob_id if file.stashed_blob_id.strip("0") else ""
    return facts.call.authorship.is_agent_version(file.path, stashed_id, base_id)


def _may_lose_commits(facts: Facts, effect: RefEffect) -> bool:
    root, branch = effect.repository_root, effect.target
    repository = facts.repositories.find_repository(root)
    if not repository or not is_definite(branch + effect.new_revision):
        return not (facts.locations.is_temporary(root) or facts.provenance.is_agent_created(root))
    for command in list_earlier_commands(facts, effect, *COMMIT_PRESERVING_COMMANDS):
        if command.always_precedes(effect.command) and _preserves_branch(
            command, branch, repository
        ):
            return False
    tip = branch if branch == DETACHED_HEAD else f"refs/heads/{branch}"
    if not require_known(repository.has_revision(tip)):
        return False
    surviving_refs = _list_surviving_refs(facts, effect, repository)
    if _are_orphans_by_agent(facts, repository, tip, surviving_refs):
        return False
    return not has_equivalent_commits(repository, tip, surviving_refs)


def _preserves_branch(command: Command, branch: str, repository: Repository) -> bool:
    """Return whether `command` makes the commits of `branch` reachable from another ref."""
    if not command.options.keys() <= COMMIT_PRESERVING_OPTIONS:
        return False
    if command.name == "git merge":
        return branch in command.operands
    # The first operand is the new ref or the remote. The source defaults to the current branch.
    if len(command.operands) == 1:
        return branch == repository.current_branch
    return branch in command.operands[1:]


def _list_surviving_refs(facts: Facts, effect: RefEffect, repository: Repository) -> list[str]:
    """Return the arguments of `git rev-list` that select the refs which the call leaves."""
    exclusions = [
        f"--exclude={change.target}"
        for change in facts.effect_log.local_changes
        if change.kind is EffectKind.GIT_DROP_BRANCH
    ]
    refs = [*exclusions, "--branches", "--remotes", "--tags"]
    if effect.new_revision and repository.has_revision(effect.new_revision) is True:
        refs.append(effect.new_revision)
    return refs


def _are_orphans_by_agent(
    facts: Facts, repository: Repository, tip: str, surviving_refs: list[str]
) -> bool:
    """Return whether the agent made every commit that only `tip` reaches, if there is any."""
    authorship = facts.call.authorship
    # A rebase by the agent resets the committer dates of commits that are still the user's.
    time_format = AUTHOR_TIME_FORMAT if authorship.has_rewritten_commits else COMMITTER_TIME_FORMAT
    times = list_commit_times(
        repository, tip, "--not", *surviving_refs, "--", time_format=time_format
    )
    return len(times) < MAX_LISTED_COMMITS and all(map(authorship.was_call_running, times))
