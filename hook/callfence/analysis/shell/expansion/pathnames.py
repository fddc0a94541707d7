"""Pathname expansion: replace a field that is a glob with the paths that it matches."""

import re

from callfence.analysis.shell.expansion.fragments import Fragment, FragmentKind, build_pattern
from callfence.analysis.shell.expansion.patterns import MAX_PATTERN_LENGTH
from callfence.analysis.shell.expansion.protocol import WordExpander

GLOB_CHARACTER = re.compile(r"[*?(\[]")
GLOB_SYNTAX = re.compile(r"[*?(]|\[.[^][]*+\]")
# Each path component with a `*` multiplies the directories searched, and so the words charged.
COST_FACTOR_PER_WILDCARD_COMPONENT = 10
MAX_CHARGED_WILDCARD_COMPONENTS = 4
MAX_INSPECTED_COMPONENTS = 100  # bounds the time spent on computing that charge


def expand_pathnames(expander: WordExpander, field: list[Fragment]) -> list[str]:
    """Return the arguments for `field`. A glob without matches stays literal, unless `nullglob`."""
    interpreter = expander.interpreter
    options = expander.state.options
    literal = "".join([text for text, _ in field])
    if not GLOB_CHARACTER.search(literal):  # the common case
        return [literal]
    # A quoted fragment is masked, not dropped: `["a"]` is still a bracket expression.
    unquoted_text = "".join(text if kind is FragmentKind.GLOB else "x" for text, kind in field)
    if "noglob" in options or not GLOB_SYNTAX.search(unquoted_text):
        return [literal]

    pattern = build_pattern(field)
    if "**/" in pattern:  # It is always recursive in zsh, but needs `globstar` in bash.
        interpreter.is_dialect_dependent = True
    matches = []
    if len(pattern) < MAX_PATTERN_LENGTH:
        matches = expander.host.expand_glob(
            pattern,
            expander.state.cwd,
            include_hidden="dotglob" in options,
            globstar=interpreter.is_zsh or "globstar" in options,
        )
    expander.budget.charge_words(len(matches) + _estimate_search_cost(pattern))
    expander.metadata.glob_patterns.update(dict.fromkeys(matches or [literal], pattern))
    if matches or "nullglob" in options:
        return matches
    return [literal]


def _estimate_search_cost(pattern: str) -> int:
    components = pattern.split("/", MAX_INSPECTED_COMPONENTS)
    wildcard_count = sum(1 for component in components if "*" in component)
    exponent = min(wildcard_count, MAX_CHARGED_WILDCARD_COMPONENTS)
    return int(COST_FACTOR_PER_WILDCARD_COMPONENT**exponent)
