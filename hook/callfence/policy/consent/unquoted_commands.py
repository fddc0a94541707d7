"""Put backticks around the commands that a message has without them."""

import re
from collections.abc import Callable, Iterable

from callfence.policy.consent.action import Action
from callfence.policy.consent.phrases import normalize_phrasing

CODE = re.compile(r"(```.*?```|`[^`]+`)", re.DOTALL)
QUOTED_AFTER_RUN = re.compile(r"""(?<=\b[Rr]un )["'“](`[^`]+`)["'”]""")
OPTION_OR_PATH = r"[-+]-?\w[\w=-]*|[\w~./-]*[./][\w-]*[\w/]"
WORD_END = r"""(?=["'”]?[,.;:!?)]*(?:\s|$))"""
NEVER_MATCHES = "(?!)"
# Words that a user's command may have although the agent's does not.
IMPLICIT_COMMAND_WORDS = ("origin", "HEAD", "&&", "--", "ns", "namespace")


def quote_commands(message: str, action: Action) -> str:
    """Return `message` in normalized phrasing, with each command like `action`'s in backticks.

    A command ends before the first word that is not an option, a path or a word of the call. So
    in "rm notes.md was a mistake", the prose is not taken for operands.
    """

    def quote_command(match: re.Match[str]) -> str:
        command = match[0]
        is_capitalized = command.split()[0] not in action.script
        return f"`{command[0].lower()}{command[1:]}`" if is_capitalized else f"`{command}`"

    def quote_matches(prose: str) -> str:
        return re.sub(_build_command_regex(action, prose), quote_command, prose)

    message = _map_prose(message, quote_matches)
    message = _map_prose(message, lambda prose: quote_matches(normalize_phrasing(prose)))
    return QUOTED_AFTER_RUN.sub(r"\1", message)


def _map_prose(message: str, transform: Callable[[str], str]) -> str:
    parts = CODE.split(message)
    parts[::2] = map(transform, parts[::2])
    return "".join(parts)


def _build_command_regex(action: Action, prose: str) -> str:
    """Only the words that occur in `prose` are included, because a script may be megabytes long."""
    script_words = action.script.split()
    programs = {*script_words[:1], action.effect.command.program_name, "git"} - {""}
    known_words = {*script_words, *action.names, *IMPLICIT_COMMAND_WORDS}
    program = _join_alternatives(name for name in programs if name.lower() in prose.lower())
    known_word = _join_alternatives(word for word in known_words - {""} if word in prose)
    # The group is atomic because a word can match several alternatives.
    argument = rf"(?> +(?:&& [a-z]+|{known_word}|{OPTION_OR_PATH}|[a-z]+(?= --?\w)){WORD_END})"
    commands = [rf"(?i:{program}){argument}+"]
    if len(script_words) == 1 and script_words[0] in prose:
        commands.append(re.escape(script_words[0]) + WORD_END)
    return rf"(?<![\w./-])(?:{'|'.join(commands)})"


def _join_alternatives(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or NEVER_MATCHES
