"""Build a syntax tree from a script's outline, with tree-sitter.

An *outline* is shell source that keeps only the structure: reserved words, control operators and
the placeholder command `c`. Each `c` corresponds, in order, to one *leaf* that is already parsed.
`if make; then rm x; fi` has the outline `if c ; then c ; fi` and two leaves.

A leaf that qualifies a neighboring command is joined to it with a pipe, and folded in afterwards.
"""

from collections.abc import Iterator
from typing import NamedTuple

import tree_sitter
import tree_sitter_bash

from callfence.analysis.shell.parsing.syntax import (
    EMPTY_BLOCK,
    AndOrList,
    Block,
    CaseCommand,
    CaseItem,
    ForLoop,
    FunctionDefinition,
    IfCommand,
    ListOperator,
    ModifiedCommand,
    Modifier,
    Node,
    Pipeline,
    RedirectedCommand,
    ShellSyntaxError,
    WhileLoop,
    Word,
)

BASH_LANGUAGE = tree_sitter.Language(tree_sitter_bash.language())

COMMAND_TOKEN = "c"
PREFIX_TOKEN = "c |"  # qualifies the next command: `!`, `coproc` or `name()`
SUFFIX_TOKEN = "| c"  # the redirections after a compound command
LOOP_HEADER_TOKEN = "while c ;"  # `until`, or the header of `for` or `select`
CASE_SUBJECT_TOKEN = "c in"
CASE_PATTERN_TOKEN = "c )"

# Leaves that stand for a reserved word. They are compared by identity.
NEGATION_MARKER = ModifiedCommand(Modifier.NEGATION, EMPTY_BLOCK)
UNTIL_MARKER = ModifiedCommand(Modifier.NEGATION, EMPTY_BLOCK)
COPROC_MARKER = ModifiedCommand(Modifier.BACKGROUND, EMPTY_BLOCK)

UNBALANCED_MESSAGE = "its keywords, brackets or separators don't pair up"


class CaseSubject(NamedTuple):
    word: Word


type Leaf = Node | CaseSubject | CaseItem


def build_tree(tokens: list[str], leaves: list[Leaf]) -> Node:
    """Parse the outline `tokens`, and put `leaves` in place of its placeholders."""
    remaining_leaves = iter(leaves)
    if tokens == [COMMAND_TOKEN]:  # The common case needs no grammar.
        return Block([_take_command(remaining_leaves)])
    outline = " ".join(tokens) + "\n"
    root = tree_sitter.Parser(BASH_LANGUAGE).parse(outline.encode()).root_node
    if root.has_error:
        raise ShellSyntaxError(UNBALANCED_MESSAGE)
    try:
        tree = _build_block(root.children, remaining_leaves)
    except StopIteration, IndexError:  # A leaf is missing, or has no command to qualify.
        raise ShellSyntaxError(UNBALANCED_MESSAGE) from None
    if next(remaining_leaves, None) is not None:
        raise ShellSyntaxError(UNBALANCED_MESSAGE)
    return tree


def _create_misplaced_token_error() -> ShellSyntaxError:
    return ShellSyntaxError("a keyword or bracket is out of place")


def _take_command(leaves: Iterator[Leaf]) -> Node:
    leaf = next(leaves)
    if isinstance(leaf, CaseSubject | CaseItem):  # as after a stray `;;`
        raise _create_misplaced_token_error()
    return leaf


def _build_block(nodes: list[tree_sitter.Node], leaves: Iterator[Leaf]) -> Block:
    statements: list[Node] = []
    for node in nodes:
        if node.is_named:
            statements.append(_build_statement(node, leaves))
        elif node.type == "&":
            statements[-1] = ModifiedCommand(Modifier.BACKGROUND, statements[-1])
    return Block(statements)


def _build_statement(node: tree_sitter.Node, leaves: Iterator[Leaf]) -> Node:
    match node.type:
        case "command" if node.text == COMMAND_TOKEN.encode():
            return _take_command(leaves)
        case "list" | "pipeline":
            return _build_and_or_list(node, leaves)
        case "subshell":
            return ModifiedCommand(Modifier.SUBSHELL, _build_block(node.children, leaves))
        case "compound_statement" | "do_group" | "else_clause":
            return _build_block(node.children, leaves)
        case "if_statement":
            return _build_if_command(node.children, leaves)
        case "while_statement":
            *condition_nodes, body_node = node.children
            condition = _build_block(condition_nodes, leaves)
            return _build_loop(condition, _build_statement(body_node, leaves))
        case "case_statement":
            return _build_case_command(node.children, leaves)
    raise _create_misplaced_token_error()


def _build_case_command(nodes: list[tree_sitter.Node], leaves: Iterator[Leaf]) -> CaseCommand:
    subject = next(leaves)
    if not isinstance(subject, CaseSubject):
        raise _create_misplaced_token_error()
    items = []
    for node in nodes:
        if node.type != "case_item":
            continue
        item = next(leaves)
        if not isinstance(item, CaseItem):
            raise ShellSyntaxError("a case pattern is out of place")
        body_nodes = node.children[2:]  # after the placeholder and `)`
        items.append(item._replace(body=_build_block(body_nodes, leaves)))
    return CaseCommand(subject.word, items)


def _build_loop(condition: Block, body: Node) -> Node:
    """Every loop is a `while` in the outline. Its first condition tells which kind it is."""
    header, *rest = condition.statements
    if header is UNTIL_MARKER:
        return WhileLoop(ModifiedCommand(Modifier.NEGATION, Block(rest)), body)
    if isinstance(header, ForLoop) and header.body == EMPTY_BLOCK:
        if rest:
            raise ShellSyntaxError("a for loop has no do")
        return header._replace(body=body)
    return WhileLoop(condition, body)


def _build_if_command(nodes: list[tree_sitter.Node], leaves: Iterator[Leaf]) -> IfCommand:
    """`nodes` are the children of an `if`, or those of an `elif` and the clauses after it."""
    node_types = [node.type for node in nodes]
    then_index = node_types.index("then")
    clause_indices = (index for index, name in enumerate(node_types) if name.endswith("_clause"))
    clause_index = next(clause_indices, len(nodes))
    condition = _build_block(nodes[:then_index], leaves)
    then_branch = _build_block(nodes[then_index:clause_index], leaves)
    clauses = nodes[clause_index:]
    if clauses and clauses[0].type == "elif_clause":
        elif_command = _build_if_command(clauses[0].children + clauses[1:], leaves)
        return IfCommand(condition, then_branch, elif_command)
    return IfCommand(condition, then_branch, _build_block(clauses, leaves))


def _build_and_or_list(root: tree_sitter.Node, leaves: Iterator[Leaf]) -> Node:
    """Flatten `root` without recursion: a chain of 10,000 `&&` is a tree of that depth."""
    operators: list[ListOperator] = []
    pipelines: list[list[Node]] = [[]]
    stack = [root]
    while stack:
        node = stack.pop()
        if node.type in ("list", "pipeline"):
            stack += reversed(node.children)
        elif node.is_named:
            pipelines[-1].append(_build_statement(node, leaves))
        elif node.type != "|":
            operators.append(ListOperator(node.type))
            pipelines.append([])
    first, *rest = map(_build_pipeline, pipelines)
    return AndOrList(first, list(zip(operators, rest, strict=True))) if rest else first


def _build_pipeline(elements: list[Node]) -> Node:
    """Fold each of `elements` that came from a prefix or suffix token into its neighbor."""
    first = elements[0]
    if isinstance(first, ModifiedCommand) and (first is NEGATION_MARKER or first is COPROC_MARKER):
        return first._replace(body=_build_pipeline(elements[1:]))
    stages: list[Node] = []
    for element in elements:
        if isinstance(element, RedirectedCommand):
            element = element._replace(body=stages.pop())
        stages.append(element)
    if isinstance(first, FunctionDefinition):
        stages[:2] = [first._replace(body=stages[1])]
    return Pipeline(stages) if len(stages) > 1 else stages[0]
