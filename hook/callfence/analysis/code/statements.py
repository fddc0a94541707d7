"""Evaluate statement nodes."""

import ast

from callfence.analysis.code.calls import call_value
from callfence.analysis.code.evaluator import Evaluator, Function, NodeEvaluators
from callfence.analysis.code.placeholders import decode_placeholders
from callfence.analysis.code.state import BlockExit
from callfence.analysis.code.syntax import Node
from callfence.analysis.code.values import Value
from callfence.analysis.runtime.scripts import prepare_code
from callfence.model.symbols import is_concrete


def evaluate_module(evaluator: Evaluator, node: ast.Module) -> Value:
    return evaluator.evaluate_block(node.body)


def evaluate_expression_statement(evaluator: Evaluator, node: ast.Expr) -> Value:
    if isinstance(node.value, ast.Name):
        code = decode_placeholders(node.value.id)
        if not is_concrete(code):  # the shell substitutes a whole statement
            return prepare_code(evaluator.state.context, code)
    return evaluator.evaluate_node(node.value)


def evaluate_assignment(evaluator: Evaluator, node: ast.Assign) -> None:
    value = evaluator.evaluate_node(node.value)
    for target in node.targets:
        evaluator.assign_target(target, value)


def evaluate_annotated_assignment(evaluator: Evaluator, node: ast.AnnAssign) -> None:
    evaluator.assign_target(node.target, evaluator.evaluate_node(node.value))


def evaluate_augmented_assignment(evaluator: Evaluator, node: ast.AugAssign) -> None:
    value = evaluator.evaluate_node(ast.BinOp(node.target, node.op, node.value))
    evaluator.assign_target(node.target, value, is_nonlocal=True)


def evaluate_with_item(evaluator: Evaluator, node: ast.withitem) -> None:
    evaluator.assign_target(node.optional_vars, evaluator.evaluate_node(node.context_expr))


def evaluate_import(evaluator: Evaluator, node: ast.Import) -> None:
    for alias in node.names:
        module_name = alias.name if alias.asname else alias.name.partition(".")[0]
        module = evaluator.state.resolve_library_name(module_name)
        evaluator.scope[alias.asname or module_name] = module


def evaluate_import_from(evaluator: Evaluator, node: ast.ImportFrom) -> None:
    prefix = f"{node.module}."
    qualified_names = {alias.asname or alias.name: prefix + alias.name for alias in node.names}
    if "*" in qualified_names:
        qualified_names = {
            name.rpartition(".")[2]: name
            for name in evaluator.state.actions
            if name.startswith(prefix)
        }
    for local_name, qualified_name in qualified_names.items():
        evaluator.scope[local_name] = evaluator.state.resolve_library_name(qualified_name)


def define_function(evaluator: Evaluator, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
    function = Function(node, evaluator.scope)
    evaluator.scope[node.name] = function
    # A decorated function that the command line names is a subcommand, as in click and typer.
    if node.decorator_list and node.name.replace("_", "-") in evaluator.state.argv:
        call_value(evaluator, function, [], {})


def define_class(evaluator: Evaluator, node: ast.ClassDef) -> None:
    members: dict[str, Value] = {}
    evaluator.scope[node.name] = members
    for member in node.body:
        match member:
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name):
                is_static = any(
                    isinstance(decorator, ast.Name) and decorator.id == "staticmethod"
                    for decorator in member.decorator_list
                )
                members[name] = Function(member, evaluator.scope, is_method=not is_static)
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, value):
                members[name] = evaluator.evaluate_node(value)


def evaluate_return(evaluator: Evaluator, node: ast.Return) -> None:
    evaluator.return_values.append(evaluator.evaluate_node(node.value))
    raise BlockExit


def evaluate_if(evaluator: Evaluator, node: ast.If | ast.While) -> Value:
    """The body of a `while` loop is evaluated once."""
    return _evaluate_conditional(evaluator, node.test, node.body, node.orelse)


def evaluate_if_expression(evaluator: Evaluator, node: ast.IfExp) -> Value:
    return _evaluate_conditional(evaluator, node.test, [node.body], [node.orelse])


def _evaluate_conditional(
    evaluator: Evaluator, condition: Node, then_block: list[Node], else_block: list[Node]
) -> Value:
    truth_value = evaluator.evaluate_condition(condition)
    if truth_value is None:
        return evaluator.evaluate_branches(then_block, else_block)
    return evaluator.evaluate_block(then_block if truth_value else else_block)


def evaluate_for(evaluator: Evaluator, node: ast.For | ast.AsyncFor) -> None:
    evaluator.evaluate_loop([ast.comprehension(node.target, node.iter, [], 0)], node.body)
    evaluator.evaluate_branches(node.orelse, [])


def evaluate_try(evaluator: Evaluator, node: ast.Try) -> None:
    handler_blocks = [handler.body for handler in node.handlers]
    evaluator.evaluate_branches(node.body + node.orelse, *handler_blocks)
    evaluator.evaluate_block(node.finalbody)


def evaluate_match_case(evaluator: Evaluator, node: ast.match_case) -> None:
    evaluator.evaluate_branches(node.body, [])


STATEMENT_EVALUATORS: NodeEvaluators = frozendict(
    {
        ast.AnnAssign: evaluate_annotated_assignment,
        ast.Assign: evaluate_assignment,
        ast.AsyncFor: evaluate_for,
        ast.AsyncFunctionDef: define_function,
        ast.AugAssign: evaluate_augmented_assignment,
        ast.ClassDef: define_class,
        ast.Expr: evaluate_expression_statement,
        ast.For: evaluate_for,
        ast.FunctionDef: define_function,
        ast.If: evaluate_if,
        ast.IfExp: evaluate_if_expression,  # also the translation of JavaScript's `if` statement
        ast.Import: evaluate_import,
        ast.ImportFrom: evaluate_import_from,
        ast.Module: evaluate_module,
        ast.Return: evaluate_return,
        ast.Try: evaluate_try,
        ast.While: evaluate_if,
        ast.match_case: evaluate_match_case,
        ast.withitem: evaluate_with_item,
    }
)
