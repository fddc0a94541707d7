"""Evaluate calls: of the program's own functions and classes, and of library functions."""

import ast
from contextlib import suppress

from callfence.analysis.code.actions.arguments import UNSELECTED_SUBCOMMAND
from callfence.analysis.code.actions.registry import call_library
from callfence.analysis.code.conditions import narrow_listing
from callfence.analysis.code.evaluator import Evaluator, Function
from callfence.analysis.code.library import Action
from callfence.analysis.code.state import BlockExit
from callfence.analysis.code.values import (
    LibraryCall,
    Reference,
    Value,
    map_alternatives,
    merge_values,
)
from callfence.analysis.runtime.scripts import prepare_code
from callfence.model.symbols import UNKNOWN

type Keywords = dict[str, Value]

CONSTRUCTOR_NAMES = ("__init__", "constructor")
# The library functions that are followed when passed as arguments: `map(os.remove, paths)`.
CALLBACK_ACTIONS = frozenset(
    [
        Action.REMOVE_FILE,
        Action.REMOVE_TREE,
        Action.RUN_PROCESS,
        Action.PRINT_VALUES,
        Action.EVALUATE_CODE,
    ]
)
ERROR_FIRST_CALLBACK_MODULES = ("fs", "child_process")
MAX_CACHE_KEY_DEPTH = 2  # calls whose arguments differ only in deeper containers share a result


def call_method(
    evaluator: Evaluator, receiver: Value, name: str, args: list[Value], keywords: Keywords
) -> Value:
    state = evaluator.state
    if isinstance(receiver, dict) and name in receiver:
        member = receiver[name]
        if isinstance(member, Function) and member.is_method:
            args = [receiver, *args]
        return call_value(evaluator, member, args, keywords)
    if isinstance(receiver, Reference) and receiver.resource is None:
        member = state.resolve_library_name(f"{receiver.name}.{name}")
        # In `db.execute(..)`, `db` may be a connection imported from an unknown module.
        is_sql_method = state.actions.get(f".{name}") is Action.EXECUTE_SQL
        is_modelled = isinstance(member, Reference) and member.name in state.actions
        if is_modelled or not is_sql_method:
            return call_value(evaluator, member, args, keywords)
    return call_value(evaluator, Reference(f".{name}"), [receiver, *args], keywords)


def call_value(evaluator: Evaluator, callee: Value, args: list[Value], keywords: Keywords) -> Value:
    if isinstance(callee, Function):
        return _call_function(evaluator, callee, args, keywords)
    if isinstance(callee, dict):  # a class
        instance = dict(callee)
        for constructor_name in CONSTRUCTOR_NAMES:
            if constructor_name in callee:
                call_method(evaluator, instance, constructor_name, args, keywords)
        return instance
    state = evaluator.state
    name = callee.name if isinstance(callee, Reference) else ""
    if state.actions.get(name) is Action.EVALUATE_CODE and args:
        source = prepare_code(state.context, state.convert_to_text(args[0]))
        return evaluator.evaluate_source(source)
    result = map_alternatives(
        lambda *values: call_library(state, LibraryCall(name, list(values), keywords)), *args
    )
    return _run_callbacks(evaluator, LibraryCall(name, args, keywords), result)


def _run_callbacks(evaluator: Evaluator, call: LibraryCall, result: Value) -> Value:
    """Call the functions among the arguments of `call`. If there are none, return `result`."""
    arguments = [*call.args, *call.keywords.values()]
    callbacks = [argument for argument in arguments if _is_callback(evaluator, argument)]
    if not callbacks or call.name.startswith(f"{UNSELECTED_SUBCOMMAND.name}."):
        return result
    if call.is_method:
        return _iterate_callbacks(evaluator, call.name, call.get_argument(0, default=[]), callbacks)
    if call.name in ("map", "filter"):
        iterable = call.args[-1] if call.args else []
        return _iterate_callbacks(evaluator, call.name, iterable, callbacks)
    args = [UNKNOWN, result] if call.name.startswith(ERROR_FIRST_CALLBACK_MODULES) else [result]
    return merge_values([call_value(evaluator, callback, args, {}) for callback in callbacks])


def _iterate_callbacks(
    evaluator: Evaluator, function_name: str, iterable: Value, callbacks: list[Value]
) -> Value:
    """Evaluate a higher-order function such as `forEach`, `map`, `filter` or `then`."""
    elements = [iterable] if function_name == ".then" else evaluator.state.list_elements(iterable)
    if function_name.endswith("filter") and isinstance(predicate := callbacks[0], Function):
        return [map_alternatives(narrow_listing, element, predicate.node) for element in elements]
    results = [
        call_value(evaluator, callback, [element], {})
        for element in elements
        for callback in callbacks
    ]
    return results if function_name.endswith("map") else merge_values(results)


def _is_callback(evaluator: Evaluator, value: Value) -> bool:
    if isinstance(value, Reference):
        return evaluator.state.actions.get(value.name) in CALLBACK_ACTIONS
    return isinstance(value, Function)


def _call_function(
    evaluator: Evaluator, function: Function, args: list[Value], keywords: Keywords
) -> Value:
    """Evaluate the body of `function`, once for each set of arguments and never recursively."""
    node = function.node
    argument_keys = [
        value
        if isinstance(value, Function | Reference)
        else evaluator.state.convert_to_text(value, MAX_CACHE_KEY_DEPTH)
        for value in [*args, *keywords.values()]
    ]
    cache_key = (function, *keywords, *argument_keys)
    if node in evaluator.active_functions or cache_key in evaluator.call_results:
        return evaluator.call_results.get(cache_key, UNKNOWN)

    caller_scope = evaluator.scope
    caller_return_values = evaluator.return_values
    evaluator.scope = function.scope.new_child()
    evaluator.return_values = []
    evaluator.active_functions.add(node)
    _bind_parameters(evaluator, node.args, args, keywords)
    body = [ast.Return(node.body)] if isinstance(node, ast.Lambda) else node.body
    with suppress(BlockExit):
        evaluator.evaluate_block(body)
    result = merge_values(evaluator.return_values)
    evaluator.active_functions.remove(node)
    evaluator.scope = caller_scope
    evaluator.return_values = caller_return_values
    evaluator.call_results[cache_key] = result
    return result


def _bind_parameters(
    evaluator: Evaluator, signature: ast.arguments, args: list[Value], keywords: Keywords
) -> None:
    positional = [*signature.posonlyargs, *signature.args]
    default_nodes: dict[ast.arg, ast.expr | None] = dict(
        zip(reversed(positional), reversed(signature.defaults), strict=False)
    )
    default_nodes.update(zip(signature.kwonlyargs, signature.kw_defaults, strict=True))
    positional_values = dict(zip(positional, args, strict=False))
    for parameter in [*positional, *signature.kwonlyargs]:
        default_node = default_nodes.get(parameter)
        value = evaluator.evaluate_node(default_node) if default_node else UNKNOWN
        if parameter in positional_values:
            value = positional_values[parameter]
        elif isinstance(parameter, ast.arg):  # a JavaScript parameter is a name or a pattern
            value = keywords.get(parameter.arg, value)
        evaluator.assign_target(parameter, value)
    evaluator.assign_target(signature.vararg, args[len(positional) :])
    evaluator.assign_target(signature.kwarg, keywords)
