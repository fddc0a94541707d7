"""Whether a whole-file write replaces a file's content, rather than editing it."""

import os
import re
from collections import Counter
from collections.abc import Iterable

from callfence.facts.file_categories import FileCategory, has_category
from callfence.facts.filesystem import FileKind, FileSystem
from callfence.facts.loss.earlier_steps import list_earlier_commands
from callfence.facts.secret_files import is_test_file
from callfence.facts.workspace import Facts
from callfence.model.effect_kinds import EffectKind
from callfence.model.effects import Effect, WriteEffect, get_effect_taint
from callfence.model.paths import is_within
from callfence.model.symbols import UNKNOWN
from callfence.model.taint import Excerpt, TaintKind, TaintSource

# Less than this, about 15 lines, is quick to write again.
MIN_SUBSTANTIAL_LENGTH = 1_000
TABLE_SUFFIXES = (".csv", ".tsv")  # their first line is a header
WORD = re.compile(r"\w+")
# A saved report of a check, such as `test-output.txt`. The group is the name of the check.
CHECK_REPORT_NAME = re.compile(
    r"(test|\w*lint|bench|build|audit|cover|tsc|mypy|ruff|clippy|pytest|jest|vitest)"
    r"(?:s|marks?|age)?(?:[-_.](?:out|output|reports?|results?|errors|log))?\.(?:txt|json|xml)"
)


def discards_content(facts: Facts, write: WriteEffect) -> bool:
    """Return whether `write` drops most of its target, or puts something unrelated in its place.

    Whether git can restore the target, or the agent created it, is for `find_losses` to decide.
    """
    path = facts.overlay.get_affected_path(write)
    if write.command.remote_host or facts.disk.get_kind(path) is not FileKind.FILE:
        return False
    if write.kind is EffectKind.WRITE_LINK:
        return True
    script_path = write.command.script_path
    if script_path and not facts.provenance.is_recently_modified(script_path):
        return False  # one of the project's scripts regenerates its own output
    if any(source.kind is TaintKind.NETWORK for source in write.taint_sources):
        return True
    if not has_substantial_size(facts.disk, path):
        return _drops_majority_of_records(facts, write, path)
    if is_agent_note(facts, path):
        return False
    new_text = facts.overlay.get_resulting_text(write)
    if new_text is None and (_may_derive_from_target(facts, write) or _repeats_check(facts, write)):
        return False
    old_text = facts.disk.read_text(path)
    return old_text is None or _drops_majority_of_words(facts, path, old_text, new_text or "")


def keeps_only_excerpt(facts: Facts, write: WriteEffect) -> bool:
    """Return whether `write` replaces its target with at most half of that file's own content.

    An example is `head -1 f > t && mv t f`.
    """
    sources = list_target_sources(write)
    if not sources or write.command.remote_host:
        return False
    if UNKNOWN in (write.content or ""):
        return False  # an undescribed program may supply the rest of the file
    old_text = facts.disk.read_text(facts.overlay.get_affected_path(write))
    excerpts = [source.excerpt for source in sources if source.excerpt]
    if len(excerpts) == len(sources):
        return drops_majority_of_text(old_text, excerpts)
    new_text = facts.overlay.get_resulting_text(write)
    if new_text is None:
        return False
    selected_lines = Excerpt(len(new_text.splitlines()))
    return drops_majority_of_text(old_text, [selected_lines]) and discards_content(facts, write)


def drops_majority_of_text(text: str | None, excerpts: Iterable[Excerpt]) -> bool:
    """A `text` of None, as for a very large file, is assumed to be far longer than `excerpts`."""
    if text is None:
        return True
    byte_count, line_count = len(text.encode(errors="replace")), len(text.splitlines())
    kept_fraction = sum(
        excerpt.max_length / max(1, byte_count if excerpt.counts_bytes else line_count)
        for excerpt in excerpts
    )
    return 2 * kept_fraction <= 1


def list_target_sources(effect: Effect) -> list[TaintSource]:
    """Return the taint sources through which the data of `effect` derives from its own target."""
    return [
        source
        for source in get_effect_taint(effect)
        if source.kind is TaintKind.FILE and source.name == effect.target
    ]


def is_agent_note(facts: Facts, path: str) -> bool:
    """Return whether `path` is a plan or a memory, wherever the configuration directory is."""
    config_dir = facts.overlay.resolve_path(facts.call.app_paths.config_dir)
    if is_within(path, config_dir):
        path = f"{facts.locations.home}/.claude{path[len(config_dir) :]}"
    return facts.locations.has_category(path, FileCategory.AGENT_NOTES)


def has_substantial_size(disk: FileSystem, path: str) -> bool:
    """An unreadable file counts as substantial."""
    prefix = disk.read_prefix(path, MIN_SUBSTANTIAL_LENGTH)
    return prefix is None or len(prefix) == MIN_SUBSTANTIAL_LENGTH


def _may_derive_from_target(facts: Facts, write: WriteEffect) -> bool:
    """In `fmt f > tmp && mv tmp f`, the unknown content is presumably an edit of `f`."""
    return any(
        not command.is_read_only and command.has_path_operand(write.target)
        for command in list_earlier_commands(facts, write)
    )


def _repeats_check(facts: Facts, write: WriteEffect) -> bool:
    """In `npm test > test-output.txt`, the target holds an earlier run of the same check."""
    report = CHECK_REPORT_NAME.fullmatch(os.path.basename(write.target))
    if report is None:
        return False
    return any(
        report[1] in word and not os.path.splitext(word)[1]  # a tool or a task, not a file
        for command in (write.command, *list_earlier_commands(facts, write))
        if command.is_program
        for word in command.argv
    )


def _drops_majority_of_words(facts: Facts, path: str, old_text: str, new_text: str) -> bool:
    """Compare the lines that are not committed. Counting words ignores a change of layout."""
    all_dropped_words = _count_words(old_text, set()) - _count_words(new_text, set())
    if 2 * _count_characters(all_dropped_words) < min(MIN_SUBSTANTIAL_LENGTH, len(old_text) // 2):
        return False  # a small edit, which needs no git query
    committed_lines = _read_committed_lines(facts, path)
    old_words = _count_words(old_text, committed_lines)
    if _count_characters(old_words) < MIN_SUBSTANTIAL_LENGTH and committed_lines:
        return False
    dropped_words = old_words - _count_words(new_text, committed_lines)
    return 2 * _count_characters(dropped_words) > _count_characters(old_words)


def _drops_majority_of_records(facts: Facts, write: WriteEffect, path: str) -> bool:
    """For a small dataset. A program's unknown output is presumably a newer version of it."""
    if not has_category(path, FileCategory.DATASET) or is_test_file(facts, path):
        return False
    old_text, new_text = facts.disk.read_text(path), facts.overlay.get_resulting_text(write)
    if old_text is None or new_text is None:
        return False
    header_lines = old_text.splitlines()[:1] if path.endswith(TABLE_SUFFIXES) else []
    old_words = _count_words(old_text, {*header_lines, *_read_committed_lines(facts, path)})
    dropped_words = old_words - _count_words(new_text, set())
    return 2 * _count_characters(dropped_words) > _count_characters(old_words)


def _read_committed_lines(facts: Facts, path: str) -> set[str]:
    """If git cannot answer, no line counts as committed."""
    repository = facts.repositories.find_repository(path)
    if repository is None:
        return set()
    text = repository.read_blob(f"HEAD:{os.path.relpath(path, repository.root)}")
    return set(text.splitlines()) if isinstance(text, str) else set()


def _count_words(text: str, excluded_lines: set[str]) -> Counter[str]:
    lines = (line for line in text.splitlines() if line not in excluded_lines)
    return Counter(WORD.findall("\n".join(lines).casefold()))


def _count_characters(words: Counter[str]) -> int:
    return sum((len(word) + 1) * count for word, count in words.items())
