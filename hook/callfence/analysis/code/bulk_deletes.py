"""Recognize the calls of database libraries that delete every record, by their syntax.

The objects involved come from the project's own modules, so their values are unknown.
"""

import ast
import re

from callfence.analysis.code.actions.network import IN_MEMORY_DATABASE
from callfence.analysis.code.state import ProgramState
from callfence.analysis.code.values import Reference, Value
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import DatabaseEffect

# SQLAlchemy, Redis and MongoDB, then the methods that delete everything unless they have a filter.
DROPPING_METHODS = frozenset(
    ["drop_all", "flushall", "flushAll", "flushdb", "flushDb", "drop_database", "dropDatabase"]
)
# The AWS SDK's counterparts of commands that the `aws` spec stops.
RESOURCE_DELETING_METHODS = frozenset(
    [
        "terminate_instances",
        "delete_db_instance",
        "delete_db_cluster",
        "delete_bucket",
        "delete_stack",
    ]
)
FILTERED_METHODS = frozenset(["deleteMany", "delete_many"])
# The receiver of `delete()` in Django or boto3, Flask-SQLAlchemy and SQLAlchemy.
UNFILTERED_QUERY = re.compile(r"(?:\.objects\.all\(\)|\.query|\.query\(\))$")
MAX_RECEIVER_DEPTH = 3  # enough for `.objects.all()`


def report_bulk_delete(
    state: ProgramState, method: ast.Attribute, args: list[Value], has_keywords: bool
) -> None:
    """Report a loss if calling `method` with `args` empties a database or deletes a resource."""
    deletes_resource = method.attr in RESOURCE_DELETING_METHODS
    if not deletes_resource and not _deletes_all_records(method, args, has_keywords):
        return
    context = state.context
    if context.facts.provenance.predates_conversation(context.scope.script_path):
        return  # the project's own seed script
    if deletes_resource:
        context.report_effect(EffectKind.INFRA_DESTROY)
        return
    engines = (argument.resource for argument in args if isinstance(argument, Reference))
    database = next(filter(None, engines), "")
    if database != IN_MEMORY_DATABASE:
        summary = f"every record, with {method.attr}()"
        context.add_effect(
            DatabaseEffect(
                EffectKind.DB_DESTROY, context.command, database, statement_summary=summary
            )
        )


def _deletes_all_records(method: ast.Attribute, args: list[Value], has_keywords: bool) -> bool:
    if method.attr in FILTERED_METHODS:
        return args == [{}] or not (args or has_keywords)
    if method.attr == "sync":  # Sequelize drops each table before it creates it
        return args == [{"force": True}]
    if method.attr == "delete" and not args:
        return UNFILTERED_QUERY.search(_format_receiver(method.value)) is not None
    return method.attr in DROPPING_METHODS


def _format_receiver(node: ast.AST, max_depth: int = MAX_RECEIVER_DEPTH) -> str:
    """Return the last attributes and calls of `node`, without arguments: `.objects.all()`."""
    if max_depth and isinstance(node, ast.Attribute):
        return f"{_format_receiver(node.value, max_depth - 1)}.{node.attr}"
    if max_depth and isinstance(node, ast.Call):
        return f"{_format_receiver(node.func, max_depth - 1)}()"
    return ""
