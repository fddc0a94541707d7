"""Read one word: its quotes, escapes and expansions."""

import re
from abc import ABC, abstractmethod
from typing import Self

from callfence.analysis.shell.parsing.scanner import Scanner
from callfence.analysis.shell.parsing.syntax import (
    Arithmetic,
    Node,
    Parameter,
    Substitution,
    SubstitutionKind,
    Text,
    Word,
    WordPart,
)
from callfence.model.limits import MAX_NESTING_DEPTH, NestingLimitError
from callfence.model.text import decode_backslash_escapes

# For each quoting context, a span of characters that have no special meaning in it.
UNQUOTED_TEXT = re.compile(r"""[^ \t\n;&|<>()'"\\$`]+""")
DOUBLE_QUOTED_TEXT = re.compile(r'[^"\\$`]+')
HERE_DOCUMENT_TEXT = re.compile(r"[^\\$`]+")
OPERAND_TEXT = re.compile(r"""(?:[^}'"\\$`<>]++|[<>](?!\())++""")  # `${x:-operand}`
QUOTED_OPERAND_TEXT = re.compile(r'[^}"\\$`]+')  # `"${x:-operand}"`
SEARCH_PATTERN_TEXT = re.compile(r"""[^/}'"\\$`]+""")  # `${x/pattern/replacement}`
SUBSCRIPT_TEXT = re.compile(r"""[^\]'"\\$`]+""")

# The fast path: a whole word that needs no expansion. Its text is in the one group that matches.
LITERAL_WORD = re.compile(
    r"""(?:([^ \t\n;&|<>()'"\\$`*?\[{~=][^ \t\n;&|<>()'"\\$`*?\[{~]*+)|'([^']*+)'|"([^"\\$`]*+)")"""
    r"(?=[ \t\n;&|)]|\Z)"
)
# Unquoted text that needs expansion: a glob, braces, a tilde, or zsh's `=program`.
EXPANDABLE_TEXT = re.compile(r"[*?\[{(]|^~|^=[a-z]|[:=]~")
GLOB_GROUP = re.compile(r"""\([^\s;&<>()'"\\$`]+\)""")  # in `@(a|b)`, or zsh's `*(.)`
ANSI_C_STRING = re.compile(r"'((?:[^'\\]++|\\.)*+)'", re.DOTALL)
BACKTICK_SUBSTITUTION = re.compile(r"`((?:[^`\\]++|\\.)*+)`", re.DOTALL)
BACKTICK_ESCAPE = re.compile(r"\\([$`\\])")
QUOTED_BACKTICK_ESCAPE = re.compile(r'\\([$`\\"])')
LINE_CONTINUATIONS = re.compile(r"(?:\\\n)*+")
UNBRACED_PARAMETER = re.compile(
    r"(?P<prefix>[=~](?=[A-Za-z_])|)(?P<name>[A-Za-z_](?:\w++|\\\n)*+|[0-9@*#?$!-])", re.ASCII
)
BRACED_PARAMETER = re.compile(
    r"(?P<prefix>(?:\([^()$`]*\))?[=~^]*+[#!]?)(?P<name>[A-Za-z0-9_]+|[@*#?$!-])"
)
PARAMETER_OPERATOR = re.compile(r":?[-=?+]|##?|%%?|/[/#%]?|\^\^?|,,?|[@*:]")
PARENTHESIS = re.compile(r"[()]")


class WordReader(Scanner, ABC):
    @abstractmethod
    def read_script(self, is_parenthesized: bool = False) -> Node:
        """Read commands up to the end of `source`, or to the `)` if `is_parenthesized`."""

    def read_word(self) -> Word | None:
        """Return None if no word starts at `position`."""
        if match := self.consume_pattern(LITERAL_WORD):
            self.budget.charge_words(1)
            return match[match.lastindex or 0]
        parts = self.read_word_parts(UNQUOTED_TEXT)
        return simplify_word(parts) if parts else None

    def read_word_parts(self, context: re.Pattern[str], is_quoted: bool = False) -> list[WordPart]:
        """Read while the input is text of `context`, a quotation or an expansion."""
        self.nesting_depth += 1
        if self.nesting_depth > MAX_NESTING_DEPTH:
            raise NestingLimitError
        parts: list[WordPart] = []
        while self.position < len(self.source):
            self.budget.charge_words(1)
            character = self.source[self.position]
            if match := self.consume_pattern(context):
                parts.append(Text(match[0], is_quoted))
            elif character == "\\":
                parts += self._read_escape(context, is_quoted)
            elif character == "$":
                parts += self._read_dollar_expansion(is_quoted)
            elif character == "`":
                parts.append(self._read_backticks(context, is_quoted))
            elif character == "'":
                parts.append(self._read_single_quotes())
            elif character == '"' and context is not DOUBLE_QUOTED_TEXT:
                self.position += 1
                quoted_parts = self.read_word_parts(DOUBLE_QUOTED_TEXT, is_quoted=True)
                parts += quoted_parts or [Text("", is_quoted=True)]
                self.expect_token('"')
            elif character in "<>" and self.consume_token(f"{character}("):
                body = self.read_script(is_parenthesized=True)
                parts.append(Substitution(SubstitutionKind(f"{character}("), body, is_quoted=True))
            elif context is UNQUOTED_TEXT and parts and (match := self.consume_pattern(GLOB_GROUP)):
                parts.append(Text(match[0], is_quoted=False))
            else:
                break
        self.nesting_depth -= 1
        return parts

    def read_arithmetic(self) -> Arithmetic | None:
        """Read `((...))`. Return None for anything else, such as the subshells `((a) | b)`."""
        if not self.source.startswith("((", self.position):
            return None
        start = self.position + len("((")
        depth = 0
        for match in PARENTHESIS.finditer(self.source, start):
            self.budget.charge_words(1)
            depth += 1 if match[0] == "(" else -1
            if depth > MAX_NESTING_DEPTH:
                raise NestingLimitError
            if depth < 0:
                if not self.source.startswith("))", match.start()):
                    return None
                self.position = match.start() + len("))")
                return Arithmetic(self.parse_expandable_text(self.source[start : match.start()]))
        return None

    def parse_expandable_text(self, text: str) -> Word:
        """Parse `text` like an unquoted here-document: only expansions are special."""
        reader = self._create_nested_reader(text)
        return simplify_word(reader.read_word_parts(HERE_DOCUMENT_TEXT, is_quoted=True))

    def _create_nested_reader(self, source: str) -> Self:
        return type(self)(source, self.budget, self.nesting_depth)

    def _read_single_quotes(self) -> Text:
        start = self.position + 1
        end = self.source.find("'", start)
        if end < 0:
            raise self.create_error("a closing '")
        self.position = end + 1
        return Text(self.source[start:end], is_quoted=True)

    def _read_escape(self, context: re.Pattern[str], is_quoted: bool) -> list[WordPart]:
        character = self.source[self.position + 1 : self.position + 2]
        self.position += 1 + len(character)
        if character == "\n":
            return []
        # Inside quotes, a backslash escapes only the characters that are special there.
        is_backslash_literal = not character or (is_quoted and context.match(character))
        return [Text(f"\\{character}" if is_backslash_literal else character, is_quoted=True)]

    def _read_backticks(self, context: re.Pattern[str], is_quoted: bool) -> Substitution:
        match = self.consume_pattern(BACKTICK_SUBSTITUTION)
        if not match:
            raise self.create_error("a closing `")
        self.budget.charge_words(match[1].count("\\"))
        escape = QUOTED_BACKTICK_ESCAPE if context is DOUBLE_QUOTED_TEXT else BACKTICK_ESCAPE
        body = self._create_nested_reader(escape.sub(r"\1", match[1])).read_script()
        return Substitution(SubstitutionKind.COMMAND, body, is_quoted)

    def _read_dollar_expansion(self, is_quoted: bool) -> list[WordPart]:
        self.position += 1
        self.consume_pattern(LINE_CONTINUATIONS)
        if match := self.consume_pattern(UNBRACED_PARAMETER):
            return [Parameter(match["name"].replace("\\\n", ""), is_quoted, match["prefix"])]
        if arithmetic := self.read_arithmetic():
            return [arithmetic]
        if self.consume_token("("):
            body = self.read_script(is_parenthesized=True)
            return [Substitution(SubstitutionKind.COMMAND, body, is_quoted)]
        if self.consume_token("{"):
            return [self._read_braced_parameter(is_quoted)]
        if self.consume_token("["):  # `$[...]`, the obsolete form of `$((...))`
            return [Arithmetic(self._read_bracketed_word())]
        if not is_quoted and (match := self.consume_pattern(ANSI_C_STRING)):
            self.budget.charge_words(match[1].count("\\"))
            text_before_nul = decode_backslash_escapes(match[1]).partition("\0")[0]
            return [Text(text_before_nul, is_quoted=True)]
        if not is_quoted and self.is_at_token('"'):  # `$"..."` is a double-quoted string.
            return []
        return [Text("$", is_quoted=True)]

    def _read_bracketed_word(self) -> Word:
        parts = self.read_word_parts(SUBSCRIPT_TEXT, is_quoted=True)
        self.expect_token("]")
        return simplify_word(parts)

    def _read_braced_parameter(self, is_quoted: bool) -> Parameter:
        header = self.consume_pattern(BRACED_PARAMETER)
        if not header:
            raise self.create_error("a name after ${")
        subscript = self._read_bracketed_word() if self.consume_token("[") else None
        operator_match = self.consume_pattern(PARAMETER_OPERATOR)
        operator = operator_match[0] if operator_match else ""
        replacement: list[WordPart] = []
        if operator.startswith("/"):
            operand = self.read_word_parts(SEARCH_PATTERN_TEXT)
            if self.consume_token("/"):
                replacement = self.read_word_parts(OPERAND_TEXT)
        elif is_quoted and not operator.startswith(("#", "%")):  # Outer quotes skip a pattern.
            operand = self.read_word_parts(QUOTED_OPERAND_TEXT, is_quoted=True)
        else:
            operand = self.read_word_parts(OPERAND_TEXT)
        self.expect_token("}")
        return Parameter(
            name=header["name"],
            is_quoted=is_quoted,
            prefix=header["prefix"],
            subscript=subscript,
            operator=operator,
            operand=tuple(operand),
            replacement=simplify_word(replacement),
        )


def simplify_word(parts: list[WordPart]) -> Word:
    """Return `parts` as one string if none of them needs expansion."""
    texts = []
    for part in parts:
        if type(part) is not Text or (not part.is_quoted and EXPANDABLE_TEXT.search(part.text)):
            return tuple(parts)
        texts.append(part.text)
    return "".join(texts)
