"""Evaluate expression nodes."""

import ast

from callfence.analysis.code.actions.members import get_attribute, get_item
from callfence.analysis.code.actions.paths import join_paths
from callfence.analysis.code.actions.text import format_text
from callfence.analysis.code.bulk_deletes import report_bulk_delete
from callfence.analysis.code.calls import call_method, call_value
from callfence.analysis.code.conditions import compare_values
from callfence.analysis.code.evaluator import Evaluator, Function, NodeEvaluators
from callfence.analysis.code.placeholders import decode_placeholders
from callfence.analysis.code.state import ProgramState
from callfence.analysis.code.values import (
    LibraryCall,
    Value,
    create_fixed_boolean,
    get_truth_value,
    map_alternatives,
    merge_values,
)
from callfence.model.symbols import UNKNOWN, is_concrete


def evaluate_constant(evaluator: Evaluator, node: ast.Constant) -> Value:
    value = node.value.decode(errors="replace") if isinstance(node.value, bytes) else node.value
    return decode_placeholders(value) if isinstance(value, str) else value


def evaluate_name(evaluator: Evaluator, node: ast.Name) -> Value:
    if node.id in evaluator.scope:
        return evaluator.scope[node.id]
    name = decode_placeholders(node.id)
    return evaluator.state.resolve_library_name(name) if is_concrete(name) else name


def evaluate_attribute(evaluator: Evaluator, node: ast.Attribute) -> Value:
    owner = evaluator.evaluate_node(node.value)
    return map_alternatives(get_attribute, evaluator.state, owner, node.attr)


def evaluate_subscript(evaluator: Evaluator, node: ast.Subscript) -> Value:
    container = evaluator.evaluate_node(node.value)
    key = evaluator.evaluate_node(node.slice)
    return map_alternatives(get_item, evaluator.state, container, key)


def evaluate_slice(evaluator: Evaluator, node: ast.Slice) -> Value:
    """Return a slice in which each bound that is zero or not an integer is omitted."""
    bounds = [evaluator.evaluate_node(bound) for bound in (node.lower, node.upper, node.step)]
    return slice(*(bound if isinstance(bound, int) and bound != 0 else None for bound in bounds))


def evaluate_list(evaluator: Evaluator, node: ast.List | ast.Tuple | ast.Set) -> Value:
    return evaluator.evaluate_elements(node.elts)


def evaluate_dict(evaluator: Evaluator, node: ast.Dict) -> Value:
    entries: dict[str, Value] = {}
    for key_node, value_node in zip(node.keys, node.values, strict=True):
        value = evaluator.evaluate_node(value_node)
        if key_node is None and isinstance(value, dict):  # `**value`
            entries |= value
        else:
            entries[evaluator.state.convert_to_text(evaluator.evaluate_node(key_node))] = value
    return entries


def evaluate_interpolation(evaluator: Evaluator, node: ast.JoinedStr) -> Value:
    values = [
        evaluator.evaluate_node(part.value if isinstance(part, ast.FormattedValue) else part)
        for part in node.values
    ]
    return map_alternatives(evaluator.state.concatenate_values, *values)


def evaluate_binary_operation(evaluator: Evaluator, node: ast.BinOp) -> Value:
    left = evaluator.evaluate_node(node.left)
    right = evaluator.evaluate_node(node.right)
    return map_alternatives(_apply_operator, evaluator.state, node.op, left, right)


def _apply_operator(
    state: ProgramState, operator: ast.operator, left: Value, right: Value
) -> Value:
    if isinstance(left, list) and isinstance(operator, ast.Add):
        return state.list_elements(left) + state.list_elements(right)
    if not isinstance(left, str) and not isinstance(right, str):
        return UNKNOWN
    match operator:
        case ast.Add():
            return state.concatenate_values(left, right)
        case ast.Mod():
            return format_text(state, LibraryCall("%", [left, *state.list_elements(right)]))
        case ast.Div():  # of `pathlib.Path`
            return join_paths(state, LibraryCall("/", [left, right]))
        case _:
            return state.derive_symbol(left, right)


def evaluate_unary_operation(evaluator: Evaluator, node: ast.UnaryOp) -> Value:
    operand = evaluator.evaluate_node(node.operand)
    if isinstance(node.op, ast.USub) and isinstance(operand, int):
        return -operand
    truth_value = get_truth_value(operand)
    return UNKNOWN if truth_value is None else create_fixed_boolean(not truth_value)


def evaluate_boolean_operation(evaluator: Evaluator, node: ast.BoolOp) -> Value:
    """An `or` may have the value of any undecided operand; an `and`, that of the last one."""
    is_disjunction = isinstance(node.op, ast.Or)
    undecided_values: list[Value] = []
    value: Value = UNKNOWN
    for operand in node.values:
        value = evaluator.evaluate_branches([operand])
        truth_value = get_truth_value(value)
        if truth_value is None:
            undecided_values.append(value)
        elif is_disjunction and truth_value:
            return merge_values([*undecided_values, value])
        elif not is_disjunction and not truth_value:
            return value
    if not undecided_values:
        return value
    return merge_values(undecided_values) if is_disjunction else undecided_values[-1]


def evaluate_comparison(evaluator: Evaluator, node: ast.Compare) -> Value:
    left, right, *_ = map(evaluator.evaluate_node, [node.left, *node.comparators])
    return compare_values(left, node.ops[0], right)


def evaluate_call(evaluator: Evaluator, node: ast.Call) -> Value:
    if isinstance(node.func, ast.Attribute):
        method_name = node.func.attr
        target = evaluator.evaluate_node(node.func.value)
    else:
        method_name = ""
        target = evaluator.evaluate_node(node.func)
    args = evaluator.evaluate_elements(node.args)
    keywords = {
        keyword.arg or UNKNOWN: evaluator.evaluate_node(keyword.value) for keyword in node.keywords
    }
    if isinstance(node.func, ast.Attribute):
        report_bulk_delete(evaluator.state, node.func, args, has_keywords=bool(keywords))
        return map_alternatives(call_method, evaluator, target, method_name, args, keywords)
    return map_alternatives(call_value, evaluator, target, args, keywords)


def evaluate_assignment_expression(evaluator: Evaluator, node: ast.NamedExpr) -> Value:
    value = evaluator.evaluate_node(node.value)
    evaluator.assign_target(node.target, value, is_nonlocal=True)
    return value


def evaluate_lambda(evaluator: Evaluator, node: ast.Lambda) -> Value:
    return Function(node, evaluator.scope)


def evaluate_comprehension(
    evaluator: Evaluator, node: ast.ListComp | ast.SetComp | ast.GeneratorExp
) -> Value:
    return evaluator.evaluate_loop(node.generators, [node.elt])


def evaluate_dict_comprehension(evaluator: Evaluator, node: ast.DictComp) -> Value:
    return {UNKNOWN: merge_values(evaluator.evaluate_loop(node.generators, [node.value]))}


EXPRESSION_EVALUATORS: NodeEvaluators = frozendict(
    {
        ast.Attribute: evaluate_attribute,
        ast.BinOp: evaluate_binary_operation,
        ast.BoolOp: evaluate_boolean_operation,
        ast.Call: evaluate_call,
        ast.Compare: evaluate_comparison,
        ast.Constant: evaluate_constant,
        ast.Dict: evaluate_dict,
        ast.DictComp: evaluate_dict_comprehension,
        ast.GeneratorExp: evaluate_comprehension,
        ast.JoinedStr: evaluate_interpolation,
        ast.Lambda: evaluate_lambda,
        ast.List: evaluate_list,
        ast.ListComp: evaluate_comprehension,
        ast.Name: evaluate_name,
        ast.NamedExpr: evaluate_assignment_expression,
        ast.Set: evaluate_list,
        ast.SetComp: evaluate_comprehension,
        ast.Slice: evaluate_slice,
        ast.Subscript: evaluate_subscript,
        ast.Tuple: evaluate_list,
        ast.UnaryOp: evaluate_unary_operation,
    }
)
