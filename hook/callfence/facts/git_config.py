"""Parses the output of `git config --list --show-origin -z`."""

import os
from collections.abc import Iterator
from itertools import batched
from typing import NamedTuple

from callfence.model.paths import expand_home, join_normalized

CONFIG_QUERY = ("config", "--list", "--show-origin", "-z")
SYSTEM_CONFIG_PATHS = ("/etc/gitconfig", "/usr/local/etc/gitconfig", "/opt/homebrew/etc/gitconfig")
USER_CONFIG_NAMES = (".gitconfig", ".config/git/config")
FALSE_VALUES = frozenset(["false", "no", "off", "0", ""])


class ConfigEntry(NamedTuple):
    source_path: str
    key: str  # the section and the name are in lowercase; a subsection keeps its case
    value: str


def parse_config(output: str) -> Iterator[ConfigEntry]:
    for origin, setting in batched(output.split("\0")[:-1], 2, strict=True):
        key, separator, value = setting.partition("\n")
        yield ConfigEntry(origin.removeprefix("file:"), key, value if separator else "true")


def list_config_paths(output: str, home: str) -> set[str]:
    """Return the files that are a source of the settings in `output`, or could become one."""
    paths = {*SYSTEM_CONFIG_PATHS, *(f"{home}/{name}" for name in USER_CONFIG_NAMES)}
    for entry in parse_config(output):
        paths.add(entry.source_path)
        if entry.key.startswith(("include.", "includeif.")):
            directory = os.path.dirname(entry.source_path)
            paths.add(join_normalized(directory, expand_home(entry.value, home)))
    return paths


def normalize_config_key(key: str) -> str:
    """Return `key` as git lists it: only a subsection is case-sensitive."""
    section, _, remainder = key.partition(".")
    subsection, separator, name = remainder.rpartition(".")
    return f"{section.lower()}.{subsection}{separator}{name.lower()}"
