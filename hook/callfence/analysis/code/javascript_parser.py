"""Translate JavaScript and TypeScript to Python's `ast`. One grammar parses both."""

import ast

import tree_sitter
import tree_sitter_typescript

from callfence.analysis.code.syntax import Node, create_block, create_call, create_integer
from callfence.model.text import decode_backslash_escapes

GRAMMAR = tree_sitter.Language(tree_sitter_typescript.language_typescript())
KEYWORD_VALUES = frozendict({"true": True, "false": False, "null": None, "undefined": None})
EQUALITY_OPERATORS: frozendict[str, type[ast.cmpop]] = frozendict(
    {"==": ast.Eq, "===": ast.Eq, "!=": ast.NotEq, "!==": ast.NotEq}
)
IGNORED_NODE_TYPES = ("comment", "type_annotation", "type_arguments", "interface_declaration")


def parse_javascript(source: str) -> Node:
    """Parse `source`, in which `encode_placeholders` has replaced any lone surrogates."""
    return _translate_node(tree_sitter.Parser(GRAMMAR).parse(source.encode()).root_node)


def _translate_node(node: tree_sitter.Node | None) -> Node:
    if node is None:
        return ast.Constant(None)
    translation = _translate_term(node) or _translate_operation(node) or _translate_statement(node)
    if translation:
        return translation
    # Any other node is a block. Function declarations are hoisted to its start.
    children = _translate_children(node)
    return create_block(sorted(children, key=lambda child: not isinstance(child, ast.FunctionDef)))


def _translate_term(node: tree_sitter.Node) -> Node:
    """Translate a name or a literal. Return None for any other `node`."""
    match node.type:
        case "identifier" | "this" | "import" | "meta_property":
            return ast.Name(_get_text(node))
        case "property_identifier" | "string_fragment" | "regex":
            return ast.Constant(_get_text(node))
        case "escape_sequence":
            return ast.Constant(decode_backslash_escapes(_get_text(node)))
        case "number" if _get_text(node).isdecimal():
            return create_integer(_get_text(node))
        case "true" | "false" | "null" | "undefined":
            return ast.Constant(KEYWORD_VALUES[node.type])
        case "string" if node.named_child_count == 1:
            return _translate_first_child(node)
        case "string" | "template_string":
            return ast.JoinedStr(_translate_children(node))
        case "array" | "array_pattern":
            return ast.List(_translate_children(node))
        case "spread_element":
            return ast.Starred(create_block(_translate_children(node)))
        case "object" | "object_pattern" | "named_imports":
            entries = [
                _translate_entry(child) for child in node.named_children if child.type != "comment"
            ]
            return ast.Dict([key for key, _ in entries], [value for _, value in entries])
        case (
            "arrow_function" | "function_expression" | "function_declaration" | "method_definition"
        ):
            return _translate_function(node)
    return None


def _translate_operation(node: tree_sitter.Node) -> Node:
    """Translate a member access, a call or an operator. Return None for any other `node`."""
    match node.type:
        case "member_expression":
            name = _get_field_text(node, "property")
            return ast.Attribute(_translate_field(node, "object"), name)
        case "subscript_expression":
            return ast.Subscript(_translate_field(node, "object"), _translate_field(node, "index"))
        case "call_expression" | "new_expression":
            return _translate_call(node)
        case "as_expression" | "namespace_import" | "required_parameter" | "optional_parameter":
            pattern = node.child_by_field_name("pattern")
            return _translate_node(pattern) if pattern else _translate_first_child(node)
        case "binary_expression":
            left = _translate_field(node, "left")
            right = _translate_field(node, "right")
            return _create_binary_operation(_get_field_text(node, "operator"), left, right)
        case "unary_expression" if _get_field_text(node, "operator") == "-":
            return ast.UnaryOp(ast.USub(), _translate_field(node, "argument"))
        case "unary_expression" if _get_field_text(node, "operator") in ("!", "typeof"):
            return ast.UnaryOp(ast.Not(), _translate_field(node, "argument"))
        case "assignment_expression":
            return ast.NamedExpr(_translate_field(node, "left"), _translate_field(node, "right"))
        case "augmented_assignment_expression":
            target = _translate_field(node, "left")
            return ast.AugAssign(target, ast.Add(), _translate_field(node, "right"))
    return None


def _translate_statement(node: tree_sitter.Node) -> Node:
    """Translate a declaration or a control structure. Return None for any other `node`."""
    match node.type:
        case "expression_statement":
            return ast.Expr(_translate_first_child(node))
        case "variable_declarator":
            return ast.Assign([_translate_field(node, "name")], _translate_field(node, "value"))
        case "import_statement":
            clauses = [child for child in node.named_children if child.type == "import_clause"]
            targets = [target for clause in clauses for target in _translate_children(clause)]
            return ast.Assign(targets, create_call("require", _translate_field(node, "source")))
        case "class_declaration":
            members = _translate_children(node.child_by_field_name("body"))
            return ast.ClassDef(_get_field_text(node, "name"), [], [], members, [], [])
        case "return_statement":
            return ast.Return(create_block(_translate_children(node)))
        case "if_statement" | "ternary_expression":
            return ast.IfExp(
                _translate_field(node, "condition"),
                _translate_field(node, "consequence"),
                _translate_field(node, "alternative"),
            )
        case "for_statement":  # the counter stays unknown, so it indexes any element of a list
            condition = _translate_field(node, "condition")
            return ast.IfExp(condition, _translate_field(node, "body"), create_block([]))
        case "for_in_statement":
            target = _translate_field(node, "left")
            iterable = _translate_field(node, "right")
            return ast.For(target, iterable, [_translate_field(node, "body")], [])
        case "try_statement":
            handler = ast.ExceptHandler(None, None, [_translate_field(node, "handler")])
            body = _translate_field(node, "body")
            return ast.Try([body], [handler], [], [_translate_field(node, "finalizer")])
        case "switch_case" | "switch_default":
            switch = node.parent.parent if node.parent else None
            subject = _translate_field(switch, "value") if switch else ast.Constant(None)
            condition = _create_binary_operation("==", subject, _translate_field(node, "value"))
            return ast.IfExp(condition, create_block(_translate_children(node)), create_block([]))
    return None


def _translate_call(node: tree_sitter.Node) -> Node:
    callee = node.child_by_field_name("function") or node.child_by_field_name("constructor")
    arguments = node.child_by_field_name("arguments")
    if arguments and arguments.type == "arguments":
        args = _translate_children(arguments)
    else:  # a tagged template, or `new` without parentheses
        args = [_translate_node(arguments)]
    return create_call(_translate_node(callee), *args)


def _translate_function(node: tree_sitter.Node) -> Node:
    if parameter_list := node.child_by_field_name("parameters"):
        parameters = _translate_children(parameter_list)
    else:
        parameters = [_translate_field(node, "parameter")]
    is_method = node.parent is not None and node.parent.type == "class_body"
    if is_method:
        parameters.insert(0, ast.Name("this"))
    signature = ast.arguments([], parameters, None, [], [], None, [])
    body = _translate_field(node, "body")
    if is_method or node.type == "function_declaration":
        return ast.FunctionDef(_get_field_text(node, "name"), signature, [body])
    return ast.Lambda(signature, body)


def _translate_entry(node: tree_sitter.Node) -> tuple[Node, Node]:
    """Return the key and the value of one entry of an object, a pattern or an import list."""
    if node.type == "spread_element":
        return None, create_block(_translate_children(node))
    if key := node.child_by_field_name("key"):
        return _translate_node(key), _translate_field(node, "value")
    name = _get_text(node.child_by_field_name("name") or node.child_by_field_name("left") or node)
    if node.type == "method_definition":
        return ast.Constant(name), _translate_node(node)
    return ast.Constant(name), ast.Name(_get_field_text(node, "alias") or name)


def _create_binary_operation(operator: str, left: Node, right: Node) -> Node:
    match operator:
        case "+":
            return ast.BinOp(left, ast.Add(), right)
        case "&&":
            return ast.BoolOp(ast.And(), [left, right])
        case "||" | "??":
            return ast.BoolOp(ast.Or(), [left, right])
        case _:  # `ast.Is` stands for every operator whose result is unknown
            return ast.Compare(left, [EQUALITY_OPERATORS.get(operator, ast.Is)()], [right])


def _translate_field(node: tree_sitter.Node, field_name: str) -> Node:
    return _translate_node(node.child_by_field_name(field_name))


def _translate_children(node: tree_sitter.Node | None) -> list[Node]:
    children = node.named_children if node else []
    return [_translate_node(child) for child in children if child.type not in IGNORED_NODE_TYPES]


def _translate_first_child(node: tree_sitter.Node) -> Node:
    children = _translate_children(node)
    return children[0] if children else create_block([])


def _get_text(node: tree_sitter.Node | None) -> str:
    return node.text.decode(errors="replace") if node and node.text else ""


def _get_field_text(node: tree_sitter.Node, field_name: str) -> str:
    return _get_text(node.child_by_field_name(field_name))
