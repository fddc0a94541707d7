"""Decide which secrets pass a text filter, by applying the filter to real or sample content."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from callfence.analysis.runtime.context import CommandContext
from callfence.facts.secret_files import is_credential_file, is_secret_file, read_project_env_file
from callfence.facts.workspace import Facts
from callfence.model.limits import MAX_DISCLOSED_SECRET_LENGTH
from callfence.model.symbols import escape_reserved
from callfence.model.taint import TaintKind, TaintSource
from callfence.secrets.detection import find_secret_assignments
lazy from callfence.secrets.view import find_view_masks

# Returns the lines that a program prints for an input, or None if they cannot be computed.
type LineFilter = Callable[[str], list[str] | None]

SAMPLE_SECRET = "q7Zr2Xk9Vw4Jm8Qz"
SAMPLE_URL = f"postgres://shop:{SAMPLE_SECRET}@db/shop"
TYPICAL_SECRET_NAMES = (
    "API_KEY",
    "AUTH_TOKEN",
    "GITHUB_TOKEN",
    "AWS_SECRET_ACCESS_KEY",
    "DB_PASSWORD",
    "DATABASE_URL",
)


def filter_taint_sources(
    context: CommandContext,
    input_text: str,
    line_filter: LineFilter,
    searched_names: Sequence[str] = (),
) -> frozenset[TaintSource]:
    """Return the taint sources of `input_text`, without the secrets that `line_filter` drops.

    `searched_names` are the names of the secrets that the filter's pattern appears to look for.
    """
    secret_filter = _SecretFilter(context, input_text, line_filter, searched_names)
    return frozenset(
        secret_filter.narrow_search(source)
        for source in context.symbols.get_taint_sources(input_text)
        if secret_filter.is_printed(source)
    )


def discloses_secret(secret_text: str, printed_lines: list[str] | None) -> bool:
    """Return whether `printed_lines`, filtered from `secret_text`, show too much of a secret."""
    if not printed_lines:
        return printed_lines is None
    values = [value for _, value in find_secret_assignments(secret_text)]
    if not values or "PRIVATE KEY" in secret_text:  # any line may be secret
        return True
    return _includes_any_value(printed_lines, values)


def discloses_file_secret(facts: Facts, path: str, printed_lines: list[str] | None) -> bool:
    """Return whether `printed_lines` show something that the redacted view of `path` masks."""
    if not printed_lines:
        return printed_lines is None
    text = facts.disk.read_text(path) or ""
    if read_project_env_file(facts, path) is None and discloses_secret(text, printed_lines):
        return True
    spans = [mask.span for mask in find_view_masks(text, is_credential_file(facts, path))]
    secret_lines = {
        line
        for start, end in spans
        for line in text[text.rfind("\n", 0, start) + 1 : _find_line_end(text, end)].splitlines()
    }
    plain_lines = set(text.splitlines()) - secret_lines
    values = [part for start, end in spans for part in text[start:end].splitlines() if part]
    return _includes_any_value([line for line in printed_lines if line not in plain_lines], values)


def _find_line_end(text: str, offset: int) -> int:
    index = text.find("\n", offset)
    return index if index >= 0 else len(text)


def _includes_any_value(lines: list[str], values: list[str]) -> bool:
    output = "\n".join(lines)
    length = MAX_DISCLOSED_SECRET_LENGTH + 1
    # A webhook's scheme and host are public, so only its end identifies it.
    prefixes = [value[:length] for value in values if "://" not in value]
    return any(part in output for part in [*prefixes, *(value[-length:] for value in values)])


@dataclass(frozen=True, slots=True)
class _SecretFilter:
    context: CommandContext
    input_text: str
    line_filter: LineFilter
    searched_names: Sequence[str]

    def is_printed(self, source: TaintSource) -> bool:
        match source.kind:
            case TaintKind.FILE if not source.file_filter:
                is_secret = is_secret_file(self.context.facts, source.name)
                return not is_secret or self._prints_secret_file(source.name)
            case TaintKind.ENVIRONMENT:
                return self._prints_environment()
            case TaintKind.SECRET:
                return self._prints_secret_value(source.name)
            case _:
                return True

    def narrow_search(self, source: TaintSource) -> TaintSource:
        """For a recursive search, keep only the files whose secrets also pass this filter."""
        search_filter = source.file_filter
        if not search_filter:
            return source

        def prints_file(path: str) -> bool:
            if not search_filter(path):
                return False
            content = self.context.facts.disk.read_text(path) or ""
            # The search prints each line after the name of its file.
            name = os.path.relpath(path, self.context.scope.cwd)
            search_output = "".join(f"./{name}:{line}\n" for line in content.splitlines())
            printed_lines = self.line_filter(search_output)
            if not is_secret_file(self.context.facts, path):
                return printed_lines != []
            return discloses_file_secret(self.context.facts, path, printed_lines)

        return source._replace(file_filter=prints_file)

    def _prints_secret_file(self, path: str) -> bool:
        facts = self.context.facts
        content = facts.disk.read_text(path)
        printed_lines = self.line_filter(content or _format_samples(TYPICAL_SECRET_NAMES))
        is_remote = bool(self.context.scope.remote_host)
        if not is_remote and read_project_env_file(facts, path) is not None:
            return bool(content) and discloses_file_secret(facts, path, printed_lines)
        if printed_lines == []:  # the content is uncertain, so a search for a secret counts
            return bool(self.searched_names)
        if not content:
            return discloses_secret(_format_samples(TYPICAL_SECRET_NAMES), printed_lines)
        return discloses_file_secret(facts, path, printed_lines)

    def _prints_environment(self) -> bool:
        variables = self.context.facts.call.env
        content = escape_reserved("".join(f"{name}={value}\n" for name, value in variables.items()))
        # The agent's shell may hold secrets that the hook's environment lacks.
        content += _format_samples([*TYPICAL_SECRET_NAMES, *self.searched_names])
        return discloses_secret(content, self.line_filter(content))

    def _prints_secret_value(self, name: str) -> bool:
        assignment = _format_samples([name if name.isidentifier() else "API_KEY"])
        sample_input = assignment if "=" in self.input_text else assignment.partition("=")[2]
        return discloses_secret(assignment, self.line_filter(sample_input))


def _format_samples(names: Sequence[str]) -> str:
    """Return an env file that assigns a sample secret to each of `names`."""
    return "".join(
        f"{name}={SAMPLE_URL if name.endswith('URL') else SAMPLE_SECRET}\n" for name in names
    )
