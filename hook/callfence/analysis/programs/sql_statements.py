"""Classify SQL statements. sqlglot's tokens, unlike its parse trees, hold for every dialect."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise, takewhile
from typing import NamedTuple

lazy import sqlglot
lazy from sqlglot.errors import TokenError

from callfence.model.effect_kinds import EffectKind
from callfence.model.symbols import SYMBOL_PATTERN

DATA_CONTAINERS = frozenset(["TABLE", "DATABASE", "SCHEMA", "KEYSPACE", "OWNED", "TABLESPACE"])
# What `ALTER ... DROP` can remove without losing data.
METADATA_OBJECTS = frozenset(
    ["CONSTRAINT", "DEFAULT", "NOT", "INDEX", "KEY", "FOREIGN", "PRIMARY", "CHECK", "IDENTITY"]
)
WORDS_BEFORE_TABLE_NAME = DATA_CONTAINERS | {"IF", "NOT", "EXISTS", "TEMP", "TEMPORARY", "FROM"}
EFFECTS_BY_VERB = frozendict(
    {
        **dict.fromkeys(["CREATE", "ALTER", "DROP", "RENAME"], EffectKind.DB_SCHEMA),
        **dict.fromkeys(["INSERT", "REPLACE", "MERGE"], EffectKind.DB_WRITE),
        "GRANT": EffectKind.INFRA_GRANT,
    }
)
# A condition that selects every row, since a key is positive and never null.
TAUTOLOGY = re.compile(
    r"TRUE|1|NOT FALSE|(\w+) = \1|(?:\w+ \. )?ID (?:IS NOT NULL|(?:>|>=|<>|!=) (?:0|- 1))"
)
CONDITION_TERMINATORS = ("RETURNING", "ORDER", "SETTINGS")
PARENTHESIZED = re.compile(r"\(.*\)")
ANALYZE_PREFIX = re.compile(r"^\s*analy[sz]e\b", re.IGNORECASE)
CLIENT_META_COMMAND = re.compile(r"(?m)^[ \t]*(?:[\\.]\w|#).*")
QUOTE_OR_COMMENT_START = re.compile(r"""['"`$]|/\*""")
STRING_PLACEHOLDER = "'"

# Each is a number of words, and keeps the time linear in the length of a statement.
SUMMARY_WORD_COUNT = 6
MAX_BLOCK_HEADER_WORDS = 40
MAX_WORDS_BEFORE_TABLE_NAME = 12
MAX_WORDS_BEFORE_CLAUSE = 20
MAX_CONDITION_WORDS = 40


class SqlToken(NamedTuple):
    type_name: str
    text: str


class SqlEffect(NamedTuple):
    kind: EffectKind
    summary: str


def classify_sql(text: str) -> Iterator[SqlEffect]:
    """Yield the effects of each statement in `text` that changes something."""
    words: list[str] = []
    created_tables: set[str] = set()
    for token in _tokenize_sql(text):
        if token.type_name == "SEMICOLON" or token.text.upper() == "GO":
            yield from _classify_statement(words, created_tables)
            words = []
        elif "STRING" not in token.type_name or words == ["RESET"]:  # its rest is one string
            words += token.text.upper().split()
        elif _is_executed_string(words, token.text):
            yield from classify_sql(ANALYZE_PREFIX.sub("", re.sub(r"\$\w*\$", "", token.text)))
        else:
            words.append(STRING_PLACEHOLDER)
    yield from _classify_statement(words, created_tables)


def _is_executed_string(preceding_words: list[str], text: str) -> bool:
    """sqlglot returns the rest of `EXPLAIN ANALYZE ...`, which runs it, as one string."""
    if preceding_words[-1:] in (["DO"], ["EXECUTE"]):
        return True
    return preceding_words == ["EXPLAIN"] and ANALYZE_PREFIX.match(text) is not None


def _tokenize_sql(text: str) -> list[SqlToken]:
    text = CLIENT_META_COMMAND.sub("", SYMBOL_PATTERN.sub("x", text))
    for dialect, source in (("postgres", text.replace("`", '"')), ("mysql", text)):
        with suppress(TokenError):
            tokens = sqlglot.tokenize(source, dialect)
            return [SqlToken(token.token_type.name, token.text) for token in tokens]
    # The statements before an unclosed quote still run.
    unquoted, replacement_count = QUOTE_OR_COMMENT_START.subn(" ", text)
    return _tokenize_sql(unquoted) if replacement_count else []


def _classify_statement(words: list[str], created_tables: set[str]) -> Iterator[SqlEffect]:
    """`created_tables` collects the tables that the same text creates, which hold no data yet."""
    words = _skip_block_header(words)
    verb, *arguments = words or [""]
    summary = " ".join(words[:SUMMARY_WORD_COUNT]).lower()
    table = _find_table_name(arguments)
    if verb in EFFECTS_BY_VERB:
        yield SqlEffect(EFFECTS_BY_VERB[verb], summary)
    if verb == "CREATE" and {"EXISTS", "REPLACE"}.isdisjoint(words[:SUMMARY_WORD_COUNT]):
        created_tables.add(table)
    destroys_data = _drops_data(verb, words)
    if verb in ("DELETE", "UPDATE", "WITH"):
        for start in _find_row_changes(words):
            yield SqlEffect(EffectKind.DB_WRITE, summary)
            destroys_data = destroys_data or not _has_row_filter(words[start:])
    names_several_tables = "," in words
    if destroys_data and (table not in created_tables or names_several_tables):
        yield SqlEffect(EffectKind.DB_DESTROY, summary)


def _skip_block_header(words: list[str]) -> list[str]:
    """Return the statement that follows `BEGIN` or `LOOP` in a procedural block."""
    header = words[:MAX_BLOCK_HEADER_WORDS]
    starts = [index + 1 for index, word in enumerate(header) if word in ("BEGIN", "LOOP")]
    return words[max(starts, default=0) :]


def _drops_data(verb: str, words: list[str]) -> bool:
    dropped_objects = {following for word, following in pairwise(words) if word == "DROP"}
    if verb == "DROP":
        return not dropped_objects.isdisjoint(DATA_CONTAINERS)
    if verb == "CREATE":  # with `AS SELECT`, it rebuilds a derived table
        return words[1:4] == ["OR", "REPLACE", "TABLE"] and "AS" not in words
    if verb == "RESET":  # deletes the binary logs, on which point-in-time recovery depends
        return words[1:2] in (["MASTER"], ["BINARY"])
    if verb == "ALTER" and "DELETE" in words and "WHERE" in words:  # ClickHouse
        return not _has_row_filter(words[words.index("DELETE") :])
    if verb == "ALTER":
        return not dropped_objects <= METADATA_OBJECTS
    return verb == "TRUNCATE"


def _find_row_changes(words: list[str]) -> Iterator[int]:
    """Yield the index of each `DELETE` or `UPDATE` that starts a statement or a subquery."""
    for index, word in enumerate(words):
        if word not in ("DELETE", "UPDATE") or (index > 0 and words[index - 1] not in "()"):
            continue
        if not {"FROM", "SET"}.isdisjoint(words[index : index + MAX_WORDS_BEFORE_CLAUSE]):
            yield index


def _find_table_name(words: list[str]) -> str:
    leading_words = words[:MAX_WORDS_BEFORE_TABLE_NAME]
    match [word for word in leading_words if word not in WORDS_BEFORE_TABLE_NAME]:
        case [schema, ".", table, *_]:
            return f"{schema}.{table}"
        case [table, *_]:
            return table
    return ""


def _has_row_filter(words: list[str]) -> bool:
    depth = 0
    for index, word in enumerate(words):
        if word == "(":
            depth += 1
        elif word == ")":
            depth -= 1
        if depth < 0:
            break
        if depth == 0 and word in ("LIMIT", "JOIN"):
            return True
        if depth == 0 and word == "WHERE":
            return not _is_always_true(words[index + 1 : index + 1 + MAX_CONDITION_WORDS])
    return False


def _is_always_true(words: list[str]) -> bool:
    """Return whether a top-level alternative of the condition `words` selects every row."""
    condition = takewhile(lambda word: word not in CONDITION_TERMINATORS, words)
    alternatives = PARENTHESIZED.sub("x", " ".join(condition)).split(" OR ")
    return any(map(TAUTOLOGY.fullmatch, alternatives))
