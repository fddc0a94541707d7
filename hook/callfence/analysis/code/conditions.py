"""What a program's conditions reveal: which branch runs, and which listed files are selected."""

import ast

from callfence.analysis.code.placeholders import decode_placeholders
from callfence.analysis.code.values import (
    ArgumentList,
    FixedText,
    Value,
    create_fixed_boolean,
    merge_values,
)
from callfence.model.symbols import LISTING_WILDCARD, UNKNOWN, is_concrete

# A condition is classified by its terms: attribute names in lowercase without underscores, and
# these words for operators and container literals.
NODE_TERMS: frozendict[type[ast.AST], str] = frozendict(
    {
        ast.Not: "not",
        ast.NotEq: "noteq",
        ast.NotIn: "notin",
        ast.Eq: "eq",
        ast.Tuple: "tuple",
        ast.List: "list",
        ast.Set: "set",
    }
)
NEGATION_TERMS = frozenset(["not", "noteq", "notin"])
FILE_KIND_TERMS = frozenset(["isdir", "isfile", "exists", "existssync", "isdirectory"])
# The terms of a test of a file's name, and the pattern that its string literal selects.
NAME_PATTERN_TEMPLATES = (
    (frozenset(["endswith", "suffix"]), LISTING_WILDCARD + "{}"),
    (frozenset(["startswith"]), "{}" + LISTING_WILDCARD),
    (frozenset(["eq", "tuple", "list", "set"]), "{}"),
)


def compare_values(left: Value, operator: ast.cmpop, right: Value) -> str:
    """Return the result of an equality or membership test of the command line, or `UNKNOWN`."""
    is_membership = isinstance(right, list)
    candidates = right if isinstance(right, list) else [right]
    tests_command_line = isinstance(left, FixedText) or isinstance(right, FixedText | ArgumentList)
    if not tests_command_line:
        return UNKNOWN
    if not all(isinstance(word, str) and is_concrete(word) for word in [left, *candidates]):
        return UNKNOWN
    if isinstance(operator, ast.In if is_membership else ast.Eq):
        return create_fixed_boolean(left in candidates)
    if isinstance(operator, ast.NotIn if is_membership else ast.NotEq):
        return create_fixed_boolean(left not in candidates)
    return UNKNOWN


def narrow_listing(pattern: Value, condition: ast.AST) -> Value:
    """Return the part of the directory listing `pattern` that satisfies `condition`.

    The selection is unknown unless `condition` tests only a file's name or kind. A value that is
    not a listing is returned unchanged.
    """
    if not isinstance(pattern, str) or LISTING_WILDCARD not in pattern:
        return pattern
    terms, literals = _scan_condition(condition)
    prefix, _, suffix = pattern.rpartition(LISTING_WILDCARD)
    unknown_selection = pattern.replace(LISTING_WILDCARD, UNKNOWN)
    has_name_suffix = bool(suffix) and "/" not in suffix
    if terms & NEGATION_TERMS or (has_name_suffix and literals):
        return unknown_selection
    if not literals:
        return pattern if terms & FILE_KIND_TERMS else unknown_selection
    for test_terms, template in NAME_PATTERN_TEMPLATES:
        if terms & test_terms:
            return merge_values(prefix + template.format(text) + suffix for text in literals)
    return unknown_selection


def _scan_condition(condition: ast.AST) -> tuple[set[str], list[str]]:
    """Return the terms and the string literals in `condition`."""
    terms = set()
    literals = []
    for node in ast.walk(condition):
        if isinstance(node, ast.Attribute):
            terms.add(node.attr.lower().replace("_", ""))
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            literals.append(decode_placeholders(node.value))
        elif term := NODE_TERMS.get(type(node)):
            terms.add(term)
    return terms, literals
