"""`find` and `fd`: their arguments, and the actions that they apply to the results."""

import os
import re
from itertools import dropwhile, takewhile
from typing import NamedTuple

from callfence.analysis.programs.find_expression import (
    ACTION_PRIMARY,
    NAME_REGEX_PRIMARY,
    PRINT_ACTION,
    Token,
)
from callfence.analysis.programs.find_search import FileSearch
from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.execution import run_command
from callfence.analysis.runtime.file_access import delete_path
from callfence.analysis.runtime.paths import change_directory, path_exists
from callfence.analysis.specs.command_line import CommandLine
from callfence.model.symbols import UNKNOWN

PLACEHOLDER = "{}"
LEADING_OPTION = re.compile(r"-[HLPEXdsxf]+|-O\d|--")  # those of GNU and of BSD
EXEC_PRIMARIES = ("-exec", "-execdir", "-ok", "-okdir")
EXEC_TERMINATORS = (";", "+")
PRIMARY_WITH_VALUE = re.compile(
    r"-(?:i?(?:l?name|path|wholename|regex)|x?type|[acmB](?:min|time|newer)|newer\w*|size|perm"
    r"|user|group|[ug]id|links|inum|samefile|fstype|m..depth|regextype|printf|fprint.?|fls)"
)
MODE_CHANGING_PROGRAMS = ("chmod", "chown", "chgrp")
LITERAL_NAME = re.compile(r"[\w-]+")


class Action(NamedTuple):
    """A `-delete`, or an `-exec` or one of its variants."""

    token: Token  # stands for it in the expression
    argv: list[str]  # empty for `-delete`
    runs_in_parent_directory: bool = False


def analyze_find(context: CommandContext) -> str:
    words = list(dropwhile(LEADING_OPTION.fullmatch, context.args.operands))
    roots = list(takewhile(lambda word: not word.startswith(("-", "(", "!")), words))
    tokens, actions = _parse_expression(words[len(roots) :])
    search = FileSearch(context, roots or ["."], tokens)
    output = "".join(_run_action(search, action) for action in actions)
    if "-printf" in words:
        return output + UNKNOWN
    return output + _create_listing(search, "\0" if "-print0" in words else "\n")


def analyze_fd(context: CommandContext) -> str:
    args = context.args
    pattern, *roots = args.operands[: args.separator_index] or ["."]
    search = FileSearch(context, roots or ["."], _translate_fd_filters(args, pattern))
    if not args.has_option("--exec"):
        return _create_listing(search, "\n")
    command_words = [args.get_value("--exec"), *args.operands[args.separator_index :]]
    argv = [word for word in command_words if word != ";"]
    if "{" not in "".join(argv):  # without a placeholder such as `{}` or `{.}`, fd appends the path
        argv.append(PLACEHOLDER)
    return _run_action(search, Action(PRINT_ACTION, argv))


def _parse_expression(words: list[str]) -> tuple[list[Token], list[Action]]:
    tokens: list[Token] = []
    actions: list[Action] = []
    remaining = iter(words)
    for word in remaining:
        if word == "-delete" or word in EXEC_PRIMARIES:
            argv = []
            if word in EXEC_PRIMARIES:
                argv = list(takewhile(lambda argument: argument not in EXEC_TERMINATORS, remaining))
            token = Token(ACTION_PRIMARY, str(len(actions)))
            tokens.append(token)
            actions.append(Action(token, argv, runs_in_parent_directory=word.endswith("dir")))
        elif word in ("-print", "-print0"):
            tokens.append(PRINT_ACTION)
        elif PRIMARY_WITH_VALUE.fullmatch(word):
            tokens.append(Token(word, next(remaining, "")))
        else:
            tokens.append(Token(word))
    if not actions and PRINT_ACTION not in tokens:  # `-print` is the default action
        tokens = [Token("("), *tokens, Token(")"), PRINT_ACTION]
    return tokens, actions


def _translate_fd_filters(args: CommandLine, pattern: str) -> list[Token]:
    """Return the `find` expression that prints the same paths as fd."""
    if args.has_option("--glob"):
        name_test = Token("-iname", pattern)
    elif LITERAL_NAME.fullmatch(pattern):
        name_test = Token("-iname", f"*{pattern}*")
    else:
        name_test = Token(NAME_REGEX_PRIMARY, pattern)
    tokens = [name_test, Token("-mindepth", "1"), Token("-type", args.get_value("--type")[:1])]
    alternatives: list[Token] = []
    for extension in args.get_values("--extension"):
        if alternatives:
            alternatives.append(Token("-o"))
        alternatives.append(Token("-name", f"*.{extension.lstrip('.')}"))
    if alternatives:
        tokens += [Token("("), *alternatives, Token(")")]
    if not args.has_option("--hidden", "-u"):
        tokens += [Token("!"), Token("-wholename", "*/.*")]
    return [*tokens, PRINT_ACTION]


def _create_listing(search: FileSearch, terminator: str) -> str:
    """Return the printed paths as a symbol, so that the traversal happens only on demand."""
    if PRINT_ACTION not in search.tokens:
        return ""
    symbols = search.context.symbols
    listing = symbols.create_symbol([], lambda: terminator.join(search.find_paths(PRINT_ACTION)))
    return listing + terminator


def _run_action(search: FileSearch, action: Action) -> str:
    """Report the effects of `action` on the paths that reach it, and return its output."""
    context = search.context
    argv = action.argv
    if argv and PLACEHOLDER not in "".join(argv) and not action.runs_in_parent_directory:
        return run_command(context, argv)
    paths = search.find_paths(action.token)
    if action.runs_in_parent_directory:
        return "".join(
            run_command(change_directory(context, directory), _substitute_path(argv, f"./{name}"))
            for directory, name in map(os.path.split, paths)
        )
    if not argv:
        for path in paths:
            # `-delete` removes a directory only if it is empty. A glob stands for a whole tree.
            delete_path(context, path, is_recursive=not path_exists(context, path))
        return ""
    if any(path.endswith("/*") for path in paths):  # such a glob stands for a whole tree
        argv = _make_recursive(argv)
    # `sh -c script {}` uses only its first argument, so it needs one command for each path.
    can_batch = argv.count(PLACEHOLDER) == 1 and argv[-1] == PLACEHOLDER and "-c" not in argv
    if can_batch and paths:
        return run_command(context, [*argv[:-1], *paths])
    return "".join(run_command(context, _substitute_path(argv, path)) for path in paths)


def _make_recursive(argv: list[str]) -> list[str]:
    for index, word in enumerate(argv):
        if os.path.basename(word) in MODE_CHANGING_PROGRAMS:
            return [*argv[: index + 1], "-R", *argv[index + 1 :]]
    return argv


def _substitute_path(argv: list[str], path: str) -> list[str]:
    return [word.replace(PLACEHOLDER, path) for word in argv]


HANDLERS = frozendict({"find": analyze_find, "fd": analyze_fd})
