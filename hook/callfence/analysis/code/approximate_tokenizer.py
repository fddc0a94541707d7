"""One tokenizer for awk, Perl, Ruby and PHP, which groups tokens by their brackets."""

import ast
import re
from collections.abc import Container, Iterator
from dataclasses import dataclass
from enum import StrEnum

from callfence.analysis.code.placeholders import encode_placeholders
from callfence.analysis.code.syntax import Node, Parser, create_call
from callfence.model.symbols import UNKNOWN
from callfence.model.text import decode_backslash_escapes


class Dialect(StrEnum):
    AWK = "awk"
    PERL = "perl"
    RUBY = "ruby"
    PHP = "php"
    PYTHON = "python"  # only for code that `ast.parse` rejects


@dataclass(frozen=True, eq=False)
class Group:
    """The tokens between a pair of brackets."""

    opener: str
    tokens: list[Token]


# A name or an operator, a bracketed group, or a literal that is already translated.
type Token = str | Group | ast.AST

TOKEN = re.compile(
    r"""
    # A string in quotes or backticks.
      (?P<quote>["'`]) (?P<text>(?:\\.|(?!(?P=quote)).)*+) (?P=quote)
    # A quote operator: qw(a b), %x{ls}.
    | (?P<quote_operator>\bq[xqw]?|%[xwqQ])
      (?P<delimited_text>\([^()]*+\)|\{[^{}]*+\}|\[[^][]*+\]|/[^/]*+/)
    # A regular expression: s/a/b/, s{a}{b}, or /a/ where it cannot be a division.
    | (?P<regex>
          \b(?:s|tr|y)(?P<delimiter>[/|#!,])(?:(?:\\.|(?!(?P=delimiter)).)*+(?P=delimiter)){2}\w*
        | \bs(?:\{[^{}]*+\}){2}\w*
        | (?<![\w)\]])(?<![\w)\]][ ])/(?:\\.|[^/\n])++/
      )
    | \$ENV\{["']?(?P<environment_variable>\w+)["']?\}
    # A comment or an escaped character, both of which are skipped.
    | (?<!\$)\#[^\n]* | \\.
    # A file handle, a name or an operator.
    | (?P<word><[$\w]*>|[$@%]?\w+(?:::\w+)*|[=!<>]=|=[~>]|>>|&&|\|\||\n|\S)
    """,
    re.VERBOSE | re.DOTALL,
)
# The one group of each pattern is the code that a double-quoted string interpolates.
INTERPOLATIONS = frozendict(
    {
        Dialect.RUBY: re.compile(r"#\{([^}]*)\}"),
        Dialect.PERL: re.compile(r"(\$\w+(?:\{\w+\})?)"),
        Dialect.PHP: re.compile(r"(\$\w+)"),
    }
)
CLOSING_BRACKETS = frozendict({"(": ")", "[": "]", "{": "}"})
WORD_LIST_QUOTES = ("qw", "%w")
LITERAL_QUOTES = ("'", "q", "%q")
COMMAND_QUOTES = ("`", "qx", "%x")


class Tokenizer:
    def __init__(self, dialect: Dialect, parse_interpolation: Parser) -> None:
        self._dialect = dialect
        self._parse_interpolation = parse_interpolation

    def tokenize_source(self, source: str) -> list[Token]:
        return self._read_group(TOKEN.finditer(source))

    def _read_group(self, matches: Iterator[re.Match[str]], closer: str = "") -> list[Token]:
        """Consume `matches` up to and including the word `closer`."""
        tokens: list[Token] = []
        for match in matches:
            word = match["word"]
            if word == closer:
                break
            if word in CLOSING_BRACKETS:
                tokens.append(Group(word, self._read_group(matches, CLOSING_BRACKETS[word])))
            elif word == "do" and self._dialect is Dialect.RUBY:
                tokens.append(Group("{", self._read_group(matches, "end")))
            elif word:
                tokens.append(word)
            elif match["quote"]:
                tokens.append(self._translate_string(match["quote"], match["text"]))
            elif match["quote_operator"]:
                text = match["delimited_text"][1:-1]
                tokens.append(self._translate_string(match["quote_operator"], text))
            elif match["environment_variable"]:
                tokens.append(create_call("getenv", ast.Constant(match["environment_variable"])))
            elif match["regex"]:
                tokens.append(ast.Constant(encode_placeholders(UNKNOWN)))
        return tokens

    def _translate_string(self, quote: str, text: str) -> Node:
        if quote in WORD_LIST_QUOTES:
            return ast.List([ast.Constant(word) for word in text.split()])
        if quote in LITERAL_QUOTES:
            return ast.Constant(text)
        interpolation = INTERPOLATIONS.get(self._dialect)
        segments = interpolation.split(text) if interpolation else [text]
        parts: list[Node] = []
        for index, segment in enumerate(segments):
            is_code = index % 2 == 1
            if is_code:
                parts.append(self._parse_interpolation(segment))
            else:
                parts.append(ast.Constant(decode_backslash_escapes(segment)))
        string = ast.JoinedStr(parts)
        return create_call("qx", string) if quote in COMMAND_QUOTES else string


def split_tokens(tokens: list[Token], separators: Container[str]) -> list[list[Token]]:
    """Return the non-empty runs of `tokens` between `separators`."""
    runs: list[list[Token]] = [[]]
    for token in tokens:
        if isinstance(token, str) and token in separators:
            runs.append([])
        else:
            runs[-1].append(token)
    return list(filter(None, runs))


def is_group(token: Token, opener: str) -> bool:
    return isinstance(token, Group) and token.opener == opener
