"""The core of the evaluator: dispatch, variable scopes and control flow."""

import ast
from collections import ChainMap
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from callfence.analysis.code.actions.members import get_item, set_member
from callfence.analysis.code.conditions import narrow_listing
from callfence.analysis.code.placeholders import encode_placeholders
from callfence.analysis.code.state import BlockExit, ProgramState
from callfence.analysis.code.syntax import Node, Parser
from callfence.analysis.code.values import (
    Value,
    create_fixed_boolean,
    get_truth_value,
    map_alternatives,
    merge_values,
)
from callfence.model.symbols import UNKNOWN

VARIABLES_PER_STEP = 50  # each branch copies the variables of the innermost scope

type NodeEvaluators = Mapping[type[ast.AST], Callable[[Evaluator, Node], Value]]


@dataclass(frozen=True, eq=False)
class Function:
    """A function that the program defines, with the scope that it closes over."""

    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    scope: ChainMap[str, Value]
    is_method: bool = False


class Evaluator:
    """Walks a program without running it, and tracks the values of its variables."""

    def __init__(
        self,
        state: ProgramState,
        parse_source: Parser,
        node_evaluators: NodeEvaluators,
        variables: Mapping[str, Value],
    ) -> None:
        self.state = state
        self.scope = ChainMap(dict(variables))
        self.return_values: list[Value] = []  # of the function being evaluated
        self.active_functions: set[ast.AST] = set()
        self.call_results: dict[tuple[Value, ...], Value] = {}  # by function and arguments
        self._parse_source = parse_source
        self._node_evaluators = node_evaluators

    def evaluate_source(self, source: str) -> Value:
        return self.evaluate_node(self._parse_source(encode_placeholders(source)))

    def evaluate_node(self, node: Node) -> Value:
        """Return the value of `node`. A type with no evaluator is a block of its children."""
        self.state.charge_steps()
        if node is None:
            return None
        if evaluate := self._node_evaluators.get(type(node)):
            return evaluate(self, node)
        return self.evaluate_block(ast.iter_child_nodes(node))

    def evaluate_elements(self, nodes: Iterable[Node]) -> list[Value]:
        """Return the values of arguments or list elements, with starred ones unpacked."""
        values = []
        for node in nodes:
            if isinstance(node, ast.Starred):
                values += self.state.list_elements(self.evaluate_node(node.value))
            else:
                values.append(self.evaluate_node(node))
        return values

    def evaluate_block(self, nodes: Iterable[Node]) -> Value:
        """Evaluate `nodes` in order, and return the value of the last."""
        value = None
        for node in nodes:
            value = self.evaluate_node(node)
        return UNKNOWN if value is None else value

    def evaluate_branches(self, *blocks: Sequence[Node]) -> Value:
        """Evaluate `blocks`, of which one runs, and merge the values that they give variables."""
        variables = self.scope.maps[0]
        initial_variables = dict(variables)
        self.state.charge_steps(len(variables) // VARIABLES_PER_STEP)
        outcomes = []  # the variables after each block that runs to its end
        values = []
        for block in blocks:
            with suppress(BlockExit):
                values.append(self.evaluate_block(block))
                outcomes.append(dict(variables))
            variables.update(initial_variables)
        changed_names = {
            name
            for outcome in outcomes
            for name, value in outcome.items()
            if value is not initial_variables.get(name)
        }
        for name in changed_names:
            variables[name] = merge_values(outcome[name] for outcome in outcomes if name in outcome)
        return merge_values(values)

    def evaluate_condition(self, node: Node) -> bool | None:
        """Return the truth value of `node`, or None if unknown. Narrow the listings it tests."""
        truth_value = get_truth_value(self.evaluate_node(node))
        if self.state.has_listed_directory:
            for name in {child.id for child in ast.walk(node) if isinstance(child, ast.Name)}:
                if name in self.scope:
                    self.scope[name] = map_alternatives(narrow_listing, self.scope[name], node)
        return truth_value

    def evaluate_loop(self, clauses: list[ast.comprehension], body: Sequence[Node]) -> list[Value]:
        """Evaluate `body` for each iteration of the nested `clauses`, and return its values."""
        if not clauses:
            return [self.evaluate_branches(body, [])]
        clause, *inner_clauses = clauses
        values = []
        for element in self.state.list_elements(self.evaluate_node(clause.iter)):
            self.assign_target(clause.target, element)
            if all(self.evaluate_condition(test) is not False for test in clause.ifs):
                values += self.evaluate_loop(inner_clauses, body)
        return values

    def assign_target(self, target: Node, value: Value, is_nonlocal: bool = False) -> None:
        """Assign `value` to `target`. With `is_nonlocal`, update an enclosing scope's variable."""
        match target:
            case ast.Name(name) | ast.arg(name):
                self._assign_variable(name, value, is_nonlocal)
            case ast.Tuple(patterns) | ast.List(patterns):
                for index, pattern in enumerate(patterns):
                    element = map_alternatives(get_item, self.state, value, index)
                    self.assign_target(pattern, element, is_nonlocal)
            case ast.Dict(keys, patterns):  # JavaScript's object destructuring
                for key, pattern in zip(keys, patterns, strict=True):
                    member = map_alternatives(get_item, self.state, value, self.evaluate_node(key))
                    self.assign_target(pattern, member, is_nonlocal)
            case ast.Attribute(owner, name):
                set_member(self.state, self.evaluate_node(owner), name, value)
            case ast.Subscript(owner, key):
                set_member(self.state, self.evaluate_node(owner), self.evaluate_node(key), value)

    def _assign_variable(self, name: str, value: Value, is_nonlocal: bool) -> None:
        # A configuration flag such as DRY_RUN selects a branch, as the command line does.
        if isinstance(value, bool) and (name.isupper() or name.lower().startswith("dry")):
            value = create_fixed_boolean(value)
        if is_nonlocal:
            for variables in self.scope.maps:
                if name in variables:
                    variables[name] = value
                    return
        self.scope[name] = value
