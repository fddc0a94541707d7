"""The hooks that a repository keeps in the directory named by `core.hooksPath`."""

import os

from callfence.facts.workspace import Facts
from callfence.model.paths import expand_home, join_normalized
from callfence.model.unknown import require_known

HOOKS_PATH_KEY = "core.hookspath"
# The hooks that check a commit or a push, as in the `git-hook` file category.
CHECKING_HOOK_NAMES = ("pre-commit", "pre-push", "commit-msg")
HUSKY_STUB_DIRECTORY = "_"  # its hooks only run those of the same name in the parent directory


def has_checking_hooks(facts: Facts, directory: str) -> bool:
    return any(facts.disk.path_exists(f"{directory}/{name}") for name in CHECKING_HOOK_NAMES)


def resolve_hooks_directory(facts: Facts, root: str, hooks_path: str) -> str:
    """Return the directory that the `core.hooksPath` value `hooks_path` names for `root`."""
    path = join_normalized(root, expand_home(hooks_path, facts.locations.home))
    return facts.overlay.resolve_path(path)


def is_configured_hook(facts: Facts, path: str) -> bool:
    """Return whether `path` is a checking hook that `core.hooksPath` selects, or its directory."""
    parent, name = os.path.split(path)
    directory = parent if name in CHECKING_HOOK_NAMES else path
    if not has_checking_hooks(facts, directory):
        return False
    repository = facts.repositories.find_repository(directory)
    hooks_path = require_known(repository.config).get(HOOKS_PATH_KEY) if repository else None
    if not repository or not hooks_path:
        return False
    hooks_directory = resolve_hooks_directory(facts, repository.root, hooks_path)
    return hooks_directory in (directory, f"{directory}/{HUSKY_STUB_DIRECTORY}")
