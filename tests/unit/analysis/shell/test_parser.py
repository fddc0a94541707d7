"""The shell parser, on its own and against bashlex as an independent implementation."""

import re
from collections import Counter

import bashlex
import pytest

from callfence.analysis.budget import Budget
from callfence.analysis.shell.parsing import syntax
from callfence.analysis.shell.parsing.parser import parse_script
from callfence.model.symbols import is_concrete
from support.shell_grammar import SEEDS, generate_script

HERE_DOCUMENT_OPERATOR = re.compile("(?<!<)<<(?!<)")
BASHLEX_CHILD_ATTRIBUTES = ("parts", "list", "command", "redirects", "output")


def iterate_commands(node):
    """Yield the name and word count of each simple command whose name is a literal."""
    if isinstance(node, syntax.SimpleCommand):
        if node.words and isinstance(node.words[0], str):
            yield node.words[0], len(node.words)
        children = [node.assignments, node.words, node.redirections]
    elif isinstance(node, syntax.Redirection):
        children = [node.word]
    elif isinstance(node, list | tuple):
        children = node
    else:
        children = []
    for child in children:
        yield from iterate_commands(child)


def iterate_bashlex_commands(node):
    if node.kind == "command" and (words := [part for part in node.parts if part.kind == "word"]):
        yield words[0].word, len(words)
    for attribute in BASHLEX_CHILD_ATTRIBUTES:
        value = getattr(node, attribute, [])
        children = value if isinstance(value, list) else [value]
        for child in children:
            if hasattr(child, "kind"):
                yield from iterate_bashlex_commands(child)


def test_bashlex_finds_no_command_that_the_parser_misses():
    compared_count = 0
    for seed in range(4 * SEEDS.start, 4 * SEEDS.stop):
        script = generate_script(seed, "bash", "«statement»").replace("\\\n", "")
        if HERE_DOCUMENT_OPERATOR.search(script) and not script.startswith(("cat", "bash <<")):
            continue  # Inside a compound command, bashlex parses a here-document's body as code.
        try:
            trees = bashlex.parse(script)
        except Exception:  # It supports no arrays, arithmetic or `case`, and raises many types.
            continue
        compared_count += 1
        commands = [command for tree in trees for command in iterate_bashlex_commands(tree)]
        expected = Counter(command for command in commands if command[0] == "jot")
        assert expected <= Counter(iterate_commands(parse_script(script, Budget())))
    assert compared_count > 2 * len(SEEDS)


def test_a_syntax_error_keeps_the_lines_before_it():
    with pytest.raises(syntax.ShellSyntaxError, match="closing ' on line 3") as raised:
        parse_script("a\nb c\nd 'e", Budget())
    assert list(iterate_commands(raised.value.parsed_prefix)) == [("a", 1), ("b", 2)]


def test_an_ansi_c_escape_cannot_create_a_symbol():
    [command] = parse_script(r"$'\U00040000'", Budget()).statements
    [word] = command.words
    assert is_concrete(word)
    assert word.encode(errors="surrogateescape") == "\U00040000".encode()
