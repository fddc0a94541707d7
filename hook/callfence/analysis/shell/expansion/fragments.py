"""Fragments: the intermediate result of expansion, before field splitting and globbing."""

from collections.abc import Iterable
from enum import Enum, auto

from callfence.model.globs import escape_glob


class FragmentKind(Enum):
    """The later expansion stages that apply to a fragment."""

    LITERAL = auto()  # none: quoted text
    GLOB = auto()  # globbing: unquoted text in the source
    SPLIT_AND_GLOB = auto()  # field splitting, then globbing: the result of an unquoted expansion
    FIELD_BREAK = auto()  # ends a field, as between the elements of `"$@"`; else it is plain text


type Fragment = tuple[str, FragmentKind]


def build_pattern(fragments: Iterable[Fragment]) -> str:
    """Join `fragments` into a glob in which the literal ones match only themselves."""
    return "".join(
        escape_glob(text) if kind is FragmentKind.LITERAL else text for text, kind in fragments
    )
