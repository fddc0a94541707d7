"""Match the pattern in `Bash(...)` against an analyzed command.

The two directions are deliberately asymmetric. A denial matches every equivalent form of the
command. A permission matches only what it says: normalization never widens it.
"""

import posixpath
import re
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import zip_longest

from callfence.analysis.specs.catalog import Catalog, strip_version_suffix
from callfence.analysis.specs.command_line import parse_command_line
from callfence.facts.locations import Location
from callfence.facts.workspace import Facts
from callfence.model.command import Command
from callfence.model.globs import PATTERN_CACHE_SIZE, matches_wildcard
from callfence.model.paths import expand_home
from callfence.model.symbols import UNKNOWN, is_concrete
from callfence.policy.script_aliases import get_script_alias
from callfence.policy.worktrees import find_equivalent_root

# No program has a longer name, and the search for a version suffix takes quadratic time.
MAX_PROGRAM_NAME_LENGTH = 100
# Each of the first few ambiguous operands is also dropped by itself, rather than every subset.
MAX_SINGLY_DROPPED_OPERANDS = 4

NAME_TOKEN = re.compile(r"[\w.-]+")
ASSIGNMENT_PREFIX = re.compile(r"\w+=")

type Options = Mapping[str, Sequence[str]]


class CommandPattern:
    def __init__(self, text: str, home: str, catalog: Catalog | None) -> None:
        self._catalog = catalog
        words = _split_pattern(text, home)
        self._env: dict[str, str] = {}  # from leading assignments such as `RAILS_ENV=test`
        while len(words) > 1 and ASSIGNMENT_PREFIX.match(words[0]):
            name, _, value = words.pop(0).partition("=")
            self._env[name] = value
        self._text = " ".join(words)
        self._has_trailing_wildcard = len(words) > 1 and words[-1] == "*"
        command_line = parse_command_line(
            words[:-1] if self._has_trailing_wildcard else words, catalog
        )
        self._name = command_line.name
        self._options = _freeze_options(command_line.options)
        self._operands = tuple(command_line.operands)
        # The program, subcommands and operands: everything except the options.
        self._positional_words = [*self._name.split(), *map(_normalize_operand, self._operands)]
        suffix = " *" if self._has_trailing_wildcard else ""
        spellings = filter(None, [self._positional_words, get_script_alias(self._positional_words)])
        self._positional_patterns = [" ".join(spelling) + suffix for spelling in spellings]
        self._global_options = _freeze_options(command_line.global_options)
        # In `git checkout -- *`, only the separator distinguishes a path from a branch.
        self._requires_separator = words[-2:] == ["--", "*"]
        # Parsing drops a group such as `container` in `docker container *`, which would leave a
        # pattern for every docker command.
        self._is_literal_only = (
            len(words) > 1 + self._has_trailing_wildcard
            and len(self._positional_words) == 1
            and not (self._options or self._global_options or self._requires_separator)
        )
        # A bare `set` prints the variables, whereas `set -e` is another operation.
        self._is_literal_only |= words == ["set"]

    @property
    def program_name(self) -> str:
        """The normalized name of the program that it matches. It may contain `*`."""
        return normalize_command_name(self._positional_words[0])

    def permits_chain(self, command: Command, facts: Facts, root_dir: str) -> bool:
        """Return whether it permits `command`, or a task or wrapper that determines `command`."""
        if command.cwd != facts.call.cwd:
            locations = facts.locations.classify_location(facts.overlay.resolve_path(command.cwd))
            if Location.OUTSIDE in locations:
                return False  # there, the same relative paths name other files
        descendants: list[Command] = []
        for candidate in command.iterate_ancestry():
            if (
                candidate.is_program
                and self._permits_command(candidate, facts, root_dir)
                and not self._wildcard_selects_program(candidate, descendants)
            ):
                return True
            if candidate.script_path and _is_modified_script(candidate.script_path, facts):
                return False  # the agent may have written anything into the script
            descendants.append(candidate)
        return False

    def _wildcard_selects_program(self, wrapper: Command, descendants: list[Command]) -> bool:
        """`uv run *` does not permit whichever program the call substitutes for its `*`."""
        wrapped_programs = {
            command.program_name
            for command in descendants
            if command.script_path == wrapper.script_path
        }
        argument_tokens = set(NAME_TOKEN.findall(" ".join(wrapper.argv)))
        wildcard_tokens = argument_tokens - set(NAME_TOKEN.findall(self._text))
        return not wrapped_programs.isdisjoint(wildcard_tokens)

    def _permits_command(self, command: Command, facts: Facts, root_dir: str) -> bool:
        """Only the form of the options, and the path to the same program file, may differ."""
        program, *arguments = command.argv
        expected_program = self._text.partition(" ")[0]
        if "/" in expected_program and "*" not in expected_program:
            actual_path = facts.overlay.resolve_path(posixpath.join(command.cwd, program))
            root_dir = find_equivalent_root(facts, root_dir, command.cwd)
            expected_path = facts.overlay.resolve_path(posixpath.join(root_dir, expected_program))
            if actual_path != expected_path:
                return False
            program = expected_program
        command_text = " ".join([program, *arguments])
        if not command.is_direct or dict(command.env) != self._env or not is_concrete(command_text):
            return False
        uses_path_lookup = "/" not in program and "/" not in expected_program
        if uses_path_lookup and self._has_same_parse(command):
            return True
        return matches_wildcard(command_text, self._text) and self._permits_operands(command)

    def _has_same_parse(self, command: Command) -> bool:
        return (
            command.name == self._name
            and command.operands == self._operands
            and _freeze_options(command.options) == self._options
        )

    def _permits_operands(self, command: Command) -> bool:
        """`tmp*` permits names with that prefix, but not `tmp/..` or unrelated names after them."""
        operand_patterns = [
            _normalize_operand(word) for word in self._operands if "*" in word and word != "*"
        ]
        if not operand_patterns:
            return True
        if any(pattern.rstrip("*") in command.argv for pattern in operand_patterns):
            return True  # as in `kubectl delete*`, the wildcard follows a whole word
        literal_words = self._text.split()
        operands = [
            _normalize_operand(word) for word in command.operands if word not in literal_words
        ]
        if command.name == "git push":  # `source:destination` changes only the destination
            operands = [refspec.rpartition(":")[2] for refspec in operands]
        if self._has_trailing_wildcard:  # it permits whatever follows the first operand
            operands = operands[:1]
        return all(
            any(matches_wildcard(operand, pattern) for pattern in operand_patterns)
            for operand in operands
        )

    def denies_command(
        self, command: Command, path_exists: Callable[[str], bool] = lambda _: False
    ) -> bool:
        """Return whether `command` is this command, in any equivalent form."""
        if not self._matches_environment(command):
            return False
        command_text = " ".join(command.argv)
        assignments = [f"{name}={value}" for name, value in command.env.items()]
        texts = {command_text, " ".join([*assignments, command_text]), command.normal_form}
        if any(matches_wildcard(text, self._text) for text in texts):
            return True
        if self._requires_separator and not _has_path_operand(command, path_exists):
            return False
        return self._matches_options(command) and any(
            map(self._matches_positional_words, _iterate_positional_parses(command))
        )

    def may_deny_command(self, command: Command) -> bool:
        """Return whether `command` is this command for some value of its unknown words."""
        if not self._matches_environment(command) or not self._matches_options(command):
            return False
        if self._requires_separator and "--" not in command.argv:
            return False
        for words in _iterate_positional_parses(command):
            if words[0] == UNKNOWN:  # an unknown program would match every pattern
                continue
            pairs = zip_longest(self._positional_words[: len(words)], words, fillvalue="")
            substituted = [expected if actual == UNKNOWN else actual for expected, actual in pairs]
            if self._matches_positional_words(substituted):
                return True
        return False

    def _matches_positional_words(self, words: Sequence[str]) -> bool:
        return not self._is_literal_only and any(
            matches_wildcard(" ".join(words), pattern) for pattern in self._positional_patterns
        )

    def _matches_environment(self, command: Command) -> bool:
        return all(
            matches_wildcard(command.env.get(name) or "", value_pattern)
            for name, value_pattern in self._env.items()
        )

    def _matches_options(self, command: Command) -> bool:
        if self._global_options:
            global_options = parse_command_line(command.argv, self._catalog).global_options
            if not _has_options(global_options, command.operands, self._global_options):
                return False
        return _has_options(command.options, command.operands, self._options)


@lru_cache(maxsize=PATTERN_CACHE_SIZE)
def compile_command_pattern(text: str, home: str, catalog: Catalog | None = None) -> CommandPattern:
    """`catalog` must be the one that parses the commands. It defaults to the built-in one."""
    return CommandPattern(text, home, catalog)


def normalize_command_name(name: str) -> str:
    """Lowercase the program in `name` (macOS runs `RM` as `rm`), and reduce `pip3` to `pip`."""
    program, separator, subcommands = name.partition(" ")
    return strip_version_suffix(program[:MAX_PROGRAM_NAME_LENGTH].lower()) + separator + subcommands


def _split_pattern(text: str, home: str) -> list[str]:
    """Return the words of a pattern, which may be wrapped in `Bash(...)`, with `~` expanded."""
    text = re.sub(r"\S+", lambda word: expand_home(word[0], home), text)
    if text.startswith("Bash(") and text.endswith(")"):
        text = text.removeprefix("Bash(").removesuffix(")")
    try:
        return shlex.split(text) or [""]
    except ValueError:  # an unbalanced quote
        return text.split()


def _freeze_options(options: Options) -> dict[str, tuple[str, ...]]:
    return {name: tuple(values) for name, values in options.items()}


def _normalize_operand(word: str) -> str:
    is_path = "/" in word and "://" not in word
    return posixpath.normpath(word) if is_path else word


def _is_modified_script(path: str, facts: Facts) -> bool:
    """`touch` and a new worktree give a script a recent timestamp, but the committed content."""
    if not facts.provenance.is_recently_modified(path):
        return False
    resolved_path = facts.overlay.resolve_path(path)
    repository = facts.repositories.find_repository(resolved_path)
    is_committed = repository is not None and repository.get_statuses(resolved_path) == {}
    return not (is_committed and facts.provenance.predates_conversation(path))


def _has_path_operand(command: Command, path_exists: Callable[[str], bool]) -> bool:
    """Return whether an operand follows `--`, or is a path that needs no separator."""
    return "--" in command.argv[:-1] or any(
        path_exists(posixpath.join(command.cwd, operand)) for operand in command.operands
    )


def _has_options(options: Options, operands: Sequence[str], expected_options: Options) -> bool:
    return all(
        _has_option(options, operands, option, value_patterns)
        for option, value_patterns in expected_options.items()
    )


def _has_option(
    options: Options, operands: Sequence[str], option: str, value_patterns: Sequence[str]
) -> bool:
    if "*" in option:  # `--force*`
        return any(matches_wildcard(name, option) for name in options)
    if option not in options:
        return False
    # The value of an undeclared option is parsed as an operand, unless it is attached with `=`.
    values = options[option] or operands
    return all(
        any(matches_wildcard(value, pattern) for value in values) for pattern in value_patterns
    )


def _iterate_positional_parses(command: Command) -> Iterator[list[str]]:
    """Yield the name and operands, with and without those that may be an option's value."""
    operands = [_normalize_operand(word) for word in command.operands]
    ambiguous_indices = command.ambiguous_operand_indices
    dropped_index_sets = {frozenset(), ambiguous_indices}
    for index in sorted(ambiguous_indices)[:MAX_SINGLY_DROPPED_OPERANDS]:
        dropped_index_sets.add(frozenset([index]))
    for name in {command.name, normalize_command_name(command.name)}:
        for dropped_indices in dropped_index_sets:
            kept = [word for index, word in enumerate(operands) if index not in dropped_indices]
            yield [*name.split(" "), *kept]
