"""Shell patterns that match text rather than paths: in `case`, `[[` and `${x#pattern}`."""

import re

from callfence.analysis.budget import Budget
from callfence.model.globs import compile_glob
from callfence.model.symbols import is_concrete

MAX_PATTERN_LENGTH = 1_000  # also of the text; matching takes quadratic time
CHARACTER_COMPARISONS_PER_CHARGE = 4
ESCAPED_BACKSLASH = "[\\]"  # as `escape_glob` writes it
# Extended groups, named classes, and backslashes that came from an unquoted variable.
UNSUPPORTED_SYNTAX = re.compile(r"[?*+@!]\(|\[[:=.]|\\")


def compile_pattern(pattern: str, text: str, budget: Budget) -> re.Pattern[str] | None:
    """Return an unanchored regular expression, or None if it cannot decide matches in `text`."""
    if max(len(pattern), len(text)) > MAX_PATTERN_LENGTH or not is_concrete(pattern + text):
        return None
    if UNSUPPORTED_SYNTAX.search(pattern.replace(ESCAPED_BACKSLASH, "")):
        return None
    budget.charge_size(len(pattern), len(text) ** 2 // CHARACTER_COMPARISONS_PER_CHARGE)
    return compile_glob(pattern.replace(ESCAPED_BACKSLASH, "\\"))
