"""Field splitting: divide the results of unquoted expansions at the characters of `$IFS`."""

import re
from collections.abc import Iterable

from callfence.analysis.shell.expansion.fragments import Fragment, FragmentKind
from callfence.analysis.shell.expansion.protocol import WordExpander
from callfence.analysis.shell.expansion.special_parameters import DEFAULT_IFS
from callfence.model.symbols import UNKNOWN, UNKNOWN_WORDS, is_concrete, is_definite

IFS_WHITESPACE = DEFAULT_IFS
DEFAULT_SEPARATOR = re.compile(f"([{DEFAULT_IFS}]+)")
MAX_IFS_LENGTH = 100  # splitting takes time proportional to it; real values have a few characters


def split_fields(expander: WordExpander, fragments: Iterable[Fragment]) -> list[list[Fragment]]:
    """Group `fragments` into fields, each of which becomes an argument or a glob."""
    fields: list[list[Fragment]] = [[]]
    for text, kind in fragments:
        if kind is FragmentKind.FIELD_BREAK:
            fields.append([])
        elif kind is FragmentKind.SPLIT_AND_GLOB:
            _append_split_text(expander, text, fields)
        else:
            fields[-1].append((text, kind))
    return [field for field in fields if field]


def _append_split_text(expander: WordExpander, text: str, fields: list[list[Fragment]]) -> None:
    tokens = split_at_separators(expander, text.replace(UNKNOWN, UNKNOWN_WORDS))
    for index, token in enumerate(tokens):
        is_separator = index % 2 == 1
        if is_separator:
            if token.strip(IFS_WHITESPACE):  # Unlike whitespace, `:` can end an empty field.
                fields[-1].append(("", FragmentKind.LITERAL))
            fields.append([])
        elif token:
            fields[-1].append((token, FragmentKind.GLOB))
            if len(token) == 1 and not is_definite(token):
                expander.session.multiword_symbols.add(token)


def get_field_separators(expander: WordExpander) -> str:
    """Return `$IFS`, or its default if it is unset or unknown."""
    value = expander.state.variables.get("IFS")
    if isinstance(value, str) and is_concrete(separators := value[:MAX_IFS_LENGTH]):
        return separators
    return DEFAULT_IFS


def filter_whitespace(separators: str) -> str:
    """Return the whitespace characters among `separators`."""
    return "".join(character for character in separators if character in IFS_WHITESPACE)


def split_at_separators(expander: WordExpander, text: str) -> list[str]:
    """Return the fields of `text` at even indices, and the separators between them at odd ones."""
    separators = get_field_separators(expander)
    expander.budget.charge_words(sum(map(text.count, set(separators))))
    is_default = separators == DEFAULT_IFS
    return (DEFAULT_SEPARATOR if is_default else _compile_separator(separators)).split(text)


def _compile_separator(separators: str) -> re.Pattern[str]:
    """Return a pattern for one separator: whitespace, or a delimiter with whitespace around it."""
    delimiters = "".join(character for character in separators if character not in IFS_WHITESPACE)
    # A character class cannot be empty, so NUL, which no shell value holds, stands in.
    space = "[{}]".format(filter_whitespace(separators) or "\0")
    delimiter = "[{}]".format(re.escape(delimiters) or "\0")
    return re.compile(f"({space}++(?:{delimiter}{space}*)?|{delimiter}{space}*)")
