"""Constructors for the `ast` nodes that the translators of other languages produce."""

import ast
from collections.abc import Callable
from typing import Any

# An `ast.AST` or None. The evaluator accepts statements and expressions in any position, which the
# annotations of `ast` do not allow.
type Node = Any
type Parser = Callable[[str], Node]

MAX_INTEGER_DIGITS = 18  # fits in 64 bits; `int` rejects very long literals


def create_call(function: str | Node, *args: Node, **keywords: Node) -> Node:
    callee = ast.Name(function) if isinstance(function, str) else function
    return ast.Call(callee, list(args), [ast.keyword(*keyword) for keyword in keywords.items()])


def create_block(nodes: list[Node]) -> Node:
    """Return a node that evaluates `nodes` in order, and has the value of the last."""
    return ast.Module(nodes, [])


def create_integer(digits: str) -> Node:
    return ast.Constant(int(digits[:MAX_INTEGER_DIGITS]))
