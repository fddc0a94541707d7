"""`test`, `[`, `[[` and `true`. An expression is True, False, or None if it cannot be decided."""

import operator
import re
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from callfence.analysis.shell.builtins.call import BuiltinCall
from callfence.analysis.shell.expansion.expander import Expander
from callfence.analysis.shell.parsing.syntax import Assignment, SimpleCommand
from callfence.analysis.shell.state import PLACEHOLDER_VALUE, ExitStatus, ShellState
from callfence.facts.filesystem import FileKind
from callfence.model.paths import join_normalized
from callfence.model.symbols import SYMBOL_PATTERN, is_concrete

MAX_EXPRESSION_WORDS = 63  # evaluation recurses once for each operator
DECIMAL_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")  # in `[[`, a leading zero means octal
STRING_COMPARISONS = ("=", "==", "!=")
INTEGER_COMPARISONS: frozendict[str, Callable[[int, int], bool]] = frozendict(
    {
        "-eq": operator.eq,
        "-ne": operator.ne,
        "-lt": operator.lt,
        "-le": operator.le,
        "-gt": operator.gt,
        "-ge": operator.ge,
    }
)
FILE_TESTS = frozendict(
    {
        "-e": (FileKind.FILE, FileKind.DIRECTORY),
        "-r": (FileKind.FILE, FileKind.DIRECTORY),
        "-f": (FileKind.FILE,),
        "-d": (FileKind.DIRECTORY,),
    }
)
EXIT_STATUSES = frozendict(
    {True: ExitStatus.SUCCESS, False: ExitStatus.FAILURE, None: ExitStatus.UNKNOWN}
)


class TestSyntax(NamedTuple):
    or_operator: str
    and_operator: str
    compares_patterns: bool  # the right side of `==` is a pattern


SINGLE_BRACKET_SYNTAX = TestSyntax("-o", "-a", compares_patterns=False)
DOUBLE_BRACKET_SYNTAX = TestSyntax("||", "&&", compares_patterns=True)


def run_true(call: BuiltinCall) -> None:
    """Leave the status at `LIKELY_SUCCESS`, so that `true || command` still analyzes `command`."""


def run_test(call: BuiltinCall) -> list[ShellState]:
    words = call.arguments
    if call.name == "[":
        words = words[:-1] if words and words[-1] == "]" else []
    if words and words[0] == "-v":  # The variable name may have a subscript.
        call.expander.run_embedded_substitutions(words[-1])
    return _apply_test(call.expander, words, SINGLE_BRACKET_SYNTAX)


def evaluate_double_brackets(expander: Expander, node: SimpleCommand) -> list[ShellState]:
    """Evaluate `[[ ... ]]`, whose words are neither split nor globbed."""
    source_words = [word for word in node.words if not isinstance(word, Assignment)]
    words = []
    for previous_word, word in pairwise(source_words):
        is_pattern = previous_word in STRING_COMPARISONS
        words.append(expander.expand_pattern(word) if is_pattern else expander.expand_text(word))
    # The operands of `-eq` and `-v` are arithmetic, which can have side effects.
    for pair in pairwise(words):
        if any(word in INTEGER_COMPARISONS or word == "-v" for word in pair):
            expander.evaluate_arithmetic(" ".join(pair))
    return _apply_test(expander, words, DOUBLE_BRACKET_SYNTAX)


def _apply_test(expander: Expander, words: list[str], syntax: TestSyntax) -> list[ShellState]:
    state = expander.state
    metadata = expander.metadata
    is_supported = len(words) <= MAX_EXPRESSION_WORDS and "(" not in words
    result = None
    if is_supported and not metadata.is_uncertain:
        result = _evaluate_expression(expander, words, syntax)
    state.exit_status = EXIT_STATUSES[result]
    if not metadata.unset_variables or expander.host.script_path:
        return [state]
    # A variable that the call itself tests may be set where callfence cannot see it.
    state_if_set = state.create_copy(ExitStatus.UNKNOWN)
    state_if_set.variables |= dict.fromkeys(metadata.unset_variables, PLACEHOLDER_VALUE)
    return [state, state_if_set]


def _evaluate_expression(expander: Expander, words: list[str], syntax: TestSyntax) -> bool | None:
    # In order of increasing precedence, each with the operand value that decides its result.
    for connective, deciding_value in (syntax.or_operator, True), (syntax.and_operator, False):
        if connective in words[1:-1]:
            index = words.index(connective, 1)
            results = (
                _evaluate_expression(expander, words[:index], syntax),
                _evaluate_expression(expander, words[index + 1 :], syntax),
            )
            if deciding_value in results:
                return deciding_value
            return None if None in results else not deciding_value

    match words:
        case [left, "=" | "==" | "!=" as comparison, right] if is_concrete(left + right):
            is_equal: bool | None = left == right
            if syntax.compares_patterns:
                is_equal = expander.match_pattern(left, right)
            return _negate_result(is_equal) if comparison == "!=" else is_equal
        case ["!", *operand] if operand:
            return _negate_result(_evaluate_expression(expander, operand, syntax))
        case [text] | ["-n", text]:
            return _is_nonempty(text)
        case ["-z", text]:
            return _negate_result(_is_nonempty(text))
        case [flag, path] if flag in FILE_TESTS:
            return _test_file_kind(expander, path, FILE_TESTS[flag])
        case [left, comparison, right] if comparison in INTEGER_COMPARISONS:
            if DECIMAL_INTEGER.fullmatch(left) and DECIMAL_INTEGER.fullmatch(right):
                return INTEGER_COMPARISONS[comparison](int(left), int(right))
    return None


def _negate_result(result: bool | None) -> bool | None:
    return None if result is None else not result


def _is_nonempty(text: str) -> bool | None:
    """Return None if `text` consists only of symbols."""
    if is_concrete(text) or SYMBOL_PATTERN.sub("", text):
        return bool(text)
    return None


def _test_file_kind(expander: Expander, path: str, kinds: tuple[FileKind, ...]) -> bool | None:
    if not path:
        return False
    kind = expander.host.get_file_kind(join_normalized(expander.state.cwd, path))
    # An earlier command may create a missing file, so only presence decides the test.
    return None if kind is FileKind.MISSING else kind in kinds
