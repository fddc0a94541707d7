"""Symbolic strings: text in which some spans are unknown.

Each unknown span is a *symbol*: one code point from Unicode's unassigned planes. A symbolic string
is therefore a plain `str`, and its symbols survive concatenation, splitting, pipes and reparsing.
The call's `SymbolTable` maps each symbol to its taint sources.

Text from outside (the call, the environment, files, git, decoded data) must pass through
`escape_reserved` first, so that it cannot be mistaken for a symbol.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache

from callfence.model.taint import TaintSource

UNKNOWN = "\U00040000"  # an unknown value with no taint
GENERATED = "\U00040001"  # a number or name made at run time: `$$`, `$RANDOM`, mktemp's suffix
ANY_NUMBER = GENERATED * 2  # each number of `{1..999}`; unlike `$$`, it may name an existing file
UNKNOWN_WORDS = "\U000dffff"  # zero or more unknown shell words
# Not a symbol: a `*` in a directory listing, expanded only when an effect needs the paths.
LISTING_WILDCARD = "\U0003ffff"
FIRST_ALLOCATED_CODE_POINT = 0x40002

SYMBOL_PATTERN = re.compile("[\U00040000-\U000dffff]")
RESERVED_PATTERN = re.compile("[\U0003ffff-\U000dffff]")

type Resolver = Callable[[], str | None]


def escape_reserved(text: str) -> str:
    """Replace each reserved code point in `text` with the surrogate escapes of its UTF-8 bytes.

    `os.fsencode` turns those back into the same bytes, so an escaped path names the same file.
    """
    if text.isascii():
        return text
    return RESERVED_PATTERN.sub(
        lambda match: match[0].encode().decode("ascii", "surrogateescape"), text
    )


def is_concrete(text: str) -> bool:
    """Return whether `text` has no symbols."""
    return text.isascii() or not SYMBOL_PATTERN.search(text)


def is_definite(text: str) -> bool:
    """Return whether the only symbols in `text` are names generated at run time."""
    return is_concrete(text.replace(GENERATED, ""))


def format_symbolic(text: str) -> str:
    """Return `text` for display, with an ellipsis in place of each symbol."""
    return text if text.isascii() else SYMBOL_PATTERN.sub("…", text)


class SymbolTable:
    """The symbols of one call."""

    def __init__(self) -> None:
        self._symbols: dict[tuple[frozenset[TaintSource], Resolver | None], str] = {}
        self._taint_sources: dict[str, frozenset[TaintSource]] = {}
        self._resolvers: dict[str, Resolver] = {}
        self._file_paths: dict[str, str] = {}

    def create_symbol(
        self, taint_sources: Iterable[TaintSource], resolver: Resolver | None = None
    ) -> str:
        """Return the symbol with these `taint_sources`.

        `resolver` computes its text on demand, or returns None if that is impossible.
        """
        sources = frozenset(taint_sources)
        if not sources and not resolver:
            return UNKNOWN
        if symbol := self._symbols.get((sources, resolver)):
            return symbol
        symbol = chr(FIRST_ALLOCATED_CODE_POINT + len(self._symbols))
        self._symbols[sources, resolver] = symbol
        self._taint_sources[symbol] = sources
        if resolver:
            self._resolvers[symbol] = cache(resolver)
        return symbol

    def create_file_symbol(self, source: TaintSource, resolver: Resolver) -> str:
        """Return a symbol for the whole content of the file `source.name`."""
        symbol = self.create_symbol([source], resolver)
        self._file_paths[symbol] = source.name
        return symbol

    def derive_symbol(self, *inputs: str) -> str:
        """Return a symbol for a value computed from `inputs`. It inherits their taint."""
        return self.create_symbol(self.get_taint_sources(*inputs))

    def get_file_path(self, text: str) -> str | None:
        """Return the file's path if `text` is exactly a symbol for a whole file."""
        return self._file_paths.get(text)

    def get_taint_sources(self, *texts: str) -> frozenset[TaintSource]:
        symbols = {
            symbol
            for text in texts
            if not text.isascii()
            for symbol in SYMBOL_PATTERN.findall(text)
        }
        return frozenset(
            source for symbol in symbols for source in self._taint_sources.get(symbol, ())
        )

    def concretize(self, text: str) -> str:
        """Replace each symbol in `text` whose resolver can compute it."""
        return text if text.isascii() else SYMBOL_PATTERN.sub(self._resolve_match, text)

    def _resolve_match(self, match: re.Match[str]) -> str:
        symbol = match[0]
        resolver = self._resolvers.get(symbol)
        value = resolver() if resolver else None
        return symbol if value is None else value
