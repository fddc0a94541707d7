"""`grep` and `rg`. Their output is tainted only by the secrets that their patterns select."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from callfence.analysis.programs.posix_regex import MAX_LINE_LENGTH, compile_posix_regex
from callfence.analysis.programs.process_names import filter_process_lists
from callfence.analysis.programs.secret_filtering import discloses_file_secret, filter_taint_sources
from callfence.analysis.runtime.context import CommandContext
from callfence.analysis.runtime.environment import get_environment_symbol
from callfence.analysis.runtime.file_access import read_file
from callfence.analysis.runtime.paths import is_directory, resolve_path
from callfence.facts.filesystem import FileKind
from callfence.facts.secret_files import (
    find_secret_files,
    is_credential_store,
    is_env_file_name,
    is_secret_file,
)
from callfence.facts.traversal import walk_directory
from callfence.facts.workspace import Facts
from callfence.model.effect_kinds import EffectKind
from callfence.model.git_status import GitStatus
from callfence.model.globs import matches_glob
from callfence.model.symbols import UNKNOWN, is_concrete
from callfence.model.taint import TaintKind, TaintSource
from callfence.model.unknown import Unknown
from callfence.secrets.names import is_provider_name, is_secret_name

# These limits bound the time spent on one search.
MAX_LISTED_ENTRIES = 300  # of a directory, tried for `grep -l`
MAX_SEARCHED_LENGTH = 200_000  # a longer input is assumed to match
MAX_INSPECTED_PATTERN_LENGTH = 1000  # searched for the names of secrets

CONTEXT_SIZE = re.compile(r"[0-9]{1,6}")
NO_CONTENT_OPTIONS = ("--quiet", "--count", "--files", "--files-without-match")
# Not secret names by themselves, but a search for one of them finds secrets.
SECRET_NAME_FRAGMENTS = frozenset(["key", "api", "auth", "pass"])


def analyze_grep(context: CommandContext) -> str:
    args = context.args
    if args.has_option("--regexp", "--file", "--files"):
        search = _Search(context, args.get_values("--regexp"))
        files = args.operands
    else:
        search = _Search(context, args.operands[:1])
        files = args.operands[1:]
    searches_stdin = not files and bool(context.scope.stdin)
    is_recursive = args.has_option("--recursive") or (search.is_ripgrep and not searches_stdin)
    default_input = "." if is_recursive else "-"
    outputs = []
    for word in files or [default_input]:
        if is_recursive and is_directory(context, word):
            outputs.append(search.search_directory(resolve_path(context, word)))
        else:
            outputs.append(search.search_text(read_file(context, word)))
    if args.has_option(*NO_CONTENT_OPTIONS):
        return UNKNOWN
    if args.has_option("--files-with-matches"):
        return _create_file_list(context.facts, outputs)
    return "\n".join(outputs) + "\n"


@dataclass(frozen=True, eq=False, repr=False)
class _Search:
    context: CommandContext
    patterns: Sequence[str]

    @property
    def is_ripgrep(self) -> bool:
        return self.context.args.spec.key != "grep"

    @property
    def is_basic(self) -> bool:
        """Whether the patterns are basic regular expressions, rather than extended ones."""
        return self.context.args.name == "grep" and not self.context.args.has_option("-E", "-P")

    def search_text(self, text: str) -> str:
        """Return a symbol for the lines selected from `text`."""
        if not self.context.args.has_option("-v"):
            text = filter_process_lists(self.context, text, self.patterns, self.is_basic)
        symbols = self.context.symbols

        def resolve_output() -> str:
            content = symbols.concretize(text)
            lines = self._select_lines(content) if is_concrete(content) else None
            return content if lines is None else "\n".join(lines)

        sources = symbols.get_taint_sources(text)
        if self._can_predict_secrets(text, sources):
            searched_names = _find_searched_secret_names(self.patterns)
            sources = filter_taint_sources(self.context, text, self._select_lines, searched_names)
            sources |= self._find_searched_stores(text)
        for source in sources:
            if source.kind is TaintKind.FILE and self._is_whole_file(text):
                self._record_selected_lines(source.command_order, source.name)
        output_sources = [
            source for source in sources if source.kind is not TaintKind.UNFILTERED_LIST
        ]
        return symbols.create_symbol(output_sources, resolve_output)

    def search_directory(self, directory: str) -> str:
        """Return a symbol for the output of a recursive search. Files are read only on demand."""
        context = self.context
        context.report_effect(EffectKind.READ, directory)
        source = TaintSource(
            TaintKind.FILE,
            directory,
            context.command.order,
            file_filter=lambda path: self._prints_file(directory, path),
        )
        return context.symbols.create_symbol([source])

    def _can_predict_secrets(self, text: str, sources: frozenset[TaintSource]) -> bool:
        """Return whether filtering the content of `sources` predicts the output for `text`."""
        context = self.context
        file_paths = [source.name for source in sources if source.kind is TaintKind.FILE]
        missing_paths = [path for path in file_paths if not context.facts.disk.path_exists(path)]
        # A missing env file is searched as a typical one. On another host, it may be anything.
        is_local = not context.scope.remote_host
        if not all(is_local and is_env_file_name(path) for path in missing_paths):
            return False
        if not context.args.has_option("-v") or any(source.file_filter for source in sources):
            return True
        # `-v NAME` drops a secret only if its line still has the name, as unprocessed input does.
        return self._is_whole_file(text) or text.strip() == get_environment_symbol(context)

    def _is_whole_file(self, text: str) -> bool:
        return self.context.symbols.get_file_path(text.strip()) is not None

    def _find_searched_stores(self, text: str) -> frozenset[TaintSource]:
        """Return the key files and credential stores that `text` is, if any line is selected."""
        facts = self.context.facts
        return frozenset(
            source
            for source in facts.symbols.get_taint_sources(text)
            if self._is_whole_file(text)
            and is_credential_store(facts, source.name)
            and self._select_lines(facts.disk.read_text(source.name) or "") != []
        )

    def _record_selected_lines(self, command_order: int, path: str) -> None:
        """Let the redacted view of the secret file `path` show only the lines that are selected."""
        facts = self.context.facts
        if is_secret_file(facts, path):
            indices = self._select_line_indices(facts.disk.read_text(path) or "")
            if indices is not None:
                earlier_indices = facts.selected_lines.get((command_order, path), frozenset())
                facts.selected_lines[command_order, path] = earlier_indices.union(indices)

    def _prints_file(self, directory: str, path: str) -> bool:
        """Return whether a search of `directory` prints from `path`; if secret, a secret value."""
        args = self.context.args
        facts = self.context.facts
        globs = args.get_values("--include", "--glob")
        globs += [f"*.{file_type}" for file_type in args.get_values("--type")]
        included = [glob for glob in globs if not glob.startswith("!")]
        excluded = [glob.removeprefix("!") for glob in globs if glob.startswith("!")]
        components = os.path.relpath(path, directory).split("/")
        *directory_names, file_name = components
        if included and not _matches_any_glob(file_name, included):
            return False
        if _matches_any_glob(file_name, excluded + args.get_values("--exclude")):
            return False
        excluded_directories = excluded + args.get_values("--exclude-dir")
        if any(_matches_any_glob(name, excluded_directories) for name in directory_names):
            return False
        content = facts.disk.read_text(path) or ""
        lines = self._select_lines(content)
        if lines == []:
            return False
        has_plain_lines = is_secret_file(facts, path) and not is_credential_store(facts, path)
        if has_plain_lines and not discloses_file_secret(facts, path, lines):
            return False
        self._record_selected_lines(self.context.command.order, path)
        # An explicit glob overrides ripgrep's default filters.
        if included or not self.is_ripgrep:
            return True
        return not self._is_skipped_by_ripgrep(path, components)

    def _is_skipped_by_ripgrep(self, path: str, components: list[str]) -> bool:
        args = self.context.args
        is_hidden = any(component.startswith(".") for component in components)
        if is_hidden and not args.has_option("--hidden", "-u"):
            return True
        if args.has_option("--no-ignore", "-u"):
            return False
        repository = self.context.facts.repositories.find_repository(path)
        statuses = repository.get_statuses(path) if repository else {}
        return not isinstance(statuses, Unknown) and GitStatus.IGNORED in statuses.values()

    def _select_lines(self, text: str) -> list[str] | None:
        """Return the lines printed for `text`, or None if they cannot be computed."""
        indices = self._select_line_indices(text)
        if indices is None:
            return None
        all_lines = text.splitlines()
        lines = [all_lines[index] for index in indices]
        if not self.context.args.has_option("--only-matching"):
            return lines
        regexes = self._compile_patterns() or []
        return [
            match[0]
            for line in lines
            for regex in regexes
            for match in regex.finditer(line[:MAX_LINE_LENGTH])
        ]

    def _select_line_indices(self, text: str) -> list[int] | None:
        """Return the indices of the matching lines and their context, or None if unknown."""
        args = self.context.args
        if args.has_option("--file", "--replace") or len(text) > MAX_SEARCHED_LENGTH:
            return None
        regexes = self._compile_patterns()
        if regexes is None:
            return None
        lines = text.splitlines()
        is_inverted = args.has_option("-v")
        before_count = self._get_context_size("-B", len(lines))
        after_count = self._get_context_size("-A", len(lines))
        indices: list[int] = []
        for index, line in enumerate(lines):
            if any(regex.search(line[:MAX_LINE_LENGTH]) for regex in regexes) != is_inverted:
                start = max(index - before_count, indices[-1] + 1 if indices else 0)
                indices += range(start, min(index + after_count + 1, len(lines)))
        return indices

    def _get_context_size(self, option: str, line_count: int) -> int:
        """Return how many lines `option` adds to each match; `line_count` if that is unknown."""
        args = self.context.args
        if args.has_option("--passthru") or any(name[1:].isdigit() for name in args.options):
            return line_count  # `-12` is `-C 12`, but is parsed as two options
        sizes = args.get_values(option, "-C")
        return max(
            (int(size) if CONTEXT_SIZE.fullmatch(size) else line_count for size in sizes), default=0
        )

    def _compile_patterns(self) -> list[re.Pattern[str]] | None:
        args = self.context.args
        ignore_case = args.has_option("--ignore-case")
        regexes = []
        for pattern in self.patterns:
            expression = re.escape(pattern) if args.has_option("--fixed-strings") else pattern
            regex = compile_posix_regex(expression, is_basic=self.is_basic, ignore_case=ignore_case)
            if regex is None:
                return None
            regexes.append(regex)
        return regexes


def _matches_any_glob(name: str, globs: list[str]) -> bool:
    return any(
        matches_glob(name, alternative.removeprefix("**/"))
        for glob in globs
        for alternative in _expand_first_braces(glob)
    )


def _expand_first_braces(glob: str) -> list[str]:
    """Return `*.js` and `*.ts` for `*.{js,ts}`."""
    prefix, _, remainder = glob.partition("{")
    alternatives, _, suffix = remainder.partition("}")
    return [prefix + alternative + suffix for alternative in alternatives.split(",")]


def _find_searched_secret_names(patterns: Sequence[str]) -> list[str]:
    """Return the names of the secrets that the words in `patterns` look for."""
    words = re.findall(r"[A-Za-z]\w*", " ".join(patterns)[:MAX_INSPECTED_PATTERN_LENGTH])
    names = [
        f"{word}_KEY" if _is_name_fragment(word.lower().strip("_")) else word for word in words
    ]
    return [name for name in names if is_secret_name(name)]


def _is_name_fragment(lowercase_word: str) -> bool:
    return lowercase_word in SECRET_NAME_FRAGMENTS or is_provider_name(lowercase_word)


def _create_file_list(facts: Facts, search_outputs: list[str]) -> str:
    """Return the output of `grep -l`. An unknown line stands for the files that are not tried."""

    def resolve_file_list() -> str:
        matching_paths = []
        for source in facts.symbols.get_taint_sources(*search_outputs):
            if source.file_filter:
                candidates = _find_candidate_files(facts, source.name)
                matching_paths += [path for path in candidates if source.file_filter(path)]
        return "\n".join([UNKNOWN, *sorted(matching_paths)])

    return facts.symbols.create_symbol([], resolve_file_list) + "\n"


def _find_candidate_files(facts: Facts, directory: str) -> set[str]:
    """Return the shallowest files under `directory`, and the secret ones at any depth."""
    entries = walk_directory(facts.disk, directory, facts.locations.is_searchable)
    shallow_files = {
        entry.path
        for entry in islice(entries, MAX_LISTED_ENTRIES)
        if facts.disk.get_kind(entry.path) is FileKind.FILE
    }
    return shallow_files.union(find_secret_files(facts, directory))


HANDLERS = frozendict({"grep": analyze_grep})
