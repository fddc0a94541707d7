"""Finds the placeholders of masked secrets that a call would store in place of the real values."""

import re
from collections.abc import Iterator

from callfence.facts.known_secrets import load_known_secrets
from callfence.facts.secret_files import is_secret_file, is_test_file
from callfence.facts.workspace import Facts
from callfence.model.effects import Effect, WriteEffect
from callfence.model.symbols import is_concrete
from callfence.secrets.masking import find_masks
from callfence.secrets.names import is_secret_name
from callfence.secrets.placeholders import (
    PLACEHOLDER,
    format_placeholder,
    list_placeholder_names,
)

PROSE_SUFFIXES = (".md", ".mdx", ".rst", ".txt", ".adoc")
# A whole argument, a value, or a URL's credential; not a mention in a sentence.
PLACEHOLDER_ARGUMENT = re.compile(rf"(?:\A|[=:/]|(?:Bearer|[Tt]oken|[Kk]ey:) ){PLACEHOLDER}")


def find_stored_placeholders(facts: Facts, effect: Effect) -> Iterator[str]:
    """Yield each placeholder that `effect` writes, or passes to a program, as if it were real."""
    if isinstance(effect, WriteEffect):
        names = _list_written_names(facts, effect)
    else:
        names = _select_secret_names(facts, _list_argument_names(effect))
    return map(format_placeholder, dict.fromkeys(names))


def _list_argument_names(effect: Effect) -> list[str]:
    command = effect.command
    if command.is_read_only:
        return []
    # An argument of several lines is a script or a message. A script's writes are checked instead.
    arguments = [word for word in command.argv[1:] if "\n" not in word]
    return [name for word in arguments for name in PLACEHOLDER_ARGUMENT.findall(word)]


def _list_written_names(facts: Facts, effect: WriteEffect) -> list[str]:
    content = effect.content or ""
    if not is_concrete(content):  # as for `sed -i`, the text is in the command's arguments
        content = " ".join([content, *effect.command.argv])
    written_names = set(list_placeholder_names(content))
    if not written_names:
        return []
    old_text = facts.disk.read_text(effect.target) or ""
    # A placeholder that the file already has is literal text.
    names = list(written_names - set(list_placeholder_names(old_text)))
    if is_secret_file(facts, effect.target) or find_masks(old_text, load_known_secrets(facts.call)):
        return sorted(names)
    if is_test_file(facts, effect.target) or effect.target.endswith(PROSE_SUFFIXES):
        return []
    return _select_secret_names(facts, sorted(names))


def _select_secret_names(facts: Facts, names: list[str]) -> list[str]:
    """Return those of `names` that masking could have produced."""
    if not names:
        return []
    known_names = {secret.name for secret in load_known_secrets(facts.call)}
    return [name for name in names if name in known_names or is_secret_name(name)]
