"""Translate awk, Perl, Ruby and PHP to Python's `ast`, approximately.

Only strings, names, assignments and calls are recognized. Control flow is ignored, so every
statement counts as executed. Built-in syntax becomes calls to the `[scripting]` functions of
`rules/library.toml`: `qx` runs a command, and `+` concatenates.
"""

import ast
import re
from collections import deque

from callfence.analysis.code.approximate_tokenizer import (
    Dialect,
    Group,
    Token,
    Tokenizer,
    is_group,
    split_tokens,
)
from callfence.analysis.code.library import Action, Language, load_library
from callfence.analysis.code.syntax import Node, create_block, create_call, create_integer

STATEMENT_SEPARATORS = frozenset(
    [";", "\n", "&&", "||", "and", "or", "if", "unless", "while", "for", "do", "else", "end"]
)
NAME_START = re.compile(r"<?[$@%]?\w|<>|\$$")
UNKNOWN_ATTRIBUTE = "?"
AWK_REDIRECTIONS = ("|", ">", ">>")


def parse_approximately(source: str, dialect: Dialect) -> Node:
    return ApproximateParser(dialect).parse_source(source)


class ApproximateParser:
    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect

    def parse_source(self, source: str) -> Node:
        tokens = Tokenizer(self._dialect, self.parse_source).tokenize_source(source)
        if self._dialect is Dialect.AWK:
            for rule in split_tokens(tokens, (";", "\n")):
                if not is_group(rule[-1], "{"):  # a pattern with no action prints the line
                    tokens += [";", "print"]
        return self._parse_block(tokens)

    def _parse_block(self, tokens: list[Token]) -> Node:
        statements = split_tokens(tokens, STATEMENT_SEPARATORS)
        return create_block([self._parse_statement(statement) for statement in statements])

    def _parse_statement(self, tokens: list[Token]) -> Node:
        if "=" in tokens[1:]:
            index = tokens.index("=", 1)
            target = tokens[index - 1]
            name = target if isinstance(target, str) else ""
            return ast.NamedExpr(ast.Name(name), self._parse_statement(tokens[index + 1 :]))
        if self._dialect is Dialect.AWK:
            if "getline" in tokens:
                return self._parse_awk_getline(tokens)
            for operator in AWK_REDIRECTIONS:
                if operator in tokens and tokens[0] in ("print", "printf"):
                    return self._parse_awk_redirection(tokens, operator)
        return self._parse_expression(tokens)

    def _parse_awk_getline(self, tokens: list[Token]) -> Node:
        """Parse `getline [NAME]`, `getline [NAME] < FILE` or `COMMAND | getline [NAME]`."""
        index = tokens.index("getline")
        match tokens[index + 1 :]:
            case [str(word), *_] if word.isidentifier():
                name = word
            case _:
                name = "$0"
        if "<" in tokens[index:]:
            path = self._parse_statement(tokens[tokens.index("<", index) + 1 :])
            line = create_call("File.read", path)
        elif "|" in tokens[:index]:
            line = create_call("qx", self._parse_statement(tokens[: index - 1]))
        else:
            line = ast.Name("$_")
        return ast.NamedExpr(ast.Name(name), line)

    def _parse_awk_redirection(self, tokens: list[Token], operator: str) -> Node:
        """Parse `print TEXT | COMMAND`, `print TEXT > FILE` or `print TEXT >> FILE`."""
        index = tokens.index(operator)
        text = self._parse_expression(tokens[1:index] or ["$0"])
        destination = self._parse_statement(tokens[index + 1 :])
        if operator == "|":
            return create_call("system", destination, input=text)
        mode = "a" if operator == ">>" else "w"
        return create_call("File.write", destination, text, flag=ast.Constant(mode))

    def _parse_expression(self, tokens: list[Token]) -> Node:
        """Adjacent terms are concatenated, regardless of the operators between them."""
        statements: list[Node] = []
        terms: list[Node] = []
        remaining = deque(tokens)
        has_dot_members = self._dialect in (Dialect.RUBY, Dialect.PYTHON)
        while remaining:
            match remaining.popleft():
                case Group("{", ["|", str(name), "|", *body]) if terms:  # a Ruby block
                    loop = ast.For(ast.Name(name), terms.pop(), [self._parse_block(body)], [])
                    statements.append(loop)
                case Group("{", [str(name)]) if self._dialect is Dialect.PERL and name[0] == "$":
                    terms.append(ast.Name(name))  # the handle in `print {$file} ...`
                case Group("{", body):
                    statements += [*terms, self._parse_block(body)]
                    terms = []
                case Group("[", key) if terms:
                    terms[-1] = ast.Subscript(terms[-1], self._parse_block(key))
                case Group(_, elements):
                    terms.append(ast.List(self._parse_list(elements)))
                case "." if has_dot_members and terms and remaining:
                    terms[-1] = self._parse_member(terms[-1], remaining)
                case str(digits) if digits.isdecimal():
                    terms.append(create_integer(digits))
                case str(word) if NAME_START.match(word):
                    name = word.replace("::", ".").strip("<>") or "$_"
                    term = self._parse_name(name, remaining)
                    is_perl_readline = word.startswith("<")
                    terms.append(create_call(".read", term) if is_perl_readline else term)
                case ast.AST() as literal:
                    terms.append(literal)
        value = terms[0] if len(terms) == 1 else create_call("+", *terms)
        return create_block([*statements, value])

    def _parse_list(self, tokens: list[Token]) -> list[Node]:
        return [self._parse_block(element) for element in split_tokens(tokens, (",",))]

    def _consume_arguments(self, remaining: deque[Token]) -> list[Node]:
        """Parse a call's arguments: a parenthesized group, or else all of `remaining`."""
        if remaining and isinstance(group := remaining[0], Group) and group.opener == "(":
            remaining.popleft()
            return self._parse_list(group.tokens)
        tokens = list(remaining)
        remaining.clear()
        return self._parse_list(tokens)

    def _parse_member(self, owner: Node, remaining: deque[Token]) -> Node:
        """Parse the attribute or method call that follows `owner` and a dot."""
        name = remaining.popleft()
        member = ast.Attribute(owner, name if isinstance(name, str) else UNKNOWN_ATTRIBUTE)
        if remaining and _starts_arguments(remaining[0]):
            return create_call(member, *self._consume_arguments(remaining))
        return create_call(member) if self._dialect is Dialect.RUBY else member

    def _parse_name(self, name: str, remaining: deque[Token]) -> Node:
        """Parse a variable or a call. A library function needs no parentheses."""
        has_parentheses = bool(remaining) and is_group(remaining[0], "(")
        action = load_library()[Language.SCRIPTING].get(name)
        if not has_parentheses and action in (None, Action.GET_ENVIRONMENT):
            return ast.Name(name)
        args = self._consume_arguments(remaining)
        if name == "open" and self._dialect is Dialect.PERL and len(args) > 1:
            return _translate_perl_open(args)
        if name in ("print", "say") and not args:
            args = [ast.Name("$0" if self._dialect is Dialect.AWK else "$_")]
        if name == "printf":
            args = [create_call("sprintf", *args)]
        return create_call(name, *args)


def _starts_arguments(token: Token) -> bool:
    if isinstance(token, str):
        return token.isidentifier()
    return isinstance(token, ast.AST) or is_group(token, "(")


def _translate_perl_open(args: list[Node]) -> Node:
    """Translate `open(F, "<path")` or `open(my $f, "<", path)`.

    The result is assigned to the handle, and to `$_` for a following `while (<F>)`.
    """
    handle_names = [node.id for node in ast.walk(args[0]) if isinstance(node, ast.Name)]
    literals = [node for node in ast.walk(args[1]) if isinstance(node, ast.Constant)]
    mode_text = str(literals[0].value) if literals else ""
    if len(args) > 2:
        path = args[2]
    elif len(literals) == 1:
        path = ast.Constant(mode_text.strip("<>| "))
    else:
        path = args[1]
    if "|" in mode_text:
        stream = create_call("qx", path)
    else:
        stream = create_call("open", path, ast.Constant(_translate_perl_mode(mode_text)))
    return ast.Assign([ast.Name(name) for name in [*handle_names[-1:], "$_"]], stream)


def _translate_perl_mode(mode_text: str) -> str:
    if mode_text.startswith(">>"):
        return "a"
    return "w" if mode_text.startswith(">") else "r"
