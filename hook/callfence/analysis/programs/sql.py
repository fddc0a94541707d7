"""Database clients: SQL, Redis and MongoDB."""

import re

from callfence.analysis.programs.sql_statements import classify_sql
from callfence.analysis.runtime.argument_matching import is_dry_run, matches_arguments
from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.file_access import read_file, write_file
from callfence.analysis.runtime.paths import path_exists, resolve_path
from callfence.analysis.specs.argument_patterns import compile_argument_pattern
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import DatabaseEffect
from callfence.model.symbols import UNKNOWN

MAX_INCLUDED_FILES = 20
# Text with none of these words is a query, and needs no tokenizer.
MODIFYING_KEYWORD = re.compile(
    r"(?i)\b(?:drop|truncate|delete|update|insert|create|alter|grant|replace|merge|reset)\b"
)
INCLUDE_COMMAND = re.compile(r"(?m)^\s*(?:\\ir?|\.read|source)\s+([^\s;]+)")
SQLITE_RESTORE_COMMAND = re.compile(r"(?m)^\s*\.restore\s")
# `select 'drop table ' || name from ...` prints statements, for `\gexec` or a pipe to run.
STATEMENT_GENERATOR = re.compile(r"(?i)(?:select|concat\(|format\()\s*'\s*(drop \w+|truncate)\b")
REDIS_FLUSH = re.compile(r"(?i)(?:^|\n|['\"])\s*flush(?:all|db)\b")
REDIS_DELETE_ALL = compile_argument_pattern("del|unlink <everything>")
MONGO_UNFILTERED_CHANGE = re.compile(
    r"\.(?:dropDatabase|drop)\(|\.(?:deleteMany|remove|updateMany)\(\s*(?:\{\s*\}|\))"
    r"""|\.(?:deleteMany|remove)\(\s*\{\s*"?_id"?\s*:\s*\{\s*"?\$exists"?\s*:\s*true\s*\}\s*\}"""
    r"""|Command\(\s*\{\s*["']?(?:drop|dropDatabase)["']?\s*:"""
)


def report_sql(context: CommandContext, statements: str, database: str = "") -> None:
    """Report the effects of `statements` on `database`: a path, a host, or empty if unknown."""
    statements = context.symbols.concretize(statements)
    summaries = dict(classify_sql(statements)) if MODIFYING_KEYWORD.search(statements) else {}
    if SQLITE_RESTORE_COMMAND.search(statements):
        summaries[EffectKind.DB_DESTROY] = "a restore replaces all of it"
    for kind, summary in (summaries or {EffectKind.DB_QUERY: ""}).items():
        effect = DatabaseEffect(
            kind,
            context.command,
            database,
            statements=statements,
            statement_summary=summary,
            tolerates_missing="if exists" in summary,
        )
        context.add_effect(effect)


def analyze_sql_client(context: CommandContext) -> str:
    args = context.args
    if is_dry_run(context):
        return UNKNOWN
    statements = _collect_statements(context)
    database = args.get_value("--dbname", "--database", "--host")
    if args.spec.database_file:
        file_name = next(iter(args.select_words(args.spec.database_file)), "")
        if file_name in ("", ":memory:") or args.has_option("-readonly"):
            return UNKNOWN
        database = resolve_path(context, file_name)
        if not path_exists(context, file_name) and re.match(r"(?i)\s*create\b", statements):
            write_file(context, file_name, UNKNOWN, EffectKind.WRITE_APPEND)
    generated = "".join(f"{verb} {UNKNOWN};\n" for verb in STATEMENT_GENERATOR.findall(statements))
    if "\\gexec" in statements:
        statements += f";\n{generated}"
    report_sql(context, statements, database)
    return generated or UNKNOWN


def analyze_nosql_client(context: CommandContext) -> str:
    args = context.args
    # `redis-cli --cluster call HOST COMMAND` runs the command on every node.
    command_words = args.operands[1:] if args.has_option("--cluster") else args.operands
    sources = args.get_values("--eval") or [" ".join(command_words).removeprefix("eval ")]
    for word in (*args.operands, *args.get_values("--file")):
        if word.endswith(".js"):
            sources.append(read_file(context, word))
    code = context.symbols.concretize("\n".join([*sources, context.scope.stdin]))
    destroys_data = (
        REDIS_FLUSH.search(code)
        or MONGO_UNFILTERED_CHANGE.search(code)
        or matches_arguments(context, REDIS_DELETE_ALL)
    )
    kind = EffectKind.DB_DESTROY if destroys_data else EffectKind.DB_QUERY
    host = args.get_value("--host")
    context.add_effect(
        DatabaseEffect(
            kind, context.command, host, statements=code, statement_summary="all its data"
        )
    )
    return UNKNOWN


def _collect_statements(context: CommandContext) -> str:
    """Return the SQL from the arguments or standard input, and from the files that it includes."""
    args = context.args
    sources = args.select_words(args.spec.sql_args)
    sources += [read_file(context, word) for word in args.select_words(args.spec.sql_files)]
    statements = context.symbols.concretize(";\n".join(sources) or context.scope.stdin)
    for word in INCLUDE_COMMAND.findall(statements)[:MAX_INCLUDED_FILES]:
        statements += ";\n" + context.symbols.concretize(read_file(context, word))
    return statements


HANDLERS = frozendict({"client": analyze_sql_client, "nosql_client": analyze_nosql_client})
