"""What a denied read of a secret file would have shown, with the secrets masked."""

from collections.abc import Collection, Iterator, Sequence

from callfence.facts.secret_files import create_file_view
from callfence.facts.workspace import Facts
from callfence.model.decision import Finding, PathEvidence
from callfence.model.effects import ShowEffect
from callfence.model.paths import abbreviate_path
from callfence.model.rules import Layer
from callfence.model.symbols import format_symbolic
from callfence.secrets.placeholders import format_placeholder, list_placeholder_names

SHOW_RULE_ID = "secrets.show"
# Agents cut a hook's message at 10,000 characters. This leaves room for the headings.
MAX_MESSAGE_LENGTH = 9000
MAX_VIEWED_FILES = 5
MAX_LINE_LENGTH = 500


def format_redacted_views(findings: Sequence[Finding], facts: Facts, reason: str) -> str:
    """Return the text that follows `reason`. It is empty if a user's own rule stops the call."""
    if not permits_redacted_view(findings):
        return ""
    available_length = MAX_MESSAGE_LENGTH - len(reason)
    sections = []
    for path, line_indices in list(_find_requested_lines(findings, facts).items())[
        :MAX_VIEWED_FILES
    ]:
        if section := _format_section(facts, path, line_indices, available_length):
            sections.append(section)
            available_length -= len(section)
    return "\n".join(sections)


def permits_redacted_view(findings: Sequence[Finding]) -> bool:
    """Return whether every rule that stops the call is a built-in one, at its own tier."""
    return all(finding.override or finding.rule.layer is Layer.BUILT_IN for finding in findings)


def _find_requested_lines(
    findings: Sequence[Finding], facts: Facts
) -> dict[str, frozenset[int] | None]:
    """Map each denied file to the indices of the lines that a search selects, or None for all."""
    requested_lines: dict[str, frozenset[int] | None] = {}
    for effect, path in _iterate_denied_files(findings):
        for source in effect.taint_sources:
            selected = facts.selected_lines.get((source.command_order, path))
            earlier = requested_lines.get(path, frozenset())
            requested_lines[path] = (
                None if selected is None or earlier is None else earlier | selected
            )
    return requested_lines


def _iterate_denied_files(findings: Sequence[Finding]) -> Iterator[tuple[ShowEffect, str]]:
    for finding in findings:
        effect = finding.effect
        if finding.override or finding.rule.id != SHOW_RULE_ID:
            continue
        if isinstance(effect, ShowEffect) and effect.shows_local_file:
            for item in finding.evidence:
                if isinstance(item, PathEvidence):
                    yield effect, item.path


def _format_section(
    facts: Facts, path: str, line_indices: Collection[int] | None, max_length: int
) -> str:
    view = create_file_view(facts, path)
    if not view or max_length <= 0:
        return ""
    numbered_lines = list(enumerate(view.splitlines()))
    if line_indices is None:
        lines = [line for _, line in numbered_lines]
    else:
        lines = [f"{index + 1}:{line}" for index, line in numbered_lines if index in line_indices]
    if not any(_has_visible_text(line) for line in lines):
        return ""
    name = format_symbolic(abbreviate_path(path, facts.locations.project_dir, facts.locations.home))
    subject = name if line_indices is None else f"The matching lines of {name}"
    return "\n".join([f"{subject}, with secrets masked:", *_truncate_lines(lines, max_length)])


def _has_visible_text(line: str) -> bool:
    """A key file's view consists of placeholders alone, which tell the agent nothing."""
    names = list_placeholder_names(line)
    return bool(line.strip()) and not (names and line.strip() == format_placeholder(names[0]))


def _truncate_lines(lines: list[str], max_length: int) -> Iterator[str]:
    for index, line in enumerate(lines):
        excerpt = line if len(line) <= MAX_LINE_LENGTH else f"{line[:MAX_LINE_LENGTH]}…"
        max_length -= len(excerpt) + 1
        if max_length < 0:
            yield f"({len(lines) - index} more lines: `callfence show FILE` prints them all.)"
            return
        yield excerpt
