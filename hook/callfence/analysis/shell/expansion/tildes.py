"""Tilde expansion, and zsh's `=program`."""

import re
from collections.abc import Iterator

from callfence.analysis.shell.expansion.fragments import Fragment, FragmentKind
from callfence.analysis.shell.expansion.protocol import WordExpander
from callfence.analysis.shell.state import VariableValue

# bash also expands a tilde in an argument that looks like an assignment: `of=~/disk`.
TILDE_PREFIX = re.compile(r"(?P<assignment>[A-Za-z_]\w*+=|)~(?P<user>[\w.+-]*+)(?=[/:]|\Z)")
TILDE_AFTER_COLON = re.compile("(?<=:)(?=~)")
ZSH_PROGRAM_PATH = re.compile(r"=[a-z][\w-]*")
TILDE_VARIABLES = frozendict({"": "HOME", "+": "PWD", "-": "OLDPWD"})


def expand_unquoted_text(
    expander: WordExpander, text: str, is_word_start: bool, is_assignment: bool
) -> Iterator[Fragment]:
    """Expand a tilde at the start of a word, or after a colon as in `PATH=$PATH:~/bin`."""
    segments = TILDE_AFTER_COLON.split(text) if is_assignment else [text]
    for index, segment in enumerate(segments):
        if is_word_start or index > 0:
            yield from _expand_prefix(expander, segment)
        else:
            yield segment, FragmentKind.GLOB


def _expand_prefix(expander: WordExpander, text: str) -> Iterator[Fragment]:
    if match := TILDE_PREFIX.match(text):
        directory = _get_tilde_directory(expander, match["user"])
        prefix = match["assignment"] + directory if isinstance(directory, str) else match[0]
        yield prefix, FragmentKind.LITERAL
        text = text[match.end() :]
    elif ZSH_PROGRAM_PATH.fullmatch(text):  # zsh replaces `=git` with the program's path.
        expander.interpreter.is_dialect_dependent = True
        if expander.interpreter.is_zsh:
            text = f"/usr/bin/{text.removeprefix('=')}"
    yield text, FragmentKind.GLOB


def _get_tilde_directory(expander: WordExpander, user: str) -> VariableValue:
    if variable_name := TILDE_VARIABLES.get(user):
        return expander.get_variable(variable_name)
    return "/root" if user == "root" else f"/home/{user}"
