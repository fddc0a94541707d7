"""git's exclude pathspecs: `:!path`, `:^path` and `:(exclude)path`."""

import re

from callfence.model.command import Command
from callfence.model.globs import matches_glob
from callfence.model.paths import is_within, join_normalized

EXCLUDE_PATHSPEC = re.compile(r":(?:[!^]|\(exclude\))(.+)")


def is_excluded_by_pathspec(command: Command, path: str) -> bool:
    """Return whether `command` is a git command with an operand that excludes `path`."""
    if not command.name.startswith("git "):
        return False
    for operand in command.operands:
        if exclusion := EXCLUDE_PATHSPEC.match(operand):
            pattern = join_normalized(command.cwd, exclusion[1])
            if is_within(path, pattern) or matches_glob(path, pattern):
                return True
    return False
